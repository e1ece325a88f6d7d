"""A regression's residuals, and how much its largest misses matter."""

from collections.abc import Mapping
from dataclasses import dataclass

from mkreport.render.vocabulary import Vocabulary
from mkreport.results.fit import RegressionFit, WorstRows

_WORST_METRICS = ("rmse", "mae", "r2")


@dataclass(frozen=True)
class WorstView:
    rows: int
    share_of_rows: float
    share_of_error: float
    metric_headings: tuple[str, ...]
    scores_with: tuple[str | None, ...]
    scores_without: tuple[str | None, ...]


@dataclass(frozen=True)
class RegressionView:
    mostly_exact: bool
    fits_exactly: bool
    # Nine in ten errors are no larger, as page one says too.
    error_bound: str
    mean_residual: str
    # None when every row is drawn.
    rows_drawn: int | None
    residuals_not_drawn: int
    worst: WorstView | None


def view(fit: RegressionFit, words: Vocabulary) -> RegressionView:
    return RegressionView(
        mostly_exact=words.amount(fit.error_bound, unit=False) == "0",
        fits_exactly=words.fits_exactly,
        error_bound=words.amount(fit.error_bound),
        mean_residual=words.amount(fit.mean_residual),
        rows_drawn=len(fit.actual) if len(fit.actual) < fit.rows else None,
        residuals_not_drawn=fit.residuals.outside,
        worst=None if words.fits_exactly else _worst(fit.worst, fit.rows, words),
    )


def _worst(worst: WorstRows, rows: int, words: Vocabulary) -> WorstView:
    def shown(scores: Mapping[str, float | None]) -> tuple[str | None, ...]:
        values = {key: scores[key] for key in _WORST_METRICS}
        return tuple(None if v is None else words.score(key, v) for key, v in values.items())

    return WorstView(
        rows=worst.rows,
        share_of_rows=worst.rows / rows,
        share_of_error=worst.share_of_squared_error,
        metric_headings=tuple(map(words.metric_heading, _WORST_METRICS)),
        scores_with=shown(worst.scores_with),
        scores_without=shown(worst.scores_without),
    )
