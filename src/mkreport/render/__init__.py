"""`Results` in; HTML and PDF out. The same results always give the same bytes."""
