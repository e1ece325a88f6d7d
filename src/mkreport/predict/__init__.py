"""A fitted model and new rows in; predictions with their intervals, reasons and cautions out."""
