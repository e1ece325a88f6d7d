"""Several files' tables as one, matched by column name."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from urllib.parse import unquote

import numpy as np

from mkreport.errors import MkreportError, listing, suggestion
from mkreport.progress import Progress
from mkreport.reading.cells.notation import matches
from mkreport.reading.cells.numbers import Conventions
from mkreport.reading.formats.columns import Stack, row_hashes
from mkreport.reading.formats.registry import Request
from mkreport.reading.formats.values import cells_of
from mkreport.reading.table import Cells, Table
from mkreport.reading.typed import type_table
from mkreport.reading.usage import NumberUsage, Usage, mark_votes
from mkreport.results.data import Reading
from mkreport.spec.schema import DataSpec
from mkreport.stats.resamples import Array
from mkreport.text import match_key, tidy

# A file's name, with its table or why it has none.
Attempt = tuple[str, Table | MkreportError]

_FIRST_ROWS = 200
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"
# What the report says of the reading only where it holds for every file.
_DETAILS = ("format", "encoding", "separator", "sheet", "skipped_lines")


def read_each(
    names: Iterable[str], read: Callable[[str, Request], Table], request: Request
) -> Iterable[Attempt]:
    """Each file's table, with its folders' key=value pairs as columns, or why it has none."""
    for name in names:
        shown = tidy(name)
        try:
            progress = _Within(shown, request.progress)
            table = read(name, replace(request, progress=progress, is_alone=False))
            yield shown, _with_partitions(table, name)
        except MkreportError as error:
            yield shown, error


class _Within(Progress):
    def __init__(self, name: str, outer: Progress) -> None:
        self._name, self._outer = name, outer

    def notice(self, message: str) -> None:
        self._outer.notice(f"in {self._name!r}, {message}")


def _with_partitions(table: Table, name: str) -> Table:
    columns = list(table.columns)
    for folder in name.split("/")[:-1]:
        key, _, value = map(unquote, folder.partition("="))
        if key and "=" in folder and table.get(key) is None:
            one = cells_of(tidy(key), [None if value == _NO_PARTITION else value])
            columns.append(one.take(np.zeros(len(table), dtype=np.intp)))
    return replace(table, columns=tuple(columns))


def stacked(tables: Iterable[Attempt], request: Request, advice: str) -> Table:
    """`advice` says how to leave a file out."""
    stack: Stack[str] = Stack()
    problems: dict[str, MkreportError] = {}
    columns_of: dict[str, dict[str, str]] = {}
    lines, readings = [], []
    for name, table in _without_notes(tables, request):
        if isinstance(table, MkreportError):
            problems[name] = table
            continue
        columns: dict[str, Cells] = {match_key(cells.name): cells for cells in table.columns}
        stack.add(columns, len(table))
        columns_of[name] = {key: cells.name for key, cells in columns.items()}
        lines.append(table.lines)
        readings.append(table.reading)
    _refuse_misfits(problems, columns_of, request, advice)
    partial = _partial_columns(columns_of, request.progress)
    files = tuple(columns_of)
    reading = _common(readings).model_copy(update={"files": files, "partial_columns": partial})
    file_of_row = np.repeat(np.arange(len(files)), list(map(len, lines)))
    whole = Table(tuple(stack.columns()), np.concatenate(lines), reading, files, file_of_row)
    whole = _written_alike(whole, readings, request.spec)
    return _without_copies(whole, list(map(len, lines)), request.progress)


def _written_alike(stack: Table, readings: list[Reading], spec: DataSpec) -> Table:
    """Files that were saved in different ways, with their numbers in the terms of the most rows."""
    assert stack.file_of_row is not None
    marks = _marks_by_file(stack, stack.file_of_row)
    ways = [(r.format, r.separator, mark) for r, mark in zip(readings, marks, strict=True)]
    distinct = list(dict.fromkeys(ways))
    if len(distinct) < 2:
        return stack
    way_of_row = np.array(list(map(distinct.index, ways)))[stack.file_of_row]
    rows = [np.flatnonzero(way_of_row == place) for place in range(len(distinct))]
    parts = [
        replace(stack.take(own), reading=Reading(format=format, separator=separator))
        for own, (format, separator, _) in zip(rows, distinct, strict=True)
    ]
    usage = _usual_numbers(parts, [any(marks[:2]) for _, _, marks in distinct], spec)
    alike: Stack[int] = Stack()
    for part in parts:
        alike.add(dict(enumerate(usage.applied(part).columns)), len(part))
    order = np.argsort(np.concatenate(rows))
    return replace(stack, columns=tuple(cells.take(order) for cells in alike.columns()))


def _marks_by_file(stack: Table, files: Array) -> list[tuple[bool, ...]]:
    """Whether each file's first rows show a decimal point, a decimal comma, and % by column."""
    rows = np.flatnonzero(np.arange(len(files)) - np.searchsorted(files, files) < _FIRST_ROWS)
    heads = stack.take(rows).columns
    votes = np.array([mark_votes(cells) for cells in heads])
    signs = [(votes == mark).any(axis=0) for mark in ".,"]
    signs += [matches(cells.text, r"\d\W?%$") for cells in heads]
    shown = [set(files[rows][found].tolist()) for found in signs]
    return [tuple(file in having for having in shown) for file in range(len(stack.files))]


