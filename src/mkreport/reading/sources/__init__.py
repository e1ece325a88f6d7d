"""Where a table lives: each source can be read, digested and described without secrets."""
