"""The whole analysis of one dataset, from the splits to the results."""

from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from platform import python_version

from mkreport.catalog import Stage
from mkreport.catalog.decision import DecisionRule
from mkreport.catalog.metrics import METRICS
from mkreport.catalog.models import BASELINE, BUILT_INS
from mkreport.dataset.dataset import Dataset
from mkreport.diagnostics.classes import classification_fit
from mkreport.diagnostics.importance import importance_of
from mkreport.diagnostics.profile import profile_of
from mkreport.diagnostics.residuals import regression_fit
from mkreport.diagnostics.segments import segments_of
from mkreport.diagnostics.worked import worked_example
from mkreport.errors import MkreportError, suggestion
from mkreport.evaluation.comparison import (
    checked_on_holdout,
    compare,
    examined_model,
    simplest_sound,
)
from mkreport.evaluation.contenders import Contender, contenders_for, metrics_for, ranking_metric
from mkreport.evaluation.fitting import Fits, fit_all
from mkreport.evaluation.scoring import Assessment, Scorer
from mkreport.evaluation.splits import Design, design_for
from mkreport.evaluation.uncertainty import clusters_of
from mkreport.evaluation.workers import cluster, local_workers
from mkreport.models import effort
from mkreport.models.encoding import check_encoded_size
from mkreport.models.learners import check_params
from mkreport.progress import Progress
from mkreport.results.fit import Drivers
from mkreport.results.report import Results
from mkreport.results.scores import Comparison, Model, Score
from mkreport.spec.gates import parse_gate
from mkreport.spec.sources import Job
from mkreport.text import tidy
from mkreport.version import VERSION

_REPORTED_LIBRARIES = ("scikit-learn", "numpy", "scipy", "pandas")


@dataclass(frozen=True, eq=False)
class Contest:
    """Every model fitted, scored and compared. `assessed` leaves out those that failed."""

    design: Design
    contenders: list[Contender]
    fits: dict[str, Fits]
    assessed: dict[str, dict[Stage, Assessment]]
    comparison: Comparison


def compare_models(
    job: Job, dataset: Dataset, progress: Progress, scheduler: str | None = None
) -> Contest:
    spec = job.spec
    gates = [parse_gate(expression) for expression in spec.gates.require]
    metrics = metrics_for(spec.evaluation, dataset, [gate.metric for gate in gates])
    contenders = contenders_for(spec, dataset, job.folder if job.spec_file else None)
    keys = [contender.key for contender in contenders]
    for gate in gates:
        if gate.model is not None and gate.model not in keys:
            raise MkreportError(
                f"the gate {gate.expression!r} names no model of this report. "
                f"{suggestion(gate.model, keys)}"
            )
    for contender in contenders:
        check_params(contender, dataset)
    check_encoded_size(dataset.features, len(dataset.target))
    design = design_for(dataset, spec.evaluation, spec.fits_models)
    with cluster(scheduler if spec.fits_models else None, dataset):
        fits = fit_all(dataset, spec, contenders, design, progress)

    progress.stage("Scoring")
    scorer = Scorer(dataset, design, metrics)
    assessed = {
        c.key: scorer.assess(fits[c.key], dataset.supplied.get(c.column))
        for c in contenders
        if fits[c.key].failure is None
    }
    if not set(assessed) - {BASELINE}:
        failures = "; ".join(f"{key!r} ({fit.failure})" for key, fit in fits.items() if fit.failure)
        raise MkreportError(f"every model failed: {failures}.")
    stage: Stage = "cv" if design.rounds else "test"
    compared = {key: stages[stage] for key, stages in assessed.items()}
    labels_only = any(s.probabilities is None for a in compared.values() for s in a.scored)
    # The built-ins learn the same accidents from the same rows, so together they count as one.
    tries = len({c.key if c.kind not in BUILT_INS else "" for c in contenders if c.key != BASELINE})
    metric = ranking_metric(spec.evaluation, dataset, labels_only)
    comparison = compare(compared, metric, stage, tries)
    if design.rounds and design.protocol.has_holdout:
        comparison = checked_on_holdout(comparison, {k: a["test"] for k, a in assessed.items()})
    return Contest(design, contenders, fits, assessed, comparison)


