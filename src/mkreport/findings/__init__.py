"""`Results` in; typed findings out. Rules hold the thresholds, and templates hold the words."""
