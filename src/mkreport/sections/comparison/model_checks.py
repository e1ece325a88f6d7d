"""Checks on how the models came to be: failed, unfinished, refitted, or made elsewhere."""

from math import sqrt

from mkreport.metrics import METRICS
from mkreport.results.report import Results
from mkreport.results.scores import Supplied
from mkreport.sections.checks import check
from mkreport.sections.comparison.record import (
    ClassNeverSeen,
    ModelFailed,
    NotConverged,
    OutscoresItsClone,
    ProbabilityOfPredictedClass,
    ScoreReversed,
    UnverifiedPredictions,
)

STANDARD_ERRORS = 3
CLONE_ERROR_SHARE = 0.6
# A 95% interval this many times as wide has a tail of about one in two hundred.
_SURELY = 1.3


@check(140)
def model_failed(results: Results) -> list[ModelFailed] | None:
    failed = {key: model.failure for key, model in results.models.items() if model.failure}
    if not (results.fitted_here or failed):
        return None
    return [ModelFailed(model=key, reason=reason) for key, reason in failed.items()]


@check(150)
def not_converged(results: Results) -> list[NotConverged] | None:
    if not results.fitted_here:
        return None
    return [
        NotConverged(
            severity="warning" if key == results.examined else "note",
            model=key,
            fits=model.unconverged_fits,
        )
        for key, model in results.models.items()
        if model.unconverged_fits and not model.failure
    ]


@check(10)
def outscores_its_clone(results: Results) -> list[OutscoresItsClone] | None:
    """A model that came fitted has probably learnt from these rows."""
    metric, raised = METRICS[results.comparison.metric], []
    clones = {k: m.clone_score for k, m in results.models.items() if m.clone_score is not None}

    def error(value: float) -> float:
        return 1 - value if metric.higher_is_better else value ** (2 if metric.root else 1)

    for key, cloned in clones.items():
        own = results.score(key, metric.key)
        if own is None or own.low is None or own.high is None or own.low <= cloned <= own.high:
            continue
        if error(own.value) <= CLONE_ERROR_SHARE * error(cloned):
            raised.append(OutscoresItsClone(model=key, score=own.value, clone_score=cloned))
    return raised if clones else None


@check(260, as_note="page_one")
def unverified_predictions(results: Results) -> list[UnverifiedPredictions] | None:
    keys = tuple(key for key, model in results.models.items() if model.was_made_elsewhere)
    return [UnverifiedPredictions(models=keys)] if keys else None


def _supplied(results: Results, *holds: str) -> dict[str, Supplied]:
    given = {key: model.supplied for key, model in results.models.items() if model.supplied}
    return {key: supplied for key, supplied in given.items() if supplied.holds in holds}


@check(40)
def score_reversed(results: Results) -> list[ScoreReversed] | None:
    elsewhere = (key for key, model in results.models.items() if model.was_made_elsewhere)
    areas = {key: area for key in elsewhere if (area := results.score(key, "roc_auc"))}
    if not areas:
        return None
    explained = {finding.model for finding in probability_of_predicted_class(results) or ()}
    return [
        ScoreReversed(model=key, roc_auc=area.value)
        for key, area in areas.items()
        if area.high is not None and area.value + _SURELY * (area.high - area.value) < 0.5
        if key not in explained
    ]


@check(30)
def probability_of_predicted_class(
    results: Results,
) -> list[ProbabilityOfPredictedClass] | None:
    data = results.data
    columns = {k: s for k, s in _supplied(results, "probabilities").items() if s.mean is not None}
    if not columns:
        return None
    assert data.positive is not None
    share = data.shares[data.classes.index(data.positive)]
    raised = []
    for key, column in columns.items():
        assert column.lowest is not None and column.mean is not None
        # The true risks of a very common class are all over one half too, but they come true.
        promised = 1 - column.mean if column.is_reversed else column.mean
        noise = STANDARD_ERRORS * sqrt(
            promised * (1 - promised) / (data.effective_rows or data.rows_used)
        )
        if 0.5 <= column.lowest != column.highest and abs(promised - share) > noise:
            raised.append(ProbabilityOfPredictedClass(model=key, positive_share=share))
    return raised


def misread_models(results: Results) -> list[str]:
    """Those whose scores say nothing of them, because their values seem to mean something else."""
    if "score_reversed" not in results.kind.checks:
        return []
    raised = (*(score_reversed(results) or ()), *(probability_of_predicted_class(results) or ()))
    return [finding.model for finding in raised]


@check(170)
def class_never_seen(results: Results) -> list[ClassNeverSeen] | None:
    # One column of probabilities can name no third class.
    columns = {
        k: s for k, s in _supplied(results, "labels", "probabilities").items() if s.mean is None
    }
    if not columns:
        return None
    return [
        ClassNeverSeen(model=key, predictions=column.absent_classes)
        for key, column in columns.items()
        if column.absent_classes
    ]
