"""Find the table among rows of fields: its header, its width, and what stands above it."""

import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice, zip_longest

import numpy as np
import pyarrow as pa

from mkreport.errors import MkreportError
from mkreport.reading.formats.columns import table_from
from mkreport.reading.formats.registry import Request
from mkreport.reading.formats.values import trimmed
from mkreport.reading.limits import BYTES_PER_CELL, EMPTY_TABLE, check_bytes, check_columns
from mkreport.reading.table import Cells, Table
from mkreport.results.data import Reading
from mkreport.spec.schema import DataSpec
from mkreport.stats.resamples import Array
from mkreport.text import match_key, tidy

Row = tuple[int, list[str]]

HEAD_ROWS = 200
_CELLS_PER_CHUNK = 40_000
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+(?:[eE][-+]?\d+)?")


def _filled_count(fields: Sequence[str]) -> int:
    return sum(1 for field in fields if field.strip())


def _span(fields: Sequence[str]) -> int:
    return max((place for place, field in enumerate(fields, 1) if field.strip()), default=0)


def assemble(
    rows: Iterable[Row],
    request: Request,
    reading: Reading,
    numbers: Array | None = None,
    may_have_row_names: bool = False,
) -> Table:
    """`numbers` holds a spreadsheet's numeric cells, with one line per row of the sheet."""
    spec = request.spec
    skipped: list[int] = []
    kept = _wanted(rows, spec, skipped)
    first = list(islice(kept, 1))
    if not first:
        raise MkreportError(EMPTY_TABLE)
    check_columns(_span(first[0][1]))
    head = first + list(islice(kept, HEAD_ROWS))
    start = _first_row(head, request)
    header, above, below = head[start][1] if spec.header else [], start, start + spec.header
    if spec.header and (tiers := _two_tiers(head, start, request)):
        header, above = tiers
        below = above + 2
    elif spec.header:
        _check_is_header(head[start], head[below:], request)
    skipped += [line for line, _ in head[:above]]
    body = head[below:]
    extra = _survey_header_rows(header, body)
    questions = body[0][1] if extra else []
    skipped += [line for line, _ in body[:extra]]
    body = body[extra:]
    if header and _lacks_a_name(header, body):
        if not may_have_row_names:
            raise MkreportError(
                f"every row has {len(header) + 1} fields, and the header on line {head[start][0]} "
                f"has {len(header)}. Add the missing name; if the rows begin with row names, that "
                "is the first."
            )
        header = ["", *header]  # R's write.table gives the row names no heading
    width = _width(header, body, request)
    texts, lines = _columns(chain(body, kept), partial(_fitted, width, reading, request), width)
    columns = []
    for place, text in enumerate(texts):
        name = tidy(header[place]) if place < len(header) else ""
        if name or text.null_count < len(text):
            native = None if numbers is None else numbers[lines - 1, place]
            label = questions[place] if place < len(questions) else None
            named = bool(name) or not header
            name = name or f"column_{place + 1}"
            columns.append(Cells(name, text, native, named=named, label=label))
    reading = reading.model_copy(update={"skipped_lines": tuple(sorted(skipped))})
    return table_from(columns, lines, reading)


def _two_tiers(head: list[Row], start: int, request: Request) -> tuple[list[str], int] | None:
    """The names and the first row of a header of two rows, if the one at `start` is not enough."""
    fields = head[start][1]
    named = zip_longest(*(row for _, row in head[start:]), fillvalue="")
    # A join repeats its key, and such copies are one column.
    columns = {(match_key(name), *cells) for name, *cells in named if name.strip()}
    if len(columns) == len({name for name, *_ in columns}) and request.is_header(fields):
        return None
    for top in (start - 1, start):
        if not 0 <= top < len(head) - 2:
            continue
        (_, upper), (_, lower), *body = head[top:]
        if top == start and not _heads_numbers(lower, body):
            continue
        tiers, over = [], ""
        for high, low in zip_longest(map(tidy, upper), map(tidy, lower), fillvalue=""):
            over = high or (over if low else "")  # a name that spans columns is written once
            tiers.append((over, low))
        plain = [(high if top == start else low) or high or low for high, low in tiers]
        uses = Counter(map(match_key, plain))
        joined = (" ".join(dict.fromkeys(tier)).strip() for tier in tiers)
        names = [
            both if uses[match_key(name)] > 1 or request.is_met_by([both]) else name
            for name, both in zip(plain, joined, strict=True)
        ]
        keys = [match_key(name) for name in names if name]
        is_table_wide = _filled_count(upper) > 1
        if is_table_wide and len(set(keys)) == len(keys) and names != plain:
            return names, top
    return None


def _heads_numbers(fields: list[str], body: list[Row]) -> bool:
    """Whether the row has no number, and a word above a column of numbers."""
    if any(_NUMBER.fullmatch(field.strip()) for field in fields):
        return False
    columns = zip_longest(*(row for _, row in body), fillvalue="")
    return any(
        field.strip() and 2 * sum(bool(_NUMBER.fullmatch(c.strip())) for c in column) > len(body)
        for field, column in zip(fields, columns, strict=False)
    )


