"""What changed since the earlier run."""
