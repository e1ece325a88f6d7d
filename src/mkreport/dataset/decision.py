"""The rule that a spec's decision sets, where it makes sense for the table."""

import shlex
from collections.abc import Mapping

from mkreport.errors import MkreportError
from mkreport.results.scores import Supplied
from mkreport.spec.schema import Spec
from mkreport.tasks.decision_rule import DEFAULT_THRESHOLD, DecisionRule
from mkreport.tasks.task import Task


def rule_for(spec: Spec, task: Task, target: str, supplied: Mapping[str, Supplied]) -> DecisionRule:
    decision = spec.decision
    if not decision.is_set:
        return DecisionRule()
    if not task.ranks_rows:
        kind = task.description
        raise MkreportError(
            f"a decision needs a target with two classes, and {target!r} {kind}. "
            "Leave out the threshold, capacity, cost and benefit, or predict a yes-or-no column."
        )
    if task.positive_guessed:
        first, second = map(shlex.quote, task.classes)
        raise MkreportError(
            f"which class of {target!r} is the one to act on? The names do not "
            f"say, so add --positive {first} or --positive {second}."
        )
    threshold, score_threshold = decision.threshold, _score_threshold(spec, supplied)
    if threshold and threshold > 1 and any(s.in_percent for s in supplied.values()):
        threshold /= 100
    if score_threshold is not None:
        # Only the baseline has probabilities then.
        threshold = DEFAULT_THRESHOLD
    if threshold is not None and not 0 < threshold <= 1:
        hint = f" For {threshold:g}%, give {threshold / 100:g}." if 1 < threshold <= 100 else ""
        raise MkreportError(
            f"the threshold is a probability, so it must be above 0 and at most 1; "
            f"got {threshold:g}.{hint}"
        )
    if threshold is None and decision.cost is not None and decision.benefit is not None:
        threshold = decision.cost / decision.benefit
    return DecisionRule(
        threshold,
        decision.capacity_rows,
        decision.capacity_share,
        True,
        score_threshold,
        spec.evaluation.seed,
    )


def _score_threshold(spec: Spec, supplied: Mapping[str, Supplied]) -> float | None:
    threshold = spec.decision.threshold
    scores = {name: about for name, about in supplied.items() if about.holds == "scores"}
    if scores and threshold is None and spec.decision.capacity is None:
        raise MkreportError(
            f"a cost and a benefit set a threshold on a probability, and {next(iter(scores))!r} is "
            "a score. Add a --threshold in the score's own units, or a --capacity."
        )
    if not scores or threshold is None:
        return None
    directions = {about.is_reversed for about in scores.values()}
    has_probabilities = spec.models or any(s.holds == "probabilities" for s in supplied.values())
    if has_probabilities or len(directions) > 1:
        raise MkreportError(
            f"the threshold is in the units of the score {next(iter(scores))!r}, so it cannot "
            "apply to the other models. Give a --capacity, which does, or score that column alone."
        )
    for name, about in scores.items():
        assert about.lowest is not None and about.highest is not None
        if not about.lowest <= threshold <= about.highest:
            raise MkreportError(
                f"the threshold is in the score's own units, and {name!r} runs from "
                f"{about.lowest:g} to {about.highest:g}; got {threshold:g}. Give one in that "
                "range, or a --capacity."
            )
    return -threshold if directions == {True} else threshold
