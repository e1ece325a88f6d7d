"""One report's figures, by name, each drawn once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import matplotlib.style
from matplotlib.font_manager import fontManager

from mkreport.render import fonts
from mkreport.render.figures import (
    classification,
    curves,
    decision,
    dots,
    effects,
    fairness,
    regression,
    stability,
    trees,
)
from mkreport.render.figures.canvas import SETTINGS, Canvas, Subject
from mkreport.render.figures.svg import svg_of
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results

# Half-width panels fit a phone as they are; the others are drawn again at its width.
_PANELS: dict[str, Callable[[Subject], Canvas]] = {
    "predicted": regression.predicted,
    "residuals": regression.residuals,
    "roc": classification.roc,
    "precision_recall": classification.precision_recall,
    "gains": decision.gains,
    "tenths": decision.tenths,
}
_CHARTS: dict[str, Callable[[Subject], Canvas]] = {
    "comparison": dots.comparison,
    "compact_comparison": partial(dots.comparison, is_compact=True),
    "importance": dots.importance,
    "effects": effects.effects,
    "class_sizes": dots.class_sizes,
    "target": regression.target,
    "residual_histogram": regression.residual_histogram,
    "calibration": classification.calibration,
    "decision_curve": decision.decision_curve,
    "fairness": fairness.groups,
    "grown": trees.grown,
    "pruned": trees.pruned,
    "pruning": curves.pruning,
    "trend": curves.trend,
    "moved_runs": stability.between_runs,
    "moved_holdout": stability.of_holdout,
}


class Gallery:
    def __init__(self, results: Results, words: Vocabulary) -> None:
        self._subject = Subject(results, words)
        self._drawn: dict[tuple[str, bool], str] = {}
        shown = results.model_dump_json(exclude={"style": {"css", "templates", "logo"}})
        self._fallbacks, self.characters_without_font = fonts.fallbacks_for(set(shown))

    @contextmanager
    def open(self) -> Iterator[None]:
        """Figures are drawn within this; the caller's settings and fonts come back after it."""
        known = list(fontManager.ttflist)
        families = [fonts.FAMILY, *self._fallbacks]
        try:
            fontManager.ttflist[:] = [font for font in known if font.name in self._fallbacks]
            for face in ("Regular", "Semibold"):
                fontManager.addfont(fonts.face_file(face))
            with matplotlib.style.context(["default", {**SETTINGS, "font.family": families}]):
                yield
        finally:
            fontManager.ttflist[:] = known

    def fallback_files(self) -> list[str]:
        return fonts.files_of(self._fallbacks)

    def has_narrow_form(self, name: str) -> bool:
        return name not in _PANELS

    def canvas(self, name: str, narrow: bool) -> Canvas:
        """A name such as "fairness:1" is the second figure of its kind."""
        kind, _, part = name.partition(":")
        return (_PANELS | _CHARTS)[kind](replace(self._subject, narrow=narrow, part=int(part or 0)))

    def svg(self, name: str, narrow: bool) -> str:
        if (name, narrow) not in self._drawn:
            self._drawn[name, narrow] = svg_of(self.canvas(name, narrow))
        return self._drawn[name, narrow]
