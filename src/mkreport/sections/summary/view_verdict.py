"""The headline and its explanation: which model, how wrong it typically is, and its rivals."""

from dataclasses import dataclass
from typing import Literal

from mkreport.catalog import BASELINE
from mkreport.metrics import METRICS
from mkreport.record import Score
from mkreport.render import numbers
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.results.scores import Place
from mkreport.sections.comparison.record import NoBetterThanBaseline
from mkreport.sections.summary.ranking import (
    sought_class,
    top_decile,
)
from mkreport.sections.summary.record import Trust, Verdict

_USERS_KINDS = ("supplied", "estimator")
_MOST_RIVALS_NAMED = 2

TestedOn = Literal["given", "holdout", "later", "new_groups", "unseen"]
TieBreak = Literal[
    "kept",
    "score",
    "listed_first",
    "built_in",
    "simpler",
    "simplest",
    "simplest_near",
    "first_near",
]


@dataclass(frozen=True)
class Achievement:
    kind: Literal["explained", "vaguely_explained", "recall", "balanced_accuracy", "accuracy"]
    # A percentage or, for what is explained, a name from `findings.verdict` where one fits.
    share: str


@dataclass(frozen=True)
class RankingView:
    """For a model that is judged by the order in which it puts the rows."""

    sought: str
    other: str
    # The share of the sought class's cases that lie in the top tenth.
    in_top_tenth: str | None
    pairs_in_order: str
    trust: Trust | None


@dataclass(frozen=True)
class TypicalError:
    # "baseline_accuracy" where the headline has given the model's own.
    kind: Literal["average_error", "accuracy", "baseline_accuracy"]
    own: str
    baseline: str
    # Where a model that beats guessing is right no more often.
    advantage: Literal["probabilities", "smaller_classes"] | None = None
    predicts_positive: Literal["never", "not_in_every_round", "sometimes"] | None = None
    precision: str | None = None


@dataclass(frozen=True)
class Rivals:
    close: tuple[str, ...]
    tie_break: TieBreak | None
    uncertain: tuple[str, ...]
    # Those that it beats as the best model, where no rival is tied with it.
    beaten: tuple[str, ...]
    unstable: tuple[str, ...]
    misread: tuple[str, ...]
    # The rest are only counted.
    named: tuple[str, ...]
    is_alone: bool
    compared_on_training_rows: bool


@dataclass(frozen=True)
class Overruled:
    """Where the user asked for another model than the comparison would have examined."""

    place: Place
    best: str
    # None where no model beats the baseline.
    recommended: str | None


@dataclass(frozen=True)
class Statement:
    # The verdict's outcome, or its reason.
    outcome: str
    model: str
    is_supplied: bool
    is_only_model: bool
    positive: str | None
    tested_on: TestedOn
    ranking_metric: str
    guessing_is_best: bool
    # Although it does not beat the baseline on the ranking metric.
    ranks_better_than_chance: bool
    achievement: Achievement | None
    # None for a score that predicts no class.
    error: TypicalError | None
    ranking: RankingView | None
    rivals: Rivals
    overruled: Overruled | None


def statement_of(results: Results, verdict: Verdict, words: Vocabulary) -> Statement:
    positive = results.data.positive
    return Statement(
        outcome=verdict.case,
        model=verdict.model,
        is_supplied=results.models[verdict.model].kind == "supplied",
        is_only_model=len(results.ranked_models) <= 2,
        positive=None if positive is None else words.class_name(positive),
        tested_on=_tested_on(results, verdict.model),
        ranking_metric=METRICS[results.comparison.metric].label,
        guessing_is_best=results.comparison.best == BASELINE,
        ranks_better_than_chance=any(
            isinstance(f, NoBetterThanBaseline) and f.merit == "ordering" for f in results.findings
        ),
        achievement=_achievement(results, verdict, words),
        error=_typical_error(results, verdict, words)
        if results.has_labels(verdict.model)
        else None,
        ranking=_ranking(results, words) if results.judgements.by_ranking else None,
        rivals=_rivals(results, verdict),
        overruled=_overruled(results),
    )


def _overruled(results: Results) -> Overruled | None:
    standing, model = results.comparison.deciding, results.comparison.in_use
    if model == standing.recommended:
        return None
    recommended = None if standing.recommended == BASELINE else standing.recommended
    return Overruled(standing.place_of(model), standing.best, recommended)


def _score(results: Results, model: str, metric: str) -> Score:
    score = results.score(model, metric)
    assert score is not None
    return score


def _tested_on(results: Results, model: str) -> TestedOn:
    if results.models[model].was_made_elsewhere:
        return "holdout" if results.protocol.has_holdout else "given"
    if any(finding.code == "rows_in_both_tables" for finding in results.findings):
        return "holdout"
    if results.protocol.time:
        return "later"
    return "new_groups" if results.protocol.group else "unseen"


