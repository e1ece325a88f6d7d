"""Users' own estimators."""
