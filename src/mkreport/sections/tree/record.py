"""A grown tree, its pruning, and the pruned tree."""

from collections.abc import Mapping
from typing import Literal

from mkreport.record import Level, Record


class PruningStep(Record):
    alpha: float
    leaves: int
    train_error: float
    cv_error: float
    cv_se: float
    cv_error_rate: float | None


class Question(Record):
    """Rows go left when at most `threshold`, or when not in `level`.

    A text, or a category of many levels, is divided by its learnt score. `examples` then has the
    commonest levels that go left and right or, on the right alone, the words that raise the score.
    """

    column: str
    threshold: float | None = None
    level: Level | None = None
    # The side that gaps take; None where the column has none.
    gaps: Literal["left", "right"] | None = None
    examples: tuple[tuple[Level, ...], tuple[Level, ...]] | None = None
    left: int
    right: int


class Node(Record):
    """Listed most important split first. A node with no question may stand for many leaves."""

    rows: int
    leaves: int
    prediction: float | str
    # For classes: the share of the node's rows that are in the predicted class.
    purity: float | None
    question: Question | None
    # Its share of the training rows' weight; None where all weigh the same.
    share: float | None = None


class Pruning(Record):
    model: str
    rows: int
    folds: int
    min_samples_split: int
    min_samples_leaf: int
    min_deviance: float
    select: Literal["min", "one-se", "alpha"] | int
    subtrees: int
    path: tuple[PruningStep, ...]
    grown_leaves: int
    selected_leaves: int
    min_leaves: int
    one_se_leaves: int
    # MSE or accuracy on the holdout before pruning; the pruned tree's is in `scores`.
    grown_test_score: float | None
    levels: Mapping[str, tuple[Level, ...]]
    # Under a decision: the share of positive training rows from which a node is flagged. None with
    # no decision, or no room for any row.
    flags_from: float | None = None
    grown: tuple[Node, ...]
    pruned: tuple[Node, ...]
