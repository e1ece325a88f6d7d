"""The gates, failed ones first."""

from dataclasses import dataclass

from mkreport.results.gates import GateResult
from mkreport.results.report import Results


@dataclass(frozen=True)
class Gates:
    listed: tuple[GateResult, ...]
    failed: tuple[GateResult, ...]
    total: int
    passed: int
    warnings: int
    has_earlier_scores: bool
    against_reference: bool
    # Of cross-validation, where a decision puts the first round's figures beside these averages.
    rounds: int | None


def gates_of(results: Results) -> Gates | None:
    if not results.gates:
        return None
    rounds = results.protocol.repeats if results.headline_stage == "cv" else 1
    return Gates(
        listed=tuple(sorted(results.gates, key=lambda gate: gate.passed)),
        failed=tuple(gate for gate in results.gates if not gate.passed),
        total=len(results.gates),
        passed=sum(gate.passed for gate in results.gates),
        warnings=sum(finding.severity == "warning" for finding in results.findings),
        has_earlier_scores=bool(results.changes and results.changes.scores),
        against_reference=bool(results.changes and results.changes.against_reference),
        rounds=rounds if results.decision and rounds > 1 else None,
    )
