"""A typed table and a spec in; the target, the features and the other roles out."""
