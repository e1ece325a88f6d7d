"""Columns that give the target away: they are left out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.special import bdtrc
from scipy.stats import rankdata
from sklearn.tree import DecisionTreeClassifier

from mkreport.dataset.dataset import Dataset
from mkreport.plan.draft import Draft, keep_flags
from mkreport.plan.record import Action
from mkreport.reading.column import Column
from mkreport.stats.resamples import Array
from mkreport.stats.significance import intraclass_correlation

RANK, CODE = 130, "leak_left_out"
_MOST_ROWS, _FEWEST_ROWS = 10_000, 20
# Of the variance of the target's ranks, from one column.
_ONE_COLUMN_R2 = 0.99
# What a formula of two or three columns may leave, of the target's mean absolute deviation.
_FORMULA_ERROR, _MOST_TERMS, _TERMS_TRIED = 0.03, 3, 7
_BALANCED_ACCURACY, _FEWEST_ROWS_PER_CLASS = 0.97, 10
# Where zeros are fewer, a column that marks them is a state, such as "closed", and no outcome.
_ZERO_SHARE = 0.5
_ONE_CLASS_SHARE, _BY_CHANCE = 0.99, 1e-6

Sign = tuple[str, tuple[str, ...]]


def act(draft: Draft) -> Draft:
    rows = draft.one_of_each_group(~draft.held_out)
    if len(rows) < _FEWEST_ROWS:
        rows = np.flatnonzero(~draft.held_out)
    lags = draft.dataset.schema.lags
    # A date that gives the answer away goes with all that is worked out from it.
    sources = {field.name: field.source for field in draft.dataset.schema.features}
    features = [c for c in draft.dataset.features if not draft.is_kept(sources[c.name])]
    # A series' own past may tell nearly all, and is known in time by construction.
    features = [c for c in features if not (lags and c.name in (*lags.names, *lags.sources))]
    names = {sources[column.name] for column in features}
    pinned = [(a.evidence["sign"], a.columns) for a in draft.pinned(CODE) if names >= {*a.columns}]
    known = {name for _, columns in pinned for name in columns}
    others = [column for column in features if sources[column.name] not in known]
    signs = [*pinned]
    for sign, found in _signs(draft.dataset, others, rows):
        if columns := tuple(dict.fromkeys(sources[n] for n in found if sources[n] not in known)):
            signs.append((sign, columns))
            known.update(columns)
    leaks = [Action.of(CODE, keep_flags(columns), columns, sign=sign) for sign, columns in signs]
    if not leaks:
        return draft
    suspecting = replace(draft, suspected=tuple(leaks))
    leaking = {name for leak in leaks for name in leak.columns}
    if leaking >= {*sources.values()} or not all(map(draft.may_leave_out, leaking)):
        return suspecting
    roles = {**draft.roles, **dict.fromkeys(leaking, "leak")}
    # A count's relativities are worth having even where no model beats the baseline.
    with_leaks = None if draft.dataset.task.has_relativities else suspecting
    changed = replace(draft, actions=(*draft.actions, *leaks), with_leaks=with_leaks)
    return replace(changed, roles=roles).assembled()  # type: ignore[arg-type]


def _signs(dataset: Dataset, features: Sequence[Column], rows: Array) -> Iterator[Sign]:
    """Each kind of sign, with the columns that show it. No column is named twice."""
    generator, named = np.random.default_rng(0), set[str]()

    def sign(name: str, found: Iterable[str]) -> Iterator[Sign]:
        if columns := tuple(column for column in found if column not in named):
            named.update(columns)
            yield name, columns

    for kind, classes in _classes(dataset, rows):
        sample = _balanced_sample(classes, generator)
        if not len(sample):
            continue
        filled = (c.name for c in features if _is_filled_for_one(c.gaps[rows], classes))
        yield from sign(f"filled_by_{kind}", filled)
        among, codes = rows[sample], np.unique(classes[sample], return_inverse=True)[1]
        yield from sign(f"tells_{kind}", (c.name for c in features if _tells(c, among, codes)))
    if not dataset.task.is_ordered:
        return
    rows = generator.permutation(rows)[:_MOST_ROWS]
    target = dataset.target[rows]
    if np.ptp(target) == 0 or len(rows) < _FEWEST_ROWS:
        return
    ranks = rankdata(target)
    yield from sign("copy", (c.name for c in features if _determines(c, rows, ranks)))
    numbers = {c.name: c.values[rows] for c in features if c.levels is None}
    while terms := _formula({n: v for n, v in numbers.items() if n not in named}, target):
        yield from sign("formula", terms)


def _classes(dataset: Dataset, rows: Array) -> Iterator[tuple[str, Array]]:
    """The divisions of the rows that a leak could tell."""
    target, task = dataset.target[rows], dataset.task
    if not task.is_ordered:
        yield "class", target
    is_zero = np.array([str(task.value_of(v)) in ("0", "0.0") for v in range(len(task.classes))])
    zeros = is_zero[target] if len(is_zero) else target == 0
    if zeros.mean() >= _ZERO_SHARE:
        yield "zero", zeros * 1


def _balanced_sample(classes: Array, generator: np.random.Generator) -> Array:
    """Rows of the classes that have enough, class by class; none unless two have."""
    large = np.flatnonzero(np.bincount(classes) >= _FEWEST_ROWS_PER_CLASS)
    if len(large) < 2:
        return np.empty(0, dtype=int)
    members = (generator.permutation(np.flatnonzero(classes == each)) for each in large)
    return np.concatenate([rows[: _MOST_ROWS // len(large)] for rows in members])


def _is_filled_for_one(missing: Array, classes: Array) -> bool:
    filled = np.bincount(classes[~missing], minlength=1)
    most, count = int(filled.max()), int(filled.sum())
    if most < max(_FEWEST_ROWS_PER_CLASS, _ONE_CLASS_SHARE * count):
        return False
    return bool(bdtrc(most - 1, count, np.mean(classes == filled.argmax())) < _BY_CHANCE)


def _tells(column: Column, rows: Array, classes: Array) -> bool:
    """Learn a rule from the column on half of the rows, and score it on the other half."""
    ranks = np.unique(column.values[rows], return_inverse=True)[1]
    sizes = np.bincount(classes)
    weights, predicted = 1 / sizes[classes], np.empty_like(classes)
    is_number = column.levels is None
    # Such a column leaves long runs of one class in its own order, which is quick to see.
    changes = np.count_nonzero(np.diff(classes[np.argsort(ranks, kind="stable")]))
    if is_number and changes > 2 * len(sizes) + 4 * (1 - _BALANCED_ACCURACY) * len(rows):
        return False
    middles = rankdata(ranks)[:, None]
    even = np.arange(len(classes)) % 2 == 0
    for fitted in (even, ~even):
        if is_number:
            rule = DecisionTreeClassifier(max_leaf_nodes=2 * len(sizes), random_state=0)
            rule.fit(middles[fitted], classes[fitted], weights[fitted])
            predicted[~fitted] = rule.predict(middles[~fitted])
        else:
            votes = np.zeros((ranks.max() + 1, len(sizes)))
            np.add.at(votes, (ranks[fitted], classes[fitted]), weights[fitted])
            predicted[~fitted] = votes.argmax(axis=1)[ranks[~fitted]]
    return bool(np.mean(np.bincount(classes, predicted == classes) / sizes) >= _BALANCED_ACCURACY)


def _determines(column: Column, rows: Array, target: Array) -> bool:
    """Whether the target's ranks follow from this column, wherever it has a value."""
    present = ~column.gaps[rows]
    values, target = column.values[rows][present], target[present]
    if len(values) < max(_FEWEST_ROWS, len(rows) / 2) or not (np.ptp(values) and np.ptp(target)):
        return False
    if column.levels is not None:
        levels = np.unique(values, return_inverse=True)[1]
        has_repeats = levels.max() < len(levels) / 2
        return bool(
            has_repeats and intraclass_correlation(target[:, None], levels) >= _ONE_COLUMN_R2
        )
    correlation = np.corrcoef(rankdata(values), target)[0, 1]
    # A target that is the column cut into bands never falls as the column rises.
    rising = np.sign(correlation) * target
    is_banded = np.all(np.diff(rising[np.lexsort((-rising, values))]) >= 0)
    return bool(correlation**2 >= _ONE_COLUMN_R2 or (is_banded and correlation**2 > 0.5))


