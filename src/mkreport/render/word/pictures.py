"""Embedded images as Word's pictures. Drawings become PNG, which every word processor shows."""

import base64
import io
import re
from collections.abc import Sequence
from urllib.parse import unquote_to_bytes

import resvg_py
from docx.image.exceptions import UnexpectedEndOfFileError, UnrecognizedImageError
from docx.oxml.shape import CT_Inline
from docx.parts.story import StoryPart
from docx.shared import Pt
from lxml import etree

from mkreport.errors import MkreportError, cause_of
from mkreport.render import fonts
from mkreport.render.markup import Element, outside_reference
from mkreport.render.word.xml import TEXT_WIDTH, w

# Word's own resolution for print.
_DOTS_PER_INCH = 220
_PIXELS_PER_INCH = 96
_LARGEST = (TEXT_WIDTH, 620.0)
_LENGTH = re.compile(r"([\d.]+)(px|pt|mm|cm|in)?")
_POINTS_IN = {None: 0.75, "px": 0.75, "pt": 1.0, "mm": 72 / 25.4, "cm": 72 / 2.54, "in": 72.0}


class Pictures:
    def __init__(self, font_files: Sequence[str]) -> None:
        faces = [str(fonts.face_file(face)) for face in fonts.FACES]
        self._font_files = [*faces, *font_files]
        self._count = 0

    def run(
        self, image: Element, part: StoryPart, largest: tuple[float, float] = _LARGEST
    ) -> Element:
        """A run that shows an `img` at its own size, or as large as fits."""
        kind, comma, data = image.get("src", "").partition(",")
        if not kind.startswith("data:") or not comma:
            raise outside_reference(image.get("src", ""))
        try:
            content = base64.b64decode(data) if "base64" in kind else unquote_to_bytes(data)
            size = None
            if "svg" in kind:
                content, size = self.drawn(content, largest)
            relation, found = part.get_or_add_image(io.BytesIO(content))
        except (
            ValueError,
            etree.XMLSyntaxError,
            UnrecognizedImageError,
            UnexpectedEndOfFileError,
        ) as error:
            raise MkreportError(
                f"an image could not be drawn for Word ({cause_of(error)}). Check the logo and "
                "the templates."
            ) from error
        natural = found.px_width * _POINTS_IN["px"], found.px_height * _POINTS_IN["px"]
        width, height = size or _fitted(natural, largest)
        self._count += 1
        inline = CT_Inline.new_pic_inline(self._count, relation, "image", Pt(width), Pt(height))
        inline.docPr.set("descr", image.get("alt", ""))
        for side in "TBLR":
            inline.set(f"dist{side}", "0")
        return w("r", w("drawing", inline))

    def drawn(
        self, svg: bytes, largest: tuple[float, float] = _LARGEST
    ) -> tuple[bytes, tuple[float, float]]:
        """As a PNG, with its size in points."""
        root = etree.fromstring(svg, etree.XMLParser(resolve_entities="internal", huge_tree=True))
        for address in root.xpath("//*[local-name() != 'a']/@*[local-name() = 'href']"):
            if not address.startswith(("#", "data:")):
                raise outside_reference(address)
        width, height = _fitted(_size_of(root), largest)
        text = etree.tostring(root, encoding="unicode")
        png = resvg_py.svg_to_bytes(
            text,
            background="white",
            width=max(round(width / 72 * _DOTS_PER_INCH), 1),
            dpi=_PIXELS_PER_INCH,
            skip_system_fonts=True,
            font_files=self._font_files if "<text" in text else None,
            font_family=fonts.FAMILY,
            serif_family=fonts.FAMILY,
            sans_serif_family=fonts.FAMILY,
        )
        return png, (width, height)


def _size_of(svg: Element) -> tuple[float, float]:
    lengths = [_LENGTH.fullmatch(svg.get(side, "").strip()) for side in ("width", "height")]
    points = [float(found[1]) * _POINTS_IN[found[2]] for found in lengths if found]
    if len(points) < 2:
        box = svg.get("viewBox", "0 0 300 150").replace(",", " ").split()
        points = [float(side) * _POINTS_IN["px"] for side in box[2:]]
    width, height = points
    return max(width, 1), max(height, 1)


def _fitted(size: tuple[float, float], largest: tuple[float, float]) -> tuple[float, float]:
    scale = min(1, largest[0] / size[0], largest[1] / size[1])
    return size[0] * scale, size[1] * scale
