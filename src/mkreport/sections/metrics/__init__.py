"""Each metric's formula, worked through on this data."""