def _survey_header_rows(header: list[str], body: list[Row]) -> int:
    """Under its names, Qualtrics writes the questions and, in a CSV file, their import ids."""
    if not header or len(body) < 2:
        return 0
    if all(field.startswith('{"ImportId"') for field in body[1][1] if field.strip()):
        return 2
    return int(("ResponseId", "Response ID") in zip(header, body[0][1], strict=False))


def _wanted(rows: Iterable[Row], spec: DataSpec, skipped: list[int]) -> Iterator[Row]:
    """The rows that hold anything and that the user did not ask to skip."""
    above, named = spec.skip_rows or 0, set(spec.skip_lines)
    held: deque[Row] = deque()
    from_end = -min(named, default=0)
    for row in rows:
        if not (any(row[1]) and "".join(row[1]).strip()):
            continue
        if row[0] <= above or row[0] in named:
            skipped.append(row[0])
            continue
        held.append(row)
        if len(held) > from_end:
            yield held.popleft()
    for place, row in enumerate(held, -len(held)):
        if place in named:
            skipped.append(row[0])
        else:
            yield row


def _first_row(head: list[Row], request: Request) -> int:
    """Title and export rows are narrower than the table; the header is the row with the target."""
    spec = request.spec
    if spec.skip_rows is not None:
        return 0
    counts = [_filled_count(fields) for _, fields in head]
    if spec.header:
        naming = [index for index, (_, fields) in enumerate(head) if request.is_header(fields)]
        if naming:
            # A row of data may hold the name too, and be fuller than a header with no first name.
            return max(naming, key=lambda index: counts[index] + (not head[index][1][0].strip()))
        usual = sorted(counts)[len(counts) // 2]
        return next(index for index, count in enumerate(counts) if 3 * count > 2 * usual)
    # Without a header, a sparse first row may well be data, so only a lone text is a title.
    lone_text = (
        count == 1 and not _NUMBER.fullmatch("".join(fields).strip())
        for count, (_, fields) in zip(counts, head, strict=True)
    )
    return next((index for index, is_title in enumerate(lone_text) if not is_title), 0)


def _check_is_header(row: Row, body: list[Row], request: Request) -> None:
    (line, fields), spec = row, request.spec
    numbers = [field for field in fields if _NUMBER.fullmatch(field.strip())]
    if request.is_header(fields) and not _NUMBER.fullmatch(spec.target):
        return
    recur = sum(
        any(field == other[place] for _, other in body if place < len(other))
        for place, field in enumerate(fields)
        if field.strip()
    )
    if 2 * max(len(numbers), recur) > _filled_count(fields) > 1:
        if request.is_header(fields) and all(number.isdigit() for number in numbers) and not recur:
            return
        raise MkreportError(
            f"there is no column {spec.target!r}, and line {line} looks like data rather than "
            f"column names ({', '.join(tidy(field)[:20] for field in fields[:4])}). If the table "
            "has no header, add --no-header; its columns are then column_1, column_2 and so on."
        )


def _lacks_a_name(header: list[str], body: list[Row]) -> bool:
    """Whether every row is a field longer than the header, and not by a trailing separator."""
    spans = [_span(fields) for _, fields in body]
    is_longer = all(len(fields) > len(header) for _, fields in body)
    return (
        is_longer and 2 * spans.count(len(header) + 1) > len(body) and max(spans) == len(header) + 1
    )


def _width(header: list[str], body: list[Row], request: Request) -> int:
    spans = [_span(fields) for _, fields in body]
    lengths = Counter(len(fields) for _, fields in body)
    usual_length = lengths.most_common(1)[0][0] if body else len(header)
    room = min(len(header), usual_length) if header else usual_length
    width = max(_span(header), room)
    check_columns(max([_span(header), *spans]))
    if max([_span(header), *spans]) < 2 and not request.is_lone_header("".join(header)):
        raise MkreportError(
            "only one column was found, and a report needs a target and something to predict it "
            "from. If the columns are there, name their separator with --sep."
        )
    return width


def _columns(
    rows: Iterator[Row], fitted: Callable[[Row], list[str]], width: int
) -> tuple[list[pa.Array], Array]:
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    lines: list[int] = []
    while batch := list(islice(rows, max(_CELLS_PER_CHUNK // width, 500))):
        lines += [line for line, _ in batch]
        check_bytes(len(lines) * width * BYTES_PER_CELL)
        fields = [row[1] if len(row[1]) == width else fitted(row) for row in batch]
        for chunk, column in zip(chunks, zip(*fields, strict=True), strict=True):
            chunk.append(pa.array(column, pa.large_string()))
    texts = []
    for chunk in chunks:
        texts.append(trimmed(pa.chunked_array(chunk, pa.large_string()).combine_chunks()))
        chunk.clear()
    return texts, np.array(lines, dtype=np.intp)


def _fitted(width: int, reading: Reading, request: Request, row: Row) -> list[str]:
    line, fields = row
    if len(fields) > width >= _span(fields):
        return fields[:width]
    shown = tidy((reading.separator or ",").join(fields))[:60]
    raise MkreportError(
        f"line {line} has {len(fields)} field{'' if len(fields) == 1 else 's'} where the table has "
        f"{width}: {shown!r}. Correct it (a value that holds the separator needs quotes), or "
        + (f"ignore it with --skip-line {line}." if request.is_alone else "remove it.")
    )
