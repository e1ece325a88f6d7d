"""Defaults that depend on the number of rows: a large table needs less repetition, not more."""


def repeats(rows: int) -> int:
    return 3 if rows <= 2_000 else 2 if rows <= 5_000 else 1


def pruning_folds(rows: int) -> int:
    return 10 if rows <= 20_000 else 5 if rows <= 50_000 else 3


def smallest_leaf(rows: int) -> int:
    return 5 if rows <= 10_000 else rows // 500


def boosting_shape(rows: int) -> tuple[int, int, float]:
    """Leaves, rounds and learning rate. scikit-learn's defaults overfit small tables."""
    if rows < 500:
        return 4, 60, 0.1
    if rows < 5_000:
        return 8, 100, 0.1
    return (31, 100, 0.1) if rows <= 50_000 else (31, 50, 0.2)


def one_tuning_split_is_enough(rows: int) -> bool:
    """Inside a cross-validation split, whether a single validation part can choose α."""
    return rows > 5_000


def threads_pay_off(rows: int, features: int) -> bool:
    """On a tiny table the time goes to Python, not to compiled code, and threads only queue."""
    return rows * features > 10_000


TUNING_FOLDS = 5
PLOTTED_ROWS = 2_000
IMPORTANCE_ROWS_PER_SPLIT = 2_000
SCREENED_ROWS = 20_000
