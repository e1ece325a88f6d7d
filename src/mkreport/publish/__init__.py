"""Results in; files in place, whole, with their history, gates and index."""
