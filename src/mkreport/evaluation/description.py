"""What the results say of each model: its settings, its rule, and why it failed."""

from mkreport.catalog.decision import DecisionRule
from mkreport.dataset.dataset import Dataset
from mkreport.evaluation.contenders import Contender
from mkreport.evaluation.fitting import Fits
from mkreport.results.scores import Model
from mkreport.text import tidy


def describe_model(contender: Contender, fits: Fits, dataset: Dataset) -> Model:
    given = {
        name: value if type(value) in (int, float) and abs(value) < 1e300 else tidy(str(value))[:60]
        for name, value in contender.params.items()
    }
    final, own = fits.final.model, fits.final.in_sample
    tuned = {} if final is None or final.foreign else getattr(final.estimator_, "tuned_", {})
    screened = final.encoder_.columns if final and final.encoder_ else None
    return Model(
        kind=contender.kind,
        label=contender.label,
        estimator=contender.estimator,
        scale=contender.scale,
        settings={**given, **tuned},
        tuned=tuple(tuned),
        failure=fits.failure,
        came_fitted=contender.came_fitted,
        sampled_rows=final.rows_ if final and own and final.rows_ < len(own.values) else None,
        screened_columns=len(screened) if screened else None,
        unconverged_fits=sum(not outcome.converged for outcome in fits.outcomes),
        threshold=_threshold(fits, dataset.positive, dataset.rule),
        supplied=dataset.about_supplied.get(contender.column),
    )


def _threshold(fits: Fits, positive: int | None, rule: DecisionRule) -> float | None:
    """The rule's threshold, if the model's own labels keep to it on every held-out row."""
    held_out = [outcome.held_out for outcome in fits.outcomes if outcome.held_out is not None]
    if positive is None or not held_out or rule.has_capacity:
        return None
    for predictions in held_out:
        if predictions.probabilities is None:
            return None
        differs = rule.classes(predictions.probabilities, positive) != predictions.values
        # Libraries settle an exact tie either way.
        is_own = (predictions.probabilities[differs, positive] != rule.threshold).any()
        if is_own and not rule.is_asked:
            return None
    return rule.threshold
