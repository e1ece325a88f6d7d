"""A classifier's mistakes, its scores by class, its thresholds and its calibration."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from mkreport.metrics import METRICS
from mkreport.metrics.metric import change_between
from mkreport.render import numbers
from mkreport.render.cells import Estimate, as_percent, hundredths, share_estimate, two_decimals
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.sections.fit.checks import trust_in
from mkreport.sections.fit.record import Band, ClassificationFit, ClassScores, Threshold
from mkreport.sections.summary.record import Trust
from mkreport.tasks.decision_rule import DEFAULT_THRESHOLD

_MOST_CLASSES_IN_MATRIX = 20
_MOST_COLUMNS = 10
_MOST_MISTAKES = 20
# The characters of headings that fit across a page.
_HEADING_CHARACTERS = 72
# The page tries a threshold about this far below the model's own.
_LOWERED_BY = 0.2


@dataclass(frozen=True)
class Mistake:
    rows: int
    actual: str
    predicted: str


@dataclass(frozen=True)
class MatrixCell:
    rows: int
    style: str


@dataclass(frozen=True)
class MatrixPart:
    """Some of the predicted classes, against every actual one."""

    headings: tuple[str, ...]
    column_width: int
    lines: tuple[tuple[str, tuple[MatrixCell, ...]], ...]


@dataclass(frozen=True)
class Matrix:
    # Long names would not fit across the page, so their numbers head the columns.
    is_numbered: bool
    parts: tuple[MatrixPart, ...]
    line_count: int


@dataclass(frozen=True)
class ClassLine:
    label: str
    is_positive: bool
    rows: int
    recall: Estimate | None
    precision: str | None
    f1: str | None


@dataclass(frozen=True)
class ThresholdLine:
    threshold: str
    is_own: bool
    found: int
    missed: int
    false_alarms: int
    recall: str | None
    precision: str | None


@dataclass(frozen=True)
class Lowering:
    """What a lower threshold than the model's own would add."""

    to: str
    found: int
    false_alarms: int


@dataclass(frozen=True)
class Thresholds:
    # None where the model's labels follow no threshold on its probabilities.
    own: str | None
    own_is_usual: bool
    lowering: Lowering | None
    lines: tuple[ThresholdLine, ...]
    # The rows flagged, where a capacity ends among equal probabilities and so at no threshold.
    top: int | None = None


@dataclass(frozen=True)
class CalibrationView:
    points: str | None
    trust: Trust
    observed_expected: Estimate | None
    slope: Estimate | None


@dataclass(frozen=True)
class ClassificationView:
    rows: int
    wrong: int
    # Commonest first.
    mistakes: tuple[Mistake, ...]
    commonest_is_tied: bool
    positive: str | None
    # None where there are too many classes to print it.
    matrix: Matrix | None
    classes: tuple[ClassLine, ...]
    has_undefined: bool
    is_score: bool
    curve_count: int
    thresholds: Thresholds | None
    calibration: CalibrationView | None


def classification_view(fit: ClassificationFit, results: Results) -> ClassificationView:
    labels, positive = results.data.classes, results.data.positive
    mistakes = _mistakes(fit, labels) if fit.confusion else []
    calibration = None
    if found := fit.calibration:
        calibration = CalibrationView(
            hundredths(found.mean_gap),
            trust_in(found),
            two_decimals(found.observed_expected),
            two_decimals(found.slope),
        )
    return ClassificationView(
        rows=fit.rows,
        wrong=sum(mistake.rows for mistake in mistakes),
        mistakes=tuple(mistakes[:_MOST_MISTAKES]),
        commonest_is_tied=len(mistakes) > 1 and mistakes[0].rows == mistakes[1].rows,
        positive=positive,
        matrix=_matrix(fit, labels) if 0 < len(fit.confusion) <= _MOST_CLASSES_IN_MATRIX else None,
        classes=tuple(_class_line(scores, positive) for scores in fit.classes),
        has_undefined=any(c.precision is None or c.recall is None for c in fit.classes),
        is_score=results.models[results.examined].is_score,
        curve_count=len(fit.curves),
        thresholds=_thresholds(fit, results) if fit.thresholds else None,
        calibration=calibration,
    )


def _mistakes(fit: ClassificationFit, labels: Sequence[str]) -> list[Mistake]:
    mistakes = [
        Mistake(rows, actual, predicted)
        for actual, line in zip(labels, fit.confusion, strict=True)
        for predicted, rows in zip(labels, line, strict=True)
        if rows and actual != predicted
    ]
    return sorted(mistakes, key=lambda mistake: -mistake.rows)


