"""HTML to PDF, loading nothing but the report's own assets."""

import contextlib
import io
import logging
import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import cache, partial
from typing import Any

from mkreport.errors import MkreportError
from mkreport.render import fonts
from mkreport.render.markup import collapsed, outside_reference
from mkreport.results.report import Results
from mkreport.version import VERSION

_TALL_FIGURE = re.compile('<figure class="drawing tall".*?</figure>', re.S)
_IMAGE = re.compile(r'(?<= src=")(data:image/svg\+xml;base64,[\w+/=]+)(?=" alt=")')
_INSTALL_COMMANDS = {
    "apt-get": "sudo apt-get install libpango-1.0-0 libpangoft2-1.0-0",
    "dnf": "sudo dnf install pango",
    "apk": "sudo apk add pango",
    "pacman": "sudo pacman -S pango",
    "brew": "brew install pango",
}


@cache
def _weasyprint() -> Any:
    """The module, or None without Pango."""
    if sys.platform == "darwin":  # on Apple Silicon, Homebrew's libraries are not looked for
        folders = "/opt/homebrew/lib:/usr/local/lib:/usr/lib"
        os.environ.setdefault("DYLD_FALLBACK_LIBRARY_PATH", folders)
    try:
        # Without Pango, the import prints a banner before it fails.
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            import weasyprint
    except OSError:
        return None
    return weasyprint


def pdf_obstacle() -> str | None:
    """Why no PDF can be made on this machine, if so."""
    if _weasyprint() is not None:
        return None
    known = (command for tool, command in _INSTALL_COMMANDS.items() if shutil.which(tool))
    fallback = "pacman -S mingw-w64-x86_64-pango (in MSYS2)" if sys.platform == "win32" else None
    command = next(known, fallback or _INSTALL_COMMANDS["brew"])
    return f"a PDF needs the Pango library, which is not installed. Install it with: {command}"


def load_layout_engine() -> None:
    """WeasyPrint's first page is its slowest, whatever is on it."""
    if weasyprint := _weasyprint():
        weasyprint.HTML(string="<html lang=en><table><td>1").write_pdf(pdf_tags=True)


class Sheets:
    """Printed HTML, laid out on pages."""

    def __init__(self, html: str) -> None:
        if obstacle := pdf_obstacle():
            raise MkreportError(obstacle)
        from weasyprint import HTML

        self._refused: list[str] = []
        parts = _IMAGE.split(html)  # WeasyPrint's parser is slow over such long addresses
        addresses = {f"image:{index}": parts[index] for index in range(1, len(parts), 2)}
        parts[1::2] = addresses
        with self._faults_raised():
            self._document = HTML(
                string=_spaces_leading("".join(parts)),
                # With no base, a relative address would be dropped in silence rather than refused.
                base_url="report:",
                url_fetcher=_own_assets(addresses, self._refused),
            ).render()

    def __len__(self) -> int:
        return len(self._document.pages)

    def last_page_of(self, element_id: str) -> int:
        """The number of the page on which the element ends, or 0 if there is no such element."""
        pages = enumerate(self._document.pages, 1)
        return max((number for number, page in pages if element_id in page.anchors), default=0)

    def pdf(self, results: Results) -> bytes:
        # The page's own "generator" is the stamp, which a PDF holds as its identifier.
        self._document.metadata.generator = f"mkreport {VERSION}"
        with self._faults_raised():
            content: bytes = self._document.write_pdf(
                pdf_tags=True,
                pdf_identifier=results.stamp.encode(),
                finisher=partial(_date_fonts, results.created),
            )
        return content

    @contextlib.contextmanager
    def _faults_raised(self) -> Iterator[None]:
        from weasyprint.urls import FatalURLFetchingError

        with _errors_logged() as errors, contextlib.suppress(FatalURLFetchingError):
            yield
        if self._refused:
            raise outside_reference(self._refused[0])
        if errors:
            cause = re.sub(r"data:\S+", "(embedded)", errors[0])[:160]
            raise MkreportError(
                f"part of the PDF could not be drawn ({cause}). Check the logo, stylesheet and "
                "templates; they can load no other file."
            )


def _own_assets(images: Mapping[str, str], refused: list[str]) -> Any:
    """A fetcher of the typeface and of data addresses, which adds any other to `refused`."""
    from weasyprint.urls import FatalURLFetchingError, URLFetcher, URLFetcherResponse

    class OwnAssets(URLFetcher):  # type: ignore[misc]
        def fetch(self, url: str, headers: Any = None) -> Any:
            face = url.removeprefix(fonts.ASSET_PREFIX)
            if face in fonts.FACES:
                return URLFetcherResponse(url, fonts.face_file(face).read_bytes())
            if (url := images.get(url, url)).startswith("data:"):
                return super().fetch(url, headers)
            # Noted as well as raised, since WeasyPrint swallows whatever an SVG image raises.
            refused.append(url)
            raise FatalURLFetchingError(url)

    return OwnAssets(allowed_protocols=["data"])


def _spaces_leading(html: str) -> str:
    """Where only a text's last space overruns its line, WeasyPrint breaks after its first word."""
    # It also leaves the white space in a figure that floats as it finds it.
    html = _TALL_FIGURE.sub(lambda found: collapsed(found[0]), html)
    html = re.sub(r"\s+(</(?:p|li|td|th|h\d|figcaption)>)", r"\1", html)
    return re.sub(
        r'\s+(<(?:i|i class="upright"|b|a href="[^"]*"|a class="see"[^>]*|span class="quiet")>)',
        r"\1 ",
        html,
    )


def _date_fonts(created: datetime, document: Any, pdf: Any) -> None:
    """Without HarfBuzz-Subset, fontTools writes the time of day into each embedded font."""
    from fontTools.misc.timeTools import timestampSinceEpoch
    from fontTools.ttLib import TTFont

    for part in pdf.objects:
        extra = getattr(part, "extra", {})
        if "Length1" in extra or extra.get("Subtype") == "/OpenType":
            dated = io.BytesIO()
            content = io.BytesIO(part.stream[0])
            with TTFont(content, recalcBBoxes=False, recalcTimestamp=False, fontNumber=0) as font:
                font["head"].modified = timestampSinceEpoch(created.timestamp())
                font.save(dated)
            part.stream = [dated.getvalue()]
            if "Length1" in extra:
                extra["Length1"] = len(dated.getvalue())


@contextlib.contextmanager
def _errors_logged() -> Iterator[list[str]]:
    """WeasyPrint only logs an image that it cannot draw, and writes the PDF without it."""
    errors: list[str] = []

    def collect(record: logging.LogRecord) -> bool:
        # A link to a section that the team's style leaves out loses nothing.
        if record.levelno >= logging.ERROR and "anchor" not in str(record.msg):
            errors.append(record.getMessage())
        return True

    logger = logging.getLogger("weasyprint")
    logger.addFilter(collect)
    try:
        yield errors
    finally:
        logger.removeFilter(collect)
