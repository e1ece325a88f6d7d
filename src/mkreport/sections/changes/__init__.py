"""What changed since the earlier run, or since the model was saved."""
