"""A target with two classes, of which one is the positive one."""

from dataclasses import replace
from typing import Self

import numpy as np

from mkreport.errors import MkreportError, suggestion
from mkreport.stats.resamples import Array
from mkreport.stats.summaries import bin_means, quantile_cuts
from mkreport.tasks.classification import Classification
from mkreport.tasks.decision_rule import DecisionRule
from mkreport.tasks.task import GroupMeasure, Output, Predictions, TargetColumn, Task

# Each of the first words is the positive class beside any of the second.
_PAIRS = (
    ("1 true yes y t ja oui si sí sim", "0 -1 false no n f nein non não"),
    ("positive pos +", "negative neg -"),
    ("bad", "good"),
    ("dead died deceased death", "alive survived living"),
    ("malignant", "benign"),
    ("abnormal sick ill diseased", "normal healthy"),
    ("present presence", "absent absence"),
    ("fraud fraudulent", "legit legitimate genuine"),
    ("spam", "ham"),
    ("churn churned left attrited", "stayed retained active"),
    ("default defaulted", "paid repaid"),
)
_NEGATIONS = ("no", "non", "not")
_AFFIRMATIVE = ("1", "true", "yes", "y")


def _is_known_pair(positive: str, negative: str) -> bool:
    if any(positive in first.split() and negative in second.split() for first, second in _PAIRS):
        return True
    rest = negative.removesuffix(positive)
    return rest != negative and rest.rstrip(" -_") in _NEGATIONS


class Binary(Classification):
    positive: int

    precedence = 10
    metrics = (
        *("accuracy", "balanced_accuracy", "precision", "recall", "f1", "roc_auc", "gini", "ks"),
        *("average_precision", "log_loss", "brier", "observed_expected", "calibration_slope"),
    )
    checks = Classification.checks | {
        "positive_class_guessed",
        "score_reversed",
        "probability_of_predicted_class",
    }
    supplied = ("labels", "scores")
    ranks_rows = True
    loss_scale = 0.5
    key_figures = ("accuracy", "recall", "precision")
    key_figures_if_imbalanced = ("balanced_accuracy", "recall", "precision")
    group_measures_shown = (
        "flagged_rate",
        "true_positive_rate",
        "false_positive_rate",
        "precision",
    )
    shows_base_rates = True
    has_odds_ratios = True

    @classmethod
    def read(cls, target: TargetColumn, positive: str | None) -> tuple[Self, Array]:
        values, classes = cls._classes_of(target)
        if positive is not None:
            chosen = target.index_of(positive)
            if chosen is None:
                raise MkreportError(
                    f"the target {target.name!r} has no class {positive!r} (--positive). "
                    f"{suggestion(positive, classes)}"
                )
            return cls(classes, chosen), values
        keys = [label.casefold() for label in classes]
        for index in (0, 1):
            if _is_known_pair(keys[index], keys[1 - index]):
                return cls(classes, index), values
        counts = np.bincount(values)
        rarer = int(counts[1] <= counts[0])
        guess = next((index for index in (0, 1) if keys[index] in _AFFIRMATIVE), rarer)
        return cls(classes, guess, positive_guessed=True), values

    def following(self, earlier: Task, target: TargetColumn) -> Self:
        if earlier.positive_class is None:
            return self
        if (positive := target.index_of(earlier.positive_class)) is None:
            raise MkreportError(
                f"the target {target.name!r} has lost the class {earlier.positive_class!r}, which "
                "was the positive one in the earlier run. Mend the table, or name the new one "
                "with --positive."
            )
        return replace(self, positive=positive)

    @classmethod
    def has_classes(cls, count: int) -> bool:
        return count == 2

    @property
    def positive_class(self) -> str:
        return self.classes[self.positive]

    @property
    def reported_classes(self) -> list[int]:
        return [self.positive]

    @property
    def sign(self) -> int:
        return 1 if self.positive else -1

    def shown_output(self, effects: Array) -> int:
        return self.positive

    def residuals(self, predictions: Predictions) -> Array:
        scores, members = predictions.scores, predictions.is_positive
        if scores is None:
            return super().residuals(predictions)
        # A score claims no probability, so each row is set against the rate in its decile.
        deciles = np.searchsorted(quantile_cuts(scores, 10, predictions.weights), scores)
        rates = np.nan_to_num(bin_means(members, deciles, predictions.weights))
        beside_rate: Array = members - rates[deciles]
        return beside_rate[:, None]

    def group_measures(self, predictions: Predictions) -> list[GroupMeasure]:
        if not predictions.has_labels:
            return []
        members, flags = predictions.is_positive, predictions.is_flagged
        return [
            GroupMeasure("flagged_rate", flags, np.full(len(flags), True)),
            GroupMeasure("true_positive_rate", flags, members),
            GroupMeasure("false_positive_rate", flags, ~members),
            GroupMeasure("precision", members, flags),
        ]

    def group_counts(self, predictions: Predictions) -> dict[str, Array]:
        counted = {"positives": predictions.is_positive}
        return counted | {"flagged": predictions.is_flagged} if predictions.has_labels else counted

    def worked(self, predictions: Predictions) -> tuple[dict[str, Array], dict[str, float]]:
        if predictions.has_labels:
            return super().worked(predictions)
        members = predictions.is_positive
        return {}, {"rows": len(members), "classes": 2, "cases": predictions.total(members)}

    def _counts(self, predictions: Predictions) -> dict[str, float]:
        members, flags = predictions.is_positive, predictions.is_flagged
        cells = {"tp": members & flags, "fp": ~members & flags, "fn": members & ~flags}
        return {name: predictions.total(rows) for name, rows in {"cases": members, **cells}.items()}

    def ranking(self, predictions: Predictions) -> Array | None:
        probabilities = predictions.probabilities
        return predictions.scores if probabilities is None else probabilities[:, self.positive]

    def decide(self, probabilities: Array, rule: DecisionRule) -> Array:
        return self._classes(rule.flags(probabilities[:, self.positive]))

    def labelled(self, output: Output, rule: DecisionRule, weights: Array | None = None) -> Array:
        if rule.is_asked and output.probabilities is not None:
            return self._classes(rule.flags(output.probabilities[:, self.positive], weights))
        if rule.is_asked and output.scores is not None:
            return self._classes(rule.for_scores.flags(output.scores, weights))
        return output.values

    def _classes(self, flags: Array) -> Array:
        return np.where(flags, self.positive, 1 - self.positive)

    def claimed_classes(self, predicted: Array) -> Array:
        return np.full(len(predicted), self.positive)

    def ranking_trials(self, predictions: Predictions) -> float:
        members = predictions.is_positive
        cases, others = predictions.effective_rows(members), predictions.effective_rows(~members)
        return 3 * cases * others / (cases + others + 1)


TASK = Binary
