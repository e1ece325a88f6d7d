"""An estimator together with its preprocessing: a model that takes a DataFrame."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.dummy import DummyClassifier, DummyRegressor

from mkreport.catalog import Budget
from mkreport.models.encoder import Encoder
from mkreport.models.external.constraints import place_constraints
from mkreport.models.external.fitted import AsFitted
from mkreport.models.external.libraries import counts_classes_from_zero, restore_lists
from mkreport.models.features import FeatureRows, ranked_columns
from mkreport.models.setup import fit_with, weights_keyword
from mkreport.models.training import Training
from mkreport.plan.validation import Validation
from mkreport.stats.resamples import Array
from mkreport.tasks.decision_rule import DecisionRule
from mkreport.tasks.task import Output, Task


class TakesNoWeights(TypeError):
    """Its name is all that a report shows of it."""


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

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        features = X if isinstance(X, FeatureRows) else FeatureRows.of_frame(X)
        weights = None if sample_weight is None else np.asarray(sample_weight, dtype=float)
        target = self._target(np.asarray(y))
        validation = Validation(rows=len(target), strata=self.task.strata(target))
        return self.fit_on(Training(features, target, validation, weights))

    def fit_on(self, training: Training) -> Self:
        encoder, inputs = training.prepare(self.encoder)
        target, weights = training.target, training.weights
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
            estimator.fit(inputs.copy(), taught, **self._weighted(weights))
        else:
            fit_with(estimator, inputs, taught, weights, training.validation)
        self.estimator_ = estimator
        return self

    def _weighted(self, weights: Array | None) -> dict[str, Array]:
        if weights is None or self.is_frozen:
            return {}
        if (keyword := weights_keyword(self.estimator)) is None:
            raise TakesNoWeights("the rows have weights, and its fit has no sample_weight")
        return {keyword: weights.copy()}

    def prepared(self, X: Any) -> Any:
        """What the estimator takes for a DataFrame, or for `FeatureRows`."""
        return _own_frame(X) if self.encoder_ is None else self.encoder_.transform(X)

    def columns_given(self, features: FeatureRows) -> list[str]:
        """The features in what `prepared` returns, in order."""
        if self.encoder_ is None:
            return list(features.own_names)
        return [coding.name for coding in self.encoder_.codings_]

    def columns_used(self, features: FeatureRows) -> list[str]:
        """Those that the estimator reads: one that came fitted may know only some of them."""
        names = self.columns_given(features)
        if self.is_frozen:
            names = [names[index] for index in self.estimator.places]
        return [name for name in names if name in features.columns]

    def columns_by_association(self, features: FeatureRows) -> list[str]:
        """The columns that it uses, from the one most associated with its predictions."""
        outputs = self.task.outputs(self.predictions(self.prepared(features)))
        names = self.columns_used(features)
        return ranked_columns(features, names, self.task.leading_output(outputs))

    def predictions(self, inputs: Any) -> Output:
        """The model's output for inputs that `prepared` gave."""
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
        values = np.asarray(predicted, dtype=float).reshape(len(inputs))
        return Output(np.maximum(values, self.task.lowest))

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
        distinct, indexes = np.unique(y, return_inverse=True)
        known = list(self.classes)
        return np.array([known.index(label) for label in distinct.tolist()])[indexes]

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
        distinct, indexes = np.unique(np.ravel(labels), return_inverse=True)
        # CatBoost gives back True and False as text.
        known = {str(label): index for label, index in self.indexes_.items()} | self.indexes_
        return np.array([known[label] for label in distinct.tolist()])[indexes]

    def _constant(self) -> Any:
        return DummyClassifier()


TABLE_MODELS = {"regressor": TableRegressor, "classifier": TableClassifier}


class Probe:
    """Predicts some rows as if some of their columns held other rows' values.

    Taking real values works whatever a column's type, and for a model that reads its own columns.
    """

    def __init__(self, model: TableModel, features: FeatureRows) -> None:
        self._model, self._features = model, features
        self._inputs = model.prepared(features)

    def predictions(self, donors: Mapping[str, Array]) -> Output:
        """`donors` gives, for some columns, the index of the row whose value each row takes."""
        encoder, inputs = self._model.encoder_, self._inputs.copy()
        sources = {name: replace(self._features, rows=rows) for name, rows in donors.items()}
        if encoder is None:
            labels = dict(zip(self._features.own_names, inputs.columns, strict=True))
            for name, source in sources.items():
                inputs[labels[name]] = source.frame([name]).iloc[:, 0].array
        else:
            for coding, block in zip(encoder.codings_, encoder.blocks_, strict=True):
                if coding.name in sources:
                    inputs[:, block] = encoder.encode(coding, sources[coding.name][coding.name])
        return self._model.predictions(inputs)
