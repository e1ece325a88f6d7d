"""The one exception that expected failures raise, and help with wording it."""

import difflib
from collections.abc import Iterable

_MOST_LISTED = 12


class MkreportError(Exception):
    """An expected failure. The message names the place, the cause and the fix."""


def listing(names: Iterable[str], most: int = _MOST_LISTED) -> str:
    """Quoted names, cut short when there are many."""
    quoted = [repr(name) for name in names]
    rest = len(quoted) - most
    return ", ".join(quoted[:most]) + (f" and {rest} more" if rest > 0 else "")


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    by_folded = {name.casefold(): name for name in known}
    nearest = difflib.get_close_matches(wrong.casefold(), by_folded, n=1)
    if nearest:
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    return f"Choose from {listing(by_folded.values())}."


def cause_of(error: BaseException) -> str:
    """Another library's exception as one short line."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    # A damaged file's own bytes can end up in the text.
    lines = ["".join(filter(str.isprintable, line)) for line in str(error).strip().splitlines()]
    return f"{type(error).__name__}: {lines[0][:300]}" if lines else type(error).__name__
