"""scikit-learn estimators: the encoder, and the built-in models."""
