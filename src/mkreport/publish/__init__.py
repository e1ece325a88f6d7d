"""Results in; files in place, whole, with their history and index."""
