"""What templates call to place figures and formulas, and to number figures and tables."""

import base64
import re
from typing import Literal

from markupsafe import Markup, escape

from mkreport.render import fonts
from mkreport.render.figures.gallery import Gallery
from mkreport.render.formulas import drawing_of

Medium = Literal["screen", "print"]


class Page:
    def __init__(self, gallery: Gallery, medium: Medium) -> None:
        self._gallery = gallery
        self._numbers: dict[str, dict[str, int]] = {"Figure": {}, "Table": {}}
        self._drawings = 0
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
        wide = self._gallery.svg(name, narrow=False)
        if self.is_print or not self._gallery.has_narrow_form(name):
            return self._placed(wide, alt, "chart")
        narrow = self._gallery.svg(name, narrow=True)
        return self._placed(wide, alt, "chart wide") + self._placed(narrow, alt, "chart narrow")

    def formula(self, tex: str, alt: str) -> Markup:
        return self._placed(drawing_of(tex), alt, "formula")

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
