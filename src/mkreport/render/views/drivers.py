"""What the predictions rest on: importance, coefficients, and what Lasso dropped."""

from dataclasses import dataclass

from mkreport.findings.verdict import verdict_of
from mkreport.render import numbers
from mkreport.render.figures.dots import MOST_COLUMNS
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.drivers import Coefficients, Importance, Term
from mkreport.results.report import Results

_MOST_TERMS = 20
# A column of coefficients for each of more classes would not fit the page.
_MOST_CLASSES = 6
# Beside the target's spread, an effect this small is the computer's rounding.
_ROUNDING_ERROR = 1e-9


@dataclass(frozen=True)
class ImportanceView:
    leading: tuple[str, ...]
    # Whether a column that matters more on average fails to matter in some split.
    passes_over_a_column: bool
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
        importance=_importance(drivers.importance, results, words) if drivers.importance else None,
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


def _importance(importance: Importance, results: Results, words: Vocabulary) -> ImportanceView:
    verdict = verdict_of(results)
    return ImportanceView(
        leading=verdict.leading_columns,
        passes_over_a_column=verdict.passes_over_a_column,
        first=words.column(importance.columns[0].column),
        columns=len(importance.columns),
        columns_drawn=min(len(importance.columns), MOST_COLUMNS),
        splits=importance.splits,
        sampled_rows=importance.rows if importance.sampled else None,
    )


def _coefficients(found: Coefficients, results: Results, words: Vocabulary) -> CoefficientsView:
    classes, shape = results.data.classes, results.profile.target
    terms = sorted(found.terms, key=lambda t: -max(map(abs, t.values)) * t.standard_deviation)
    terms = terms[:_MOST_TERMS]
    place = numbers.common_place(term.values[0] * term.standard_deviation for term in terms)

    def line(term: Term) -> TermLine:
        texts = _rounded_alike(term, shape.standard_deviation if shape else 1)
        effect = numbers.at_place(term.values[0] * term.standard_deviation, place)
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
        is_penalised=results.models[found.model].kind != "ols",
        positive=results.data.positive,
        classes=classes if len(classes) > 2 else (),
        has_categories=any(term.level for term in terms),
        has_intervals=any(term.low is not None for term in terms),
        terms=len(found.terms),
        lines=tuple(map(line, terms)),
        intercepts=tuple(
            numbers.significant(value, 3) if classes else words.amount(value, 3, unit=False)
            for value in found.intercepts
        ),
    )


def _rounded_alike(term: Term, target_spread: float) -> list[str]:
    """Its values, then the ends of its interval."""
    values = [*term.values, *(end for end in (term.low, term.high) if end is not None)]
    largest = max(map(abs, values))
    if largest * term.standard_deviation <= _ROUNDING_ERROR * target_spread:
        return ["0"] * len(values)
    return [numbers.at_place(value, numbers.magnitude(largest) - 2) for value in values]
