"""The ranking: the best model, those that tie with it, and the one to recommend."""

from collections.abc import Mapping
from math import hypot

import numpy as np
from scipy.special import ndtri, stdtrit

from mkreport.catalog import BASELINE, Stage
from mkreport.errors import MkreportError
from mkreport.evaluation.scoring import Assessment
from mkreport.metrics import METRICS
from mkreport.metrics.metric import Metric
from mkreport.record import Score
from mkreport.results.data import Data
from mkreport.results.report import Results
from mkreport.results.scores import Comparison, Difference, Ranking, Used
from mkreport.stats.intervals import Variation
from mkreport.stats.significance import holm
from mkreport.text import match_key

SIGNIFICANCE = 0.05
GAIN_TO_KEEP = 0.95
# Of the best model's error, or half as much of its root; but never less than that of its gain.
MORE_ERROR, _LEAST_SLACK = 0.04, 0.005
# A difference this small, beside the baseline's score, is rounding error.
_NEGLIGIBLE = 1e-9
# An unstable model's score varies this many times as much as the best one's, and could be worse by
# this share of the best one's gain over the baseline.
_UNSTABLE_SPREAD, _UNSTABLE_LOSS = 3, 0.25
# Of the baseline's error. A model of noise never comes near it.
_LITTLE_LEFT = 0.5
_SCORES_OF_PROBABILITIES = ("brier", "log_loss")
_UNDEFINED = {
    "zero_target": "some targets are zero",
    "target_at_mean": "some targets equal the mean",
    "constant_target": "the scored targets are all the same",
    "no_probabilities": "it gives no probabilities",
    "only_a_score": "it is a score and not a probability",
    "no_cut_off": "it is a score, which needs a --threshold or a --capacity to flag rows",
    "class_never_predicted": "it never predicts one of the classes (f1 allows for that)",
    "class_absent": "a class has no scored rows",
}


def compare(
    assessed: Mapping[str, Assessment], metric: Metric, stage: Stage, tries: int
) -> Comparison:
    """`assessed` lists the models simplest first, starting with the baseline.

    `tries` counts the independent chances of beating the baseline by luck.
    """
    ranking = _ranking(assessed, metric, stage, tries)
    by_ranking = None
    if ranking.recommended == BASELINE and metric.key in _SCORES_OF_PROBABILITIES:
        by_ranking = _by_ranking(assessed, stage, tries)
    recommended = (by_ranking or ranking).recommended
    return Comparison(**{**dict(ranking), "recommended": recommended}, by_ranking=by_ranking)


def _ranking(
    assessed: Mapping[str, Assessment], metric: Metric, stage: Stage, tries: int
) -> Ranking:
    losses = {key: metric.loss(_value(key, a, metric)) for key, a in assessed.items()}
    noise = _NEGLIGIBLE * abs(losses[BASELINE])
    best = next(key for key in losses if losses[key] <= min(losses.values()) + noise)
    # With rare events, five folds alone miss half of the gains that the rows show plainly.
    is_count = assessed[best].scored[0].task.counts_events
    differences = {
        key: _difference(
            assessed[key],
            assessed[best],
            metric,
            behind * (behind > noise),
            is_count or key != BASELINE,
        )
        for key, behind in ((key, losses[key] - losses[best]) for key in assessed if key != best)
    }
    rivals = [key for key in differences if key != BASELINE]
    adjusted = dict(zip(rivals, holm([differences[key].p_value for key in rivals]), strict=True))
    if BASELINE in differences:
        if (plain := differences[BASELINE]).p_value >= SIGNIFICANCE:
            by_share = _by_share(assessed[BASELINE], assessed[best], metric, plain.value)
            differences[BASELINE] = by_share or plain
        # Whether anything beats guessing is a question of its own, and a one-sided one. The
        # two-sided p-value already allows for two tries at it; more tries raise it in step.
        adjusted[BASELINE] = min(differences[BASELINE].p_value * max(tries / 2, 1), 1.0)
    differences = {
        key: difference.model_copy(update={"p_value": adjusted[key]})
        for key, difference in differences.items()
    }
    undecided = [key for key, behind in differences.items() if behind.p_value >= SIGNIFICANCE]
    gain = losses[BASELINE] - losses[best]
    unstable = tuple(
        key
        for key in rivals
        if key in undecided and (differences[key].high or 0) > _UNSTABLE_LOSS * gain
        if _swings_more(assessed[key], assessed[best], metric)
    )
    tied = tuple(key for key in undecided if key not in unstable)
    if best == BASELINE or BASELINE in tied:
        recommended = BASELINE
    else:
        slack = dict.fromkeys(losses, _slack(metric, losses[best], gain))
        # An earlier run's model comes first, and is not given up so readily.
        slack[next(iter(losses))] = (1 - GAIN_TO_KEEP) * gain
        sound = (
            k for k in losses if k in (best, *tied) and losses[k] <= losses[best] + slack[k] + noise
        )
        recommended = next(sound)
    return Ranking(
        metric=metric.key,
        stage=stage,
        best=best,
        tied=tied,
        recommended=recommended,
        shortfalls=differences,
        unstable=unstable,
    )


