"""Numbers such as −999 that stand for a missing value: they are read as missing."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from mkreport.errors import MkreportError
from mkreport.plan.draft import Draft, keep_flags
from mkreport.plan.record import Action
from mkreport.reading.column import Column
from mkreport.stats.resamples import Array
from mkreport.text import label_of, match_key

RANK, CODE = 120, "code_as_missing"
_WRITTEN_AS_CODE = re.compile(r"-?(?:9+[6-9](?:\.9+)?|8{3,}|7{3,})|-[19]")
# A value is far from the rest by this many widths of their middle 90%; by more, if they are few.
_FAR, _FAR_FROM_FEW, _FAR_BELOW_ZERO, _ZERO_APART = 1.0, 3.0, 0.1, 0.4
# A value that is not written like a code may be a real limit, unless it is this far.
_FAR_UNWRITTEN = 10.0
_FEWEST_OTHER_VALUES, _MANY_VALUES = 3, 20
_FREQUENT_ROWS, _FREQUENT_SHARE = 5, 0.01
# Prices often end in 9.
_USUAL_ENDING = 0.3
_MOST_CODES = 4


def act(draft: Draft) -> Draft:
    dataset, rows = draft.dataset, np.flatnonzero(~draft.held_out)
    target = dataset.target_column
    if target.levels is None and not draft.is_kept(target.name):
        _refuse_codes(target)
    if not draft.spec.fits_models:
        return draft
    columns = {c.name: c for c in dataset.own_features if c.levels is None}
    columns = {name: column for name, column in columns.items() if draft.may_change(name)}
    holders: dict[float, dict[str, None]] = defaultdict(dict)
    for action in draft.pinned(CODE):
        holders[action.evidence["value"]] |= {n: None for n in action.columns if n in columns}
    outcomes = dataset.task.bounded(dataset.target[rows])
    for name, column in columns.items():
        # A code that is known by its look needs no target, so the holdout may show it too.
        anywhere = _codes(column.values) if len(rows) < len(column.values) else []
        for value in (*_codes(column.values[rows], outcomes), *anywhere):
            holders[value][name] = None
    if not any(holders.values()):
        return draft
    for value, names in holders.items():
        if names:
            cells = sum(int((columns[name].values == value).sum()) for name in names)
            action = Action.of(CODE, keep_flags(names), tuple(names), value=value, cells=cells)
            draft = _with_na(draft.acting(action), names, value)
    return draft.assembled()


def _with_na(draft: Draft, names: Iterable[str], value: float) -> Draft:
    for name in names:
        given = (c.na for key, c in draft.spec.columns.items() if match_key(key) == match_key(name))
        na = (*next(given, ()), label_of(value))
        draft = replace(draft, spec=draft.spec_with_column(name, na=na))
    return draft


def _refuse_codes(target: Column) -> None:
    """Only the user can know, and either mistake would spoil every score."""
    if codes := _codes(target.values):
        said = " and ".join(label_of(code) for code in codes)
        rows = int(np.isin(target.values, codes).sum())
        flags = " ".join(f"--na={label_of(code)}" for code in codes)
        raise MkreportError(
            f"the target {target.name!r} holds {said} in {rows:,} of its rows, far from its other "
            f"values. If that stands for a missing value, add {flags}. If it is real, add "
            f"--keep {shlex.quote(target.name)}."
        )


def _codes(values: Array, outcomes: Array | None = None) -> list[float]:
    """Lowest and highest values that are codes. `outcomes` are given for a feature."""
    present = values[~np.isnan(values)]
    found: list[float] = []
    for side in (1, -1):
        # 997, 998 and 999 are near each other, so they are judged together.
        rest, ends = np.delete(present, np.isin(present, found)), list[float]()
        while len(rest) and len(ends) < _MOST_CODES:
            ends.append(end := float(side * (side * rest).max()))
            is_written = _WRITTEN_AS_CODE.fullmatch(label_of(end)) is not None
            rest, count = rest[rest != end], int((rest == end).sum())
            is_frequent = count >= max(_FREQUENT_ROWS, _FREQUENT_SHARE * len(present))
            if not (is_written or is_frequent):
                break
            if _is_code(end, is_written, is_frequent, rest, values, outcomes):
                found, ends = [*found, *ends], []
            elif not is_written:
                break
    return found


def _is_code(
    value: float,
    is_written: bool,
    is_frequent: bool,
    rest: Array,
    values: Array,
    outcomes: Array | None,
) -> bool:
    distinct, counts = np.unique(rest, return_counts=True)
    if len(distinct) < _FEWEST_OTHER_VALUES:
        return False
    is_continuous = len(distinct) >= _MANY_VALUES
    width = (np.ptp(np.quantile(rest, [0.05, 0.95])) if is_continuous else 0) or np.ptp(rest)
    distance = np.abs(distinct - value).min() / width
    rows = values == value
    if value == 0:
        # Zeros in most rows mean "none", as with the area of a pool.
        is_apart = np.quantile(rest, 0.01) >= _ZERO_APART * width and rows.sum() < len(rest)
        return bool(is_apart and is_continuous and _is_no_worse(values, rows, outcomes))
    if is_written and np.mean(np.floor(np.abs(distinct)) % 10 == 9) > _USUAL_ENDING:
        is_written = value < 0 <= distinct[0]
    if value < 0 <= distinct[0] and is_continuous:
        # Differences may go just below zero, but then they are not all of one value.
        is_spike = is_frequent and rows.sum() > 3 * counts[:5].mean()
        return bool(distance >= _FAR_BELOW_ZERO or (is_written and is_spike))
    if distance >= (_FAR if is_continuous else _FAR_FROM_FEW):
        is_apart = distance >= _FAR_UNWRITTEN and is_continuous and rows.sum() < len(rest)
        return is_written or bool(is_apart and outcomes is not None)
    is_spike = is_frequent and rows.sum() > 3 * counts[-5:].mean()
    return bool(value == 99 and is_spike and is_continuous and _is_no_worse(values, rows, outcomes))


def _is_no_worse(values: Array, rows: Array, outcomes: Array | None) -> bool:
    """Whether the other rows' mean predicts these as well as their straight line does."""
    if outcomes is None:
        return False
    others = ~rows & ~np.isnan(values)
    centre, mean = values[others].mean(), outcomes[others].mean(axis=0)
    centred = values[others] - centre
    on_line = mean + (values[rows][0] - centre) * (centred @ outcomes[others]) / (centred @ centred)
    observed = outcomes[rows].mean(axis=0)
    return bool(np.linalg.norm(observed - mean) <= np.linalg.norm(observed - on_line))
