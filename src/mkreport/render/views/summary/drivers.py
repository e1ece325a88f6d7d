"""The columns that page one names as the model's main drivers."""

from dataclasses import dataclass

from mkreport.findings.verdict import Verdict
from mkreport.render.views import effects
from mkreport.render.views.effects import EffectView
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.findings import CollinearFeatures
from mkreport.results.report import Results

_MAIN_DRIVERS = 3


@dataclass(frozen=True)
class Drivers:
    columns: tuple[str, ...]
    columns_given: int
    # Results of format 1 have none, and only name the columns.
    effects: tuple[EffectView, ...] = ()


def drivers_of(results: Results, verdict: Verdict, words: Vocabulary) -> Drivers | None:
    """None where naming them would mislead, or would name every column."""
    if results.drivers and results.drivers.effects and verdict.outcome in ("use", "poor"):
        main = effects.view(results, words).effects[:_MAIN_DRIVERS]
        return Drivers(tuple(effect.name for effect in main), len(results.data.features), main)
    leading, given = verdict.leading_columns, len(results.data.features)
    overlaps = (f.columns for f in results.findings if isinstance(f, CollinearFeatures))
    if verdict.outcome not in ("use", "poor") or verdict.passes_over_a_column:
        return None
    if not 0 < len(leading) < given or any(set(leading) & set(found) for found in overlaps):
        return None
    return Drivers(leading, given)
