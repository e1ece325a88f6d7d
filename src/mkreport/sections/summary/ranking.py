"""When a classifier is judged by the order in which it puts the rows, and what that order finds."""

from dataclasses import dataclass

from mkreport.results.report import Results

IMBALANCED_MAJORITY = 0.85


@dataclass(frozen=True)
class TopDecile:
    """The rows that are likeliest to be of the sought class, and its cases there and in all."""

    rows: float
    cases: float
    all_rows: float
    all_cases: float

    @property
    def lift(self) -> float:
        return self.cases / self.rows * self.all_rows / self.all_cases


def is_imbalanced(results: Results) -> bool:
    return max(results.data.shares, default=0) >= IMBALANCED_MAJORITY


def is_judged_by_ranking(results: Results) -> bool:
    """Even the true risks of a rare event remove little error, and seldom reach one half."""
    if not results.kind.ranks_rows or results.score(results.examined, "roc_auc") is None:
        return False
    if any(model.is_score for model in results.models.values()):
        return True
    return is_imbalanced(results) or results.comparison.by_ranking is not None


def sought_class(results: Results, imbalanced: bool) -> str:
    """Of two classes, the positive one, unless the other is much the rarer."""
    data = results.data
    assert data.positive is not None
    if imbalanced:
        return min(zip(data.shares, data.classes, strict=True))[1]
    return data.positive


def top_decile(results: Results, imbalanced: bool) -> TopDecile | None:
    fit = results.fit
    if not fit.gains:
        return None
    rows, cases = [decile.rows for decile in fit.gains], [decile.positives for decile in fit.gains]
    if sought_class(results, imbalanced) != results.data.positive:
        rows, cases = rows[::-1], [decile.rows - decile.positives for decile in fit.gains[::-1]]
    return TopDecile(rows[0], cases[0], sum(rows), sum(cases)) if any(cases) else None
