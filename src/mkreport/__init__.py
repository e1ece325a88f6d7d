"""Turn a table into a model report.

The names in `__all__` are the whole public API; every submodule is internal.
"""

from mkreport.api import Report, analyze, load, load_model
from mkreport.errors import MkreportError
from mkreport.version import VERSION

__version__ = VERSION
__all__ = ["MkreportError", "Report", "analyze", "load", "load_model"]
