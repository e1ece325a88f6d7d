"""Each module here looks for one fault, and acts on it: `act(draft)` gives the draft, changed.

They run in the order of their `RANK`. Those under `SPLIT_RANKS` settle how the rows are split.
"""

from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType

SPLIT_RANKS = 100


def detectors() -> list[ModuleType]:
    modules = (import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__))
    return sorted(modules, key=lambda module: module.RANK)
