"""One format's bytes in; a table of cells out."""
