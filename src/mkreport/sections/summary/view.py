"""Page one. Each part has a template of its name in `templates/summary/`."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from mkreport.catalog import BASELINE
from mkreport.metrics import METRICS
from mkreport.metrics.metric import Metric
from mkreport.record import Severity
from mkreport.render.layout import Layout
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.sections.changes.record import Changes
from mkreport.sections.checks import all_checks
from mkreport.sections.drivers.record import LEADING_IMPORTANCE, CollinearFeatures, ranked_entries
from mkreport.sections.drivers.view_effects import EffectView, effects_view
from mkreport.sections.outline import Placed, Placement, placement_of
from mkreport.sections.stability.record import NOTABLE_PSI
from mkreport.sections.summary.record import GateResult, Verdict
from mkreport.sections.summary.view_key_figures import KeyFigures, key_figures_of
from mkreport.sections.summary.view_verdict import Statement, statement_of

_MOST_MODELS_DRAWN = 6
_MAIN_DRIVERS = 3


@dataclass(frozen=True)
class Pointer:
    code: str
    # False for a note whose section is left out.
    has_link: bool


@dataclass(frozen=True)
class Cautions:
    written: tuple[Placed, ...]
    further_warnings: tuple[Pointer, ...]
    notes: tuple[Pointer, ...]
    has_warnings: bool
    checks_applied: int


def cautions_of(results: Results, placement: Placement) -> Cautions:
    further = _pointers(placement, "warning")
    has_warnings = any(finding.severity == "warning" for finding in results.findings)
    is_full = has_warnings and (len(placement.on_page_one) >= 3 or bool(further))
    return Cautions(
        written=placement.on_page_one,
        further_warnings=further,
        notes=() if is_full else tuple(p for p in _pointers(placement, "note") if p.has_link),
        has_warnings=has_warnings,
        checks_applied=sum(check.outcome != "not_applicable" for check in results.checks),
    )


def _pointers(placement: Placement, severity: Severity) -> tuple[Pointer, ...]:
    findings = (placed.finding for placed in placement.elsewhere)
    codes = dict.fromkeys(finding.code for finding in findings if finding.severity == severity)
    apart = {placed.finding.code for placed in placement.without_section}
    return tuple(
        Pointer(code, code in apart or all_checks()[code].section in placement.by_section)
        for code in codes
        if severity == "warning" or all_checks()[code].as_note != "section_only"
    )


@dataclass(frozen=True)
class Chart:
    metric: Metric
    best: str
    # The ranking comes from the training rows, and the key figures from the holdout.
    ranks_on_other_rows: bool
    has_fitted_models: bool
    explains: Literal["filled_dots", "hollow_dots"] | None
    omits_models: bool
    has_last_value: bool


def models_drawn(results: Results) -> list[str]:
    """The leading models and the yardsticks, best first."""
    standing, metric = results.comparison.deciding, METRICS[results.comparison.deciding.metric]
    scores = {key: results.score(key, metric.key, standing.stage) for key in results.scores}
    losses = {key: metric.loss(score.value) for key, score in scores.items() if score}
    ranked = sorted(losses, key=losses.__getitem__)
    baselines = [key for key in ranked if key == BASELINE or key not in results.ranked_models]
    needed = [*baselines, results.comparison.recommended, results.examined, standing.best]
    drawn = list(dict.fromkeys([*needed, *ranked]))[:_MOST_MODELS_DRAWN]
    return [key for key in ranked if key in drawn]


def chart_of(results: Results) -> Chart:
    comparison = results.comparison.deciding
    explains: Literal["filled_dots", "hollow_dots"] | None = None
    places = {comparison.place_of(model) for model in models_drawn(results)}
    if "tied" in places:
        explains = "filled_dots"
    elif places <= {"best", "worse"} and comparison.recommended != BASELINE:
        explains = "hollow_dots"
    return Chart(
        metric=METRICS[comparison.metric],
        best=comparison.best,
        ranks_on_other_rows=comparison.stage != results.headline_stage,
        has_fitted_models=bool(results.data.features),
        explains=explains,
        omits_models=len(results.scores) > _MOST_MODELS_DRAWN,
        has_last_value=results.comparison.last_value is not None,
    )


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
    if results.drivers and results.drivers.effects and verdict.is_endorsed:
        main = effects_view(results, words).effects[:_MAIN_DRIVERS]
        ranked = ranked_entries(results.drivers)[:_MAIN_DRIVERS]
        large = (entry for entry in ranked if entry.mean >= LEADING_IMPORTANCE * ranked[0].mean)
        unsteady = tuple(entry.columns[0] for entry in large if not entry.steady)
        names = tuple(effect.name for effect in main)
        return Drivers(names, len(results.data.features), main, unsteady)
    importance = results.drivers.importance if results.drivers else None
    columns, given = importance.columns if importance else (), len(results.data.features)
    steady = [column for column in columns if column.low > 0][:_MAIN_DRIVERS]
    leading = tuple(c.column for c in steady if c.mean >= LEADING_IMPORTANCE * steady[0].mean)
    overlaps = (f.columns for f in results.findings if isinstance(f, CollinearFeatures))
    if not verdict.is_endorsed or leading != tuple(c.column for c in columns[: len(leading)]):
        return None
    if not 0 < len(leading) < given or any(set(leading) & set(found) for found in overlaps):
        return None
    return Drivers(leading, given)


@dataclass(frozen=True)
class Gap:
    """The two scores behind a failed gate, as text."""

    metric: str
    own: str
    other: str
    # For `not_worse`: the run that the other score is from, and its date.
    run: Literal["reference", "accepted", "passed"] | None = None
    created: datetime | None = None


@dataclass(frozen=True)
class Gates:
    failed: tuple[GateResult, ...]
    passed: tuple[GateResult, ...]
    warnings: int
    # Of cross-validation, where a decision puts the first round's figures beside these averages.
    rounds: int | None
    against_baseline: Gap
    decline: Gap | None
    psi_limit: float = NOTABLE_PSI


def gates_of(results: Results, words: Vocabulary) -> Gates | None:
    if not results.gates:
        return None
    rounds = results.protocol.repeats if results.headline_stage == "cv" else 1
    return Gates(
        failed=tuple(gate for gate in results.gates if not gate.passed),
        passed=tuple(gate for gate in results.gates if gate.passed),
        warnings=sum(finding.severity == "warning" for finding in results.findings),
        rounds=rounds if results.decision and rounds > 1 else None,
        against_baseline=_against_baseline(results, words),
        decline=_decline(results.changes, words) if results.changes else None,
    )


def _against_baseline(results: Results, words: Vocabulary) -> Gap:
    metric, stage = results.comparison.metric, results.comparison.stage
    own, other = (results.score(model, metric, stage) for model in (results.examined, BASELINE))
    assert own is not None and other is not None
    return Gap(METRICS[metric].label, *words.apart(metric, own.value, other.value))


def _decline(changes: Changes, words: Vocabulary) -> Gap | None:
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
    return Gap(METRICS[change.metric].label, *scores, run, created)


@dataclass(frozen=True)
class SinceLast:
    has_new_recommendation: bool
    columns_shifted: int


def since_last_of(results: Results) -> SinceLast | None:
    changes = results.changes
    if changes is None:
        return None
    return SinceLast(
        has_new_recommendation=changes.recommended_before != results.comparison.recommended,
        columns_shifted=len({shift.column for shift in changes.shifts}),
    )


@dataclass(frozen=True)
class Summary:
    verdict: Statement
    key_figures: KeyFigures
    chart: Chart
    drivers: Drivers | None
    cautions: Cautions
    since_last: SinceLast | None
    gates: Gates | None


def view(results: Results, words: Vocabulary, room: Layout) -> Summary:
    verdict, placed = results.verdict, placement_of(results, words, room)
    return Summary(
        verdict=statement_of(results, verdict, words),
        key_figures=key_figures_of(results, verdict, words),
        chart=chart_of(results),
        drivers=drivers_of(results, verdict, words) if room.has_drivers else None,
        cautions=cautions_of(results, placed),
        since_last=since_last_of(results),
        gates=gates_of(results, words),
    )
