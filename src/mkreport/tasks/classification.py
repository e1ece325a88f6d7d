"""What the targets with classes share."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from mkreport.errors import MkreportError
from mkreport.stats.resamples import Array
from mkreport.tasks.task import Output, Predictions, TargetColumn, Task

MOST_CLASSES = 100
# scikit-learn's floor under a probability, which keeps log loss finite.
_SMALLEST_PROBABILITY = float(np.finfo(np.float64).eps)
_MOST_BOUNDED_CLASSES = 10


def probability_of_actual(predictions: Predictions) -> Array:
    rows = np.arange(len(predictions.actual))
    chance: Array = predictions.class_probabilities[rows, predictions.actual]
    return chance


def log_losses(predictions: Predictions) -> Array:
    losses: Array = -np.log(np.clip(probability_of_actual(predictions), _SMALLEST_PROBABILITY, 1))
    return losses


def brier_losses(predictions: Predictions) -> Array:
    probabilities = predictions.class_probabilities
    squares = np.einsum("ij,ij->i", probabilities, probabilities)
    losses: Array = np.maximum(squares - 2 * probability_of_actual(predictions) + 1, 0)
    return losses * predictions.task.loss_scale


class Classification(Task):
    name = "classification"
    estimator_type = "classifier"
    estimators: ClassVar = {
        "baseline": "linear:class_shares",
        "logistic": "linear:logistic",
        "tree": "tree:classifier",
        "additive": "basis:additive_classifier",
        "boosting": "ensembles:boosting_classifier",
        "kernel": "basis:kernel_classifier",
        "forest": "ensembles:forest_classifier",
        "blend": "blend:classifier",
    }
    ranking_metrics = ("brier", "roc_auc", "balanced_accuracy")
    plain_metric = tree_metric = familiar_metric = "accuracy"
    checks = frozenset({"imbalance", "rare_classes", "near_perfect", "poor_calibration"})
    fit = "classes"
    is_ordered = False
    pruning_metric = "brier"
    predicts_in_units = False
    reasons_state = "probability"

    @classmethod
    def claims(cls, target: TargetColumn, is_named: bool) -> bool:
        return (is_named or target.looks_like_classes) and cls.has_classes(len(target.labels[1]))

    @staticmethod
    def _classes_of(target: TargetColumn) -> tuple[Array, tuple[str, ...]]:
        values, classes = target.labels
        if len(classes) > MOST_CLASSES:
            raise MkreportError(
                f"the target {target.name!r} has {len(classes):,} classes, and the limit is "
                f"{MOST_CLASSES}. Check --target, merge classes, or use --task regression for "
                "numbers."
            )
        if 2 * len(classes) > len(values):
            raise MkreportError(
                f"the target {target.name!r} has {len(classes)} classes in {len(values)} rows, "
                "too few rows per class to learn from. Check --target, or merge classes."
            )
        return values, classes

    @property
    def description(self) -> str:
        return f"has {len(self.classes)} classes"

    def headline_metric(self, rare_class: str | None) -> str:
        """With rare classes, the headline is about finding them."""
        if rare_class is None:
            return "accuracy"
        return "recall" if rare_class == self.positive_class else "balanced_accuracy"

    def value_of(self, target: float) -> str:
        return self.classes[int(target)]

    def outputs(self, output: Output) -> Array:
        """Each class's probability, or else whether it is predicted."""
        if output.probabilities is not None:
            return output.probabilities
        indicators: Array = np.eye(len(self.classes))[output.values]
        return indicators

    def bounded(self, target: Array) -> Array:
        commonest = np.argsort(-np.bincount(target), kind="stable")[:_MOST_BOUNDED_CLASSES]
        members: Array = target[:, None] == commonest
        return members

    def residuals(self, predictions: Predictions) -> Array:
        claimed = self.outputs(Output(predictions.predicted, predictions.probabilities))
        missed: Array = np.eye(len(self.classes), dtype=np.float32)[predictions.actual] - claimed
        return missed

    def row_losses(self, predictions: Predictions) -> Array:
        wrong: Array = (predictions.actual != predictions.predicted) * 1.0
        return wrong

    def guessing_losses(self, predictions: Predictions, members: Array) -> Array:
        """Mixed classes make any model err more."""
        actual, weights = predictions.actual, predictions.weights
        inside, outside = (np.bincount(actual, weights * s).argmax() for s in (members, ~members))
        wrong: Array = actual != np.where(members, inside, outside)
        return wrong

    def worked(self, predictions: Predictions) -> tuple[dict[str, Array], dict[str, float]]:
        right = predictions.actual == predictions.predicted
        totals = {
            "rows": len(right),
            "right": predictions.total(right),
            "classes": len(self.classes),
        }
        totals |= self._counts(predictions)
        if predictions.probabilities is None:
            return {}, totals
        losses = {"log": log_losses(predictions), "brier": brier_losses(predictions)}
        totals |= {name: predictions.total(values) for name, values in losses.items()}
        return losses | {"chance": probability_of_actual(predictions)}, totals

    def _counts(self, predictions: Predictions) -> dict[str, float]:
        return {}

    def worked_rows(self, predictions: Predictions, count: int) -> Array:
        """Spread over the table, with a mistake among them."""
        rows = np.unique(np.linspace(0, len(predictions.actual) - 1, count).astype(int))
        wrong = predictions.actual != predictions.predicted
        if wrong.any() and not wrong[rows].any():
            rows[-1] = wrong.argmax()
        return rows

    def strata(self, target: Array) -> Array:
        return target

    def explained_outputs(self, predicted: Array) -> Array:
        return self.claimed_classes(predicted)

    def decoded(self, values: Array, classes: Sequence[object]) -> Array:
        labels: Array = np.array(classes)[values]
        return labels
