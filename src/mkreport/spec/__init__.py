"""TOML, flags or keyword arguments in; a validated `Spec` out."""
