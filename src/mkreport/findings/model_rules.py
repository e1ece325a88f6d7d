"""Checks on how the models came to be: failed, unfinished, refitted, or made elsewhere."""

from mkreport.results import findings as found
from mkreport.results.report import Results


def model_failed(results: Results) -> list[found.ModelFailed] | None:
    failed = {key: model.failure for key, model in results.models.items() if model.failure}
    if not (results.fitted_here or failed):
        return None
    return [found.ModelFailed(model=key, reason=reason) for key, reason in failed.items()]


def not_converged(results: Results) -> list[found.NotConverged] | None:
    if not results.fitted_here:
        return None
    return [
        found.NotConverged(
            severity="warning" if key == results.examined else "note",
            model=key,
            fits=model.unconverged_fits,
        )
        for key, model in results.models.items()
        if model.unconverged_fits and not model.failure
    ]


def estimator_refitted(results: Results) -> list[found.EstimatorRefitted] | None:
    if all(model.kind != "estimator" for model in results.models.values()):
        return None
    keys = tuple(key for key, model in results.models.items() if model.came_fitted == "refitted")
    return [found.EstimatorRefitted(models=keys)] if keys else []


def unverified_predictions(results: Results) -> list[found.UnverifiedPredictions] | None:
    keys = tuple(key for key, model in results.models.items() if model.was_made_elsewhere)
    return [found.UnverifiedPredictions(models=keys)] if keys else None
