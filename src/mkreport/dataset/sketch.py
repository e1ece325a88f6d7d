"""Whether many rows of a later table are training rows, told without keeping any of them."""

import zlib
from dataclasses import dataclass
from typing import Self

import numpy as np

from mkreport.dataset.dataset import Dataset
from mkreport.stats.resamples import Array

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
