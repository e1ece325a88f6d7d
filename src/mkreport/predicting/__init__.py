"""A fitted model and new rows in; predictions with their ranges, reasons and cautions out."""
