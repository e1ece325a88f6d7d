"""The metrics and built-in models that every other layer refers to, one entry each."""

from typing import Literal

Task = Literal["regression", "classification"]
Stage = Literal["train", "cv", "test"]
Section = Literal[
    "summary", "changes", "data", "comparison", "fit", "drivers", "tree", "metrics", "method"
]
