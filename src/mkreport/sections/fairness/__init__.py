"""How the groups of each protected column are treated."""
