"""One report's results as a document: HTML for the screen, a PDF and a Word file."""

import io
import logging
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from markupsafe import Markup

from mkreport.document.context import context_of, has_long_words
from mkreport.document.fitting import Fit, fitted, fitted_sheets
from mkreport.document.page import Gallery, Medium, Page
from mkreport.document.tables import as_csv, tables_of
from mkreport.errors import MkreportError, cause_of, listing
from mkreport.render.environment import environment, with_preamble
from mkreport.render.layout import FULL, Layout
from mkreport.render.pdf import Sheets
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.sections.outline import sections_of

_CHATTY_LIBRARIES = ("matplotlib.font_manager", "fontTools.subset")


class Document:
    """Figures are drawn once, whichever formats are asked for."""

    def __init__(self, results: Results) -> None:
        self._results = results
        self.stamp = results.stamp
        self._words = Vocabulary(results)
        self._gallery = Gallery(results, self._words)
        self._has_long_words = has_long_words(results)
        # Of each PDF and Word file made: whether it is a brief of over two pages.
        self._overruns: list[bool] = []

    def notices(self) -> Iterator[str]:
        """What its author should be told."""
        if lacking := self._gallery.characters_without_font:
            yield (
                f"no installed font has {lacking[:12]!r}, so they may show as boxes. "
                "Install one that does, such as Noto."
            )
        if unshown := sorted(self._results.style.commentary.keys() - sections_of(self._results)):
            yield f"the commentary on {listing(unshown)} is left out, as there is no such section."
        if any(self._overruns or [not self._fit.is_within_limit]):
            yield (
                "the brief runs past two pages, as it never cuts a warning, a failed gate, the "
                "commentary or the sign-off."
            )

    def html(self) -> str:
        return self._markup("screen", self._fit.layout)

    def pdf(self) -> bytes:
        results = self._results
        with _libraries_quiet():
            sheets = fitted_sheets(results, self._fit.layout, self._laid_out)
            self._overruns.append(results.style.brief and len(sheets) > 2)
            return sheets.pdf(results)

    def docx(self) -> bytes:
        from mkreport.render.word import to_docx

        fonts = self._gallery.fallback_files()
        self._overruns.append(not self._fit.is_within_limit)
        return to_docx(self._printed, self._results, self._words.title, fonts)

    def figures(self) -> dict[str, str]:
        """The SVG of each figure in the full report, and of the models' scores in any case."""
        style = self._results.style.model_copy(update={"brief": False, "sections": None})
        whole, page = (
            self._results.model_copy(update={"style": style}),
            Page(self._gallery, "print"),
        )
        with _libraries_quiet(), self._gallery.open():
            self._rendered(whole, page, FULL)
            return {
                self._gallery.file_name(name): self._gallery.svg(name, narrow=False)
                for name in (*["comparison"] * (not whole.is_list_alone), *page.charts)
            }

    def figure_files(self) -> bytes:
        """An archive of each figure as SVG and PNG, and each table as CSV."""
        from mkreport.render.word.pictures import Pictures

        pictures, content = Pictures(self._gallery.fallback_files()), io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            for name, svg in self.figures().items():
                archive.writestr(f"{name}.svg", svg)
                archive.writestr(f"{name}.png", pictures.drawn(svg.encode())[0])
            for name, lines in tables_of(self._results).items():
                archive.writestr(f"{name}.csv", as_csv(lines))
        return content.getvalue()

    @cached_property
    def _printed(self) -> str:
        return self._markup("print", self._fit.layout)

    def _laid_out(self, layout: Layout) -> Sheets:
        is_fitted = layout == self._fit.layout
        return Sheets(self._printed if is_fitted else self._markup("print", layout))

    @cached_property
    def _fit(self) -> Fit:
        is_brief = self._results.style.brief
        return fitted(self._results, lambda layout: self._markup("print", layout, not is_brief))

    def _markup(self, medium: Medium, layout: Layout, summary_only: bool = False) -> str:
        with _libraries_quiet(), self._gallery.open():
            return self._rendered(self._results, Page(self._gallery, medium), layout, summary_only)

    def _rendered(
        self, results: Results, page: Page, layout: Layout, summary_only: bool = False
    ) -> str:
        style = results.style
        try:
            template = environment(style.templates).get_template("report.html")
            markup = template.render(
                context_of(results, layout),
                page=page,
                has_long_words=self._has_long_words,
                sections=sections_of(results),
                summary_only=summary_only,
                # An escaped slash means the same in CSS, but cannot end the element.
                extra_css=Markup((style.css or "").replace("</", "<\\/")),
            )
        except Exception as error:
            if not style.templates:
                raise
            raise MkreportError(_template_fault(error)) from error
        return with_preamble(markup, results.stamp)


def _template_fault(error: Exception) -> str:
    name, line = getattr(error, "name", None), getattr(error, "lineno", None)
    place = f" in {name}, line {line}" if name and line else ""
    return f"a template override failed{place} ({cause_of(error)}). Correct it, or remove it."


@contextmanager
def _libraries_quiet() -> Iterator[None]:
    """These log their choice of fonts as warnings, which Python would print."""

    def drop(record: logging.LogRecord) -> bool:
        return record.levelno >= logging.ERROR

    for name in _CHATTY_LIBRARIES:
        logging.getLogger(name).addFilter(drop)
    try:
        yield
    finally:
        for name in _CHATTY_LIBRARIES:
            logging.getLogger(name).removeFilter(drop)
