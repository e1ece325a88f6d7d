"""Charts and tree drawings, as SVG. They show stored results and compute no statistics."""
