"""The scikit-learn estimator of `Report.model`: a fitted model that reads raw DataFrames."""

from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from mkreport.errors import MkreportError, cause_of
from mkreport.models.features import FeatureRows
from mkreport.models.table_model import TableModel
from mkreport.reading.column import GAP, Column
from mkreport.reading.schema import NewRows, Schema, frame_columns
from mkreport.reading.table import Cells
from mkreport.stats.resamples import Array


@dataclass(frozen=True, eq=False)
class OwnColumn:
    """A column of an estimator that takes a frame: the name and dtype that it was fitted on."""

    name: Hashable
    dtype: Any
    typical: Any
    # For a category: every value that training saw, and one for each level.
    seen: tuple[Any, ...] = ()
    by_level: tuple[Any, ...] = ()

    @classmethod
    def of(cls, series: Any, column: Column) -> Self:
        """`series` is the training column as the estimator got it, and `column` as it was read."""
        typical = series.iloc[_typical_row(column)]
        if column.levels is None:
            return cls(series.name, series.dtype, typical)
        codes, rows = np.unique(column.values, return_index=True)
        by_code = dict(zip(codes.tolist(), series.iloc[rows], strict=True))
        by_level = tuple(by_code.get(code, level) for code, level in enumerate(column.levels))
        return cls(series.name, series.dtype, typical, tuple(series.dropna().unique()), by_level)

    def series(self, column: Column, cells: Cells, given: Any = None) -> Any:
        """`given` is the caller's own column, where the new rows came as a frame."""
        if column.levels is not None:
            return self._cast(self._categories(column, cells, given))
        if given is not None and given.dtype.kind in "iuf" and self.dtype.kind in "iuf":
            return given
        if isinstance(self.typical, str):
            return self._cast(pd.Series([text or np.nan for text in cells.as_typed()]))
        numbers = pd.Series(column.values)
        if self.dtype.kind == "m":
            return pd.to_timedelta(numbers, unit="s")
        return numbers if self.dtype.kind in "iu" and (numbers % 1).any() else self._cast(numbers)

    def _categories(self, column: Column, cells: Cells, given: Any) -> Any:
        """A value that training saw is kept, and another spelling of a level takes training's."""
        unseen = list((column.levels or ())[len(self.by_level) :])
        if self.dtype.kind in "iuf":
            unseen = pd.to_numeric(pd.Series(unseen, dtype=object), errors="coerce").tolist()
        known = pd.Series([*self.by_level, *unseen, np.nan], dtype=object)
        codes = np.where(column.values == GAP, len(known) - 1, column.values)
        values = known.take(codes).reset_index(drop=True)
        written = pd.Series(cells.as_typed() if given is None else given).astype(object)
        return values.mask(written.isin(self.seen), written)

    def _cast(self, series: Any) -> Any:
        if isinstance(self.dtype, pd.CategoricalDtype):
            return series.where(series.isin(self.dtype.categories)).astype(self.dtype)
        if self.dtype.kind == "b" and not series.dropna().isin([False, True]).all():
            return series
        if self.dtype == np.dtype(bool) and series.isna().any():
            return series
        with suppress(TypeError, ValueError):  # such as a missing value among whole numbers
            return series.astype(self.dtype)
        return series.infer_objects()


