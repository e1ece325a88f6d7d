"""A column of cells in; numbers, dates or categories out."""
