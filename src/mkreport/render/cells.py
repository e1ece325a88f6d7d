"""Rounded figures, ready for a table's cells. `macros/cells.html` lays them out."""

import re
from dataclasses import dataclass
from typing import Any

from mkreport.record import Score, Undefined
from mkreport.render import numbers
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results

# A run of 26 characters in a JSON string; numbers and the format's own keys are shorter.
_LONG_WORD = re.compile(r'[^\s",:\[\]{}]{26}')


@dataclass(frozen=True)
class Estimate:
    """A value, and the two ends of its interval if it has one."""

    value: str
    interval: tuple[str, str] | None = None
    is_best: bool = False


def estimate_of(
    key: str, score: Score | Undefined | None, words: Vocabulary, is_best: bool = False
) -> Estimate | None:
    if not isinstance(score, Score):
        return None
    interval = None
    if score.low is not None and score.high is not None:
        interval = words.score(key, score.low), words.score(key, score.high)
    return Estimate(words.score(key, score.value), interval, is_best)


def hundredths(share: float | None) -> str | None:
    """A share, for a column whose heading has the per cent sign."""
    return None if share is None else numbers.at_place(100 * share, -1)


def share_estimate(score: Score | None) -> Estimate | None:
    if score is None:
        return None
    value, low, high = map(hundredths, (score.value, score.low, score.high))
    return Estimate(value or "", (low, high) if low and high else None)


def two_decimals(score: Score | None) -> Estimate | None:
    if score is None:
        return None
    ends = [numbers.at_place(end, -2) for end in (score.low, score.high) if end is not None]
    return Estimate(numbers.at_place(score.value, -2), (ends[0], ends[1]) if ends else None)


def as_percent(threshold: float) -> str:
    """A threshold on a probability, to three digits at most: 50%, or 16.7%."""
    return numbers.exact(100 * threshold, 3) + "%"


def has_long_words(results: Results) -> bool:
    """Whether some name is too long for a table's cell unless it may break anywhere."""
    hidden: dict[str, Any] = {"data": {"fingerprint": True}, "style": True, "stamp": True}
    hidden |= {"checks": True, "findings": {"__all__": {"code"}}}
    return _LONG_WORD.search(results.model_dump_json(exclude=hidden)) is not None