def study(
    job: Job,
    dataset: Dataset,
    *,
    stamp: str,
    created: datetime,
    progress: Progress,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Results:
    if jobs is None and not effort.threads_pay_off(len(dataset.target), len(dataset.features)):
        jobs = 1
    with local_workers(jobs):
        contest = compare_models(job, dataset, progress, scheduler)
        progress.stage("Diagnosing")
        return _results(job, dataset, contest, stamp, created)


def _results(
    job: Job, dataset: Dataset, contest: Contest, stamp: str, created: datetime
) -> Results:
    seed, classes = job.spec.evaluation.seed, dataset.summary.classes
    examined = examined_model(contest.comparison)
    stages = contest.assessed[examined]
    held_out = stages["test" if "test" in contest.assessed[BASELINE] else "cv"]
    rows, scored = held_out.sample.rows[0], held_out.scored[0]
    clusters = clusters_of(dataset, rows)
    # A drift over time is a bias in its own right, so only groups excuse a regression's patterns.
    groups = clusters if dataset.group else None
    worked_stage: Stage = "train" if "train" in stages else "test"
    worked = stages[worked_stage]
    defined = [key for key, e in worked.estimates.items() if isinstance(e.score, Score)]
    # Of several trees, the examined one is shown.
    finals = [contest.fits[key].final for key in (examined, *contest.assessed)]
    return Results(
        stamp=stamp,
        name=tidy(job.name),
        title=job.spec.title,
        description=job.spec.description,
        created=created,
        command=job.command,
        versions={
            "mkreport": VERSION,
            "Python": python_version(),
            **{library: version(library) for library in _REPORTED_LIBRARIES},
        },
        task=dataset.task,
        data=dataset.summary,
        protocol=contest.design.protocol,
        models={
            c.key: _model(c, contest.fits[c.key], dataset.positive) for c in contest.contenders
        },
        scores={
            key: {s: {m: e.score for m, e in a.estimates.items()} for s, a in by_stage.items()}
            for key, by_stage in contest.assessed.items()
        },
        comparison=contest.comparison,
        examined=examined,
        fit=classification_fit(scored, classes, clusters)
        if classes
        else regression_fit(scored, seed, groups),
        segments=segments_of(dataset, rows, scored, METRICS[contest.comparison.metric], seed),
        drivers=_drivers(dataset, contest, examined, seed),
        pruning=next((final.pruning for final in finals if final.pruning), None),
        worked=worked_example(worked.scored[0], worked_stage, defined, classes),
        profile=profile_of(dataset, seed),
    )


def _model(contender: Contender, fits: Fits, positive: int | None) -> Model:
    given = {
        name: value if type(value) in (int, float) and abs(value) < 1e300 else tidy(str(value))[:60]
        for name, value in contender.params.items()
    }
    return Model(
        kind=contender.kind,
        label=contender.label,
        estimator=None if contender.estimator is None else type(contender.estimator).__name__,
        scale=contender.scale,
        settings={**given, **fits.final.tuned},
        tuned=tuple(fits.final.tuned),
        failure=fits.failure,
        threshold=_threshold(fits, positive),
    )


def _threshold(fits: Fits, positive: int | None) -> float | None:
    """The rule's threshold, if the model's own labels keep to it on every held-out row."""
    rule = DecisionRule()
    outcomes = (fits.final, *(outcome for splits in fits.rounds for outcome in splits))
    held_out = [outcome.held_out for outcome in outcomes if outcome.held_out is not None]
    if positive is None or not held_out:
        return None
    for predictions in held_out:
        if predictions.probabilities is None:
            return None
        differs = rule.classes(predictions.probabilities, positive) != predictions.values
        # Libraries settle an exact tie either way.
        if (predictions.probabilities[differs, positive] != rule.threshold).any():
            return None
    return rule.threshold


def _drivers(dataset: Dataset, contest: Contest, examined: str, seed: int) -> Drivers | None:
    """Left out where no model beats the baseline: the drivers of a guess would be noise."""
    if not contest.design.rounds or contest.comparison.recommended == BASELINE:
        return None
    models = [outcome.fitted for outcome in contest.fits[examined].rounds[0] if outcome.fitted]
    metric = METRICS[contest.comparison.metric]
    finals = {key: contest.fits[key].final for key in (examined, *contest.assessed)}
    linear = [key for key, final in finals.items() if final.coefficients]
    drivers = Drivers(
        importance=importance_of(dataset, models, contest.design.rounds[0], metric, seed)
        if models
        else None,
        coefficients=finals[simplest_sound(linear, contest.comparison)].coefficients
        if linear
        else None,
        dropped_by_lasso={k: f.dropped for k, f in finals.items() if f.dropped is not None},
    )
    return drivers if drivers.importance or drivers.coefficients else None
