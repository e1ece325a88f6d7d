"""Whether each gate holds: a pure function of the results."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Any

from mkreport.results.report import Results
from mkreport.sections.changes.record import Changes
from mkreport.sections.stability.record import Stability
from mkreport.sections.summary.record import GateResult
from mkreport.spec.gates import OPERATORS, Gate, parse_gate


def with_gates(
    results: Results,
    expressions: Iterable[str],
    failing_since: Mapping[str, datetime] | None = None,
) -> Results:
    """`failing_since` dates the gates that the last run failed. It is None without a history."""
    gates = []
    for gate in map(parse_gate, expressions):
        judged = _JUDGES[gate.rule](gate, results)
        if failing_since is not None and not judged.passed:
            since = failing_since.get(gate.expression, results.created)
            judged = judged.model_copy(update={"failing_since": since})
        gates.append(judged)
    outcome = "pass" if all(gate.passed for gate in gates) else "fail"
    stamp = f"{results.stamp.rpartition('-')[0]}-{outcome}"
    return results.model_copy(update={"gates": tuple(gates), "stamp": stamp})


def _outcome(gate: Gate, passed: bool, **figures: Any) -> GateResult:
    return GateResult(expression=gate.expression, rule=gate.rule, passed=passed, **figures)


def _holds(gate: Gate, value: float | None) -> bool:
    return value is not None and OPERATORS[gate.operator](value, gate.number)


def _threshold(gate: Gate, results: Results) -> GateResult:
    # Where the baseline is recommended, its score alone must not pass a model that is worse.
    models = [gate.model] if gate.model else [results.comparison.in_use, results.examined]
    judged = []
    for model in models:
        score = results.score(model, gate.metric)
        value = None if score is None else score.value
        if own := results.models[model].own_rows:
            value = own.scores.get(gate.metric)
        passed = _holds(gate, value)
        judged.append(_outcome(gate, passed, model=model, metric=gate.metric, value=value))
    return _unless_withheld(min(judged, key=lambda result: result.passed), results)


def _unless_withheld(judged: GateResult, results: Results) -> GateResult:
    """Scores that the verdict says not to rely on pass no gate."""
    if judged.passed and results.verdict.is_withheld:
        return judged.model_copy(update={"passed": False, "unjudged": "withheld"})
    return judged


def _beats_baseline(gate: Gate, results: Results) -> GateResult:
    return _unless_withheld(_outcome(gate, results.comparison.beats_baseline), results)


def _no_warnings(gate: Gate, results: Results) -> GateResult:
    return _outcome(gate, all(finding.severity != "warning" for finding in results.findings))


def _rows(gate: Gate, results: Results) -> GateResult:
    return _outcome(gate, _holds(gate, results.data.rows_used), value=results.data.rows_used)


def _without_past(gate: Gate, changes: Changes) -> GateResult | None:
    """The outcome of a gate that looks back, where there is no run to hold this one to."""
    if changes.accepted:
        return _outcome(gate, True, unjudged="accepted" if changes.previous else "first_run")
    if changes.last_run_unreadable:
        return _outcome(gate, False, unjudged="last_run_unreadable")
    if changes.since_accepted is None and gate.rule != "fresh":
        return _outcome(gate, False, unjudged="accepted_run_unreadable")
    return None


def _not_worse(gate: Gate, results: Results) -> GateResult:
    changes = results.changes or Changes()
    if unjudged := _without_past(gate, changes):
        return _unless_withheld(unjudged, results)
    assert changes.since_accepted is not None
    if changes.since_accepted.score is None:
        return _outcome(gate, False, unjudged="not_comparable")
    is_worse = "worse" in (changes.since_accepted.score.direction, changes.outcome)
    return _unless_withheld(_outcome(gate, not is_worse), results)


def _same_columns(gate: Gate, results: Results) -> GateResult:
    changes = results.changes or Changes()
    differing = (*changes.columns_lost, *changes.columns_added)
    return _without_past(gate, changes) or _outcome(gate, not differing, columns=differing)


def _fresh(gate: Gate, results: Results) -> GateResult:
    changes = results.changes or Changes()
    return _without_past(gate, changes) or _outcome(gate, not changes.is_stale)


def _drift(gate: Gate, results: Results) -> GateResult:
    """An accepted run is held to no earlier one, but its holdout is still compared."""
    changes = results.changes or Changes()
    found = results.stability.comparisons if results.stability else ()
    if changes.accepted:
        found = tuple(part for part in found if part.between == "holdout")
    if gate.rule == "no_drift" and results.protocol.holdout_is_random:
        found = tuple(part for part in found if part.between == "runs")
    unjudged = _without_past(gate, changes) if results.changes else None
    if unjudged and not (unjudged.passed and found):
        return unjudged
    if not found:
        return _outcome(gate, False, unjudged="random_holdout")
    if changes.used_columns_lost and not changes.accepted:
        return _outcome(gate, False, unjudged="columns_lost", columns=changes.used_columns_lost)
    return _no_drift(gate, found) if gate.rule == "no_drift" else _psi(gate, found)


def _no_drift(gate: Gate, found: Sequence[Stability]) -> GateResult:
    columns = [c.name for part in found for c in part.moved if c is not part.score]
    model = next((part.score.name for part in found if part.score and part.score.moved), None)
    largest = max((c.psi for part in found for c in part.moved if c.psi), default=None)
    moved = {"columns": (*dict.fromkeys(columns),), "model": model, "value": largest}
    return _outcome(gate, not (columns or model), **moved)


def _psi(gate: Gate, found: Sequence[Stability]) -> GateResult:
    columns = [column for part in found for column in part.columns]
    if retyped := [column.name for column in columns if column.psi is None]:
        return _outcome(gate, False, unjudged="kind_changed", columns=tuple(retyped))
    scores = [part.score for part in found if part.score]
    if not columns and not scores:
        return _outcome(gate, False, unjudged="not_comparable")
    largest = max((*columns, *scores), key=lambda column: column.psi or 0)
    outcome = partial(_outcome, gate, _holds(gate, largest.psi), value=largest.psi)
    return outcome(model=largest.name) if largest in scores else outcome(columns=(largest.name,))


_JUDGES: dict[str, Callable[[Gate, Results], GateResult]] = {
    "threshold": _threshold,
    "beats_baseline": _beats_baseline,
    "no_warnings": _no_warnings,
    "rows": _rows,
    "not_worse": _not_worse,
    "same_columns": _same_columns,
    "no_drift": _drift,
    "psi": _drift,
    "fresh": _fresh,
}
