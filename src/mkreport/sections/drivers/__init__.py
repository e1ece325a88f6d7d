"""What the predictions rest on: importance, effects and coefficients."""
