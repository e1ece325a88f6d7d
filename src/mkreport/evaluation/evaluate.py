"""Every model fitted on the same splits, scored, and compared."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mkreport.catalog import BASELINE, BASELINES, BUILT_INS, LAST_VALUE, SAVED, YARDSTICKS, Stage
from mkreport.dataset.dataset import Dataset
from mkreport.errors import MkreportError, listing, suggestion
from mkreport.evaluation.blending import with_members
from mkreport.evaluation.candidates import Candidate, candidates_for, default_set
from mkreport.evaluation.comparison import (
    against_last_value,
    checked_on_holdout,
    compare,
    incumbent_of,
    keeping,
    with_used,
)
from mkreport.evaluation.fitting import Fits, fit_all
from mkreport.evaluation.scoring import Assessment, Scorer
from mkreport.evaluation.workers import cluster, each
from mkreport.evaluation.yardsticks import decided_by, in_place_of_baseline, yardstick_to_beat
from mkreport.metrics import METRICS
from mkreport.metrics.metric import Metric
from mkreport.models.encoder import check_encoded_size
from mkreport.models.setup import Setup
from mkreport.plan.plan import Plan
from mkreport.progress import Progress
from mkreport.results.report import Results
from mkreport.results.scores import Comparison
from mkreport.spec.gates import parse_gate
from mkreport.spec.schema import EvaluationSpec, ModelSpec, Spec
from mkreport.tasks.task import Output, Predictions


@dataclass(frozen=True, eq=False)
class Evaluation:
    """`candidates` is simplest first, and `assessed` leaves out those that failed."""

    plan: Plan
    candidates: dict[str, Candidate]
    fits: dict[str, Fits]
    assessed: dict[str, dict[Stage, Assessment]]
    comparison: Comparison

    def held_out(self, model: str) -> Assessment:
        """The model at the headline stage: on the holdout, if there is one."""
        return self.assessed[model]["test" if "test" in self.assessed[BASELINE] else "cv"]

    def against_last_value(self, model: str) -> Comparison:
        """The comparison, with the model's lead over the last value if that stood outside it."""
        took_part = LAST_VALUE in self.assessed and self.candidates[LAST_VALUE].kind == LAST_VALUE
        if not took_part or self.plan.dataset.schema.lags:
            return self.comparison
        own, last = (self.assessed[key][self.comparison.stage] for key in (model, LAST_VALUE))
        return against_last_value(self.comparison, own, last)


def setup_for(spec: Spec, dataset: Dataset) -> Setup:
    return Setup(
        rows=len(dataset.target),
        task=dataset.task,
        seed=spec.evaluation.seed,
        pruning=spec.pruning,
        rule=dataset.rule,
    )


