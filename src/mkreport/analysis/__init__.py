"""A `Dataset` in; `Results` out, with no findings yet and no words."""
