"""An identifier that repeats, such as a patient's: all rows of one stay on one side of a split."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from mkreport.dataset.dataset import Dataset
from mkreport.plan.draft import RANDOM, Draft
from mkreport.plan.record import Action
from mkreport.plan.validation import FEWEST_GROUPS, Groups, Validation
from mkreport.reading.cells.kinds import MANY_VALUES
from mkreport.reading.cells.labels import numbers_as_labels
from mkreport.reading.cells.names import is_id, is_unit
from mkreport.reading.column import Column
from mkreport.stats.resamples import Array
from mkreport.stats.significance import intraclass_correlation
from mkreport.stats.summaries import bin_means
from mkreport.text import match_key

RANK, CODE = 10, "grouped"
# With fewer rows that repeat an earlier id, no score can be flattered much.
_REPEATING_SHARE = 0.05
# A value that fills more of the table is a kind, or a stand-in for "unknown".
_LARGEST_GROUP_SHARE = 0.25
# More groups than this balance the classes well enough by chance.
_MOST_BALANCED = 100
# Ten groups' means follow arbitrary numbers this closely once in two hundred tables.
_TREND = 0.8
_LEAST_LIKENESS = 0.2


def act(draft: Draft) -> Draft:
    if not draft.may_split:
        return draft
    dataset = draft.dataset
    found = {ids.name: ids for ids in _identifiers(draft)}
    if draft.accepted and (draft.pinned(CODE) or draft.accepted.split in ("time", "blocks")):
        usable = [found[name] for a in draft.pinned(CODE) for name in a.columns if name in found]
    else:
        usable = [ids for ids in found.values() if _repeats(draft, ids) and _are_new(draft, ids)]
    if not usable:
        return draft
    usable = [ids for ids in usable if not ids.is_text] or usable
    # Of several, the one whose rows are most alike would flatter most.
    outcomes = dataset.task.bounded(dataset.target)
    name = max(usable, key=lambda ids: intraclass_correlation(outcomes, _numbered(ids))).name
    count = int(_numbered(found[name]).max()) + 1
    action = Action.of(CODE, RANDOM, (name,), groups=count, rows=len(dataset.target))
    # A new text's words still say something, as a new id does not.
    is_feature = any(column.name == name and not column.is_text for column in dataset.features)
    leaves = is_feature and len(dataset.features) > 1 and draft.may_leave_out(name)
    changes = {"roles": {**draft.roles, name: "group"}} if leaves else {}
    return draft.refining(action, partial(_grouped, name), **changes)


def _grouped(name: str, dataset: Dataset, validation: Validation) -> Validation:
    cells = dataset.origin.get(name)
    ids = cells.labels if cells else next(c for c in dataset.features if c.name == name)
    return Groups(
        units=Column(name, _numbered(ids)), most_balanced=_MOST_BALANCED, **validation.settings
    )


def _identifiers(draft: Draft) -> Iterator[Column]:
    """Those set aside as one, the features named as one, and texts whose rows are alike."""
    dataset = draft.dataset
    yield from (cells.labels for cells in dataset.origin.columns)
    yield from (c for c in dataset.features if is_unit(c.name) and not _measures(c, dataset))
    yield from (c for c in dataset.features if c.is_text and _names_units(c, dataset))


def _names_units(text: Column, dataset: Dataset) -> bool:
    """As a product's description does, and "no comment" does not. Alone, it repeats as a copy."""
    groups = _numbered(text)
    repeats = np.bincount(groups)[groups] > 1
    if len(dataset.features) == 1 or len(np.unique(groups[repeats])) < FEWEST_GROUPS:
        return False
    outcomes = dataset.task.bounded(dataset.target)[repeats]
    shared = np.unique(groups[repeats], return_inverse=True)[1]
    return intraclass_correlation(outcomes, shared) >= _LEAST_LIKENESS


def _measures(column: Column, dataset: Dataset) -> bool:
    """As "family" does where it holds the family's size: the target follows its few numbers."""
    if column.levels is not None:
        return False
    values, indexes = np.unique(column.values[~column.gaps], return_inverse=True)
    if np.any(values % 1):
        return True
    if is_id(column.name) or not FEWEST_GROUPS <= len(values) <= MANY_VALUES:
        return False
    outcomes = dataset.task.bounded(dataset.target)[~column.gaps]
    means = (bin_means(outcome, indexes) for outcome in outcomes.T)
    return any(np.ptp(m) and abs(np.corrcoef(values, m)[0, 1]) > _TREND for m in means)


def _numbered(ids: Column) -> Array:
    """From 0. A row with no id is a group of its own."""
    groups = np.unique(ids.values, return_inverse=True)[1]
    groups[ids.gaps] = len(groups) + np.arange(ids.gaps.sum())
    return np.unique(groups, return_inverse=True)[1]


def _repeats(draft: Draft, ids: Column) -> bool:
    groups = _numbered(ids)[~draft.set_apart & ~draft.dataset.repeats]
    sizes = np.unique(groups, return_counts=True)[1]
    fewest = max(FEWEST_GROUPS, 2 * draft.spec.evaluation.folds)
    is_varied = len(sizes) >= fewest and sizes.max() <= _LARGEST_GROUP_SHARE * len(groups)
    return bool(is_varied and len(sizes) <= (1 - _REPEATING_SHARE) * len(groups))


def _are_new(draft: Draft, ids: Column) -> bool:
    """False where most rows to be tested or predicted have an id that the model will know."""
    labels, apart = _as_text(ids), draft.set_apart
    new = draft.new_column(draft.dataset, ids.name)
    others = _as_text(new) if new is not None else labels[apart]
    known = set(labels[~apart]) - {""}
    return 2 * sum(label in known for label in others) <= len(others)


def _as_text(ids: Column) -> Array:
    ids = numbers_as_labels(ids) if ids.levels is None else ids
    keys = [match_key(level).removesuffix(".0").lstrip("0") or "0" for level in ids.levels or ()]
    labels: Array = np.array([*keys, ""], dtype=object)[ids.values]
    return labels
