"""The table: its rows, its target, its features, and what was set aside."""

from dataclasses import dataclass
from itertools import groupby

from mkreport.notices import what_was_done
from mkreport.render import numbers
from mkreport.render.cells import hundredths
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.data import (
    Data,
    Dropped,
    Feature,
    HoldoutTable,
    Notice,
    SetAsideReason,
    TargetShape,
)
from mkreport.results.report import Results

_MOST_CLASSES_DRAWN = 20
_MOST_NOTICES = 20
# A table of more features than the first number lists only the second.
_MOST_FEATURES, _LEADING_FEATURES = 100, 30
_MOST_CATEGORIES_UNPOOLED = 30
# A longer list of names in one cell could not break across pages.
_NAMES_PER_LINE = 40
_NAMES_PER_PRINTED_LINE = 4


@dataclass(frozen=True)
class NumberTarget:
    mean: str
    standard_deviation: str
    lower_quartile: str
    upper_quartile: str
    zeros: int
    mean_is_drawn: bool
    rows_not_drawn: int


@dataclass(frozen=True)
class ClassTarget:
    classes: int
    absent: int
    classes_drawn: int
    positive: str | None


@dataclass(frozen=True)
class FeatureLine:
    label: str
    unit: str | None
    # The column's name in the table, where a label stands in its place.
    name: str | None
    quartiles: tuple[str, ...]
    commonest: str | None
    commonest_share: str | None
    distinct: int
    gaps: int


@dataclass(frozen=True)
class SetAsideLine:
    columns: tuple[str, ...]
    reason: SetAsideReason


@dataclass(frozen=True)
class SetAsideView:
    columns: int
    reasons: int
    lines: tuple[SetAsideLine, ...]
    line_count: int


@dataclass(frozen=True)
class DataView:
    rows_read: int
    rows_used: int
    dropped: Dropped
    task_was_inferred: bool
    number_target: NumberTarget | None
    class_target: ClassTarget | None
    features: int
    numbers: tuple[FeatureLine, ...]
    categories: tuple[FeatureLine, ...]
    number_count: int
    category_count: int
    ranks_by_importance: bool
    numbers_have_gaps: bool
    categories_have_gaps: bool
    # The count of categories over which rare ones are pooled, if some column has that many.
    pooled_over: int | None
    set_aside: SetAsideView | None
    cycles: tuple[str, ...]
    bounds: tuple[str, ...]
    holdout_table: HoldoutTable | None
    notices: tuple[tuple[Notice, str], ...]
    notices_not_shown: int


def view(results: Results, words: Vocabulary) -> DataView:
    data, shape = results.data, results.profile.target
    places = {name: place for place, name in enumerate(data.columns)}
    features = sorted(
        data.features, key=lambda feature: places[feature.derived_from or feature.name]
    )
    numeric = [f for f in features if f.kind == "number"]
    categorical = [f for f in features if f.kind == "category"]
    importance = results.drivers.importance if results.drivers else None
    ranked = [column.column for column in importance.columns] if importance else []
    derived = [f.name for f in features if f.derived_from]
    classes = len(data.classes)
    class_target = ClassTarget(
        classes, data.class_counts.count(0), min(classes, _MOST_CLASSES_DRAWN), data.positive
    )
    # A model that came fitted prepares its columns in its own way.
    prepares = bool(results.fitted_here)
    is_pooled = prepares and any(f.distinct > _MOST_CATEGORIES_UNPOOLED for f in categorical)
    return DataView(
        rows_read=data.rows_read,
        rows_used=data.rows_used,
        dropped=data.dropped,
        task_was_inferred=data.task_inferred,
        number_target=_number_target(shape, words) if shape else None,
        class_target=None if shape else class_target,
        features=len(features),
        numbers=tuple(_line(f, words) for f in _listed(numeric, ranked)),
        categories=tuple(_line(f, words) for f in _listed(categorical, ranked)),
        number_count=len(numeric),
        category_count=len(categorical),
        ranks_by_importance=bool(ranked),
        numbers_have_gaps=prepares and any(f.missing for f in numeric),
        categories_have_gaps=prepares and any(f.missing for f in categorical),
        pooled_over=_MOST_CATEGORIES_UNPOOLED if is_pooled else None,
        set_aside=_set_aside(data, words) if data.set_aside else None,
        cycles=tuple(words.column(name) for name in derived if not name.endswith(" (bound)")),
        bounds=tuple(words.column(name) for name in derived if name.endswith(" (bound)")),
        holdout_table=data.holdout_table,
        notices=tuple((n, what_was_done(n)) for n in data.notices[:_MOST_NOTICES]),
        notices_not_shown=max(len(data.notices) - _MOST_NOTICES, 0),
    )


def _listed(features: list[Feature], ranked: list[str]) -> list[Feature]:
    if len(features) <= _MOST_FEATURES:
        return features
    ranks = {name: rank for rank, name in enumerate(ranked)}
    return sorted(features, key=lambda f: ranks.get(f.name, len(ranks)))[:_LEADING_FEATURES]


def _number_target(shape: TargetShape, words: Vocabulary) -> NumberTarget:
    lower, _, upper = numbers.alike(shape.quartiles)
    return NumberTarget(
        mean=words.amount(shape.mean, 3),
        standard_deviation=words.amount(shape.standard_deviation),
        lower_quartile=lower,
        upper_quartile=words.with_unit(upper, words.target_unit),
        zeros=shape.zeros,
        mean_is_drawn=shape.histogram.edges[0] <= shape.mean <= shape.histogram.edges[-1],
        rows_not_drawn=shape.histogram.outside,
    )


def _line(feature: Feature, words: Vocabulary) -> FeatureLine:
    label = words.column(feature.name)
    return FeatureLine(
        label=label,
        unit=words.unit(feature.name),
        name=None if label == feature.name else feature.name,
        quartiles=tuple(numbers.alike(feature.quartiles)) if feature.quartiles else (),
        commonest=feature.commonest,
        commonest_share=hundredths(feature.commonest_share),
        distinct=feature.distinct,
        gaps=feature.missing,
    )


def _set_aside(data: Data, words: Vocabulary) -> SetAsideView:
    ordered = sorted(data.set_aside, key=lambda column: column.reason)
    by_reason = {
        reason: tuple(words.column(column.name) for column in columns)
        for reason, columns in groupby(ordered, key=lambda column: column.reason)
    }
    lines = tuple(
        SetAsideLine(names[start : start + _NAMES_PER_LINE], reason)
        for reason, names in by_reason.items()
        for start in range(0, len(names), _NAMES_PER_LINE)
    )
    count = len(ordered)
    return SetAsideView(count, len(by_reason), lines, count // _NAMES_PER_PRINTED_LINE)
