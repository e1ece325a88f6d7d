"""Where the examined model's predictions go wrong."""

from dataclasses import dataclass

from mkreport.render.views import fit_classification, fit_regression, segments
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.fit import RegressionFit
from mkreport.results.report import Results


@dataclass(frozen=True)
class FitView:
    """One of `regression` and `classification` is None."""

    regression: fit_regression.RegressionView | None
    classification: fit_classification.ClassificationView | None
    segments: tuple[segments.SegmentView, ...]


def view(results: Results, words: Vocabulary) -> FitView:
    fit, by_segment = results.fit, segments.views(results, words)
    if isinstance(fit, RegressionFit):
        return FitView(fit_regression.view(fit, words), None, by_segment)
    return FitView(None, fit_classification.view(fit, results), by_segment)
