"""What the predictions rest on: importance, coefficients, and what Lasso dropped."""

from dataclasses import dataclass
from math import expm1

from mkreport.render import numbers
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.sections.drivers.figures import MOST_COLUMNS
from mkreport.sections.drivers.record import (
    LEADING_IMPORTANCE,
    Coefficients,
    CollinearFeatures,
    Drivers,
    Term,
    ranked_entries,
)

_MOST_TERMS = 20
_MOST_LEADING = 3
# A column of coefficients for each of more classes would not fit the page.
_MOST_CLASSES = 6
# Beside the target's spread, an effect this small is the computer's rounding.
_ROUNDING_ERROR = 1e-9
# Keeps an exponential within the range of a float.
_LARGEST_LOG = 600.0
# Stored inflation factors are capped here.
_EXACT_FROM = 1e6


@dataclass(frozen=True)
class ImportanceView:
    leading: tuple[str, ...]
    # Those of them that name a group of twins.
    leading_twins: tuple[str, ...]
    # Whether a column that matters more on average is passed over for being unsteady.
    passes_over_a_column: bool
    is_conditional: bool
    # Those that are drawn as one: the column that names the entry, and the others.
    twins: tuple[tuple[str, tuple[str, ...]], ...]
    untested: int
    first: str
    columns: int
    columns_drawn: int
    splits: int
    # None when every held-out row was used.
    sampled_rows: int | None


@dataclass(frozen=True)
class TermLine:
    column: str
    unit: str | None
    level: str | None
    reference: str | None
    values: tuple[str, ...]
    interval: tuple[str, str] | None
    odds_ratio: str | None
    per_deviation: str | None


@dataclass(frozen=True)
class CoefficientsView:
    model: str
    is_examined: bool
    is_penalised: bool
    # Its coefficients are shown as the change that they make, in per cent.
    logs_target: bool
    positive: str | None
    # The classes, where there are over two and each has its own coefficients.
    classes: tuple[str, ...]
    has_categories: bool
    has_intervals: bool
    terms: int
    lines: tuple[TermLine, ...]
    intercepts: tuple[str, ...]


@dataclass(frozen=True)
class LassoView:
    model: str
    is_tuned: bool
    dropped: tuple[str, ...]
    kept: tuple[str, ...]

    @property
    def keeps_few(self) -> bool:
        return len(self.kept) < len(self.dropped)


@dataclass(frozen=True)
class DriversView:
    importance: ImportanceView | None
    importance_failure: str | None
    coefficients: CoefficientsView | None
    lassos: tuple[LassoView, ...]


def view(results: Results, words: Vocabulary) -> DriversView:
    drivers = results.drivers
    assert drivers is not None
    coefficients = drivers.coefficients if len(results.data.classes) <= _MOST_CLASSES else None
    features = [feature.name for feature in results.data.features]
    return DriversView(
        importance=_importance(drivers, words),
        importance_failure=drivers.importance_failure,
        coefficients=_coefficients(coefficients, results, words) if coefficients else None,
        lassos=tuple(
            LassoView(
                model=model,
                is_tuned=bool(results.models[model].tuned),
                dropped=dropped,
                kept=tuple(name for name in features if name not in dropped),
            )
            for model, dropped in drivers.dropped_by_lasso.items()
        ),
    )


def _importance(drivers: Drivers, words: Vocabulary) -> ImportanceView | None:
    importance, ranked = drivers.importance, ranked_entries(drivers)
    if importance is None:
        return None
    drawn, steady = ranked[:MOST_COLUMNS], [entry for entry in ranked if entry.steady]
    leading = [e for e in steady[:_MOST_LEADING] if e.mean >= LEADING_IMPORTANCE * steady[0].mean]
    return ImportanceView(
        leading=tuple(entry.columns[0] for entry in leading),
        leading_twins=tuple(entry.columns[0] for entry in leading if entry.columns[1:]),
        passes_over_a_column=leading != ranked[: len(leading)],
        is_conditional=importance.method == "conditional",
        twins=tuple((e.columns[0], e.columns[1:]) for e in drawn if e.columns[1:]),
        untested=importance.untested,
        first=words.column(ranked[0].columns[0]),
        columns=len(importance.columns),
        columns_drawn=sum(len(entry.columns) for entry in drawn),
        splits=importance.splits,
        sampled_rows=importance.rows if importance.sampled else None,
    )


def _coefficients(found: Coefficients, results: Results, words: Vocabulary) -> CoefficientsView:
    classes, shape = results.data.classes, results.profile.target
    positive = results.data.positive

    def shown(value: float) -> float:
        return 100 * expm1(min(value, _LARGEST_LOG)) if found.logs_target else value

    def size(term: Term) -> float:
        return max(abs(shown(value * term.standard_deviation)) for value in term.values)

    terms = sorted(found.terms, key=size, reverse=True)[:_MOST_TERMS]
    place = numbers.common_place(shown(term.values[0] * term.standard_deviation) for term in terms)
    spread = shape.standard_deviation if shape and not found.logs_target else 1

    def line(term: Term) -> TermLine:
        values = term.model_copy(update={"values": tuple(map(shown, term.values))})
        texts = _rounded_alike(values, spread)
        effect = numbers.at_place(shown(term.values[0] * term.standard_deviation), place)
        ends = [end for end in (term.low, term.high) if end is not None]
        if classes:
            texts[len(term.values) :] = map(numbers.odds_ratio, ends)
        return TermLine(
            column=words.column(term.column),
            unit=words.unit(term.column),
            level=words.level(term.level, term.column) if term.level else None,
            reference=words.level(term.reference, term.column) if term.reference else None,
            values=tuple(texts[: len(term.values)]),
            interval=None if term.low is None else (texts[-2], texts[-1]),
            odds_ratio=numbers.odds_ratio(term.values[0]) if len(classes) == 2 else None,
            per_deviation=effect if len(classes) <= 2 else None,
        )

    return CoefficientsView(
        model=found.model,
        is_examined=found.model == results.examined,
        is_penalised=found.penalised,
        logs_target=found.logs_target,
        positive=None if positive is None else words.class_name(positive),
        classes=classes if len(classes) > 2 else (),
        has_categories=any(term.reference for term in terms),
        has_intervals=any(term.low is not None for term in terms),
        terms=len(found.terms),
        lines=tuple(map(line, terms)),
        intercepts=tuple(
            numbers.significant(value, 3) if classes else words.amount(value, 3, unit=False)
            for value in (() if found.logs_target else found.intercepts)
        ),
    )


def _rounded_alike(term: Term, target_spread: float) -> list[str]:
    """Its values, then the ends of its interval."""
    values = [*term.values, *(end for end in (term.low, term.high) if end is not None)]
    largest = max(map(abs, values))
    if largest * term.standard_deviation <= _ROUNDING_ERROR * target_spread:
        return ["0"] * len(values)
    return [numbers.at_place(value, numbers.magnitude(largest) - 2) for value in values]


@dataclass(frozen=True)
class Overlap:
    worst: str
    is_exact: bool


def collinear_features(finding: CollinearFeatures, results: Results, words: Vocabulary) -> Overlap:
    return Overlap(finding.columns[0], finding.highest_inflation >= _EXACT_FROM)
