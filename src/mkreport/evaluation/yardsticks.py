"""In a series, guessing is too easy to beat, so the models are held to the better yardstick."""

from collections.abc import Mapping

from mkreport.catalog import BASELINE, YARDSTICKS
from mkreport.evaluation.scoring import Assessment
from mkreport.results.scores import Comparison


def best_yardstick(comparison: Comparison) -> str | None:
    """Of those that the comparison ranks."""
    behind = {comparison.best: 0.0} | {key: d.value for key, d in comparison.shortfalls.items()}
    return min((key for key in YARDSTICKS if key in behind), key=behind.__getitem__, default=None)


def yardstick_to_beat(comparison: Comparison) -> str | None:
    """None where guessing does better than any, or as well as the best model."""
    yardstick, behind = best_yardstick(comparison), comparison.shortfalls
    if yardstick is None or not comparison.beats_baseline:
        return None
    is_ahead = yardstick == comparison.best or behind[yardstick].value < behind[BASELINE].value
    return yardstick if is_ahead else None


def in_place_of_baseline(
    yardstick: str, assessed: Mapping[str, Assessment]
) -> dict[str, Assessment]:
    models = {key: found for key, found in assessed.items() if key not in YARDSTICKS}
    return models | {BASELINE: assessed[yardstick]}


def decided_by(yardstick: str, contest: Comparison, everyone: Comparison) -> Comparison:
    """The comparison of `everyone`, with the ties and the choice of the yardstick's `contest`."""

    def named(key: str) -> str:
        return yardstick if key == BASELINE else key

    shortfalls = {named(key): behind for key, behind in contest.shortfalls.items()}
    tied = [*map(named, contest.tied), *({*everyone.tied} & {*YARDSTICKS} - {yardstick})]
    best = named(contest.best)
    kept = {key: behind for key, behind in everyone.shortfalls.items() if key != best}
    return contest.model_copy(
        update={
            "best": best,
            "tied": tuple(tied),
            "recommended": named(contest.recommended),
            "shortfalls": kept | shortfalls,
            "kept_instead_of": contest.kept_instead_of and named(contest.kept_instead_of),
        }
    )
