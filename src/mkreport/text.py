"""One spelling for users' text, so that names match and are safe to show."""

import re
import unicodedata

_COLOUR_CODES = re.compile(r"\x1b\[[0-9;]*m")
# Controls, direction overrides, stray byte-order marks, and code points that XML forbids.
_UNPRINTABLE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff\ufffe\uffff\ud800-\udfff]"
)


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", _COLOUR_CODES.sub("", text))


def tidy(text: str) -> str:
    """Composed accents, single spaces and no control characters."""
    return " ".join(unicodedata.normalize("NFC", printable(text)).split())


def reads_right_to_left(text: str) -> bool:
    return any(unicodedata.bidirectional(character) in ("R", "AL") for character in text)


def match_key(name: str) -> str:
    """What two spellings of one name have in common."""
    return tidy(name).casefold()


def label_of(value: object) -> str:
    """A cell's value as a label: 1.0 and 1 are both "1"."""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e16 else repr(float(value))
    return tidy(str(value))


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
