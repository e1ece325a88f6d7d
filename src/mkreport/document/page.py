"""One report's figures and formulas, as templates place and number them."""

import base64
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import Literal

from markupsafe import Markup, escape

from mkreport.render import fonts
from mkreport.render.environment import FORMULAS
from mkreport.render.figures.canvas import Canvas, Subject, drawing_style
from mkreport.render.figures.svg import svg_of
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.sections import modules_named


def _figures(kind: str) -> dict[str, Callable[[Subject], Canvas]]:
    tables = (getattr(module, kind, {}) for _, module in modules_named("figures"))
    return {name: draw for table in tables for name, draw in table.items()}


# Half-width panels fit a phone as they are; charts are drawn again at its width.
_PANELS, _CHARTS = _figures("PANELS"), _figures("CHARTS")
# For `-f figures`, where a figure's own key does not say what it shows.
_FILE_NAMES = {
    "comparison": "model-comparison",
    "acting": "gain-by-number-acted-on",
    "predicted": "actual-against-predicted",
    "roc": "roc-curve",
    "fairness": "protected-groups",
    "grown": "tree-grown",
    "pruned": "tree-pruned",
    "target": "target-histogram",
}
Medium = Literal["screen", "print"]


@cache
def formula_drawings() -> dict[str, str]:
    """The SVG of each formula, by its TeX."""
    return dict(json.loads(FORMULAS.read_bytes()))


class Gallery:
    def __init__(self, results: Results, words: Vocabulary) -> None:
        self._subject = Subject(results, words)
        self._drawn: dict[tuple[str, bool], str] = {}
        shown = results.model_dump_json(exclude={"style": {"css", "templates", "logo"}})
        self._fallbacks, self.characters_without_font = fonts.fallbacks_for(set(shown))

    @contextmanager
    def open(self) -> Iterator[None]:
        """Figures are drawn within this; the caller's settings and fonts come back after it."""
        with drawing_style(self._fallbacks):
            yield

    def fallback_files(self) -> list[str]:
        return fonts.files_of(self._fallbacks)

    def has_narrow_form(self, name: str) -> bool:
        return name not in _PANELS

    def canvas(self, name: str, narrow: bool) -> Canvas:
        """A name such as "fairness:1" is the second figure of its kind."""
        kind, _, part = name.partition(":")
        return (_PANELS | _CHARTS)[kind](replace(self._subject, narrow=narrow, part=int(part or 0)))

    def file_name(self, name: str) -> str:
        kind, _, part = name.removeprefix("compact_").partition(":")
        stem = _FILE_NAMES.get(kind, kind.replace("_", "-"))
        return f"{stem}-{int(part) + 1}" if part else stem

    def svg(self, name: str, narrow: bool) -> str:
        if (name, narrow) not in self._drawn:
            self._drawn[name, narrow] = svg_of(self.canvas(name, narrow))
        return self._drawn[name, narrow]


class Page:
    def __init__(self, gallery: Gallery, medium: Medium) -> None:
        self._gallery = gallery
        self._numbers: dict[str, dict[str, int]] = {"Figure": {}, "Table": {}}
        self._drawings = 0
        self.charts: list[str] = []
        self.is_print = medium == "print"

    def label(self, kind: str, key: str) -> str:
        """Numbers follow the order of first mention."""
        numbers = self._numbers[kind]
        return f"{kind}\u00a0{numbers.setdefault(key, len(numbers) + 1)}"

    def _reference(self, kind: str, key: str) -> Markup:
        link = Markup('<a href="#{}-{}">{}</a>')
        return link.format(kind.lower(), key, self.label(kind, key))

    def figure(self, key: str) -> Markup:
        return self._reference("Figure", key)

    def table(self, key: str) -> Markup:
        return self._reference("Table", key)

    def chart(self, name: str, alt: str) -> Markup:
        self.charts.append(name)
        wide = self._gallery.svg(name, narrow=False)
        if self.is_print or not self._gallery.has_narrow_form(name):
            return self._placed(wide, alt, "chart")
        narrow = self._gallery.svg(name, narrow=True)
        return self._placed(wide, alt, "chart wide") + self._placed(narrow, alt, "chart narrow")

    def formula(self, tex: str, alt: str) -> Markup:
        return self._placed(formula_drawings()[tex], alt, "formula")

    def font_faces(self) -> list[tuple[str, int, str]]:
        return [
            (fonts.ASSET_PREFIX + face if self.is_print else fonts.embedded(face), weight, style)
            for face, (weight, style) in fonts.FACES.items()
        ]

    def _placed(self, svg: str, alt: str, classes: str) -> Markup:
        """WeasyPrint is faster with an image; a browser lends its fonts only to inline SVG."""
        alt = " ".join(Markup(alt).striptags().split()) if isinstance(alt, Markup) else alt
        if self.is_print:
            source = "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
            return Markup('<img class="{}" src="{}" alt="{}">').format(classes, source, alt)
        self._drawings += 1

        def own_ids(tag: re.Match[str]) -> str:
            return re.sub(r'( id="|href="#|url\(#)', rf"\1d{self._drawings}-", tag[0])

        # Inline SVG needs no namespaces, and only tags are touched, never a label's text.
        svg = re.sub(r' xmlns(:\w+)?="[^"]*"(?=[^<]*>)', "", re.sub(r"<[^>]*>", own_ids, svg))
        opening = f'<svg class="{classes}" role="img" aria-label="{escape(alt)}"'
        return Markup(opening + svg.removeprefix("<svg"))