def _typical_row(column: Column) -> int:
    """The index of a row that holds the median, or the commonest level."""
    present = np.sort(column.values[~column.gaps])
    if not len(present):
        return 0
    is_number = column.levels is None
    typical = present[(len(present) - 1) // 2] if is_number else np.bincount(present).argmax()
    return int(np.argmax(column.values == typical))


class SchemaModel(BaseEstimator):
    """Reads a DataFrame as the training table was read, in any column order or letter case."""

    def __init__(self, model: TableModel, schema: Schema) -> None:
        self.model = model
        self.schema = schema

    def fit(self, X: Any, y: Any) -> Self:
        """Fit anew on other rows, which are read with the same schema."""
        frame = as_pandas(X)
        own = frame_columns(frame, (field.name for field in self.schema.own_features))
        features = replace(_features(self.schema.read_frame(frame)), own_frame=own)
        return self.with_fit(clone(self.model).fit(features, y), features)

    def with_fit(self, fitted: TableModel, training: FeatureRows | None) -> Self:
        """Take a model that has been fitted on those rows. A built-in needs none of them."""
        self.model_ = fitted
        self.feature_names_in_ = np.array(self.schema.columns, dtype=object)
        self.n_features_in_ = len(self.feature_names_in_)
        self.own_columns_: dict[str, OwnColumn] = {}
        if fitted.encoder_ is None and training is not None:
            pairs = zip(training.own_names, training.frame().items(), strict=True)
            self.own_columns_ = {n: OwnColumn.of(series, training[n]) for n, (_, series) in pairs}
        return self

    def predict(self, X: Any) -> Array:
        features = self._read(X)
        with refusal_explained(self.model_):
            predicted: Array = self.model_.predict(features)
        return predicted

    def features_of(self, new: NewRows, frame: Any = None) -> FeatureRows:
        """What the model takes. `frame` is the caller's own, if the rows came from one."""
        features = _features(new)
        if self.model_.encoder_ is not None:
            return features
        given = None if frame is None else frame_columns(frame, self.own_columns_)
        own = {
            column.name: column.series(
                features[name],
                new.table.find(name, "a feature"),
                None if given is None else given.iloc[:, index],
            )
            for index, (name, column) in enumerate(self.own_columns_.items())
        }
        features = replace(features, own_frame=pd.DataFrame(own))
        features = self._without_refused(features, new.unseen)
        return self._without_refused(features, {c.name: c.gaps for c in new.own_features})

    def _without_refused(self, features: FeatureRows, odd: Mapping[str, Array]) -> FeatureRows:
        """Replace unseen levels or missing values that the estimator refuses by typical values."""
        odd = {name: odd[name] for name in self.own_columns_ if name in odd and odd[name].any()}
        frame = features.own_frame
        for name, rows in odd.items():
            column = self.own_columns_[name]
            typical = {other.name: [other.typical] for other in self.own_columns_.values()}
            trial = pd.DataFrame(typical).astype(frame.dtypes.to_dict(), errors="ignore")
            trial[column.name] = frame[column.name].array.take([rows.argmax()])
            try:
                is_refused = not np.isfinite(self.model_.predictions(trial).values).all()
            except Exception:  # the user's code
                is_refused = True
            if is_refused:
                frame[column.name] = frame[column.name].mask(rows, column.typical)
        return features

    def _read(self, X: Any) -> FeatureRows:
        check_is_fitted(self)
        frame = as_pandas(X)
        return self.features_of(self.schema.read_frame(frame), frame)


class SchemaRegressor(RegressorMixin, SchemaModel):
    pass


class SchemaClassifier(ClassifierMixin, SchemaModel):
    @property
    def classes_(self) -> Array:
        classes: Array = self.model_.classes_
        return classes

    @available_if(lambda self: hasattr(self.model.estimator, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        features = self._read(X)
        with refusal_explained(self.model_):
            probabilities: Array = self.model_.predict_proba(features)
        return probabilities


_SCHEMA_MODELS = {"regressor": SchemaRegressor, "classifier": SchemaClassifier}


def with_schema(
    fitted: TableModel, schema: Schema, training: FeatureRows | None = None
) -> SchemaModel:
    kind = _SCHEMA_MODELS[fitted.task.estimator_type]
    return kind(clone(fitted), schema).with_fit(fitted, training)


@contextmanager
def refusal_explained(model: TableModel) -> Iterator[None]:
    """Turn an error from a user's estimator into a message. A built-in's error passes through."""
    try:
        yield
    except Exception as error:
        if not model.user_supplied or isinstance(error, MkreportError):
            raise
        raise MkreportError(
            f"the estimator cannot predict these rows ({cause_of(error)}). Compare them with the "
            "training rows."
        ) from error


def _features(new: NewRows) -> FeatureRows:
    columns = {column.name: column for column in (*new.features, *new.own_features)}
    return FeatureRows(columns, np.arange(len(new)), [c.name for c in new.own_features])


def as_pandas(X: Any) -> Any:
    if isinstance(X, pd.DataFrame):
        return X
    if hasattr(X, "to_pandas") and hasattr(X, "columns"):
        return X.to_pandas()
    raise MkreportError(
        f"new rows must be a pandas or Polars DataFrame, not {type(X).__name__}. For a single "
        "row, give pandas.DataFrame([row])."
    )
