"""What a model's predictions rest on: importance, and a linear model's coefficients."""

from mkreport.catalog.metrics import METRICS
from mkreport.catalog.models import BASELINE
from mkreport.dataset.dataset import Dataset
from mkreport.diagnostics.coefficients import coefficients_of, dropped_columns
from mkreport.diagnostics.importance import importance_of
from mkreport.evaluation.comparison import simplest_sound
from mkreport.evaluation.evaluate import Evaluation
from mkreport.evaluation.fitting import failure_text
from mkreport.models.table_model import TableModel
from mkreport.results.drivers import Coefficients, Drivers


def drivers_of(dataset: Dataset, evaluation: Evaluation, examined: str) -> Drivers | None:
    """Left out where no model beats the baseline: the drivers of a guess would be noise."""
    design, comparison = evaluation.design, evaluation.comparison
    if not design.rounds or comparison.recommended == BASELINE:
        return None
    models = [outcome.model for outcome in evaluation.fits[examined].rounds[0] if outcome.model]
    importance, failure = None, None
    if models:
        metric, seed = METRICS[comparison.metric], design.protocol.seed
        try:
            importance = importance_of(dataset, models, design.rounds[0], metric, seed)
        except Exception as error:
            if not models[0].foreign:
                raise
            # A user's model may refuse combinations of values that never occur.
            failure = failure_text(error)
    finals = {key: evaluation.fits[key].final for key in (examined, *evaluation.assessed)}
    linear = {k: f.model for k, f in finals.items() if f.model and f.predictors is not None}
    coefficients = _coefficients(dataset, evaluation, linear)
    if not (importance or failure or coefficients):
        return None
    return Drivers(
        importance=importance,
        importance_failure=failure,
        coefficients=coefficients,
        dropped_by_lasso={
            key: dropped_columns(model)
            for key, model in linear.items()
            if evaluation.contenders[key].kind == "lasso"
        },
    )


def _coefficients(
    dataset: Dataset, evaluation: Evaluation, linear: dict[str, TableModel]
) -> Coefficients | None:
    if not linear:
        return None
    key = simplest_sound(list(linear), evaluation.comparison)
    rows = evaluation.design.final.train
    return coefficients_of(evaluation.contenders[key], linear[key], dataset, rows)
