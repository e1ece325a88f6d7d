"""The bundled examples: tables and their specs."""