def compare_models(
    spec: Spec,
    plan: Plan,
    progress: Progress,
    folder: Path | None = None,
    scheduler: str | None = None,
    earlier: Results | None = None,
    pinned_metric: str | None = None,
) -> Evaluation:
    """`folder` is where the spec's own modules lie, and `earlier` the run to compare with."""
    dataset = plan.dataset
    gates = [parse_gate(expression) for expression in spec.gates.require]
    is_review = spec.has_fitted_models or any(
        given.has_ranking for given in dataset.supplied.values()
    )
    metrics = metrics_for(spec.evaluation, dataset, [gate.metric for gate in gates], is_review)
    models, by_default = spec.models, not (spec.models or dataset.supplied)
    if by_default:
        defaults = default_set(dataset, plan.final.train)
        models = dict.fromkeys(defaults.keys, ModelSpec())
        protocol = plan.protocol.model_copy(update={"left_out": defaults.left_out})
        plan = replace(plan, protocol=protocol)
    use = spec.evaluation.use
    if use in BUILT_INS and use not in dataset.supplied and spec.fits_models:
        models = {**models, use: models.get(use, ModelSpec())}
    saved = spec.saved_model
    if saved and (dataset.schema.lags or dataset.supplied):
        # Its gates must not pass on a rival's scores. A saved yardstick goes by its own name.
        use = saved.results.examined if saved.results.examined in YARDSTICKS else SAVED
    candidates = candidates_for(models, dataset, setup_for(spec, dataset), folder, by_default)
    keys = [candidate.key for candidate in candidates]
    if use is not None and use not in keys:
        raise MkreportError(f"--use {use!r} names no model of this report. {suggestion(use, keys)}")
    for gate in gates:
        if gate.model is not None and gate.model not in keys:
            raise MkreportError(
                f"the gate {gate.expression!r} names no model of this report. "
                f"{suggestion(gate.model, keys)}"
            )
    if spec.fits_models:
        check_encoded_size(dataset.features, len(dataset.target))
    with cluster(scheduler if spec.fits_models else None, dataset):
        fits = fit_all(plan, candidates, progress)
    candidates = [with_members(c, fits[c.key], plan) for c in candidates]

    progress.stage("Scoring")
    if use is not None and (failure := fits[use].failure):
        raise MkreportError(f"the model {use!r} that --use names failed ({failure}).")
    scorer = Scorer(plan, metrics)
    scorable = {
        c.key: (fits[c.key], _made_elsewhere(c, fits[c.key], dataset, plan))
        for c in candidates
        if fits[c.key].failure is None
    }
    assessed = dict(zip(scorable, each(scorer.assess, [*scorable.values()]), strict=True))
    if all(c.kind in BASELINES for c in candidates if c.key in assessed):
        failures = "; ".join(f"{key!r} ({fit.failure})" for key, fit in fits.items() if fit.failure)
        raise MkreportError(f"every model failed: {failures}.")
    stage: Stage = "cv" if plan.rounds else "test"
    unranked = None if dataset.schema.lags else LAST_VALUE
    ranked = {
        c.key: assessed[c.key] for c in candidates if c.key in assessed and c.kind != unranked
    }
    compared = {key: stages[stage] for key, stages in ranked.items()}
    # The built-ins learn the same accidents from the same rows, so together they count as one.
    tries = len({c.key if c.kind not in BUILT_INS else "" for c in candidates if c.key != BASELINE})
    scored = [predictions for found in compared.values() for predictions in found.scored]
    asked = spec.evaluation.metric
    if dataset.schema.lags:  # by deviance, anything beats a last value that happens to be zero
        pinned_metric = pinned_metric or "rmse"
    metric = METRICS[asked] if asked else default_metric(scored, pinned_metric)
    comparison = compare(compared, metric, stage, tries)
    incumbent = incumbent_of(earlier, dataset.summary)
    if dataset.schema.lags and (yardstick := yardstick_to_beat(comparison)):
        rivals = in_place_of_baseline(yardstick, compared)
        contest = keeping(incumbent, compare(rivals, metric, stage, tries), rivals, tries)
        comparison = decided_by(yardstick, contest, comparison, compared)
    else:
        comparison = keeping(incumbent, comparison, compared, tries)
    if use is not None:
        comparison = with_used(comparison, compared, use)
    if plan.rounds and plan.protocol.has_holdout:
        comparison = checked_on_holdout(comparison, {k: a["test"] for k, a in ranked.items()})
    return Evaluation(plan, {c.key: c for c in candidates}, fits, assessed, comparison)


def _made_elsewhere(
    candidate: Candidate, fits: Fits, dataset: Dataset, plan: Plan
) -> Output | None:
    """Its predictions of every row. With a holdout, a fitted model needs none."""
    if candidate.came_fitted == "frozen" and not plan.protocol.has_holdout:
        return fits.final.in_sample
    return dataset.supplied.get(candidate.column)


def metrics_for(
    evaluation: EvaluationSpec, dataset: Dataset, gated: list[str], is_review: bool
) -> list[Metric]:
    """The task's usual metrics, and those that the spec or a gate asks for."""
    asked = [key for key in (evaluation.metric, *evaluation.extra_metrics, *gated) if key]
    task = dataset.task
    usual = [METRICS[key] for key in task.metrics]
    for key in asked:
        if key not in task.metrics:
            raise MkreportError(
                f"the metric {key!r} is not for the target {dataset.summary.target!r}, which "
                f"{task.description}. Choose from {listing(task.metrics, most=20)}."
            )
    if evaluation.metric and METRICS[evaluation.metric].ideal is not None:
        raise MkreportError(
            f"{evaluation.metric!r} cannot rank models, as guessing can score as well as any. "
            "To show it, list it in evaluation.extra_metrics."
        )
    if evaluation.metric == "ks":
        raise MkreportError(
            "'ks' cannot rank models, as it is above zero for noise and as high for an order that "
            "runs the wrong way. Use 'gini'; to show KS, list it in evaluation.extra_metrics."
        )
    if evaluation.metric and METRICS[evaluation.metric].needs == "predictors":
        raise MkreportError(
            f"{evaluation.metric!r} exists in-sample only, so it cannot rank models. Use 'r2'."
        )
    asked.append(task.plain_metric)
    if is_review:
        asked += [metric.key for metric in usual if metric.for_review]
    return [metric for metric in usual if not metric.on_request or metric.key in asked]


def default_metric(scored: Sequence[Predictions], pinned: str | None = None) -> Metric:
    """The pinned one or else the most telling, of those that every model's predictions allow."""
    for key in sorted(scored[0].task.ranking_metrics, key=lambda key: key != pinned):
        if not any(map(METRICS[key].lacking, scored)):
            return METRICS[key]
    raise MkreportError(
        "one model gives only labels and another only a score, so no metric covers both. "
        "Give the score a --threshold, or leave one of them out."
    )
