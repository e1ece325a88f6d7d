"""The kinds of gate. `findings.gates` judges each."""

from typing import Literal

GateRule = Literal[
    "threshold",
    "beats_baseline",
    "not_worse",
    "no_warnings",
    "rows",
    "same_columns",
    "no_drift",
    "psi",
]
