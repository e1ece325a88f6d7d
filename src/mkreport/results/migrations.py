"""Bring stored results up to the current format, one format at a time.

A step works on plain JSON, and on facts of its own day: it must not follow later changes.
"""

from collections.abc import Callable
from typing import Any

from mkreport.results.report import FORMAT

Stored = dict[str, Any]


def _to_format_2(stored: Stored) -> None:
    """Format 1 flagged from 0.5, except that a user's estimator gave its own labels."""
    if len(stored["data"]["classes"]) != 2:
        return
    for key, model in stored["models"].items():
        stages = stored["scores"].get(key, {}).values()
        has_probabilities = any(scores["brier"]["value"] is not None for scores in stages)
        if has_probabilities and model["kind"] != "estimator":
            model["threshold"] = 0.5


_STEP_TO: dict[int, Callable[[Stored], None]] = {2: _to_format_2}


def migrate(stored: Stored) -> None:
    for version in range(stored["format"] + 1, FORMAT + 1):
        _STEP_TO[version](stored)
        stored["format"] = version
