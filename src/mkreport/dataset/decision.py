"""The rule that a spec's decision sets, where it makes sense for the table."""

from mkreport.catalog.decision import DecisionRule
from mkreport.dataset.dataset import Dataset
from mkreport.errors import MkreportError
from mkreport.spec.schema import DecisionSpec


def rule_for(decision: DecisionSpec, dataset: Dataset) -> DecisionRule:
    if not decision.is_set:
        return DecisionRule()
    if dataset.positive is None:
        kind = f"has {dataset.class_count} classes" if dataset.class_count else "is a number"
        raise MkreportError(
            f"a decision needs a target with two classes, and {dataset.summary.target!r} {kind}. "
            "Leave out the threshold, capacity, cost and benefit, or predict a yes-or-no column."
        )
    threshold = decision.threshold
    if threshold is not None and not 0 < threshold <= 1:
        hint = f" For {threshold:g}%, give {threshold / 100:g}." if 1 < threshold <= 100 else ""
        raise MkreportError(
            f"the threshold is a probability, so it must be above 0 and at most 1; "
            f"got {threshold:g}.{hint}"
        )
    if threshold is None and decision.cost is not None and decision.benefit is not None:
        threshold = decision.cost / decision.benefit
    return DecisionRule(threshold, decision.capacity_rows, decision.capacity_share, is_asked=True)
