"""The grammar of a gate."""

import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Final

from mkreport.catalog import GateRule
from mkreport.errors import MkreportError, suggestion
from mkreport.metrics import METRICS

NAMED_GATES: Final = (
    "beats_baseline",
    "not_worse",
    "no_warnings",
    "same_columns",
    "no_drift",
    "fresh",
)
# What a gate can bound besides a metric.
_DATA_MEASURES: Final = ("rows", "psi")
OPERATORS: dict[str, Callable[[float, float], bool]] = {
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
}
_THRESHOLD = re.compile(
    r"(?:(?P<model>.+)\.)?(?P<metric>\w+)\s*(?P<operator>[<>]=?)\s*"
    r"(?P<number>[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(?P<percent>%?)"
)


@dataclass(frozen=True)
class Gate:
    expression: str
    rule: GateRule
    model: str | None = None
    metric: str = ""
    operator: str = ""
    number: float = 0.0


def parse_gate(expression: str) -> Gate:
    for rule in NAMED_GATES:
        if expression == rule:
            return Gate(expression, rule)
    parts = _THRESHOLD.fullmatch(expression)
    if parts is None:
        raise MkreportError(
            f"cannot read the gate {expression!r}. Write METRIC OP NUMBER or MODEL.METRIC OP "
            f"NUMBER, where OP is <, <=, > or >=, or name a rule. "
            f"{suggestion(expression, NAMED_GATES)}"
        )
    key = parts["metric"].lower()
    for measure in _DATA_MEASURES:
        if key == measure:
            number = float(parts["number"])
            if parts["model"] or parts["percent"] or not 0 <= number < math.inf:
                raise MkreportError(
                    f"the gate {expression!r} takes no model and a plain number from 0, as in "
                    "'rows >= 300' or 'psi < 0.25'."
                )
            return Gate(expression, measure, operator=parts["operator"], number=number)
    if key not in METRICS:
        hint = suggestion(key, (*METRICS, *_DATA_MEASURES))
        raise MkreportError(f"the gate {expression!r} names no metric. {hint}")
    number = float(parts["number"]) / (100 if parts["percent"] else 1)
    low, high = METRICS[key].bounds
    if not (low <= number <= high and math.isfinite(number)):
        raise MkreportError(
            f"the gate {expression!r} is outside the range of {key}, {low:g} to {high:g}. "
            "Ratios are fractions: write 0.9 or 90%."
        )
    return Gate(expression, "threshold", parts["model"], key, parts["operator"], number)
