"""Charts and tree drawings, as SVG. They show stored results and compute no statistics."""

import os
import sys
from contextlib import suppress


def _import_matplotlib() -> None:
    """Figures need no backend, but the import fails if MPLBACKEND names one that is missing."""
    backend = os.environ.get("MPLBACKEND")
    if not backend or "matplotlib" in sys.modules:
        return
    del os.environ["MPLBACKEND"]
    try:
        import matplotlib
    finally:
        os.environ["MPLBACKEND"] = backend
    with suppress(ValueError):  # the caller's own plots keep their backend, where it exists
        matplotlib.rcParams["backend"] = backend


_import_matplotlib()
