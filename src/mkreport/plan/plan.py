"""The settings that run: which rows train and which are scored, in the holdout and in each fold."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mkreport.dataset.dataset import Dataset, encoded_width
from mkreport.errors import MkreportError
from mkreport.plan.record import PlanRecord
from mkreport.plan.validation import Groups, TimeOrder, Validation
from mkreport.results.scores import Protocol
from mkreport.spec.schema import EvaluationSpec, Spec
from mkreport.stats.resamples import Array

_FEWEST_TRAINING_ROWS = 10
_FEWEST_TEST_ROWS = 5


@dataclass(frozen=True, eq=False)
class Split:
    train: Array
    test: Array


@dataclass(frozen=True, eq=False)
class Plan:
    """`rounds` are the repeats of cross-validation; `final` fits on every training row."""

    # The rows and the columns, in their roles.
    dataset: Dataset
    # Of all rows; each split takes its part, for the folds that tune a model.
    validation: Validation
    final: Split
    rounds: tuple[tuple[Split, ...], ...]
    protocol: Protocol
    scores_training_rows: bool

    @property
    def record(self) -> PlanRecord:
        return PlanRecord(split=self.validation.kind)


def plan_for(dataset: Dataset, spec: Spec) -> Plan:
    evaluation, validation = spec.evaluation, _validation(dataset, spec.evaluation)
    final = _final_split(dataset, validation, spec)
    rounds: tuple[tuple[Split, ...], ...] = ()
    # A model that came fitted may know the training rows, so only a holdout can rank it.
    if spec.fits_models and not (spec.has_fitted_models and len(final.test)):
        train, training = final.train, validation.take(final.train)
        _check_folds(dataset, train, training, evaluation.folds)
        repeats = evaluation.repeats or _repeats(dataset, len(train))
        rounds = tuple(
            tuple(Split(train[fitted], train[scored]) for fitted, scored in folds)
            for folds in training.rounds(evaluation.folds, repeats)
        )
    protocol = Protocol(
        scheme=validation.scheme,
        folds=len(rounds[0]) if rounds else 0,
        repeats=len(rounds),
        seed=evaluation.seed,
        group=dataset.group.name if dataset.group else None,
        time=dataset.time.name if dataset.time else None,
        holdout_fraction=evaluation.holdout if isinstance(evaluation.holdout, float) else None,
        holdout_column=dataset.holdout.name if dataset.holdout else None,
        training_rows=len(final.train),
        cv_rows=sum(len(split.test) for split in rounds[0]) if rounds else 0,
        test_rows=len(final.test),
        allows_for_skew=True,
    )
    in_sample = spec.fits_models or (spec.has_fitted_models and protocol.has_holdout)
    return Plan(dataset, validation, final, rounds, protocol, in_sample)


def _validation(dataset: Dataset, evaluation: EvaluationSpec) -> Validation:
    strata = dataset.task.strata(dataset.target) if evaluation.stratify else None
    settings: dict[str, Any] = {
        "rows": len(dataset.target),
        "seed": evaluation.seed,
        "strata": strata,
    }
    if dataset.time is not None:
        return TimeOrder(units=dataset.time, **settings)
    if dataset.group is not None:
        return Groups(units=dataset.group, **settings)
    return Validation(**settings)


def _final_split(dataset: Dataset, validation: Validation, spec: Spec) -> Split:
    everything, share = np.arange(len(dataset.target)), spec.evaluation.holdout
    if dataset.holdout is not None:
        held = dataset.holdout.values
    elif isinstance(share, float):
        held = validation.holdout(share)
    else:
        return Split(everything, everything[:0] if spec.fits_models else everything)
    train, test = everything[~held], everything[held]
    fewest = _FEWEST_TRAINING_ROWS if spec.fits_models else 1
    if len(train) < fewest or len(test) < _FEWEST_TEST_ROWS:
        raise MkreportError(
            f"the holdout leaves {len(train):,} rows to train on and {len(test):,} to "
            f"score; at least {fewest} and {_FEWEST_TEST_ROWS} are needed. Change the holdout."
        )
    validation.check_holdout(train, test)
    return Split(train, test)


def _repeats(dataset: Dataset, rows: int) -> int:
    """A large table needs less repetition to give a steady answer."""
    cells = rows * max(encoded_width(dataset.features), 10 * len(dataset.task.classes))
    if rows > 5_000 or cells > 300_000:
        return 1
    return 2 if rows > 2_000 or cells > 100_000 else 3


def _check_folds(dataset: Dataset, train: Array, training: Validation, folds: int) -> None:
    for count, needed, what in training.needs(folds):
        if count < needed:
            remedies = ["lower --folds"] if count > 1 else []
            remedies += ["hold out less"] if len(train) < len(dataset.target) else []
            advice = ", or ".join([*remedies, "use more data"]).capitalize()
            raise MkreportError(
                f"{folds} folds need at least {needed} {what} to train on, and there "
                f"{'is' if count == 1 else 'are'} {count}. {advice}."
            )
    if np.ptp(dataset.target[train]) == 0:
        raise MkreportError("the target is constant on the training rows. Change the holdout.")
