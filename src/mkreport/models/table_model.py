"""An estimator together with its preprocessing: a model that takes a DataFrame."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.dummy import DummyClassifier, DummyRegressor

from mkreport.catalog import Budget
from mkreport.models.encoder import Encoder
from mkreport.models.external.constraints import place_constraints
from mkreport.models.external.fitted import AsFitted
from mkreport.models.external.libraries import counts_classes_from_zero, restore_lists
from mkreport.models.features import FeatureRows
from mkreport.models.setup import fit_with
from mkreport.plan.validation import Validation
from mkreport.stats.resamples import Array
from mkreport.tasks.decision_rule import DecisionRule
from mkreport.tasks.task import Output, Task


class TableModel(BaseEstimator):
    """With no `encoder`, the estimator gets the table's own columns.

    A `user_supplied` estimator gets copies, since it may write to what it is given,
    and it sees and predicts the table's own labels. `budget` holds when it is fitted on a split.
    """

    def __init__(
        self,
        estimator: Any,
        encoder: Encoder | None,
        task: Task,
        classes: Sequence[Any] = (),
        rule: DecisionRule | None = None,
        user_supplied: bool = False,
        budget: Budget | None = None,
    ) -> None:
        self.estimator = estimator
        self.encoder = encoder
        self.task = task
        self.classes = classes
        self.rule = rule
        self.user_supplied = user_supplied
        self.budget = budget

    @property
    def is_frozen(self) -> bool:
        """Whether the estimator came fitted, and is used as it is."""
        return isinstance(self.estimator, AsFitted)

    def fit(self, X: Any, y: Any) -> Self:
        encoder = None if self.encoder is None else clone(self.encoder).fit(X)
        inputs = _own_frame(X) if encoder is None else encoder.transform(X)
        return self.fit_prepared(encoder, inputs, self._target(np.asarray(y)))

    def fit_prepared(
        self,
        encoder: Encoder | None,
        inputs: Any,
        target: Array,
        validation: Validation | None = None,
    ) -> Self:
        """Fit on what a fitted encoder gave, which several models can then share."""
        self.encoder_, self.rows_ = encoder, len(target)
        taught = self._taught(target)
        if np.ptp(target) == 0 and not self.is_frozen:
            self.estimator_ = self._constant().fit(inputs, taught)
            return self
        estimator = clone(self.estimator)
        if encoder is not None:
            place_constraints(estimator, encoder)
        if self.user_supplied:
            restore_lists(estimator)
            estimator.fit(inputs.copy(), taught)
        else:
            fit_with(estimator, inputs, taught, validation)
        self.estimator_ = estimator
        return self

    def prepared(self, X: Any) -> Any:
        """What the estimator takes for a DataFrame, or for `FeatureRows`."""
        return _own_frame(X) if self.encoder_ is None else self.encoder_.transform(X)

    def own_names(self, features: FeatureRows) -> Sequence[str]:
        """The table's columns that an estimator with no encoder uses."""
        if self.is_frozen:
            return [features.own_names[place] for place in self.estimator.places]
        return features.own_names

    def predictions(self, inputs: Any) -> Output:
        """For inputs that are `prepared`."""
        raise NotImplementedError

    def _target(self, y: Array) -> Array:
        return y.astype(float)

    def _taught(self, target: Array) -> Array:
        return target.copy()

    def _constant(self) -> Any:
        raise NotImplementedError

    def _guarded(self, inputs: Any) -> Any:
        return inputs.copy() if self.user_supplied else inputs


def _own_frame(X: Any) -> Any:
    return X.frame() if isinstance(X, FeatureRows) else X


class TableRegressor(RegressorMixin, TableModel):
    def predict(self, X: Any) -> Array:
        return self.predictions(self.prepared(X)).values

    def predictions(self, inputs: Any) -> Output:
        predicted = self.estimator_.predict(self._guarded(inputs))
        return Output(np.asarray(predicted, dtype=float).reshape(len(inputs)))

    def _constant(self) -> Any:
        return DummyRegressor()


class TableClassifier(ClassifierMixin, TableModel):
    """`classes` lists every class as the table has it, even one that training never sees."""

    @property
    def classes_(self) -> Array:
        return np.array(self.classes)

    def predict(self, X: Any) -> Array:
        labels: Array = self.classes_[self.predictions(self.prepared(X)).values]
        return labels

    def predict_proba(self, X: Any) -> Array:
        return self._probabilities(self.prepared(X))

    def predictions(self, inputs: Any) -> Output:
        rule, has_probabilities = (
            self.rule or DecisionRule(),
            hasattr(self.estimator_, "predict_proba"),
        )
        if not self.user_supplied or (rule.is_asked and has_probabilities):
            probabilities = self._probabilities(inputs)
            return Output(self.task.decide(probabilities, rule), probabilities)
        labels = self._indexes(self.estimator_.predict(inputs.copy()))
        if not has_probabilities:
            return Output(labels)
        return Output(labels, self._probabilities(inputs))

    def _probabilities(self, inputs: Any) -> Array:
        given = self.estimator_.predict_proba(self._guarded(inputs))
        probabilities = np.zeros((len(inputs), len(self.classes)))
        probabilities[:, self._indexes(self.estimator_.classes_)] = given
        return probabilities

    def _target(self, y: Array) -> Array:
        distinct, places = np.unique(y, return_inverse=True)
        known = list(self.classes)
        return np.array([known.index(label) for label in distinct.tolist()])[places]

    def _taught(self, target: Array) -> Array:
        """The labels that the estimator learns, each of which stands for a class's index."""
        if not self.user_supplied:
            return target
        seen, counted = np.unique(target, return_inverse=True)
        labels, known = self.classes_[seen], np.arange(len(self.classes))
        self.indexes_ = dict(zip(self.classes_.tolist(), known.tolist(), strict=True))
        if counts_classes_from_zero(self.estimator):
            labels, self.indexes_ = np.arange(len(seen)), dict(enumerate(seen.tolist()))
        taught: Array = labels[counted]
        return taught

    def _indexes(self, labels: Any) -> Array:
        if not self.user_supplied:
            return np.ravel(labels)
        distinct, places = np.unique(np.ravel(labels), return_inverse=True)
        # CatBoost gives back True and False as text.
        known = {str(label): index for label, index in self.indexes_.items()} | self.indexes_
        return np.array([known[label] for label in distinct.tolist()])[places]

    def _constant(self) -> Any:
        return DummyClassifier()


TABLE_MODELS = {"regressor": TableRegressor, "classifier": TableClassifier}