def _matrix(fit: ClassificationFit, labels: Sequence[str]) -> Matrix:
    count = len(labels)
    is_numbered = max(map(len, labels)) * min(count, _MOST_COLUMNS) > _HEADING_CHARACTERS
    size = count if count <= _MOST_COLUMNS else math.ceil(count / 2)

    def cell(actual: int, predicted: int) -> MatrixCell:
        rows = fit.confusion[actual][predicted]
        return MatrixCell(rows, "right" if actual == predicted else "wrong" if rows else "quiet")

    def part(columns: range) -> MatrixPart:
        return MatrixPart(
            headings=tuple(f"({i + 1})" if is_numbered else labels[i] for i in columns),
            column_width=min(68 // len(columns), 20),
            lines=tuple(
                (label, tuple(cell(actual, i) for i in columns))
                for actual, label in enumerate(labels)
            ),
        )

    parts = tuple(part(range(count)[start : start + size]) for start in range(0, count, size))
    return Matrix(is_numbered, parts, count * len(parts))


def _class_line(scores: ClassScores, positive: str | None) -> ClassLine:
    return ClassLine(
        label=scores.label,
        is_positive=scores.label == positive,
        rows=scores.rows,
        recall=share_estimate(scores.recall),
        precision=hundredths(scores.precision),
        f1=None if scores.f1 is None else numbers.at_place(scores.f1, -3),
    )


def _thresholds(fit: ClassificationFit, results: Results) -> Thresholds:
    # Under a full capacity, only the decision knows where its flags end.
    threshold = (results.decision or results.models[results.examined]).threshold
    if threshold is None:
        return Thresholds(None, False, None, tuple(_line(row, False) for row in fit.thresholds))
    scores = next(c for c in fit.classes if c.label == results.data.positive)
    own = Threshold(
        threshold=threshold,
        found=scores.right,
        missed=scores.rows - scores.right,
        false_alarms=scores.predicted - scores.right,
    )
    name = as_percent(threshold)
    others = [row for row in fit.thresholds if as_percent(row.threshold) != name]
    lowering = None
    if below := [row for row in others if row.threshold < threshold]:
        lower = min(below, key=lambda row: abs(threshold - _LOWERED_BY - row.threshold))
        lowering = Lowering(
            to=as_percent(lower.threshold),
            found=lower.found - own.found,
            false_alarms=lower.false_alarms - own.false_alarms,
        )
    rows = sorted([own, *others], key=lambda row: row.threshold)
    lines = tuple(_line(row, row is own) for row in rows)
    top = results.decision.flagged if results.decision and results.decision.tie else None
    return Thresholds(name, threshold == DEFAULT_THRESHOLD and not top, lowering, lines, top)


def _line(row: Threshold, is_own: bool) -> ThresholdLine:
    flagged = row.found + row.false_alarms
    return ThresholdLine(
        threshold=as_percent(row.threshold),
        is_own=is_own,
        found=row.found,
        missed=row.missed,
        false_alarms=row.false_alarms,
        recall=hundredths(row.found / (row.found + row.missed)),
        precision=hundredths(row.found / flagged if flagged else None),
    )


@dataclass(frozen=True)
class BandLine:
    name: str
    rows: int
    positives: int
    rate: Estimate | None
    predicted: str | None
    cases_so_far: str | None
    others_so_far: str | None
    gap: str | None


@dataclass(frozen=True)
class ScoreRange:
    lowest: str
    highest: str
    may_be_percentages: bool


@dataclass(frozen=True)
class SeparationView:
    positive: str
    gini: Estimate | None
    ks: Estimate | None
    # On the rows outside the holdout, which the model may have been built on.
    gini_elsewhere: str | None
    # None for probabilities.
    score: ScoreRange | None
    is_reversed: bool
    # The rate in the first band and in the last.
    ends: tuple[str, str]
    # Neighbouring bands whose rates are the wrong way round, and those beyond noise among them.
    reversals: int
    clear_reversals: int
    lines: tuple[BandLine, ...]


def separation_view(results: Results, words: Vocabulary) -> SeparationView | None:
    fit, model = results.fit, results.models[results.examined]
    if not isinstance(fit, ClassificationFit) or not fit.bands or results.data.positive is None:
        return None
    bands, given = fit.bands, model.supplied
    reversals = [(a.rate, b.rate) for a, b in pairwise(bands) if b.rate.value > a.rate.value]
    built_on = (
        results.score(results.examined, "gini", "train")
        if model.came_fitted == "frozen" and results.protocol.has_holdout
        else None
    )
    score = None
    if model.is_score and given and given.lowest is not None and given.highest is not None:
        lowest, highest = (numbers.exact(end, 6) for end in (given.lowest, given.highest))
        score = ScoreRange(lowest, highest, given.lowest >= 0 and 20 < given.highest <= 100)
    return SeparationView(
        positive=words.class_name(results.data.positive),
        gini=two_decimals(results.score(results.examined, "gini")),
        ks=two_decimals(results.score(results.examined, "ks")),
        gini_elsewhere=numbers.at_place(built_on.value, -2) if built_on else None,
        score=score,
        is_reversed=bool(given and given.is_reversed),
        ends=words.risks(bands[0].rate.value, bands[-1].rate.value),
        reversals=len(reversals),
        clear_reversals=sum(change_between(*p, METRICS["precision"]) != "noise" for p in reversals),
        lines=_lines(bands),
    )


def _band_name(band: Band) -> str:
    def shown(value: float) -> str:
        if band.predicted is None:
            return numbers.exact(value)
        return numbers.exact(100 * value, 13) + "%"

    if band.only is not None:
        return shown(band.only)
    if band.start is None:
        return "all" if band.stop is None else f"under {shown(band.stop)}"
    if band.stop is None:
        return f"{shown(band.start)} or more"
    return f"{shown(band.start)} to under {shown(band.stop)}"


def _lines(bands: tuple[Band, ...]) -> tuple[BandLine, ...]:
    cases = list(accumulate(band.positives for band in bands))
    others = list(accumulate(band.rows - band.positives for band in bands))
    return tuple(
        BandLine(
            name=_band_name(band),
            rows=band.rows,
            positives=band.positives,
            rate=share_estimate(band.rate),
            predicted=hundredths(band.predicted),
            cases_so_far=hundredths(found / cases[-1]),
            others_so_far=hundredths(passed / others[-1]),
            gap=hundredths(found / cases[-1] - passed / others[-1]),
        )
        for band, found, passed in zip(bands, cases, others, strict=True)
    )
