"""DIR/index.html: the latest run of every report that keeps a history there."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

from mkreport.errors import MkreportError
from mkreport.progress import Progress
from mkreport.publish import history
from mkreport.publish.files import locked, stamp_of, write_all
from mkreport.render.environment import environment, with_preamble
from mkreport.render.summary import plain_summary
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.storage import read_results
from mkreport.text import tidy

NAME = "index"


def index_file(output: Path) -> Path:
    return output / f"{NAME}.html"


def write_index(output: Path, progress: Progress) -> Path:
    with locked(output, NAME, progress):
        folders = sorted((output / history.FOLDER).glob("[!.]*"))
        entries = [entry for folder in folders if (entry := _entry(output, folder))]
        page = environment().get_template("index.html").render(entries=entries)
        write_all({index_file(output): with_preamble(page, "mkreport-index").encode()})
    return index_file(output)


def _entry(output: Path, folder: Path) -> dict[str, Any] | None:
    for path in reversed(history.run_files(folder)):
        try:
            results = read_results(path)
        except MkreportError:
            continue
        files = {kind: output / f"{folder.name}.{kind}" for kind in ("html", "pdf", "json")}
        return {
            "name": tidy(folder.name),
            "title": Vocabulary(results).title,
            "results": results,
            "summary": plain_summary(results),
            "links": {
                kind: quote(file.name, errors="surrogateescape")
                for kind, file in files.items()
                if stamp_of(file) == results.stamp
            },
        }
    return None
