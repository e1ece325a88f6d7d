"""Whether the holdout is like the training rows."""

from mkreport.results.report import Results
from mkreport.sections.checks import check
from mkreport.sections.stability.record import LARGE_PSI, HoldoutDiffers


@check(270)
def holdout_differs(results: Results) -> list[HoldoutDiffers] | None:
    """A warning only where a column is empty there, or a fixed model's score has moved a lot."""
    comparisons = results.stability.comparisons if results.stability else ()
    stability = next((part for part in comparisons if part.between == "holdout"), None)
    if stability is None or results.protocol.holdout_is_random:
        return None
    if not stability.moved:
        return []
    score = stability.score
    score_psi = score.psi if score and score.moved else None
    emptied = tuple(
        column.name
        for column in stability.columns
        if any(part.kind == "gap" and part.after == 1 for part in column.bins)
    )
    is_fixed = results.models[results.examined].was_made_elsewhere
    is_grave = emptied or (is_fixed and (score_psi or 0) >= LARGE_PSI)
    return [
        HoldoutDiffers(
            severity="warning" if is_grave else "note",
            columns=tuple(column.name for column in stability.moved if column is not score),
            emptied=emptied,
            score_psi=score_psi,
        )
    ]
