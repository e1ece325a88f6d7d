"""Text as numbers: the TF-IDF weights of its words, or of its runs of letters."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from mkreport.reading.column import Column
from mkreport.stats.resamples import Array

MOST_TERMS, MOST_CHARACTERS = 20_000, 2_000
_FEWEST_HOLDERS = 2
_MOST_DECOMPOSED = 5_000
# Chinese and Japanese have no spaces, so there a character is a word. So is a sign, such as £.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+|[^\w\s]")
# Of a phone or account number, only the length carries over to other rows.
_LONG_NUMBER = re.compile(r"\d{5,}")


def _words(text: str) -> list[str]:
    masked = _LONG_NUMBER.sub(lambda number: "0" * len(number[0]), text[:MOST_CHARACTERS])
    return _WORD.findall(masked.casefold())


def _letter_runs(text: str) -> list[str]:
    padded = f" {text[:MOST_CHARACTERS].casefold()} "
    return [padded[at : at + size] for size in (3, 4) for at in range(len(padded) - size + 1)]


@lru_cache(maxsize=16)
def _counted(levels: tuple[str, ...], by_letters: bool) -> tuple[Any, dict[str, int]]:
    """Each level's terms, and a last line for a missing value. Every split shares this."""
    counter = CountVectorizer(analyzer=_letter_runs if by_letters else _words, dtype=np.float32)
    # It refuses texts that hold no term at all.
    counts = counter.fit_transform([*levels, "", "any"])[:-1]
    counts.data = 1 + np.log(counts.data)
    return counts, counter.vocabulary_


@dataclass(frozen=True, eq=False)
class Terms:
    """A vocabulary, learnt from training rows, with each term's inverse document frequency."""

    by_letters: bool
    vocabulary: tuple[str, ...]
    idf: Array

    @classmethod
    def of(cls, column: Column, by_letters: bool) -> Self:
        counts, indexes = _counted(column.levels or (), by_letters)
        texts = counts[np.unique(column.values)]
        holders = np.bincount(texts.indices, minlength=len(indexes))
        kept = np.sort(np.argsort(-holders, kind="stable")[:MOST_TERMS])
        kept = kept[holders[kept] >= _FEWEST_HOLDERS]
        names = sorted(indexes)
        idf = 1 + np.log((1 + texts.shape[0]) / (1 + holders[kept]))
        return cls(by_letters, tuple(names[index] for index in kept), idf)

    def matrix(self, column: Column) -> Any:
        """Sparse, with a line of length 1 for each row that holds a known term."""
        counts, indexes = _counted(column.levels or (), self.by_letters)
        places = np.array([indexes.get(term, -1) for term in self.vocabulary], dtype=int)
        known = np.flatnonzero(places >= 0)
        shape = len(indexes), len(places)
        weights = counts[column.values] @ sparse.csr_array(
            (self.idf[known], (places[known], known)), shape
        )
        return normalize(weights) if min(weights.shape) else weights

    def components(self, column: Column, count: int) -> Array:
        """The loadings of a truncated singular value decomposition of the distinct texts."""
        distinct = np.unique(column.values)
        distinct = distinct[:: 1 + len(distinct) // _MOST_DECOMPOSED]
        matrix = self.matrix(Column(column.name, distinct, column.levels))
        if (count := min(count, *matrix.shape)) == 0:
            return np.empty((len(self.vocabulary), 0))
        loadings: Array = randomized_svd(matrix, count, n_iter=2, random_state=0)[2].T
        return loadings
