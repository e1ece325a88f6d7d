"""`Results` in; the whole report out. The same results always give the same bytes."""
