"""The decision tree and its pruning."""
