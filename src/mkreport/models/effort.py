"""Defaults that follow a table's size and shape: a large one needs less repetition, not more."""

from math import log10
from typing import Any

import numpy as np

PLOTTED_ROWS = 2_000
IMPORTANCE_ROWS_PER_SPLIT = 2_000
SCREENED_ROWS = 20_000


def pruning_folds(rows: int) -> int:
    return 10 if rows <= 10_000 else 5 if rows <= 50_000 else 3


def smallest_leaf(rows: int) -> int:
    return 5 if rows <= 10_000 else rows // 500


def _between(rows: int, sizes: tuple[int, ...], values: tuple[float, ...]) -> float:
    """Straight lines between the values, on a log scale of size, so that there is no cliff."""
    return float(np.interp(log10(rows), np.log10(sizes), values))


def boosting_settings(rows: int, width: int, trees_per_round: int) -> dict[str, Any]:
    """With more than two classes each round grows a tree per class, so it takes larger steps."""
    rate_factor = min(trees_per_round**0.5, 2.5)
    rate = _between(rows, (350, 600, 10_000, 70_000), (0.2, 0.1, 0.1, 0.22))
    rounds = _between(rows, (300, 1_000, 10_000, 70_000), (250, 400, 300, 70))
    return {
        "learning_rate": min(rate * rate_factor, 0.3),
        "max_iter": round(rounds / rate_factor),
        "n_iter_no_change": round(_between(rows, (350, 600, 10_000, 70_000), (10, 20, 15, 5))),
        "max_leaf_nodes": int(np.clip(rows**0.5 / 2.5, 4, 31)),
        "min_samples_leaf": round(_between(rows, (20, 200, 2_000, 70_000), (2, 5, 8, 20))),
        "max_features": _between(rows, (10_000, 70_000), (0.4, 1.0)),
        # Every node keeps a histogram of every column, which is most of the work on a wide table.
        "max_bins": round(_between(width, (30, 200), (255, 48))),
        "l2_regularization": 1.0,
    }


def boosting_validation_share(rows: int) -> float:
    return float(np.clip(4_000 / rows, 0.02, 0.2))


def boosting_is_refitted(rows: int) -> bool:
    """On a large table the validation rows are too few to be worth a second fit."""
    return rows <= 40_000


def threads_pay_off(rows: int, features: int) -> bool:
    """On a tiny table the time goes to Python, not to compiled code, and threads only queue."""
    return rows * features > 10_000