def _formula(columns: dict[str, Array], target: Array) -> tuple[str, ...]:
    """Up to three columns whose weighted sum, or whose product or ratio, is the target."""
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = {name: np.log(np.where(v > 0, v, np.nan)) for name, v in columns.items()}
        log_target = np.log(np.where(target > 0, target, np.nan))
    return _sum_of(columns, target) or _sum_of(logs, log_target)


def _sum_of(columns: dict[str, Array], target: Array) -> tuple[str, ...]:
    known = ~np.isnan(target)
    columns = {n: v[known] for n, v in columns.items() if np.mean(~np.isnan(v) & known) >= 0.5}
    target = target[known]
    if not columns or len(target) < _FEWEST_ROWS or not np.ptp(target):
        return ()
    chosen = _forward_selection(columns, target)
    if not _is_sum([columns[name] for name in chosen], target):
        return ()
    subsets = (s for size in range(_MOST_TERMS) for s in combinations(chosen, size + 1))
    found = next((s for s in subsets if _is_sum([columns[name] for name in s], target)), ())
    return tuple(name for name in columns if name in found)


def _forward_selection(columns: dict[str, Array], target: Array) -> list[str]:
    """More than a formula may have, as a column that only resembles the sum may come first."""
    matrix = np.column_stack([np.nan_to_num(v - np.nanmean(v)) for v in columns.values()])
    matrix /= np.abs(matrix).max(axis=0).clip(min=1e-300)
    left, names, chosen = (target - target.mean()) / np.ptp(target), list(columns), []
    for _ in range(min(_TERMS_TRIED, len(names), len(target) // 5)):
        squares = np.einsum("ij,ij->j", matrix, matrix)
        gains = np.where(squares > 1e-12, (left @ matrix) ** 2 / squares.clip(min=1e-12), -1)
        if gains[best := int(gains.argmax())] < 0:
            break
        chosen.append(names[best])
        direction = matrix[:, best] / np.sqrt(squares[best])
        left = left - direction * (direction @ left)
        matrix -= np.outer(direction, direction @ matrix)
    return chosen


def _is_sum(terms: list[Array], target: Array) -> bool:
    matrix = np.column_stack([target, *terms])
    matrix = matrix[~np.isnan(matrix).any(axis=1)]
    if len(matrix) < _FEWEST_ROWS or not terms:
        return False
    matrix = (matrix - matrix.mean(axis=0)) / np.ptp(matrix, axis=0).clip(min=1e-300)
    target, inputs = matrix[:, 0], matrix[:, 1:]
    errors = target - inputs @ np.linalg.lstsq(inputs, target)[0]
    spread = np.abs(target - np.median(target)).mean()
    return bool(np.abs(errors).mean() < _FORMULA_ERROR * spread)
