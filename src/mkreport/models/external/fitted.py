"""A model that was fitted elsewhere, and is scored as it is."""

from collections.abc import Sequence
from copy import copy
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils.metaestimators import available_if

from mkreport.dataset.dataset import Dataset
from mkreport.dataset.target import class_index
from mkreport.errors import MkreportError, listing
from mkreport.models.external.libraries import cloneable, restore_lists, set_defaults
from mkreport.spec.fitted import input_names, unfrozen
from mkreport.stats.resamples import Array
from mkreport.text import label_of, match_key


class AsFitted(BaseEstimator):
    """Gives the estimator the columns that it knows, and speaks of its classes as the table does.

    `places` are those columns among the table's own, and `names` what the estimator calls them.
    `labels` has the table's class for each of the estimator's.
    """

    def __init__(
        self,
        estimator: Any,
        places: Sequence[int],
        names: Sequence[str] | None,
        labels: Sequence[Any] = (),
    ) -> None:
        self.estimator = estimator
        self.places = places
        self.names = names
        self.labels = labels

    def __sklearn_clone__(self) -> Self:
        return self

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """None, so that nothing reaches into the estimator to set it up."""
        return {}

    def fit(self, X: Any, y: Any) -> Self:
        return self

    def unfitted(self) -> "AsFitted":
        """One that does learn, with a clone of the estimator."""
        return _Refitted(self.estimator, self.places, self.names, self.labels)

    @property
    def classes_(self) -> Array:
        return np.array(self.labels)

    def predict(self, X: Any) -> Array:
        predicted = np.ravel(self.estimator.predict(self._inputs(X)))
        if not self.labels:
            return predicted
        known = [str(label) for label in self.estimator.classes_]
        distinct, places = np.unique(predicted, return_inverse=True)
        labels: Array = self.classes_[[known.index(str(label)) for label in distinct]][places]
        return labels

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        return np.asarray(self.estimator.predict_proba(self._inputs(X)))

    def _inputs(self, X: Any) -> Any:
        columns = X.iloc[:, list(self.places)]
        return columns.to_numpy() if self.names is None else columns.set_axis(self.names, axis=1)


class _Refitted(AsFitted):
    def __sklearn_clone__(self) -> Self:
        return copy(self)

    def fit(self, X: Any, y: Any) -> Self:
        if self.labels:
            y = np.asarray(self.estimator.classes_)[[self.labels.index(label) for label in y]]
        estimator = clone(cloneable(self.estimator))
        set_defaults(estimator, 0)
        restore_lists(estimator)
        self.estimator = estimator.fit(self._inputs(X), y)
        return self


def as_fitted(key: str, given: Any, dataset: Dataset) -> AsFitted:
    estimator, own = unfrozen(given), [match_key(column.name) for column in dataset.own_features]
    labels = _labels(key, estimator, dataset) if dataset.class_values else ()
    names = input_names(estimator)
    if names is None:
        width = getattr(estimator, "n_features_in_", len(own))
        if width != len(own):
            raise MkreportError(
                f"the model {key!r} was fitted on {width} columns with no names, and the table "
                f"has {len(own)} features. Name its columns with --feature, in their order."
            )
        return AsFitted(estimator, range(len(own)), None, labels)
    if any(match_key(name) == match_key(dataset.summary.target) for name in names):
        raise MkreportError(
            f"the model {key!r} takes {dataset.summary.target!r} as an input, and that is the "
            "target. Name the column that it predicts with --target."
        )
    if missing := [name for name in names if match_key(name) not in own]:
        raise MkreportError(
            f"the model {key!r} was fitted on {listing(missing, most=20)}, which the table lacks "
            "or leaves out. Give it the columns that it was fitted on or, if they were prepared "
            "first, give the whole fitted Pipeline."
        )
    return AsFitted(estimator, [own.index(match_key(name)) for name in names], names, labels)


def _labels(key: str, estimator: Any, dataset: Dataset) -> list[Any]:
    classes = dataset.summary.classes
    theirs = [label_of(label) for label in np.asarray(getattr(estimator, "classes_", ())).tolist()]
    indexes = [class_index(label, classes) for label in theirs]
    is_yes_or_no = theirs in (["0", "1"], ["False", "True"])
    if is_yes_or_no and indexes == [None, None] and dataset.task.ranks_rows:
        indexes = [0, 1] if dataset.task.sign > 0 else [1, 0]
    if not indexes or None in indexes:
        raise MkreportError(
            f"the model {key!r} predicts {listing(theirs) if theirs else 'no named classes'}, "
            f"but the classes of {dataset.summary.target!r} are {listing(classes)}. Code the "
            "target as it was coded when the model was fitted."
        )
    return [dataset.class_values[index] for index in indexes if index is not None]
