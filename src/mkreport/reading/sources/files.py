"""A file's bytes to a table. The format comes from the content, whatever the suffix."""

import gzip
import io
import zlib
from pathlib import Path

from mkreport.errors import MkreportError, cause_of
from mkreport.progress import Progress
from mkreport.reading.formats.delimited import read_delimited
from mkreport.reading.formats.frames import as_pandas, read_parquet, table_of
from mkreport.reading.formats.spreadsheet import read_spreadsheet
from mkreport.reading.limits import check_bytes
from mkreport.reading.table import Table
from mkreport.results.data import Reading
from mkreport.spec.schema import Spec

_GZIP = b"\x1f\x8b"
_PARQUET = b"PAR1"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_bytes(path: Path) -> bytes:
    try:
        check_bytes(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise MkreportError(
            f"cannot read the table {str(path)!r}: {cause_of(error)}. Check the path; in a spec "
            "it is relative to the spec."
        ) from error


def read_table(content: bytes, spec: Spec, progress: Progress) -> Table:
    if content.startswith(_GZIP):
        content = _unpacked(content)
    if content.startswith(_PARQUET) and b"\0" in content[-8:]:
        return table_of(as_pandas(read_parquet(content), spec), Reading(format="parquet"))
    if content.startswith(_WORKBOOKS):
        return read_spreadsheet(content, spec.data, progress)
    return read_delimited(content, spec.data)


def _unpacked(content: bytes) -> bytes:
    try:
        # Measure first, keeping nothing: the size that the file states wraps around at 4 GB.
        with gzip.open(io.BytesIO(content)) as stream:
            while stream.read(1 << 22):
                check_bytes(stream.tell())
        return gzip.decompress(content)
    except (OSError, EOFError, zlib.error) as error:
        raise MkreportError(
            f"the gzip file is damaged ({cause_of(error)}). Export or download it again."
        ) from error
