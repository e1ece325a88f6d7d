"""The kinds of target, one module each."""