def _headline_metric(results: Results) -> Literal["recall", "balanced_accuracy", "accuracy"]:
    """With rare classes, the headline is about finding them."""
    if not results.judgements.is_imbalanced:
        return "accuracy"
    positive = results.data.positive
    return (
        "recall"
        if positive and sought_class(results, results.judgements.is_imbalanced) == positive
        else "balanced_accuracy"
    )


def _achievement(results: Results, verdict: Verdict, words: Vocabulary) -> Achievement | None:
    if results.judgements.explained:
        vague = results.judgements.explained_is_vague
        share = results.judgements.explained
        if share == "figure":
            share = words.share(_score(results, verdict.model, "r2"))
        return Achievement("vaguely_explained" if vague else "explained", share)
    metric = _headline_metric(results)
    score = results.score(verdict.model, metric)
    return Achievement(metric, words.share(score)) if score else None


def _ranking(results: Results, words: Vocabulary) -> RankingView:
    sought, top = (
        sought_class(results, results.judgements.is_imbalanced),
        top_decile(results, results.judgements.is_imbalanced),
    )
    return RankingView(
        sought=words.class_name(sought),
        other=words.class_name(next(c for c in results.data.classes if c != sought)),
        in_top_tenth=numbers.percent(top.cases / top.all_cases) if top else None,
        pairs_in_order=words.share(_score(results, results.examined, "roc_auc")),
        trust=results.judgements.calibration,
    )


def _typical_error(results: Results, verdict: Verdict, words: Vocabulary) -> TypicalError:
    model = verdict.model
    if results.task == "regression":
        errors = (_score(results, key, "mae") for key in (model, BASELINE))
        own_error, guessed_error = (words.amount(e.value, words.digits(e)) for e in errors)
        return TypicalError("average_error", own_error, guessed_error)
    own, baseline = _score(results, model, "accuracy"), _score(results, BASELINE, "accuracy")
    shares = words.share(own), words.share(own, baseline.value)
    if not verdict.is_endorsed:
        return TypicalError("accuracy", *shares)
    ranking, precision = METRICS[results.comparison.metric], results.score(model, "precision")
    advantage: Literal["probabilities", "smaller_classes"] | None = None
    if own.value <= baseline.value and ranking.key != "accuracy":
        advantage = "probabilities" if ranking.needs else "smaller_classes"
    overruled = _overruled(results)
    # A headline about another model does not give this one's accuracy.
    is_displaced = overruled is not None and overruled.place in ("worse", "unstable")
    return TypicalError(
        "accuracy" if results.judgements.is_imbalanced or is_displaced else "baseline_accuracy",
        *shares,
        advantage=advantage,
        predicts_positive=_predicts_positive(results, model),
        precision=words.share(precision) if precision else None,
    )


def _predicts_positive(
    results: Results, model: str
) -> Literal["never", "not_in_every_round", "sometimes"] | None:
    if results.data.positive is None:
        return None
    if results.score(model, "precision"):
        return "sometimes"
    recall = results.score(model, "recall")
    return "not_in_every_round" if recall and recall.value else "never"


def _rivals(results: Results, verdict: Verdict) -> Rivals:
    judged, ranking = results.judgements, results.comparison.deciding
    misread = judged.misread
    worse, unstable = (
        tuple(key for key in results.rivals if ranking.place_of(key) == place)
        for place in ("worse", "unstable")
    )
    has_tie = bool(judged.close or judged.uncertain)
    is_best = verdict.model == results.comparison.deciding.best
    beaten = worse if is_best and not (has_tie or misread) else ()
    named = (*misread, *(beaten if len(beaten) == 1 else ()))
    for models in (judged.close, judged.uncertain, unstable):
        if len(named) + len(models) <= _MOST_RIVALS_NAMED:
            named += models
    return Rivals(
        close=judged.close,
        tie_break=_tie_break(results, verdict) if judged.close else None,
        uncertain=judged.uncertain,
        beaten=beaten,
        named=named,
        misread=misread,
        unstable=unstable,
        is_alone=not (has_tie or worse or unstable),
        compared_on_training_rows=bool(results.protocol.folds) and results.protocol.has_holdout,
    )


def _tie_break(results: Results, verdict: Verdict) -> TieBreak:
    if results.comparison.kept_instead_of:
        return "kept"
    best, close, order = (
        results.comparison.deciding.best,
        results.judgements.close,
        [*results.scores],
    )
    is_simplest = all(order.index(verdict.model) < order.index(key) for key in close)
    if not is_simplest and verdict.model == best:
        return "score"
    if not is_simplest:
        return "first_near" if results.models[best].kind in _USERS_KINDS else "simplest_near"
    if results.models[verdict.model].kind in _USERS_KINDS:
        return "listed_first"
    if results.models[close[0]].kind in _USERS_KINDS:
        return "built_in"
    return "simpler" if len(close) == 1 else "simplest"
