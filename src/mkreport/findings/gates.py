"""Whether each gate holds: a pure function of the results."""

from collections.abc import Iterable

from mkreport.catalog.models import BASELINE
from mkreport.results.report import GateResult, Results
from mkreport.spec.gates import OPERATORS, Gate, parse_gate


def with_gates(results: Results, expressions: Iterable[str]) -> Results:
    gates = tuple(_judge(parse_gate(expression), results) for expression in expressions)
    outcome = "pass" if all(gate.passed for gate in gates) else "fail"
    stamp = f"{results.stamp.rpartition('-')[0]}-{outcome}"
    return results.model_copy(update={"gates": gates, "stamp": stamp})


def _judge(gate: Gate, results: Results) -> GateResult:
    if gate.rule == "threshold":
        # Where the baseline is recommended, its score alone must not pass a model that is worse.
        models = [gate.model] if gate.model else [results.comparison.recommended, results.examined]
        judged = [_threshold(gate, model, results) for model in models]
        return min(judged, key=lambda result: result.passed)
    changes = results.changes.scores if results.changes else ()
    holds = {
        "beats_baseline": results.comparison.recommended != BASELINE,
        "not_worse": not changes or changes[0].direction != "worse",
        "no_warnings": all(finding.severity != "warning" for finding in results.findings),
    }
    return GateResult(expression=gate.expression, passed=holds[gate.rule], rule=gate.rule)


def _threshold(gate: Gate, model: str, results: Results) -> GateResult:
    score = results.score(model, gate.metric)
    return GateResult(
        expression=gate.expression,
        passed=score is not None and OPERATORS[gate.operator](score.value, gate.number),
        rule="threshold",
        model=model,
        metric=gate.metric,
        value=None if score is None else score.value,
    )
