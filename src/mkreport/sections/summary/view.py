"""Page one. Each part has a template of its name in `templates/summary/`."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from math import inf
from typing import Literal

from mkreport.catalog import BASELINE, BASELINES
from mkreport.metrics import METRICS
from mkreport.render.layout import Layout
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.sections.changes.record import Changes
from mkreport.sections.checks import all_checks
from mkreport.sections.drivers.record import CollinearFeatures, leading
from mkreport.sections.drivers.view_effects import EffectView, effects_view
from mkreport.sections.outline import Placement
from mkreport.sections.summary.review import compared_for_stability
from mkreport.sections.summary.view_key_figures import key_figures_of
from mkreport.sections.summary.view_verdict import Statement

_MOST_MODELS_DRAWN = 6
_MAIN_DRIVERS = 3


class Cautions:
    """The codes of the findings that page one only points to."""

    def __init__(self, results: Results, placement: Placement) -> None:
        self.has_warnings = any(finding.severity == "warning" for finding in results.findings)
        self.checks_applied = sum(check.outcome != "not_applicable" for check in results.checks)
        # A finding whose section is left out has nothing to link to, unless it is written apart.
        written = chain(placement.without_section, *placement.by_section.values())
        self.linked = {placed.finding.code for placed in written}
        warnings, notes = (
            dict.fromkeys(p.finding.code for p in placement.elsewhere if p.finding.severity == kind)
            for kind in ("warning", "note")
        )
        is_full = self.has_warnings and (len(placement.on_page_one) >= 3 or bool(warnings))
        self.further_warnings = list(warnings)
        self.notes = [
            code
            for code in (() if is_full else notes)
            if code in self.linked and all_checks()[code].as_note != "section_only"
        ]


def _dots_explained(results: Results) -> Literal["filled", "hollow"] | None:
    """Which of the chart's dots its caption explains."""
    ranking = results.comparison.deciding
    standings = {ranking.place_of(model) for model in models_drawn(results)}
    if "tied" in standings:
        return "filled"
    return "hollow" if standings <= {"best", "worse"} and ranking.recommended != BASELINE else None


def models_drawn(results: Results) -> list[str]:
    """The user's own models, the baselines and the leading others, best first."""
    standing, metric = results.comparison.deciding, METRICS[results.comparison.deciding.metric]
    scores = {key: results.score(key, metric.key, standing.stage) for key in results.scores}
    losses = {key: metric.loss(score.value) for key, score in scores.items() if score}
    ranked = sorted(losses, key=losses.__getitem__)
    baselines = [key for key in ranked if key == BASELINE or key not in results.ranked_models]
    own = [key for key in ranked if results.models[key].kind != key]
    needed = {*baselines, *own, results.comparison.recommended, results.examined, standing.best}
    others = [key for key in ranked if key not in needed]
    drawn = {*needed, *others[: max(_MOST_MODELS_DRAWN - len(needed), 0)]}
    return [key for key in ranked if key in drawn]


@dataclass(frozen=True)
class Drivers:
    # Results of format 1 have no effects, and only name the columns.
    columns: Sequence[str] = ()
    effects: Sequence[EffectView] = ()
    # Those that matter much on average, but too unsteadily to have their effect described.
    unsteady: Sequence[str] = ()


def _drivers(results: Results, words: Vocabulary) -> Drivers | None:
    """None where naming them would mislead, or would name every column."""
    if not (results.drivers and results.verdict.is_endorsed) or results.examined in BASELINES:
        return None
    ranked = results.drivers.shown
    if results.drivers.effects:
        effects = effects_view(results, words)[:_MAIN_DRIVERS]
        unsteady = [entry.columns[0] for entry in leading(ranked) if not entry.steady]
        return Drivers(effects=effects, unsteady=unsteady) if effects else None
    first = leading([entry for entry in ranked if entry.low > 0])
    names = [entry.columns[0] for entry in first]
    collinear = {c for f in results.findings if isinstance(f, CollinearFeatures) for c in f.columns}
    is_clear = first == ranked[: len(first)] and collinear.isdisjoint(names)
    return Drivers(names) if is_clear and 0 < len(names) < len(results.data.features) else None


