"""Choose a blend's members from the predictions that cross-validation has already made."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from sklearn.base import clone

from mkreport.dataset.dataset import Dataset
from mkreport.evaluation.candidates import Candidate
from mkreport.evaluation.fitting import Fits, Outcome
from mkreport.models.estimators.blend import MEMBERS
from mkreport.plan.plan import Plan, Split
from mkreport.tasks.task import Output, Predictions

Members = tuple[str, ...]


def with_members(candidate: Candidate, fits: Fits, plan: Plan) -> Candidate:
    """Settle each of its fits, and give the candidate the members of the final one.

    A fold's are chosen on the other folds or, in time order, on the earlier ones.
    """
    if candidate.model is None or fits.failure or not any(o.by_members for o in fits.outcomes):
        return candidate
    errors: list[dict[Members, float]] = []
    for outcomes, splits in zip(fits.rounds, plan.rounds, strict=True):
        own = [_errors(o, split, plan.dataset) for o, split in zip(outcomes, splits, strict=True)]
        for fold, outcome in enumerate(outcomes):
            later = [] if plan.validation.is_forward else own[fold + 1 :]
            _settle(outcome, _best([*own[:fold], *later]))
        errors += own
    _settle(fits.final, members := _best(errors))
    return replace(candidate, model=clone(candidate.model).set_params(estimator__members=members))


def _errors(outcome: Outcome, split: Split, dataset: Dataset) -> dict[Members, float]:
    def error(output: Output | None) -> float:
        assert output is not None
        scored: Predictions = dataset.scored(split.test, output)
        if scored.probabilities is None:
            return float(scored.weights @ (scored.errors / np.ptp(dataset.target)) ** 2)
        return float(scored.weights @ (dataset.task.residuals(scored) ** 2).sum(axis=1))

    return {members: error(held_out) for members, (held_out, _) in outcome.by_members.items()}


def _best(errors: Sequence[Mapping[Members, float]]) -> Members:
    tried = [members for members in MEMBERS if any(members in fold for fold in errors)]
    return min(tried, key=lambda m: sum(fold.get(m, 0) for fold in errors), default=MEMBERS[0])


def _settle(outcome: Outcome, members: Members) -> None:
    if outcome.by_members:
        outcome.held_out, outcome.in_sample = outcome.by_members[members]
        outcome.by_members = {}
        if outcome.model:
            outcome.model.estimator_.keep(members)
            outcome.model.set_params(estimator__members=members)