def _usual_numbers(parts: list[Table], show_marks: list[bool], spec: DataSpec) -> Usage:
    """Each column as the largest part has it, or else one that writes it with a percent sign."""
    conventions = Conventions.of(spec)
    unmarked = spec.model_copy(update={"decimal": None, "thousands": None})
    numbers: dict[str, NumberUsage] = {}
    worded: set[str] = set()
    for part, shows_mark in sorted(zip(parts, show_marks, strict=True), key=lambda p: -len(p[0])):
        # The marks that were given may be those of other files.
        typed = type_table(part, unmarked if shows_mark else spec, {})
        found = Usage.of(typed).numbers
        worded |= {
            c.name
            for c in typed.table.columns
            if c.filled.any() and not typed.numbers[c.name].count
        }
        for name, own in found.items():
            if name not in numbers or own.format.unit == "%" != numbers[name].format.unit:
                format = replace(own.format, decimal=conventions.decimal or own.format.decimal)
                numbers[name] = replace(own, format=format)
    numbers = {name: own for name, own in numbers.items() if name not in worded}
    return Usage(numbers, {}, {}, conventions, separator=None)


def _without_notes(tables: Iterable[Attempt], request: Request) -> Iterable[Attempt]:
    """Among tables of other suffixes, a .txt file that is not one of them is someone's note."""
    doubtful: list[Attempt] = []
    suffixes = set()
    for name, table in tables:
        is_txt = name.lower().endswith(".txt")
        if is_txt and not is_asked_for(table, request):
            doubtful.append((name, table))
        else:
            suffixes.add(is_txt)
            yield name, table
    if suffixes != {False}:
        yield from doubtful
    elif doubtful:
        names = listing(name for name, _ in doubtful)
        request.progress.notice(f"these files were taken for notes, and left out: {names}.")


def is_asked_for(table: Table | MkreportError, request: Request) -> bool:
    return isinstance(table, Table) and request.is_met_by(table.names)


def _without_copies(stack: Table, sizes: list[int], progress: Progress) -> Table:
    """An export that was saved twice is read once."""
    ends, uses = np.cumsum(sizes), Counter(sizes)
    firsts: dict[bytes, str] = {}
    kept, copies = np.full(len(stack), True), []
    for name, size, end in zip(stack.files, sizes, ends, strict=True):
        if size > 1 and uses[size] > 1:
            hashes = row_hashes(stack.take(np.arange(end - size, end)))
            if firsts.setdefault(hashlib.sha256(hashes.tobytes()).digest(), name) != name:
                kept[end - size : end] = False
                copies.append(name)
    if not copies:
        return stack
    progress.notice(
        f"these files repeat another row for row, and were left out: {listing(copies)}."
    )
    files = tuple(name for name in stack.files if name not in copies)
    reading = stack.reading.model_copy(update={"files": files})
    return replace(stack.take(np.flatnonzero(kept)), reading=reading)


def _refuse_misfits(
    problems: Mapping[str, MkreportError],
    columns_of: Mapping[str, Mapping[str, str]],
    request: Request,
    advice: str,
) -> None:
    """One message for every file that cannot be read, lacks the target or is another table."""
    causes: dict[str, list[str]] = {}
    for name, error in problems.items():
        causes.setdefault(str(error), []).append(name)
    asked_for = {name: c for name, c in columns_of.items() if request.is_met_by(c.values())}
    widest_first = sorted(asked_for.values(), key=len, reverse=True)
    usual = Counter(map(frozenset, widest_first)).most_common(1)
    target = request.spec.target
    for name, columns in columns_of.items():
        if asked_for and name not in asked_for:
            cause = f"there is no column {target!r}. {suggestion(target, columns.values())}"
        elif usual and 2 * len(usual[0][0] & set(columns)) <= max(len(usual[0][0]), len(columns)):
            like = next(other for other, c in asked_for.items() if set(c) == usual[0][0])
            cause = f"the columns are not those of {like!r}, but {listing(columns.values())}."
        else:
            continue
        causes.setdefault(cause, []).append(name)
    if causes:
        said = [f"In {listing(names)}, {cause}" for cause, names in causes.items()]
        more = f" There are {len(said) - 5} more such faults." if len(said) > 5 else ""
        raise MkreportError(f"not every file fits. {' '.join(said[:5])}{more} {advice}")


def _partial_columns(
    columns_of: Mapping[str, Mapping[str, str]], progress: Progress
) -> tuple[str, ...]:
    names: dict[str, str] = {}
    for columns in columns_of.values():
        for key, name in columns.items():
            names.setdefault(key, name)
    by_absence: dict[tuple[str, ...], list[str]] = {}
    for key, name in names.items():
        if lacking := tuple(file for file, columns in columns_of.items() if key not in columns):
            by_absence.setdefault(lacking, []).append(name)
    for lacking, absent in by_absence.items():
        having = [file for file in columns_of if file not in lacking]
        progress.notice(
            f"the files disagree: {listing(absent)} can be found in {listing(having)} but not in "
            f"{listing(lacking)}, whose rows have gaps there. If a column was renamed, give it "
            "one name in every file; to do without it, use --exclude."
        )
    return tuple(name for absent in by_absence.values() for name in absent)


def _common(readings: list[Reading]) -> Reading:
    found = {key: {getattr(reading, key) for reading in readings} for key in _DETAILS}
    shared = {key: values.pop() for key, values in found.items() if len(values) == 1}
    word = next((reading.sample_word for reading in readings if reading.sample_word), None)
    return Reading(**{"format": "mixed", **shared}, sample_word=word)
