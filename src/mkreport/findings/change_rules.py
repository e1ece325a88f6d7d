"""Checks that the data is still like the data that came before it."""

from mkreport.results import findings as found
from mkreport.results.report import Results
from mkreport.results.stability import LARGE_PSI


def data_changed(results: Results) -> list[found.DataChanged] | None:
    """A column that the earlier run used is lost, or the rows have fallen by a third."""
    changes, rows = results.changes, results.data.rows_used
    if changes is None or changes.rows_before is None:
        return None
    rows_fell = 3 * rows <= 2 * changes.rows_before
    if not rows_fell and not changes.used_columns_lost:
        return []
    return [
        found.DataChanged(
            columns=changes.used_columns_lost,
            rows_fell=rows_fell,
            rows_before=changes.rows_before,
            rows=rows,
        )
    ]


def holdout_differs(results: Results) -> list[found.HoldoutDiffers] | None:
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
        found.HoldoutDiffers(
            severity="warning" if is_grave else "note",
            columns=tuple(column.name for column in stability.moved if column is not score),
            emptied=emptied,
            score_psi=score_psi,
        )
    ]
