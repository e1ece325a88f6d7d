"""Whether each gate holds: a pure function of the results."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from mkreport.results.report import Results
from mkreport.sections.changes.record import Changes
from mkreport.sections.summary.record import GateResult, Unjudged
from mkreport.spec.gates import OPERATORS, Gate, parse_gate


def with_gates(results: Results, expressions: Iterable[str]) -> Results:
    parsed = map(parse_gate, expressions)
    gates = tuple(_JUDGES[gate.rule](gate, results) for gate in parsed)
    outcome = "pass" if all(gate.passed for gate in gates) else "fail"
    stamp = f"{results.stamp.rpartition('-')[0]}-{outcome}"
    return results.model_copy(update={"gates": gates, "stamp": stamp})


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
    return min(judged, key=lambda result: result.passed)


def _beats_baseline(gate: Gate, results: Results) -> GateResult:
    return _outcome(gate, results.verdict.is_endorsed)


def _no_warnings(gate: Gate, results: Results) -> GateResult:
    return _outcome(gate, all(finding.severity != "warning" for finding in results.findings))


def _rows(gate: Gate, results: Results) -> GateResult:
    return _outcome(gate, _holds(gate, results.data.rows_used), value=results.data.rows_used)


def _no_earlier_run(changes: Changes) -> Unjudged | None:
    if changes.last_run_unreadable:
        return "last_run_unreadable"
    return "first_run" if changes.previous is None else None


def _not_worse(gate: Gate, results: Results) -> GateResult:
    changes = results.changes or Changes()
    if reason := _no_earlier_run(changes):
        return _outcome(gate, reason == "first_run", unjudged=reason)
    if changes.not_comparable:
        # A history catches up with a new set-up by the next run. A reference never does.
        return _outcome(gate, not changes.against_reference, unjudged="not_comparable")
    return _outcome(gate, changes.scores[0].direction != "worse")


def _same_columns(gate: Gate, results: Results) -> GateResult:
    changes = results.changes or Changes()
    if reason := _no_earlier_run(changes):
        return _outcome(gate, reason == "first_run", unjudged=reason)
    differing = (*changes.columns_lost, *changes.columns_added)
    return _outcome(gate, not differing, columns=differing)


def _drift_unjudged(gate: Gate, results: Results) -> GateResult | None:
    changes = results.changes or Changes()
    if changes.last_run_unreadable:
        return _outcome(gate, False, unjudged="last_run_unreadable")
    if changes.used_columns_lost:
        return _outcome(gate, False, unjudged="columns_lost", columns=changes.used_columns_lost)
    return None if results.stability else _outcome(gate, True, unjudged="first_run")


def _no_drift(gate: Gate, results: Results) -> GateResult:
    if unjudged := _drift_unjudged(gate, results):
        return unjudged
    assert results.stability is not None
    found = results.stability.comparisons
    columns = [c.name for part in found for c in part.moved if c is not part.score]
    model = next((part.score.name for part in found if part.score and part.score.moved), None)
    return _outcome(gate, not (columns or model), columns=(*dict.fromkeys(columns),), model=model)


def _psi(gate: Gate, results: Results) -> GateResult:
    if unjudged := _drift_unjudged(gate, results):
        return unjudged
    assert results.stability is not None
    found = results.stability.comparisons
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
    "no_drift": _no_drift,
    "psi": _psi,
}