def _slack(metric: Metric, least: float, gain: float) -> float:
    """How far a tied model may trail the best, and still be preferred for being simpler.

    Where the best removes most of the error, a small share of its gain is much of what is left.
    """
    slack = (1 - GAIN_TO_KEEP) * gain
    if metric.key == "r2":
        least += 1
    elif not metric.averages_errors or metric.higher_is_better:
        return slack
    return min(slack, max(MORE_ERROR / (1 + metric.root) * least, _LEAST_SLACK * gain))


def _by_share(
    baseline: Assessment, best: Assessment, metric: Metric, behind: float
) -> Difference | None:
    """With a skewed target, a few rows make a large gain vary so much that it seems to be chance.

    The share of the baseline's error that is removed varies far less.
    """
    tested, variation = METRICS[metric.compared_as or metric.key], best.sample.variation
    if not tested.averages_errors or tested.higher_is_better or variation is None:
        return None
    guessed, own = (a.estimates[tested.key].replicates for a in (baseline, best))
    if not np.all(guessed > 0):
        return None
    left = (_value("", best, tested) / _value("", baseline, tested)) ** (2 if tested.root else 1)
    share = 1 - max(left, float(np.mean(own / guessed)))
    spread = variation.margin_and_error(own / guessed)
    if left > _LITTLE_LEFT or spread is None or share <= spread[0]:
        return None
    low, high = (
        behind * (1 - spread[0] / share),
        behind * min(1 + spread[0] / share, 1 / (1 - left)),
    )
    return Difference(value=behind, low=low, high=high, p_value=variation.p_value(share, spread[1]))


def _swings_more(model: Assessment, best: Assessment, metric: Metric) -> bool:
    """Only an error can be wild: a share or an area has a ceiling."""
    if not metric.averages_errors:
        return False
    own, least = (a.estimates[metric.compared_as or metric.key].replicates for a in (model, best))
    size = np.abs(own).max() or 1.0  # keeps the squares within range
    return bool(np.std(own / size) > _UNSTABLE_SPREAD * np.std(least / size))


def _by_ranking(assessed: Mapping[str, Assessment], stage: Stage, tries: int) -> Ranking | None:
    """A rare event leaves so little error to remove that a real signal shows only in the order."""
    metric = METRICS["roc_auc"]
    found = {key: assessment.estimates[metric.key].score for key, assessment in assessed.items()}
    areas = {key: area for key, area in found.items() if isinstance(area, Score)}
    if assessed[BASELINE].scored[0].ranking is None or len(areas) < len(found):
        return None
    # Each model is a try: on a few events, even the built-ins learn different accidents.
    widening = ndtri(SIGNIFICANCE / 2 / (len(areas) - 1)) / ndtri(SIGNIFICANCE / 2)
    ranks = [
        key
        for key, area in areas.items()
        if key != BASELINE and area.low is not None
        if area.value - widening * (area.value - area.low) > 0.5
    ]
    ranking = _ranking(assessed, metric, stage, tries)
    if ranking.best not in ranks:
        return None
    tied = tuple(key for key in ranking.tied if key != BASELINE)
    least = 0.5 + GAIN_TO_KEEP * (areas[ranking.best].value - 0.5)
    sound = (key for key in ranks if key in (ranking.best, *tied) and areas[key].value >= least)
    return ranking.model_copy(update={"tied": tied, "recommended": next(sound)})


def with_used(comparison: Comparison, assessed: Mapping[str, Assessment], key: str) -> Comparison:
    """That another model beats the baseline says nothing of this one, so it is tested too."""
    beats = comparison.recommended != BASELINE
    if beats and key != comparison.recommended:
        pair = {name: assessed[name] for name in (BASELINE, key)}
        beats = compare(pair, METRICS[comparison.metric], comparison.stage, 1).beats_baseline
    return comparison.model_copy(update={"used": Used(model=key, beats_baseline=beats)})


def against_last_value(
    comparison: Comparison, model: Assessment, last_value: Assessment
) -> Comparison:
    metric = METRICS[comparison.metric]
    if not isinstance(score := last_value.estimates[metric.key].score, Score):
        return comparison
    lead = metric.loss(score.value) - metric.loss(_value("", model, metric))
    behind = _difference(last_value, model, metric, abs(lead))
    if lead < 0:
        low, high = (None if end is None else -end for end in (behind.high, behind.low))
        behind = Difference(value=-behind.value, low=low, high=high, p_value=behind.p_value)
    return comparison.model_copy(update={"last_value": behind})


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
        key: _difference(held_out[chosen], held_out[key], metric, behind)
        for key in rivals
        if (behind := losses[chosen] - losses[key]) > noise
    }
    adjusted = holm([ahead[key].p_value if key in ahead else 1.0 for key in rivals])
    differences = {
        key: ahead[key].model_copy(update={"p_value": p_value})
        for key, p_value in zip(rivals, adjusted, strict=True)
        if key in ahead
    }
    return comparison.model_copy(update={"holdout_shortfalls": differences})


