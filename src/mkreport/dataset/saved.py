"""The table that a saved model is tested on: read as in training, and of other rows."""

import zlib
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mkreport.dataset.dataset import Dataset
from mkreport.dataset.features import Features, Roles
from mkreport.errors import MkreportError
from mkreport.reading.notices import about_unreadable
from mkreport.reading.schema import Schema, require_columns
from mkreport.reading.table import Table
from mkreport.reading.typed import TypedColumn, TypedTable
from mkreport.results.data import Data, SetAside
from mkreport.stats.resamples import Array
from mkreport.text import match_key

# This leaves half of the bits set.
_BITS_PER_ROW = 1.44
# Where more of the training rows than this have a copy, new rows will repeat them too.
_MOST_COPIED = 0.05
_STANDARD_ERRORS, _LEAST_SHARE = 4, 0.1


@dataclass(frozen=True, eq=False)
class RowSketch:
    """A Bloom filter with one hash. Half of all possible rows pass it, so it singles nobody out."""

    bits: Array
    # The share of the training rows that have a copy among them.
    copied: float

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        hashes, counts = np.unique(_hashes(dataset), return_counts=True)
        bits = np.zeros(round(_BITS_PER_ROW * len(hashes)), dtype=bool)
        bits[hashes % len(bits)] = True
        return cls(bits, float(counts[counts > 1].sum() / counts.sum()))

    def share_seen(self, dataset: Dataset) -> float | None:
        """About what share of its rows training had; None unless that is clearly many."""
        hashes, filled = np.unique(_hashes(dataset)), self.bits.mean()
        share = (self.bits[hashes % len(self.bits)].mean() - filled) / (1 - filled)
        error = np.sqrt(filled / (1 - filled) / len(hashes))
        is_clear = share - self.copied > max(_STANDARD_ERRORS * error, _LEAST_SHARE)
        return float(share) if is_clear and self.copied <= _MOST_COPIED else None


def _hashes(dataset: Dataset) -> Array:
    """Of each row's target and features. Saved models depend on this staying as it is."""
    hashes = np.zeros(len(dataset.target), dtype=np.uint64)
    for column in (dataset.target_column, *dataset.features):
        if column.levels is None:
            # Fewer digits, since a spreadsheet may have rounded the last ones.
            with np.errstate(over="ignore"):
                numbers = np.nan_to_num(column.values + 0.0, nan=np.inf).astype(np.float32)
            words = numbers.view(np.uint32)
        else:
            labels = (*column.levels, "")
            words = np.array([zlib.crc32(ascii(label).encode()) for label in labels])[column.values]
        hashes = (hashes ^ words.astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(32)
    return hashes


def as_in_training(schema: Schema, table: Table, target: str) -> Table:
    if table.get(target) is None:
        raise MkreportError(
            f"the table lacks {target!r}, which the model predicts. For rows that have no target, "
            "use --predict."
        )
    require_columns(schema.columns, table.names)
    return schema.usage.applied(table)


def check_unseen(dataset: Dataset, training: Data, sketch: RowSketch) -> None:
    is_same = dataset.summary.fingerprint == training.fingerprint
    if share := 1.0 if is_same else sketch.share_seen(dataset):
        raise MkreportError(
            f"about {round(share, 1):.0%} of these rows are ones that the model learnt from, so "
            "they would flatter it. Test it on later rows alone. If new rows do repeat old ones "
            "in every column, add --split random."
        )


def with_labels_of(training: Data, dataset: Dataset) -> Dataset:
    labels = {**training.labels, **dataset.summary.labels}
    return replace(dataset, summary=dataset.summary.model_copy(update={"labels": labels}))


def words_with_meaning(schema: Schema, table: Table) -> dict[str, frozenset[str]]:
    """By column, the words that mean missing here and did not in training, such as a code "NA"."""
    found = ((field, table.get(field.source)) for field in schema.features)
    return {cells.name: cells.gap_words(()) - field.gap_words for field, cells in found if cells}


def features_of(schema: Schema, typed: TypedTable, roles: Roles) -> Features:
    """The model's own, whatever this table alone would make of their columns."""
    table = typed.table
    new = schema.read(table, alike=table)
    pairs = zip(new.features, schema.features, strict=True)
    used = [TypedColumn(column.without_unused_levels(), field) for column, field in pairs]
    own = {match_key(field.name) for field in schema.own_features}
    dates = {match_key(field.source) for field in schema.features}
    reasons = {
        name: roles.get(name, "date" if match_key(name) in dates else "not_needed")
        for name in table.names
        if match_key(name) not in own
    }
    return Features(
        used=tuple(used),
        own=tuple(found for found in used if match_key(found.field.name) in own),
        set_aside=tuple(SetAside(name=n, reason=reason) for n, reason in reasons.items() if reason),
        notices=about_unreadable(table, schema.features, new.unreadable),
    )
