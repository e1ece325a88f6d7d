"""The verdict: the best model, those that tie with it, and the one to recommend."""

from collections.abc import Mapping

from mkreport.catalog import Stage
from mkreport.catalog.metrics import METRICS, Metric
from mkreport.catalog.models import BASELINE
from mkreport.errors import MkreportError
from mkreport.evaluation.scoring import Assessment
from mkreport.evaluation.uncertainty import holm
from mkreport.results.scores import Comparison, Score, Shortfall

SIGNIFICANCE = 0.05
GAIN_TO_KEEP = 0.95
# A difference this small, beside the baseline's score, is rounding error.
_NEGLIGIBLE = 1e-9

_UNDEFINED = {
    "zero_target": "some targets are zero",
    "target_at_mean": "some targets equal the mean",
    "constant_target": "the scored targets are all the same",
    "no_probabilities": "it gives no probabilities",
    "class_never_predicted": "it never predicts one of the classes (f1 allows for that)",
    "class_absent": "a class has no scored rows",
}


def compare(
    assessed: Mapping[str, Assessment], metric: Metric, stage: Stage, tries: int
) -> Comparison:
    """`assessed` lists the models simplest first, starting with the baseline.

    `tries` counts the independent chances of beating the baseline by luck.
    """
    losses = {key: metric.loss(_value(key, a, metric)) for key, a in assessed.items()}
    noise = _NEGLIGIBLE * abs(losses[BASELINE])
    best = next(key for key in losses if losses[key] <= min(losses.values()) + noise)
    shortfalls = {
        key: _shortfall(assessed[key], assessed[best], metric, gap if gap > noise else 0.0)
        for key, gap in ((key, losses[key] - losses[best]) for key in assessed if key != best)
    }
    rivals = [key for key in shortfalls if key != BASELINE]
    adjusted = dict(zip(rivals, holm([shortfalls[key].p_value for key in rivals]), strict=True))
    if BASELINE in shortfalls:
        # Whether anything beats guessing is a question of its own, and a one-sided one. The
        # two-sided p-value already allows for two tries at it; more tries raise it in step.
        adjusted[BASELINE] = min(shortfalls[BASELINE].p_value * max(tries / 2, 1), 1.0)
    shortfalls = {
        key: shortfall.model_copy(update={"p_value": adjusted[key]})
        for key, shortfall in shortfalls.items()
    }
    tied = tuple(key for key, gap in shortfalls.items() if gap.p_value >= SIGNIFICANCE)
    if best == BASELINE or BASELINE in tied:
        recommended = BASELINE
    else:
        allowed = losses[BASELINE] - GAIN_TO_KEEP * (losses[BASELINE] - losses[best])
        recommended = next(k for k in losses if k == best or (k in tied and losses[k] <= allowed))
    return Comparison(
        metric=metric.key,
        stage=stage,
        best=best,
        tied=tied,
        recommended=recommended,
        shortfalls=shortfalls,
    )


def checked_on_holdout(comparison: Comparison, held_out: Mapping[str, Assessment]) -> Comparison:
    """The holdout never chooses, but a reader must hear when it would choose otherwise."""
    metric, chosen = METRICS[comparison.metric], comparison.recommended
    scores = {key: assessment.estimates[metric.key].score for key, assessment in held_out.items()}
    losses = {key: metric.loss(s.value) for key, s in scores.items() if isinstance(s, Score)}
    if chosen not in losses or BASELINE not in losses:
        return comparison
    noise = _NEGLIGIBLE * abs(losses[BASELINE])
    rivals = [key for key in losses if key not in (chosen, BASELINE)]
    ahead = {
        key: _shortfall(held_out[chosen], held_out[key], metric, gap)
        for key in rivals
        if (gap := losses[chosen] - losses[key]) > noise
    }
    adjusted = holm([ahead[key].p_value if key in ahead else 1.0 for key in rivals])
    shortfalls = {
        key: ahead[key].model_copy(update={"p_value": p_value})
        for key, p_value in zip(rivals, adjusted, strict=True)
        if key in ahead
    }
    return comparison.model_copy(update={"holdout_shortfalls": shortfalls})


def examined_model(comparison: Comparison) -> str:
    """The recommended model or, where that is the baseline, the best of the others."""
    if comparison.recommended != BASELINE:
        return comparison.recommended
    if comparison.best != BASELINE:
        return comparison.best
    return min(comparison.shortfalls, key=lambda key: comparison.shortfalls[key].value)


def simplest_sound(keys: list[str], comparison: Comparison) -> str:
    """The first of some models that keeps nearly all of their best gain over the baseline."""
    gaps = {comparison.best: 0.0} | {key: gap.value for key, gap in comparison.shortfalls.items()}
    least = min(gaps[key] for key in keys)
    allowed = least + (1 - GAIN_TO_KEEP) * max(gaps[BASELINE] - least, 0)
    return next(key for key in keys if key == comparison.recommended or gaps[key] <= allowed)


def _value(key: str, assessment: Assessment, metric: Metric) -> float:
    score = assessment.estimates[metric.key].score
    if isinstance(score, Score):
        return score.value
    raise MkreportError(
        f"{metric.key} cannot rank the models: it is undefined for {key!r}, because "
        f"{_UNDEFINED.get(score.reason, 'it is not finite')}. Choose another with --metric."
    )


def _shortfall(model: Assessment, best: Assessment, metric: Metric, gap: float) -> Shortfall:
    """A paired test on the same splits, blocks or draws; its interval is in the metric's units."""
    tested = METRICS[metric.compared_as or metric.key]
    power = 2 if tested.root else 1
    difference = abs(_value("", model, tested) ** power - _value("", best, tested) ** power)
    variation = model.sample.variation
    assert variation is not None
    paired = model.estimates[tested.key].replicates - best.estimates[tested.key].replicates
    spread = variation.margin_and_error(paired)
    if spread is None:
        return Shortfall(value=gap, low=None, high=None, p_value=1.0)
    if gap == 0 or difference == 0:
        margin = 0.0 if tested.root or tested is not metric else spread[0]
        return Shortfall(value=0.0, low=-margin, high=margin, p_value=1.0)
    margin = spread[0] * gap / difference
    p_value = variation.p_value(difference, spread[1])
    return Shortfall(value=gap, low=gap - margin, high=gap + margin, p_value=p_value)
