"""A closer look at one model's held-out predictions, allowing for rows that are related."""

from mkreport.catalog.metrics import METRICS
from mkreport.dataset.dataset import Dataset
from mkreport.diagnostics.bands import bands_of
from mkreport.diagnostics.classes import classification_fit
from mkreport.diagnostics.neighbours import blocks_of, neighbours_of
from mkreport.diagnostics.residuals import regression_fit
from mkreport.evaluation.evaluate import Evaluation
from mkreport.evaluation.uncertainty import clusters_of
from mkreport.results.fit import ClassificationFit, RegressionFit
from mkreport.results.scores import Score


def fit_of(
    dataset: Dataset, evaluation: Evaluation, model: str
) -> RegressionFit | ClassificationFit:
    held_out = evaluation.held_out(model)
    rows = held_out.sample.rows[0]
    # A holdout's rows are scattered, so neighbours are found among the cross-validated ones.
    compared = evaluation.assessed[model][evaluation.comparison.stage]
    neighbours = neighbours_of(dataset, compared.sample.rows[0], compared.scored[0])
    clusters = clusters_of(dataset, rows)
    if clusters is None:
        clusters = blocks_of(dataset, rows, neighbours)
    fit = (
        classification_fit(held_out, dataset.summary.classes, clusters)
        if dataset.class_count
        else regression_fit(held_out.scored[0], evaluation.design.protocol.seed, clusters)
    )
    fit = fit.model_copy(update={"neighbours": neighbours})
    if any(
        METRICS[m].for_review and isinstance(e.score, Score) for m, e in held_out.estimates.items()
    ):
        bands = bands_of(held_out.scored[0], clusters)
        fit = fit.model_copy(update={"bands": bands})
    return fit
