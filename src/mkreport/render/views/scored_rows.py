"""The rows on which the headline scores and the diagnostics were measured."""

from dataclasses import dataclass
from typing import Literal

from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results

Kind = Literal["compared", "first_round", "held_out", "holdout", "all"]


@dataclass(frozen=True)
class ScoredRows:
    kind: Kind
    count: int


def view(results: Results, words: Vocabulary) -> ScoredRows:
    return ScoredRows(_kind(results), results.fit.rows)


def _kind(results: Results) -> Kind:
    if results.headline_stage != "cv":
        return "holdout" if results.protocol.has_holdout else "all"
    if results.models[results.examined].was_made_elsewhere:
        return "compared"
    return "first_round" if results.protocol.repeats > 1 else "held_out"
