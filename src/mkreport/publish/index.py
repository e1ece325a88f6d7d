"""DIR/index.html: the latest run of every report that keeps a history there."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from mkreport.errors import MkreportError
from mkreport.progress import Progress
from mkreport.publish import history
from mkreport.publish.destination import Destination
from mkreport.publish.files import locked
from mkreport.publish.outputs import OUTPUTS, formats
from mkreport.render.environment import environment, with_preamble
from mkreport.render.summary import plain_summary
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.storage import read_results
from mkreport.text import tidy

NAME = "index"
_STAMP = "mkreport-index"


def index_in(output: Path, inputs: Sequence[Path] = ()) -> Destination:
    return Destination(output, NAME, ["html"], inputs)


def write_index(output: Path, progress: Progress) -> list[Path]:
    with locked(output, NAME, progress):
        folders = sorted((output / history.FOLDER).glob("[!.]*"))
        entries = [entry for folder in folders if (entry := _entry(output, folder))]
        page = environment().get_template("index.html").render(entries=entries)
        return index_in(output).write({"html": with_preamble(page, _STAMP).encode()}, _STAMP, {})


def _entry(output: Path, folder: Path) -> dict[str, Any] | None:
    for path in reversed(history.run_files(folder)):
        try:
            results = read_results(path)
        except MkreportError:
            continue
        files = Destination(output, folder.name, formats()).paths
        return {
            "name": tidy(folder.name),
            "title": Vocabulary(results).title,
            "results": results,
            "summary": plain_summary(results),
            "links": {
                kind: quote(file.name, errors="surrogateescape")
                for kind, file in files.items()
                if OUTPUTS[kind].stamp_of(file) == results.stamp
            },
        }
    return None
