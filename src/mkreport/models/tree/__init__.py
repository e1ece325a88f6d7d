"""Growing a decision tree, and pruning it."""
