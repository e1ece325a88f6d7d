"""Files of one folder may have been saved under different regional settings."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from mkreport.reading.cells.numbers import Conventions, NumberReader
from mkreport.reading.table import Table
from mkreport.spec.schema import DataSpec


def with_one_mark(stack: Table, separators: Sequence[str | None], spec: DataSpec) -> Table:
    """Where the files' separators differ, numbers with decimal commas are respelt with points."""
    conventions = Conventions.of(spec)
    if len(set(separators)) < 2 or conventions.decimal:
        return stack
    columns = list(stack.columns)
    for separator in set(separators) - {None}:
        files = [place for place, own in enumerate(separators) if own == separator]
        rows = np.flatnonzero(np.isin(stack.file_of_row, files))  # type: ignore[arg-type]
        part = stack.take(rows)
        part = replace(
            part,
            columns=tuple(cells.without(cells.gap_words(spec.na)) for cells in part.columns),
            reading=stack.reading.model_copy(update={"separator": separator}),
        )
        reader = NumberReader(part, conventions)
        for place, numbers in enumerate(map(reader.read, part.columns)):
            if numbers.format.decimal == "," and numbers.count > numbers.unread.sum():
                is_number = np.zeros(len(stack), dtype=bool)
                is_number[rows] = np.isfinite(numbers.values) & ~numbers.ambiguous
                text = columns[place].text
                ungrouped = pc.replace_substring_regex(text, r"\.(\d{3})", r"\1")
                respelt = pc.if_else(is_number, pc.replace_substring(ungrouped, ",", "."), text)
                columns[place] = replace(columns[place], text=respelt)
    return replace(stack, columns=tuple(columns))
