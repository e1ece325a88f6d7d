"""Write to the standard streams, which may be closed, full, or short of characters."""

import os
import sys
import unicodedata
from contextlib import suppress

import click

from mkreport.errors import MkreportError, cause_of

_ASCII = str.maketrans({"−": "-", "–": "-", "“": '"', "”": '"', "’": "'", "×": "x", "⁻": "^-"})


class OutputLost(MkreportError):
    """Standard output would not take what was printed. Raised once; the rest is dropped."""


def echo(text: str, err: bool = False) -> None:
    """Typographic signs give way to plain ones on a terminal that lacks them."""
    encoding = getattr(sys.stderr if err else sys.stdout, "encoding", None) or "ascii"
    try:
        text.encode(encoding)
    except UnicodeError:
        plain = unicodedata.normalize("NFKC", text.translate(_ASCII))
        text = plain.encode(encoding, "backslashreplace").decode(encoding)
    write(text + "\n", err)


def write(content: str | bytes, err: bool = False) -> None:
    try:
        click.echo(content, nl=False, err=err)
    except OSError as error:
        # What is still buffered would fail again as Python exits.
        with suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), (sys.stderr if err else sys.stdout).fileno())
        # A reader that closes its pipe, as `head` does, has all that it wanted.
        if not err and not isinstance(error, BrokenPipeError):
            raise OutputLost(f"cannot write to standard output: {cause_of(error)}.") from error
