"""The settings that run: which rows train and which are scored, in the holdout and in each fold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from mkreport.dataset.dataset import Assemble, Dataset, encoded_width
from mkreport.errors import MkreportError
from mkreport.plan.detectors import SPLIT_RANKS, detectors, series, weights
from mkreport.plan.draft import FEWEST_TEST_ROWS, RANDOM, Draft, NewColumn
from mkreport.plan.record import PlanRecord
from mkreport.plan.validation import Validation
from mkreport.results.scores import Protocol
from mkreport.spec.schema import Spec
from mkreport.stats.resamples import Array
from mkreport.text import match_key

_FEWEST_TRAINING_ROWS = 10


@dataclass(frozen=True, eq=False)
class Split:
    train: Array
    test: Array


def fold_numbers(splits: Sequence[Split]) -> Array:
    """The fold of each row that these score, in the order in which they score them."""
    return np.repeat(np.arange(len(splits)), [len(split.test) for split in splits])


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
    record: PlanRecord
    # With what the detectors changed.
    spec: Spec
    # The plan with no action, if this has any.
    naive: "Plan | None" = None
    # With the leaks that this leaves out.
    with_leaks: "Plan | None" = None
    # For a column of predictions that has rows which another lacks: the plan for it alone.
    alone: Mapping[str, "Plan"] = field(default_factory=dict)

    def periods(self, splits: Sequence[Split]) -> Array | None:
        """The fold of each row that these score, if they are several and in time order."""
        if not self.validation.is_forward or len(splits) == 1:
            return None
        return fold_numbers(splits)


def plan_for(
    spec: Spec,
    dataset: Dataset,
    assemble: Assemble,
    accepted: PlanRecord | None = None,
    new_column: NewColumn = lambda dataset, name: None,
) -> Plan:
    """Let each detector act. `accepted` is the plan that a history keeps."""
    naive = draft = Draft(spec, dataset, assemble, accepted, new_column, spec.forecasts)
    # A saved model's plan was settled when it was fitted, and is in its spec.
    for detector in () if spec.saved_model else detectors():
        before, draft = draft, detector.act(draft)
        naive = naive if _corrects(draft) else draft
        if detector.RANK >= SPLIT_RANKS and draft.roles != before.roles:
            # A leak predicts so well that it hides how the rows are related.
            for splitter in (each for each in detectors() if 0 < each.RANK < SPLIT_RANKS):
                draft = splitter.act(draft)
    if accepted and accepted.split != "random" and draft.may_split and not draft.refinements:
        return plan_for(spec, dataset, assemble, None, new_column)  # what it went by is gone
    try:
        plan = _settled(draft, spec)
    except MkreportError as error:
        if draft.validation.kind == naive.validation.kind:
            if found := next((a for a in draft.actions if a.code == series.CODE), None):
                raise MkreportError(
                    f"{error} If the rows are no series, add {found.undo}."
                ) from error
            raise
        raise MkreportError(
            f"{error} The rows are related, so they are not shuffled; {RANDOM} overrules that."
        ) from error
    return replace(
        plan,
        naive=_settled(naive, spec) if _corrects(draft) else None,
        with_leaks=_settled(draft.with_leaks, spec) if draft.with_leaks else None,
        alone=_alone(draft),
    )


def _corrects(draft: Draft) -> bool:
    """A series or a weight asks another question, so no flattering score stands beside its own."""
    return any(a.code not in (series.CODE, *weights.CODES.values()) for a in draft.actions)


def _alone(draft: Draft) -> dict[str, Plan]:
    spec, plans = draft.spec, {}
    for name in spec.data.predictions if draft.dataset.summary.dropped.no_prediction else ():
        reverse = tuple(other for other in spec.data.reverse if match_key(other) == match_key(name))
        own = draft.spec_with("data", predictions=(name,), reverse=reverse, features=None)
        own = own.model_copy(update={"models": {}})
        alone = Draft(own, draft.assemble(own, {}), draft.assemble)
        if len(alone.dataset.target) > len(draft.dataset.target):
            plans[next(iter(alone.dataset.supplied))] = _settled(alone, own)
    return plans


def _final_split(draft: Draft, given: Spec) -> Split:
    everything, held = np.arange(len(draft.dataset.target)), draft.held_out
    if draft.dataset.holdout is None and given.evaluation.holdout is None:
        train = draft.validation.learnable(everything)
        return Split(train, everything[:0] if given.fits_models else everything)
    scored = held & ~draft.unscored(draft) if draft.unscored else held
    test = everything[scored]
    train = draft.validation.learnable(everything[~held], test)
    fewest = _FEWEST_TRAINING_ROWS if given.fits_models else 1
    if len(train) < fewest or len(test) < FEWEST_TEST_ROWS:
        raise MkreportError(
            f"the holdout leaves {len(train):,} rows to train on and {len(test):,} to "
            f"score; at least {fewest} and {FEWEST_TEST_ROWS} are needed. Change the holdout."
        )
    draft.validation.check_holdout(train, test)
    return Split(train, test)


def _settled(draft: Draft, spec: Spec) -> Plan:
    """`spec` is the user's own, and the draft's has what the detectors changed."""
    evaluation, validation, final = spec.evaluation, draft.validation, _final_split(draft, spec)
    summary = draft.dataset.summary.model_copy(update={"task_inferred": spec.data.task is None})
    dataset = replace(draft.dataset, summary=summary, group=validation.groups)
    rounds: tuple[tuple[Split, ...], ...] = ()
    # A model that came fitted may know the training rows, so only a holdout can rank it.
    if spec.fits_models and not (spec.has_fitted_models and len(final.test)):
        train, training = final.train, validation.take(final.train)
        _check_folds(dataset, final, training, evaluation.folds)
        repeats = evaluation.repeats or _repeats(dataset, len(train))
        rounds = tuple(
            tuple(Split(train[fitted], train[scored]) for fitted, scored in folds)
            for folds in training.rounds(evaluation.folds, repeats)
        )
    lags = dataset.schema.lags
    protocol = Protocol(
        scheme=validation.scheme,
        folds=len(rounds[0]) if rounds else 0,
        repeats=len(rounds),
        seed=evaluation.seed,
        group=(dataset.group and dataset.group.name) or None,
        time=dataset.time.name if dataset.time else None,
        series=lags.unit.name if lags and lags.unit else None,
        ahead=lags.ahead if lags else None,
        holdout_fraction=evaluation.holdout if isinstance(evaluation.holdout, float) else None,
        holdout_column=dataset.holdout.name if dataset.holdout else None,
        training_rows=len(final.train),
        cv_rows=sum(len(split.test) for split in rounds[0]) if rounds else 0,
        test_rows=len(final.test),
        allows_for_skew=True,
    )
    in_sample = spec.fits_models or (spec.has_fitted_models and protocol.has_holdout)
    record = PlanRecord(
        split=validation.kind,
        split_given=evaluation.split != "auto" or bool(evaluation.group) or evaluation.is_ordered,
        actions=draft.actions,
        suspected=draft.suspected,
        ahead=protocol.ahead,
        horizon=summary.follow_up.horizon if summary.follow_up else None,
        categories=draft.categories,
        kept=tuple(name for name in summary.columns if draft.is_kept(name)),
    )
    return Plan(dataset, validation, final, rounds, protocol, in_sample, record, draft.spec)


def _repeats(dataset: Dataset, rows: int) -> int:
    """A large table needs less repetition to give a steady answer."""
    cells = rows * max(encoded_width(dataset.features), 10 * len(dataset.task.classes))
    if rows > 5_000 or cells > 300_000:
        return 1
    return 2 if rows > 2_000 or cells > 100_000 else 3


def _check_folds(dataset: Dataset, final: Split, training: Validation, folds: int) -> None:
    train, has_holdout = final.train, len(final.test) > 0
    for count, needed, what in training.needs(folds):
        if count < needed:
            remedies = ["lower --folds"] if count > 1 else []
            remedies += ["hold out less"] if has_holdout else []
            advice = ", or ".join([*remedies, "use more data"]).capitalize()
            raise MkreportError(
                f"{folds} folds need at least {needed} {what} to train on, and there "
                f"{'is' if count == 1 else 'are'} {count}. {advice}."
            )
    if np.ptp(dataset.target[train]) == 0:
        raise MkreportError("the target is constant on the training rows. Change the holdout.")
