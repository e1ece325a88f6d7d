"""A target with three classes or more."""

from typing import Self

import numpy as np

from mkreport.errors import MkreportError, listing
from mkreport.stats.resamples import Array
from mkreport.tasks.classification import Classification
from mkreport.tasks.task import GroupMeasure, Predictions, TargetColumn


class Multiclass(Classification):
    precedence = 20
    metrics = (
        *("accuracy", "balanced_accuracy", "precision", "recall", "f1"),
        *("roc_auc", "average_precision", "log_loss", "brier"),
    )
    checks = Classification.checks | {"ordered_target"}
    supplied = ("labels",)
    is_macro_averaged = True
    key_figures = ("accuracy", "balanced_accuracy", "hardest_class")
    group_measures_shown = ("accuracy", "predicted_rates")
    has_effects_by_class = True

    @classmethod
    def read(cls, target: TargetColumn, positive: str | None) -> tuple[Self, Array]:
        values, classes = cls._classes_of(target)
        if positive is not None:
            raise MkreportError(
                f"--positive needs two classes, but {target.name!r} has {listing(classes)}."
            )
        return cls(classes), values

    @classmethod
    def has_classes(cls, count: int) -> bool:
        return count > 2

    @property
    def reported_classes(self) -> list[int]:
        return list(range(len(self.classes)))

    def leading_output(self, outputs: Array) -> Array:
        likeliest: Array = outputs.argmax(axis=1)
        return likeliest

    def group_measures(self, predictions: Predictions) -> list[GroupMeasure]:
        predicted, every = predictions.predicted, np.full(len(predictions.actual), True)
        return [
            GroupMeasure("accuracy", predictions.actual == predicted, every),
            *(
                GroupMeasure("predicted_rates", predicted == index, every, index)
                for index in self.reported_classes
            ),
        ]


TASK = Multiclass
