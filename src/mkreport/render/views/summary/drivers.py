"""The columns that page one names as the model's main drivers."""

from dataclasses import dataclass

from mkreport.findings.verdict import Verdict
from mkreport.results.findings import CollinearFeatures
from mkreport.results.report import Results


@dataclass(frozen=True)
class Drivers:
    columns: tuple[str, ...]
    columns_given: int


def drivers_of(results: Results, verdict: Verdict) -> Drivers | None:
    """None where naming them would mislead, or would name every column."""
    leading, given = verdict.leading_columns, len(results.data.features)
    overlaps = (f.columns for f in results.findings if isinstance(f, CollinearFeatures))
    if verdict.outcome not in ("use", "poor") or verdict.passes_over_a_column:
        return None
    if not 0 < len(leading) < given or any(set(leading) & set(found) for found in overlaps):
        return None
    return Drivers(leading, given)
