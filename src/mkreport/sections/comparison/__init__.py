"""How the models compare."""
