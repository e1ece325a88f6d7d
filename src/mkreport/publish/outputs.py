"""Every kind of file that a build writes, and its rendering. `--help` reads this: keep it light."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from mkreport.publish import marks

if TYPE_CHECKING:
    from mkreport.document.document import Document
    from mkreport.progress import Progress
    from mkreport.results.report import Results


@dataclass(frozen=True)
class Output:
    """One with neither `from_results` nor `from_document` is not rendered: the build brings it."""

    # What follows the report's name in the file's name.
    suffix: str
    default: bool = False
    from_results: Callable[[Results], bytes] | None = None
    from_document: Callable[[Document], bytes] | None = None
    # Finds the stamp in the file. None where the format has no place for one: a receipt beside
    # the file then holds it. Only a file with a stamp is ever replaced.
    stamp_in: Callable[[Path], str | None] | None = None
    # False for a stamped file that was cut short, which `--if-changed` must not trust.
    is_whole: Callable[[Path], bool] = lambda path: True
    # Its content is then an archive of the folder's files.
    is_folder: bool = False

    @property
    def is_rendered(self) -> bool:
        return self.from_results is not None or self.from_document is not None

    def stamp_of(self, path: Path) -> str | None:
        """None for a file that is absent, or is not as mkreport wrote it."""
        try:
            return (self.stamp_in or marks.on_receipt)(path)
        except OSError:
            return None


def _json(results: Results) -> bytes:
    from mkreport.results.storage import to_json

    return to_json(results)


OUTPUTS = {
    "html": Output(
        ".html",
        default=True,
        from_document=lambda document: document.html().encode(),
        stamp_in=marks.following(rb'name="generator" content="'),
    ),
    "pdf": Output(
        ".pdf",
        default=True,
        from_document=lambda document: document.pdf(),
        stamp_in=marks.following(rb"/ID ?\[\("),
        is_whole=marks.ends_with(b"%%EOF"),
    ),
    "docx": Output(
        ".docx",
        from_document=lambda document: marks.with_zip_comment(document.docx(), document.stamp),
        stamp_in=marks.in_zip_comment,
    ),
    "json": Output(
        ".json",
        default=True,
        from_results=_json,
        stamp_in=marks.following(rb'"stamp": ?"'),
        is_whole=marks.is_json,
    ),
    "figures": Output(
        "-figures",
        from_document=lambda document: document.figure_files(),
        stamp_in=marks.on_folder_receipt,
        is_whole=marks.has_every_member,
        is_folder=True,
    ),
    "predictions": Output("-predictions.csv"),
    "flagged": Output("-flagged.csv"),
    "totals": Output("-totals.csv"),
    "rows": Output("-rows.csv"),
    "model": Output(".model", stamp_in=marks.in_zip_comment),
}
DEFAULT_FORMATS = tuple(kind for kind, output in OUTPUTS.items() if output.default)


def formats() -> list[str]:
    """What `--format` can ask for."""
    return [kind for kind, output in OUTPUTS.items() if output.is_rendered]


def needs_document(kinds: Collection[str]) -> bool:
    return any(OUTPUTS[kind].from_document for kind in kinds)


class Renderer:
    def warm_up(self, kinds: Collection[str]) -> None:
        """A build has begun that will ask for these outputs."""

    def close(self) -> None:
        """No more will be asked."""

    def pdf_obstacle(self) -> str | None:
        from mkreport.render.pdf import pdf_obstacle

        return pdf_obstacle()

    def render(
        self, results: Results, kinds: Collection[str], progress: Progress
    ) -> dict[str, bytes]:
        """The bytes of each of these outputs that is rendered."""
        outputs = {kind: output for kind, output in OUTPUTS.items() if kind in kinds}
        rendered = {k: o.from_results(results) for k, o in outputs.items() if o.from_results}
        if not needs_document(kinds):
            return rendered
        from mkreport.document.document import Document

        document = Document(results)
        rendered |= {k: o.from_document(document) for k, o in outputs.items() if o.from_document}
        for notice in document.notices():
            progress.notice(notice)
        return rendered
