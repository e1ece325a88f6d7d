"""`Results` in; what each section says out. A view decides, and its template holds the words."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from mkreport.render.views.room import Room
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.findings import Finding
from mkreport.results.report import Results

# These also take the `Room`.
_FITTED = ("outline", "placement", "summary")


class Views:
    """A template's `views.KEY` is what `view(results, words)` in the module KEY returns."""

    def __init__(self, results: Results, words: Vocabulary, room: Room) -> None:
        self._results, self._words, self._room = results, words, room
        self._made: dict[str, Any] = {}

    def __getitem__(self, key: str) -> Any:
        if key not in self._made:
            room = [self._room] if key in _FITTED else []
            self._made[key] = _view_in(__name__, key)(self._results, self._words, *room)
        return self._made[key]

    def of(self, finding: Finding) -> Any:
        """What `view(finding, results, words)` in the module `findings.CODE` returns."""
        return _view_in(f"{__name__}.findings", finding.code)(finding, self._results, self._words)


def _view_in(package: str, name: str) -> Any:
    # Users' templates choose the name, so it must not lead out of the package.
    if not name.isidentifier() or find_spec(f"{package}.{name}") is None:
        raise KeyError(name)
    return import_module(f"{package}.{name}").view
