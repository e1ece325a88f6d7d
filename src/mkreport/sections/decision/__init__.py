"""Which rows to act on, and what that gains."""