@dataclass(frozen=True)
class ScorePair:
    """The two scores behind a failed gate, as text."""

    metric: str
    own: str
    other: str
    # For `not_worse`: the run that the other score is from, and its date.
    run: Literal["reference", "accepted", "passed"] | None = None
    created: datetime | None = None


class Gates:
    def __init__(self, results: Results, words: Vocabulary) -> None:
        self.failed = [gate for gate in results.gates if not gate.passed]
        self.passed = [gate for gate in results.gates if gate.passed]
        self.warnings = sum(finding.severity == "warning" for finding in results.findings)
        # Of cross-validation, where a decision puts the first round's figures beside the averages.
        rounds = results.protocol.repeats if results.headline_stage == "cv" else 1
        self.rounds = rounds if results.decision and rounds > 1 else None
        metric = METRICS[results.comparison.metric]
        scores = words.apart(metric.key, *map(results.compared_value, (results.examined, BASELINE)))
        self.against_baseline = ScorePair(metric.label, *scores)
        self.decline = _decline(results.changes, words) if results.changes else None


def _decline(changes: Changes, words: Vocabulary) -> ScorePair | None:
    """From the accepted run if the score is worse than that, and else from the last that passed."""
    run: Literal["reference", "accepted", "passed"]
    accepted = changes.since_accepted
    if accepted and accepted.score and accepted.score.direction == "worse":
        run, created, change = "accepted", accepted.created, accepted.score
    elif changes.previous and changes.outcome == "worse":
        run, created, change = "passed", changes.previous, changes.scores[0]
    else:
        return None
    scores = words.apart(change.metric, change.after.value, change.before.value)
    run = "reference" if changes.against_reference else run
    return ScorePair(METRICS[change.metric].label, *scores, run, created)


class Review:
    """The areas of a validation by their outcome, and the figures that only a choice finds."""

    def __init__(self, results: Results) -> None:
        areas, ranking = results.judgements.review, results.comparison.deciding
        self.failed, self.doubtful, self.passed = (
            [area for area, found in areas.items() if found == outcome]
            for outcome in ("failed", "doubtful", "passed")
        )
        self.tested = len(self.failed + self.doubtful + self.passed)
        self.least_stable = max(
            compared_for_stability(results),
            key=lambda column: (column.moved, inf if column.psi is None else column.psi),
            default=None,
        )
        behind = {key: found.value for key, found in ranking.shortfalls.items()}
        self.challenger = min(results.rivals, key=lambda key: behind.get(key, 0), default=None)


def _chart(
    results: Results, layout: Layout
) -> Literal["review", "acting", "through_time", "chart"] | None:
    """The template of what page one shows for its job. "chart" has the models."""
    if results.judgements.review:
        return "review"
    if layout.chart == "moved":
        return None
    if results.series and len(results.series.points) > 1:
        return "through_time"
    acts = results.decision and results.fit.gains and results.verdict.is_endorsed
    return "acting" if acts else "chart"


class SummaryView:
    def __init__(self, results: Results, words: Vocabulary, layout: Layout) -> None:
        self.verdict = Statement(results, words)
        self.key_figures = key_figures_of(results, words)
        self.dots_explained = _dots_explained(results)
        self.chart = _chart(results, layout)
        has_room = self.chart == "review" and layout.chart != "moved"
        self.has_acting = self.chart == "acting" or (has_room and bool(results.fit.gains))
        self.review = Review(results) if results.judgements.review else None
        self.omits_models = len(results.scores) > len(models_drawn(results))
        self.drivers = _drivers(results, words) if layout.has_drivers else None
        self.cautions = Cautions(results, Placement(results, words, layout))
        self.gates = Gates(results, words) if results.gates else None
