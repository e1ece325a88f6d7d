"""A closer look at one model's held-out predictions, allowing for rows that are related."""

from mkreport.dataset.dataset import Dataset
from mkreport.diagnostics.classes import classification_fit
from mkreport.diagnostics.residuals import regression_fit
from mkreport.evaluation.evaluate import Evaluation
from mkreport.evaluation.uncertainty import clusters_of
from mkreport.results.fit import ClassificationFit, RegressionFit


def fit_of(
    dataset: Dataset, evaluation: Evaluation, model: str
) -> RegressionFit | ClassificationFit:
    held_out = evaluation.held_out(model)
    clusters = clusters_of(dataset, held_out.sample.rows[0])
    if dataset.class_count:
        return classification_fit(held_out.scored[0], dataset.summary.classes, clusters)
    groups = clusters if dataset.group else None
    return regression_fit(held_out.scored[0], evaluation.design.protocol.seed, groups)
