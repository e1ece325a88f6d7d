"""Tell a quoted value that spans lines from rows that a stray quote took in."""

import csv
import re
from collections.abc import Sequence

from mkreport.errors import MkreportError

_NUMBER = re.compile(r"[-+]?[\d.,]*\d(?:[eE][-+]?\d+)?")
_GAP = re.compile(r"|[-?.]|N/?A|NaN|NULL", re.IGNORECASE)
_QUOTED = re.compile(r'"[^"]*"')
_QUOTE_IN_A_VALUE = re.compile(r'""\w[\w ]*""')
# Among values that do span lines, this share may look like two rows by chance.
_BY_CHANCE = 0.2
# With no more values than this that span lines, nothing shows that the table has such values.
_FEW = 3


class QuoteWatch:
    """Is shown each record that spans lines, and refuses the file if rows may have been lost."""

    def __init__(self, separator: str) -> None:
        self._separator = separator
        self._doubtful: list[int] = []
        self._row_sized: list[int] = []
        self._seen = 0
        self._is_padded = False

    def see_plain(self, text: str) -> None:
        """A record on one line shows whether this table puts a space after its separators."""
        self._is_padded |= self._separator + " " in _QUOTED.sub("", text)

    def see(self, line: int, lines: Sequence[str], fields: Sequence[str], width: int) -> None:
        """`width` is the number of fields in the record before."""
        self._seen += 1
        numbers = sum(bool(_NUMBER.fullmatch(field.strip())) for field in fields)
        rows = sum(self._is_row(text, width or len(fields), numbers) for text in lines)
        misshapen = width not in (0, len(fields))
        if not self._is_closed_rightly(lines) or (rows and misshapen) or (numbers and rows > 2):
            raise stray_quote(line)
        if rows > 1:
            self._doubtful.append(line)
        if self._seen <= _FEW and any(self._could_hold_a_row(f, len(fields)) for f in fields):
            self._row_sized.append(line)

    def finish(self) -> None:
        doubtful = {*self._doubtful, *(self._row_sized if self._seen <= _FEW else ())}
        if len(doubtful) > _BY_CHANCE * self._seen:
            raise MkreportError(
                f"{stray_quote(min(doubtful))} If the value does span lines, save the table "
                "as xlsx or Parquet."
            )

    def _is_row(self, text: str, width: int, numbers: int) -> bool:
        """Whether the line would be a row of this table but for its quotes."""
        if _QUOTE_IN_A_VALUE.search(text):
            return False
        text = text.replace('"', "")
        cells = [part.strip() for part in self._split(text)]
        found = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
        gaps = sum(bool(_GAP.fullmatch(cell)) for cell in cells)
        return any(cells) and len(cells) >= max(width, 2) and found + gaps >= numbers

    def _could_hold_a_row(self, field: str, width: int) -> bool:
        if len(field.splitlines()) < 2 or '"' in field or self._separator == " ":
            return False
        return len(self._split(field)) >= max(width, 2)

    def _split(self, text: str) -> list[str]:
        """Prose has a space after its commas, and most tables have none."""
        if self._separator == " ":
            return text.split()
        return re.split(re.escape(self._separator) + ("" if self._is_padded else "(?! )"), text)

    def _is_closed_rightly(self, lines: Sequence[str]) -> bool:
        padding = re.compile(rf'" +(?={re.escape(self._separator)}|\s*$)')
        unpadded = (padding.sub('"', text) for text in lines)
        try:
            list(
                csv.reader(unpadded, delimiter=self._separator, skipinitialspace=True, strict=True)
            )
        except csv.Error:
            return False
        return True


def stray_quote(line: int) -> MkreportError:
    return MkreportError(
        f"line {line} opens a quote that is not closed on that line, and so takes in the rows "
        "below. Close or remove that quote; if it is a ditto mark, write the value out."
    )
