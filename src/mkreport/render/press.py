"""Results to the bytes of each output format."""

from collections.abc import Collection

from mkreport.catalog import Task
from mkreport.progress import Progress
from mkreport.render.pdf import pdf_obstacle
from mkreport.results.report import Results
from mkreport.results.storage import to_json


class Press:
    def warm_up(self, formats: Collection[str]) -> None:
        """A build has begun that will ask for these formats."""

    def expect(self, task: Task) -> None:
        """The table has been read, and calls for this task."""

    def close(self) -> None:
        """No more will be asked."""

    def pdf_obstacle(self) -> str | None:
        return pdf_obstacle()

    def render(
        self, results: Results, formats: Collection[str], progress: Progress
    ) -> dict[str, bytes]:
        rendered = {"json": to_json(results)}
        if not {"html", "pdf"} & set(formats):
            return rendered
        from mkreport.render.document import Document

        document = Document(results)
        if "html" in formats:
            rendered["html"] = document.html().encode()
        if "pdf" in formats:
            rendered["pdf"] = document.pdf()
        if lacking := document.characters_without_font:
            progress.notice(
                f"no installed font has {lacking[:12]!r}, so they may show as boxes. "
                "Install one that does, such as Noto."
            )
        return rendered
