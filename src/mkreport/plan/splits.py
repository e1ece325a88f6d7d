"""Which rows train and which are scored: the holdout and the folds."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from mkreport.dataset.dataset import Dataset
from mkreport.errors import MkreportError
from mkreport.models import effort
from mkreport.models.encoder import encoded_width
from mkreport.plan.validation import Splitter
from mkreport.results.scores import Protocol
from mkreport.spec.schema import EvaluationSpec
from mkreport.stats.resamples import Array

Scheme = Literal["shuffled", "stratified", "grouped", "time"]

_FEWEST_TRAINING_ROWS = 10
_FEWEST_TEST_ROWS = 5
_FEWEST_TEST_GROUPS = 2


@dataclass(frozen=True, eq=False)
class Split:
    train: Array
    test: Array


@dataclass(frozen=True, eq=False)
class Design:
    """`rounds` are the repeats of cross-validation; `final` fits on every training row."""

    final: Split
    rounds: tuple[tuple[Split, ...], ...]
    protocol: Protocol
    # Of all rows; each split takes its part, for the folds that tune a model.
    splitter: Splitter
    scores_training_rows: bool


def scheme_of(dataset: Dataset, evaluation: EvaluationSpec) -> Scheme:
    if dataset.time is not None:
        return "time"
    if dataset.group is not None:
        return "grouped"
    return "stratified" if dataset.class_count and evaluation.stratify else "shuffled"


def splitter_of(dataset: Dataset, evaluation: EvaluationSpec) -> Splitter:
    return Splitter(
        dataset.target,
        evaluation.seed,
        bool(dataset.class_count and evaluation.stratify),
        dataset.group.values if dataset.group else None,
        dataset.time.values if dataset.time else None,
    )


def design_for(
    dataset: Dataset, evaluation: EvaluationSpec, fits_models: bool, has_fitted: bool = False
) -> Design:
    """A model that came fitted may know the training rows, so only a holdout can rank it."""
    everything = np.arange(len(dataset.target))
    if dataset.holdout is not None or evaluation.holdout is not None:
        held = _held_out(dataset, evaluation)
        final = Split(everything[~held], everything[held])
        _check_holdout(dataset, final, fits_models)
    else:
        final = Split(everything, everything[:0] if fits_models else everything)
    splitter = splitter_of(dataset, evaluation)
    rounds: tuple[tuple[Split, ...], ...] = ()
    if fits_models and not (has_fitted and len(final.test)):
        train = final.train
        _check_folds(dataset, train, evaluation.folds)
        repeats = evaluation.repeats or effort.repeats(
            len(train), encoded_width(dataset.features), dataset.class_count
        )
        rounds = tuple(
            tuple(Split(train[fitted], train[scored]) for fitted, scored in folds)
            for folds in splitter.take(train).rounds(evaluation.folds, repeats)
        )
    protocol = Protocol(
        scheme=scheme_of(dataset, evaluation),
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
    return Design(
        final, rounds, protocol, splitter, fits_models or (has_fitted and protocol.has_holdout)
    )


def _held_out(dataset: Dataset, evaluation: EvaluationSpec) -> Array:
    if dataset.holdout is not None:
        return dataset.holdout.values
    assert isinstance(evaluation.holdout, float)
    kept_share, rows = 1 - evaluation.holdout, len(dataset.target)
    generator = np.random.default_rng(evaluation.seed)
    held = np.ones(rows, dtype=bool)
    if dataset.time is not None:
        held = dataset.time.values >= dataset.time.values[min(int(rows * kept_share), rows - 1)]
    elif dataset.group is not None:
        count = len(dataset.group.levels or ())
        kept = generator.choice(count, int(count * kept_share), replace=False)
        held = ~np.isin(dataset.group.values, kept)
    elif scheme_of(dataset, evaluation) == "stratified":
        counts = np.bincount(dataset.target)
        quotas = np.diff(np.floor(np.append(0, counts.cumsum()) * kept_share)).astype(int)
        for index, quota in enumerate(quotas):
            members = np.flatnonzero(dataset.target == index)
            held[generator.choice(members, max(quota, 1), replace=False)] = False
    else:
        held[generator.choice(rows, int(rows * kept_share), replace=False)] = False
    return held


def _check_holdout(dataset: Dataset, final: Split, fits_models: bool) -> None:
    fewest = _FEWEST_TRAINING_ROWS if fits_models else 1
    if len(final.train) < fewest or len(final.test) < _FEWEST_TEST_ROWS:
        raise MkreportError(
            f"the holdout leaves {len(final.train):,} rows to train on and {len(final.test):,} to "
            f"score; at least {fewest} and {_FEWEST_TEST_ROWS} are needed. Change the holdout."
        )
    group, time = dataset.group, dataset.time
    if group is not None:
        if len(np.unique(group.values[final.test])) < _FEWEST_TEST_GROUPS:
            raise MkreportError(
                f"the holdout has only one group of {group.name!r}, too few for an interval. "
                "Hold out more, or leave out the holdout."
            )
        shared = np.intersect1d(group.values[final.train], group.values[final.test])
        if len(shared):
            raise MkreportError(
                f"the group {(group.levels or ())[shared[0]]!r} of {group.name!r} has rows on both "
                "sides of the holdout. Keep each group on one side, or leave out --group."
            )
    if time is not None and time.values[final.test].min() < time.values[final.train].max():
        raise MkreportError(
            f"by {time.name!r}, some holdout rows come before training rows. Hold out the latest "
            "rows, or leave out --time."
        )


def _check_folds(dataset: Dataset, train: Array, folds: int) -> None:
    needs = [(len(train), 2 * folds, "rows")]
    if dataset.group is not None:
        groups = len(np.unique(dataset.group.values[train]))
        needs.append((groups, folds, f"groups of {dataset.group.name!r}"))
    if dataset.time is not None:
        moments = len(np.unique(dataset.time.values[train]))
        needs.append((moments, folds + 1, f"different values of {dataset.time.name!r}"))
    for count, needed, what in needs:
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
