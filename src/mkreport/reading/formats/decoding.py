"""A text file's bytes to its lines."""

import codecs
import io
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

from mkreport.errors import MkreportError
from mkreport.reading.formats.registry import Request
from mkreport.results.data import Reading
from mkreport.text import tidy

_WESTERN = "cp1252"
_NOWHERE = logging.NullHandler()
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_START = 4_096
_CONTROLS = re.compile("[\x00-\x08\x0e-\x19]")
# Text has next to none. Random bytes have 8%, and UTF-16 without its mark has 50%.
_MOST_CONTROLS = 0.03
_BEYOND_ASCII = re.compile(rb"[\x80-\xff]")


@contextmanager
def text_lines(
    content: bytes, request: Request, format: str
) -> Iterator[tuple[Iterator[str], Reading]]:
    """The lines with their ends, and a record of how they were decoded."""
    given = request.spec.encoding
    try:
        encoding = _encoding_of(content, given)
        start = content[:_START].decode(encoding, "ignore")
        if len(_CONTROLS.findall(start)) > _MOST_CONTROLS * len(start):
            raise UnicodeError
        lines = io.TextIOWrapper(io.BytesIO(content), encoding, newline="")
        word = _sample_word(content) if encoding == _WESTERN and not given else None
        reading = Reading(format=format, encoding=encoding.replace("_", "-"), sample_word=word)
        yield chain([next(lines, "").removeprefix("\ufeff")], lines), reading
    except (UnicodeError, LookupError) as error:
        if not given:
            raise MkreportError(
                "it is in no format that mkreport reads, nor text in UTF-8, UTF-16 or cp1252. "
                "If it is text, name its encoding with --encoding; if it is packed, unpack it."
            ) from error
        raise MkreportError(
            f"it cannot be read as {encoding!r} text. Name the right encoding with --encoding."
        ) from error


def _encoding_of(content: bytes, given: str | None) -> str:
    """Unicode shows itself, so the `given` encoding is only for the tables that are not."""
    if given:
        codecs.lookup(given)
        # UTF-16 with no byte-order mark and ISO 2022 can pass for UTF-8, but for their controls.
        if (b"\0" in content or b"\x1b" in content) and not content.startswith(_UTF16_MARKS):
            return given
    if content.isascii():
        return "utf-8"
    from bs4 import UnicodeDammit

    # It would log that it replaced characters; such a file is refused instead.
    logging.getLogger("bs4.dammit").addHandler(_NOWHERE)
    tried = ["utf-8", given or _WESTERN]
    found = UnicodeDammit(content, user_encodings=tried).original_encoding or ""
    if found.startswith("utf-"):
        return found.removesuffix("le").removesuffix("be")  # the byte-order mark says which
    if given or found == _WESTERN:
        return given or found
    raise UnicodeError


def _sample_word(content: bytes) -> str | None:
    found = _BEYOND_ASCII.search(content)
    near = content[max(found.start() - 15, 0) : found.end() + 15] if found else b""
    word = re.search(rb"[\w\x80-\xff]*[\x80-\xff][\w\x80-\xff]*", near)
    return tidy(word[0].decode(_WESTERN, "replace")) or None if word else None
