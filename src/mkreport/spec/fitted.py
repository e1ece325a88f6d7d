"""What a spec can tell of an estimator that came fitted, without importing its library."""

from typing import Any


def is_frozen(estimator: Any) -> bool:
    return any(kind.__name__ == "FrozenEstimator" for kind in type(estimator).__mro__)


def unfrozen(estimator: Any) -> Any:
    return estimator.estimator if is_frozen(estimator) else estimator


def input_names(estimator: Any) -> list[str] | None:
    """The columns that it needs, or None if it was fitted on a matrix with no names."""
    names = getattr(estimator, "feature_names_in_", None)
    # Given a matrix, CatBoost and LightGBM number its columns themselves.
    if names is None or all(n in (str(i), f"Column_{i}") for i, n in enumerate(names)):
        return None
    first = estimator.steps[0][1] if hasattr(estimator, "steps") else None
    dropped: set[str] = set()
    kept: set[str] = set()
    # A ColumnTransformer does without the columns that it drops, which may include the target.
    for _, transformer, columns in getattr(first, "transformers_", ()):
        if not isinstance(columns, list | tuple) or any(isinstance(c, bool) for c in columns):
            return [str(name) for name in names]
        named = {column if isinstance(column, str) else names[column] for column in columns}
        (dropped if transformer == "drop" else kept).update(named)
    return [str(name) for name in names if name in kept or name not in dropped]
