"""Whether a solver gave up. Its warning cannot be traced to one fit among threads or workers."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline


def stopped_early(fitted: Any) -> bool:
    """Whether the estimator, or one inside it, used up its steps without reaching its tolerance."""
    if isinstance(fitted, list | tuple):
        return any(map(stopped_early, fitted))
    if isinstance(fitted, Pipeline):
        return stopped_early(fitted.steps)
    if not isinstance(fitted, BaseEstimator):
        return False
    state = vars(fitted)
    steps, limit = state.get("n_iter_"), state.get("max_iter")
    # Boosting counts its trees by the same names, and is meant to use them all.
    is_solver = state.get("tol") is not None and "max_bins" not in state
    if is_solver and steps is not None and isinstance(limit, int) and 0 < limit <= np.max(steps):
        return True
    return stopped_early([part for name, part in state.items() if name.endswith("_")])
