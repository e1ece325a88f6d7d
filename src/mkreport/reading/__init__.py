"""A source in; a typed table and the schema that can read another out."""
