"""A classifier's mistakes, its scores by class, its thresholds and its calibration."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from mkreport.metrics import METRICS
from mkreport.metrics.metric import change_between
from mkreport.render import numbers
from mkreport.render.numbers import as_percent
from mkreport.render.vocabulary import Vocabulary, displayed
from mkreport.results.report import Results
from mkreport.sections.fit.record import Band, ClassificationFit, Threshold

_MOST_CLASSES_IN_MATRIX = 20
_MOST_COLUMNS = 10
_MOST_MISTAKES = 20
# The characters of headings that fit across a page.
_HEADING_CHARACTERS = 72
# The page tries a threshold about this far below the model's own.
_LOWERED_BY = 0.2


@dataclass(frozen=True)
class Mistake:
    rows: float
    actual: str
    predicted: str


class Matrix:
    def __init__(self, labels: Sequence[str]) -> None:
        count = len(labels)
        # Long names would not fit across the page, so their numbers head the columns.
        self.is_numbered = max(map(len, labels)) * min(count, _MOST_COLUMNS) > _HEADING_CHARACTERS
        size = count if count <= _MOST_COLUMNS else math.ceil(count / 2)
        parts = [range(count)[start : start + size] for start in range(0, count, size)]
        # Each table's predicted classes, and the width of their columns in per cent.
        self.parts = [(list(part), min(68 // len(part), 20)) for part in parts]
        self.line_count = count * len(parts)


class Thresholds:
    def __init__(self, fit: ClassificationFit, results: Results) -> None:
        self.rows = list(fit.thresholds)
        # None where the model's labels follow no threshold on its probabilities.
        self.own: Threshold | None = None
        self.lower: Threshold | None = None
        cut = results.models[results.examined].threshold
        if cut is not None:
            counts = next(c for c in fit.classes if c.label == results.data.positive)
            missed, wrong = counts.rows - counts.right, counts.predicted - counts.right
            self.own = Threshold(
                threshold=cut, found=counts.right, missed=missed, false_alarms=wrong
            )
            others = [row for row in self.rows if as_percent(row.threshold) != as_percent(cut)]
            self.rows = sorted([self.own, *others], key=lambda row: row.threshold)
            if below := [row for row in others if row.threshold < cut]:
                self.lower = min(below, key=lambda row: abs(cut - _LOWERED_BY - row.threshold))

    def shares(self, row: Threshold) -> tuple[float, float | None]:
        """Recall and precision."""
        flagged = row.found + row.false_alarms
        return row.found / (row.found + row.missed), row.found / flagged if flagged else None


class ClassesView:
    def __init__(self, results: Results, words: Vocabulary) -> None:
        fit, names = results.fit, results.data.classes
        assert isinstance(fit, ClassificationFit)
        order = words.in_order(results.data.target, range(len(fit.classes)), names.__getitem__)
        self.labels = labels = [displayed(names[index]) for index in order]
        self.classes = [fit.classes[index] for index in order]
        self.confusion = [[fit.confusion[actual][index] for index in order] for actual in order]
        mistakes = [
            Mistake(rows, labels[actual], labels[predicted])
            for actual, line in enumerate(self.confusion)
            for predicted, rows in enumerate(line)
            if rows and actual != predicted
        ]
        mistakes.sort(key=lambda mistake: -mistake.rows)
        self.mistakes = mistakes[:_MOST_MISTAKES]
        self.wrong = sum(mistake.rows for mistake in mistakes)
        self.commonest_is_tied = len(mistakes) > 1 and mistakes[0].rows == mistakes[1].rows
        self.matrix = Matrix(labels) if 0 < len(labels) <= _MOST_CLASSES_IN_MATRIX else None
        self.has_undefined = any(c.precision is None or c.recall is None for c in fit.classes)
        # A decision has its own account of what other thresholds would do.
        has_thresholds = fit.thresholds and not results.decision
        self.thresholds = Thresholds(fit, results) if has_thresholds else None


class SeparationView:
    def __init__(self, results: Results) -> None:
        bands, model = results.fit.bands, results.models[results.examined]
        given = model.supplied if model.is_score else None
        lowest, highest = (given.lowest, given.highest) if given else (None, None)
        self.is_score = lowest is not None and highest is not None
        self.may_be_percentages = (lowest or 0) >= 0 and 20 < (highest or 0) <= 100
        # Neighbouring bands whose rates are the wrong way round, and those beyond noise among them.
        rising = [(a.rate, b.rate) for a, b in pairwise(bands) if b.rate.value > a.rate.value]
        self.reversals = len(rising)
        changes = (change_between(*rates, METRICS["precision"]) for rates in rising)
        self.clear_reversals = sum(change != "noise" for change in changes)
        self.tested = [band for band in bands if band.p_value is not None]
        self.off = [(_band_name(band), band) for band in bands if band.is_off]
        self.worst = min(self.off, key=lambda pair: pair[1].p_value or 0, default=None)
        cases = list(accumulate(band.positives for band in bands))
        # Each band with its name, and the share of all cases so far.
        self.lines = [
            (band, _band_name(band), found / cases[-1])
            for band, found in zip(bands, cases, strict=True)
        ]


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
