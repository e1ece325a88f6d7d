"""A regression's residuals, and how much its largest misses matter."""

from collections.abc import Mapping
from dataclasses import dataclass

from mkreport.render.cells import Estimate, estimate_of
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.sections.fit.checks import SEGMENT_AREA_P_VALUE, SEGMENT_P_VALUE
from mkreport.sections.fit.record import (
    RegressionFit,
    Segment,
    SegmentGroup,
    WeakSegment,
    WorstRows,
)
from mkreport.sections.fit.view_classes import ClassificationView, classification_view

_WORST_METRICS = ("rmse", "mae", "r2")
_LOOKS_SIGNIFICANT = 0.05
_FEWEST_ROWS_FOR_INTERVAL = 5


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


def regression_view(fit: RegressionFit, words: Vocabulary) -> RegressionView:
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


@dataclass(frozen=True)
class GroupLine:
    name: str
    rows: int
    scores: tuple[Estimate | None, ...]
    # How often the probabilities promise the outcome, and how often it comes.
    claim: tuple[str, str] | None
    p_value: float | None
    is_weak: bool


@dataclass(frozen=True)
class SegmentView:
    key: str
    column: str
    weak_groups: int
    was_tested: bool
    tests_probabilities: bool
    # A score with no labels has only its order to be judged by.
    tests_ranking: bool
    # Only where a group that is not called weak has a p-value that looks significant.
    p_value_needed: float | None
    metric_headings: tuple[str, ...]
    lines: tuple[GroupLine, ...]


def segment_views(results: Results, words: Vocabulary) -> tuple[SegmentView, ...]:
    return tuple(
        _view(f"segment-{number}", segment, results, words)
        for number, segment in enumerate(results.segments, 1)
    )


def _view(key: str, segment: Segment, results: Results, words: Vocabulary) -> SegmentView:
    tests_ranking = not results.has_labels(results.examined)
    weak = [
        finding.level
        for finding in results.findings
        if isinstance(finding, WeakSegment) and finding.column == segment.column
        if finding.severity == "warning" or tests_ranking
    ]
    lines = tuple(
        GroupLine(
            name=words.level(group.level, segment.column),
            rows=group.rows,
            scores=_scores(group, words),
            claim=words.risks(group.claim.expected, group.claim.observed) if group.claim else None,
            p_value=_p_value(group, tests_ranking),
            is_weak=group.level in weak,
        )
        for group in segment.groups
    )
    unmarked = [line.p_value for line in lines if line.p_value is not None and not line.is_weak]
    needed = SEGMENT_AREA_P_VALUE if tests_ranking else SEGMENT_P_VALUE
    return SegmentView(
        key=key,
        column=words.column(segment.column),
        weak_groups=len(weak),
        was_tested=any(line.p_value is not None for line in lines),
        tests_probabilities=any(line.claim for line in lines),
        tests_ranking=tests_ranking,
        p_value_needed=needed if min(unmarked, default=1) < _LOOKS_SIGNIFICANT else None,
        metric_headings=tuple(map(words.metric_heading, segment.groups[0].scores)),
        lines=lines,
    )


def _scores(group: SegmentGroup, words: Vocabulary) -> tuple[Estimate | None, ...]:
    found = (estimate_of(key, score, words) for key, score in group.scores.items())
    if group.rows < _FEWEST_ROWS_FOR_INTERVAL:
        return tuple(estimate and Estimate(estimate.value) for estimate in found)
    return tuple(found)


def _p_value(group: SegmentGroup, tests_ranking: bool) -> float | None:
    evidence = group.ranking if tests_ranking else group.claim
    return evidence.p_value if evidence else group.p_value


@dataclass(frozen=True)
class FitView:
    """One of `regression` and `classification` is None."""

    regression: RegressionView | None
    classification: ClassificationView | None
    segments: tuple[SegmentView, ...]


def view(results: Results, words: Vocabulary) -> FitView:
    fit, by_segment = results.fit, segment_views(results, words)
    if isinstance(fit, RegressionFit):
        return FitView(regression_view(fit, words), None, by_segment)
    return FitView(None, classification_view(fit, results), by_segment)
