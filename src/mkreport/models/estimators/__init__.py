"""The built-in models, as scikit-learn estimators."""
