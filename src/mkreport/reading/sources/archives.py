"""A file's content to a table, through any gzip around it."""

import gzip
import io
import zlib

from mkreport.errors import MkreportError, cause_of
from mkreport.reading.formats.registry import read_format
from mkreport.reading.formats.request import Request
from mkreport.reading.limits import check_bytes
from mkreport.reading.table import Table

_GZIP = b"\x1f\x8b"


def read_content(content: bytes, request: Request) -> Table:
    return read_format(_unpacked(content) if content.startswith(_GZIP) else content, request)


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
