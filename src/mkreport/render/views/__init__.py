"""`Results` in; what each section says out. A view decides, and its template holds the words."""

from importlib import import_module
from typing import Any, get_args

from mkreport.catalog import Section
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results


class Views:
    """A template's `views.KEY` is what `view(results, words)` in the module KEY returns."""

    def __init__(self, results: Results, words: Vocabulary) -> None:
        self._results, self._words = results, words
        self._made: dict[str, Any] = {}

    def __getitem__(self, section: str) -> Any:
        if section not in get_args(Section):
            raise KeyError(section)
        if section not in self._made:
            module = import_module(f"{__name__}.{section}")
            self._made[section] = module.view(self._results, self._words)
        return self._made[section]
