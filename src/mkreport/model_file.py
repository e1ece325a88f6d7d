"""The container of a saved model: a zip of JSON and arrays, with its format's number."""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mkreport.errors import MkreportError, cause_of

SUFFIX, FORMAT = ".model", 1
# The member that says what the file is. It has the format's number and the spec.
HEADER = "mkreport.json"
_MOST_BYTES, _MOST_JSON_BYTES = 1_000_000_000, 50_000_000
_ZIP_START = b"PK\x03\x04"
_FOREIGN = "it is not a model that mkreport saved. Make one with --save-model."


def is_model(path: str | None) -> bool:
    return path is not None and path.lower().endswith(SUFFIX)


def packed(spec: Mapping[str, Any], members: Mapping[str, bytes]) -> bytes:
    """The same content always gives the same bytes."""
    members = {HEADER: json.dumps({"format": FORMAT, "spec": spec}, indent=1).encode(), **members}
    if excess := _excess({name: len(content) for name, content in members.items()}):
        raise MkreportError(f"the model cannot be saved: {excess}. Choose another with --use.")
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def _excess(sizes: Mapping[str, int]) -> str | None:
    for suffix, what, limit in (("", "data", _MOST_BYTES), (".json", "JSON", _MOST_JSON_BYTES)):
        if (size := sum(size for name, size in sizes.items() if name.endswith(suffix))) > limit:
            return (
                f"it holds {size / 1e6:,.0f} MB of {what}, and the limit is {limit / 1e6:,.0f} MB"
            )
    return None


class ModelFile:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        if HEADER not in archive.namelist():
            raise MkreportError(_FOREIGN)
        if excess := _excess({entry.filename: entry.file_size for entry in archive.infolist()}):
            raise MkreportError(f"it is too large for a model: {excess}.")
        header = self.json(HEADER)
        if header["format"] > FORMAT:
            raise MkreportError(
                f"it has model format {header['format']}, from a newer mkreport; this one reads "
                f"up to format {FORMAT}. Upgrade mkreport."
            )
        self.spec: dict[str, Any] = header["spec"]

    def read(self, name: str) -> bytes:
        """No more is unpacked than the archive declares, and its checksum must hold."""
        entry = self._archive.getinfo(name)
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile(f"{name} is packed in an unknown way")
        with self._archive.open(entry) as member:
            return member.read(entry.file_size + 1)

    def json(self, name: str) -> Any:
        return json.loads(self.read(name))


@contextmanager
def opened(path: Path) -> Iterator[ModelFile]:
    """Whatever goes wrong with the content, within the block too, is reported as damage."""
    try:
        size = path.stat().st_size
        with path.open("rb") as file:
            start = file.read(len(_ZIP_START))
    except OSError as error:
        raise MkreportError(f"cannot read it: {cause_of(error)}.") from error
    if excess := _excess({"": size}):
        raise MkreportError(f"it is too large for a model: {excess}.")
    if not _ZIP_START.startswith(start):
        raise MkreportError(_FOREIGN)
    try:
        with zipfile.ZipFile(path) as archive:
            yield ModelFile(archive)
    except MkreportError:
        raise
    except Exception as error:
        raise MkreportError(
            f"the model file is damaged ({cause_of(error)}). Copy it or save it again."
        ) from error
