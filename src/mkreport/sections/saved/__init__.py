"""The saved model that a report tests, or that made its list."""
