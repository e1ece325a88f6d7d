"""Results to the bytes of each output format."""

from collections.abc import Collection

from mkreport.progress import Progress
from mkreport.publish.outputs import OUTPUTS
from mkreport.render.pdf import pdf_obstacle
from mkreport.results.report import Results


def needs_document(kinds: Collection[str]) -> bool:
    return any(OUTPUTS[kind].from_document for kind in kinds)


class Renderer:
    def warm_up(self, kinds: Collection[str]) -> None:
        """A build has begun that will ask for these outputs."""

    def close(self) -> None:
        """No more will be asked."""

    def pdf_obstacle(self) -> str | None:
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
