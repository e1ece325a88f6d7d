"""In a series, guessing is too easy to beat, so the models are held to the better yardstick."""

from collections.abc import Iterable, Mapping

from mkreport.catalog import BASELINE, YARDSTICKS
from mkreport.evaluation.comparison import compare
from mkreport.evaluation.scoring import Assessment
from mkreport.metrics import METRICS
from mkreport.results.scores import Comparison


def best_of(keys: Iterable[str], comparison: Comparison) -> str:
    behind = {comparison.best: 0.0} | {key: d.value for key, d in comparison.shortfalls.items()}
    return min((key for key in keys if key in behind), key=behind.__getitem__)


def beats(
    model: str, yardstick: str, assessed: Mapping[str, Assessment], comparison: Comparison
) -> bool:
    pair = {BASELINE: assessed[yardstick], model: assessed[model]}
    return compare(pair, METRICS[comparison.metric], comparison.stage, 1).beats_baseline


def yardstick_to_beat(comparison: Comparison) -> str | None:
    """None where guessing does better than any, or as well as the best model."""
    yardstick, behind = best_of(YARDSTICKS, comparison), comparison.shortfalls
    if not comparison.beats_baseline:
        return None
    is_ahead = yardstick == comparison.best or behind[yardstick].value < behind[BASELINE].value
    return yardstick if is_ahead else None


def in_place_of_baseline(
    yardstick: str, assessed: Mapping[str, Assessment]
) -> dict[str, Assessment]:
    models = {key: found for key, found in assessed.items() if key not in YARDSTICKS}
    return models | {BASELINE: assessed[yardstick]}


def decided_by(
    yardstick: str, contest: Comparison, everyone: Comparison, assessed: Mapping[str, Assessment]
) -> Comparison:
    """The comparison of `everyone`, with the ties and the choice of the yardstick's `contest`."""

    def named(key: str) -> str:
        return yardstick if key == BASELINE else key

    shortfalls = {named(key): behind for key, behind in contest.shortfalls.items()}
    best, recommended, other = (
        named(contest.best),
        named(contest.recommended),
        {*YARDSTICKS} - {yardstick},
    )
    if recommended != yardstick and not beats(recommended, yardstick, assessed, contest):
        recommended = best  # it ties with the best, but with the yardstick too
    kept = {key: behind for key, behind in everyone.shortfalls.items() if key != best}
    return contest.model_copy(
        update={
            "best": best,
            "tied": (*map(named, contest.tied), *other.intersection(everyone.tied)),
            "unstable": (*contest.unstable, *other.intersection(everyone.unstable)),
            "recommended": recommended,
            "shortfalls": kept | shortfalls,
            "kept_instead_of": contest.kept_instead_of and named(contest.kept_instead_of),
        }
    )
