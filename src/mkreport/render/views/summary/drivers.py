"""The columns that page one names as the model's main drivers."""

from dataclasses import dataclass

from mkreport.findings.importance import ranked_entries
from mkreport.findings.verdict import LEADING_IMPORTANCE, Verdict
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
    # Those that matter much on average, but too unsteadily to have their effect described.
    unsteady: tuple[str, ...] = ()


def drivers_of(results: Results, verdict: Verdict, words: Vocabulary) -> Drivers | None:
    """None where naming them would mislead, or would name every column."""
    if results.drivers and results.drivers.effects and verdict.outcome in ("use", "poor"):
        main = effects.view(results, words).effects[:_MAIN_DRIVERS]
        ranked = ranked_entries(results.drivers)[:_MAIN_DRIVERS]
        large = (entry for entry in ranked if entry.mean >= LEADING_IMPORTANCE * ranked[0].mean)
        unsteady = tuple(entry.columns[0] for entry in large if not entry.steady)
        names = tuple(effect.name for effect in main)
        return Drivers(names, len(results.data.features), main, unsteady)
    leading, given = verdict.leading_columns, len(results.data.features)
    overlaps = (f.columns for f in results.findings if isinstance(f, CollinearFeatures))
    if verdict.outcome not in ("use", "poor") or verdict.passes_over_a_column:
        return None
    if not 0 < len(leading) < given or any(set(leading) & set(found) for found in overlaps):
        return None
    return Drivers(leading, given)
