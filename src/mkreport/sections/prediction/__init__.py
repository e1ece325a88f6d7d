"""The table of `--predict`: what acting on it should bring, and how it differs from training."""
