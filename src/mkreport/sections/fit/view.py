"""Where the predictions go wrong: the task's own analysis, and the scores by segment."""

from mkreport.record import Undefined
from mkreport.render.numbers import Estimate, magnitude
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.sections.drivers.view import leading_levels
from mkreport.sections.fit.record import CountFit, Segment, SegmentGroup, WeakSegment
from mkreport.sections.fit.view_classes import ClassesView, SeparationView

_MOST_LEVELS = 45
_LOOKS_SIGNIFICANT = 0.05
_FEWEST_ROWS_FOR_INTERVAL = 5


class CountsView:
    def __init__(self, results: Results, words: Vocabulary) -> None:
        fit = results.fit
        assert isinstance(fit, CountFit)
        self.levels = leading_levels(fit.levels, _MOST_LEVELS)
        self.rate_place = min(magnitude(fit.total.rate) - 2, 0)


class SegmentView:
    def __init__(self, segment: Segment, results: Results, words: Vocabulary) -> None:
        self.record, self._words = segment, words
        self.groups = words.in_order(segment.column, segment.groups, lambda g: g.level.label)
        # A score with no labels has only its order to be judged by.
        self.tests_ranking = not results.has_labels(results.examined)
        self.tests_probabilities = any(group.claim for group in segment.groups)
        self.weak_levels = [
            finding.level
            for finding in results.findings
            if isinstance(finding, WeakSegment) and finding.column == segment.column
            if finding.severity == "warning" or self.tests_ranking
        ]
        tested = [(g.level, p) for g in segment.groups if (p := self.p_value(g)) is not None]
        self.was_tested = bool(tested)
        # The caption explains why a p-value that looks significant is not marked.
        least = min((p for level, p in tested if level not in self.weak_levels), default=1)
        needed = segment.p_values_needed[self.tests_ranking]
        self.p_value_needed = needed if least < _LOOKS_SIGNIFICANT else None

    def p_value(self, group: SegmentGroup) -> float | None:
        evidence = group.ranking if self.tests_ranking else group.claim
        return evidence.p_value if evidence else group.p_value

    def no_score(self, group: SegmentGroup) -> str:
        """What stands in place of a score that the group lacks."""
        too_few = Undefined(reason="too_few_rows") in group.scores.values()
        return "too few rows" if too_few else "undefined"

    def scores(self, group: SegmentGroup) -> list[Estimate | None]:
        found = [self._words.estimate(key, score) for key, score in group.scores.items()]
        if group.rows < _FEWEST_ROWS_FOR_INTERVAL:
            return [estimate and Estimate(estimate.value) for estimate in found]
        return found


# The template of residuals reads the record itself.
_ANALYSES = {"classes": ClassesView, "counts": CountsView}


class FitView:
    def __init__(self, results: Results, words: Vocabulary) -> None:
        analysis = _ANALYSES.get(results.kind.fit)
        self.analysis = analysis(results, words) if analysis else None
        self.separation = SeparationView(results) if results.fit.bands else None
        self.segments = [SegmentView(segment, results, words) for segment in results.segments]
