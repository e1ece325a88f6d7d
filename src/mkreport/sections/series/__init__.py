"""How a series was predicted through time, and how that compares with its yardstick."""
