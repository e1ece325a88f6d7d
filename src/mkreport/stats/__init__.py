"""Statistics on plain arrays, which know nothing of tables, tasks or models."""