def examined_model(comparison: Comparison) -> str:
    """The model in use or, where that is the baseline, the best of the others."""
    if comparison.in_use != BASELINE:
        return comparison.in_use
    if comparison.best != BASELINE:
        return comparison.best
    return min(comparison.shortfalls, key=lambda key: comparison.shortfalls[key].value)


def simplest_sound(keys: list[str], comparison: Comparison) -> str:
    """The first of some models that keeps nearly all of their best gain over the baseline."""
    trailing = {comparison.best: 0.0} | {
        key: behind.value for key, behind in comparison.shortfalls.items()
    }
    least = min(trailing[key] for key in keys)
    allowed = least + (1 - GAIN_TO_KEEP) * max(trailing[BASELINE] - least, 0)
    return next(key for key in keys if key == comparison.recommended or trailing[key] <= allowed)


def _value(key: str, assessment: Assessment, metric: Metric) -> float:
    score = assessment.estimates[metric.key].score
    if isinstance(score, Score):
        return score.value
    raise MkreportError(
        f"{metric.key} cannot rank the models: it is undefined for {key!r}, because "
        f"{_UNDEFINED.get(score.reason, 'it is not finite')}. Choose another with --metric."
    )


def _difference(
    model: Assessment, best: Assessment, metric: Metric, behind: float, by_units: bool = False
) -> Difference:
    """A paired test on the same splits, blocks or draws; its interval is in the metric's units."""
    tested = METRICS[metric.compared_as or metric.key]
    power = 2 if tested.root else 1
    tested_difference = abs(_value("", model, tested) ** power - _value("", best, tested) ** power)
    variation = model.sample.variation
    assert variation is not None
    paired = model.estimates[tested.key].replicates - best.estimates[tested.key].replicates
    spread = variation.margin_and_error(paired)
    if by_units and spread and (finer := _by_units(model, best, tested, spread[1])):
        variation, spread = finer
    if spread is None:
        return Difference(value=behind, low=None, high=None, p_value=1.0)
    if behind == 0 or tested_difference == 0:
        margin = 0.0 if tested.root or tested is not metric else spread[0]
        return Difference(value=0.0, low=-margin, high=margin, p_value=1.0)
    margin = spread[0] * behind / tested_difference
    p_value = variation.p_value(tested_difference, spread[1])
    return Difference(value=behind, low=behind - margin, high=behind + margin, p_value=p_value)


def _by_units(
    model: Assessment, best: Assessment, metric: Metric, by_folds: float
) -> tuple[Variation, tuple[float, float]] | None:
    """The spread of a difference in average error, from the rows or groups and not five folds.

    That gives it far more degrees of freedom (Bayle and others, 2020). It allows for training
    sets that overlap, and is never less than the folds' own, in which an unsteady fit shows.
    """
    sample = model.sample
    if sample.units is None or sample.test_to_train is None or not metric.averages_errors:
        return None
    assert sample.variation is not None
    power, errors = 2 if metric.root else 1, []
    for own, other, units in zip(model.scored, best.scored, sample.units.rounds, strict=True):
        sizes = units.weighted(own.weights).rows[1:]
        means = metric.of(own, units) ** power - metric.of(other, units) ** power
        deviations = ((means[1:] - means[0]) * sizes / sizes.sum())[sizes > 0]
        errors.append(hypot(*deviations) * np.sqrt(len(deviations) / max(len(deviations) - 1, 1)))
    folds = len(sample.resamples[0].counts) - 1
    error = max(
        float(np.mean(errors) * np.sqrt(1 + sample.test_to_train)),
        float(by_folds / np.sqrt(sample.variation.factor * folds)),
    )
    variation = Variation(1.0, max(len(deviations) - 1, 1))
    margin = float(stdtrit(variation.degrees_of_freedom, 0.975)) * error
    return (variation, (margin, error)) if np.isfinite(error) else None


def incumbent_of(earlier: Results | None, data: Data) -> str | None:
    if earlier is None or match_key(earlier.data.target) != match_key(data.target):
        return None
    return earlier.comparison.recommended


def keeping(
    incumbent: str | None, comparison: Comparison, assessed: Mapping[str, Assessment], tries: int
) -> Comparison:
    """The usual rule takes the first sound model, so it is asked again with the incumbent first."""
    if incumbent is None or incumbent not in assessed:
        return comparison
    if incumbent in (BASELINE, comparison.recommended):
        return comparison
    reordered = {incumbent: assessed[incumbent], **assessed}
    again = compare(reordered, METRICS[comparison.metric], comparison.stage, tries)
    if again.recommended != incumbent:
        return comparison
    kept = {"recommended": incumbent}
    by_ranking = comparison.by_ranking.model_copy(update=kept) if comparison.by_ranking else None
    return comparison.model_copy(
        update={**kept, "by_ranking": by_ranking, "kept_instead_of": comparison.recommended}
    )
