"""A file or a DataFrame in; a `Dataset` out, or a message that names what is ambiguous."""
