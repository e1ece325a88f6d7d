"""The rows and columns, and what was left out."""
