"""What the templates are given, and the verdict as plain text."""

import re
from collections.abc import Callable
from importlib import import_module
from typing import Any

from jinja2 import pass_context
from jinja2.runtime import Context, Macro
from markupsafe import Markup

from mkreport.render.environment import environment
from mkreport.render.layout import FULL, Layout
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.sections import SECTIONS
from mkreport.sections.outline import Outline, Placement
from mkreport.sections.summary.view import SummaryView
from mkreport.tasks.task import Task

# The views that depend on the layout too.
_OF_LAYOUT = {"outline": Outline, "placement": Placement, "summary": SummaryView}
# A run of 26 characters in a JSON string; numbers and the format's own keys are shorter.
_LONG_WORD = re.compile(r'[^\s",:\[\]{}]{26}')


class Views:
    """A template's `views.KEY` is the `KeyView(results, words)` of `sections/KEY/view.py`."""

    def __init__(self, results: Results, words: Vocabulary, layout: Layout) -> None:
        self._results, self._words, self._layout = results, words, layout
        self._made: dict[str, Any] = {}

    def __getitem__(self, key: str) -> Any:
        if key not in self._made:
            self._made[key] = self._make(key)
        return self._made[key]

    def _make(self, key: str) -> Any:
        if key in _OF_LAYOUT:
            return _OF_LAYOUT[key](self._results, self._words, self._layout)
        # Users' templates choose the name, so it must not lead out of the package.
        if key not in SECTIONS:
            raise KeyError(key)
        view = getattr(import_module(f"mkreport.sections.{key}.view"), f"{key.capitalize()}View")
        return view(self._results, self._words)


class TaskWords:
    """A template's `task.NAME` is the macro of that name in `tasks/KEY.html`.

    A kind of target inherits the macros of the kinds that its class inherits from.
    """

    def __init__(self, kind: Task) -> None:
        self._templates = [f"tasks/{key}.html" for key in kind.lineage]

    def __getitem__(self, name: str) -> Callable[..., Any]:
        @pass_context
        def call(context: Context, *arguments: object) -> Any:
            for path in self._templates:
                module = context.environment.get_template(path).make_module(context.parent)
                if isinstance(macro := vars(module).get(name), Macro):
                    return macro(*arguments)
            raise LookupError(f"{self._templates[0]} has no macro {name!r}")

        return call


def context_of(results: Results, layout: Layout = FULL) -> dict[str, Any]:
    words = Vocabulary(results)
    return {
        "results": results,
        "words": words,
        "layout": layout,
        "views": Views(results, words, layout),
        "task": TaskWords(results.kind),
        "verdict": results.verdict,
    }


def has_long_words(results: Results) -> bool:
    """Whether some name is too long for a table's cell unless it may break anywhere."""
    hidden: dict[str, Any] = {"data": {"fingerprint": True}, "style": True, "stamp": True}
    hidden |= {"checks": True, "findings": {"__all__": {"code"}}}
    return _LONG_WORD.search(results.model_dump_json(exclude=hidden)) is not None


def plain_summary(results: Results) -> dict[str, list[str]]:
    """The built-in wording of the headline, its explanation, warnings and failed gates."""
    say: Any = environment().get_template("plain.html").make_module(context_of(results))
    parts = {
        "headline": [say.headline()],
        "explanation": [say.explanation()],
        "key_figures": [say.gini()],
        "warnings": [say.warning(f) for f in results.findings if f.severity == "warning"],
        "failed_gates": [say.failed_gate(gate) for gate in results.gates if not gate.passed],
    }
    return {part: [Markup(text).striptags() for text in texts] for part, texts in parts.items()}
