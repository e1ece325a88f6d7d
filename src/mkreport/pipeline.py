"""The analysis of one dataset, step by step."""

from dataclasses import dataclass, replace
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from platform import python_version

from mkreport.catalog import Stage
from mkreport.dataset.dataset import Dataset
from mkreport.evaluation.comparison import examined_model
from mkreport.evaluation.evaluate import Evaluation, compare_models
from mkreport.evaluation.fitting import describe_model
from mkreport.evaluation.workers import local_workers
from mkreport.metrics import METRICS
from mkreport.models import effort
from mkreport.plan.validation import clusters_of
from mkreport.predict.model import Predictor
from mkreport.progress import Progress
from mkreport.record import Score
from mkreport.results.report import Results
from mkreport.sections.data.compute import profile_of
from mkreport.sections.decision.compute import decision_of, with_gains
from mkreport.sections.drivers.compute import drivers_of
from mkreport.sections.fairness.compute import fairness_of
from mkreport.sections.fit.compute import fit_of
from mkreport.sections.fit.segments import segments_of
from mkreport.sections.metrics.compute import worked_example
from mkreport.sections.stability.compute import score_distribution, stability_of
from mkreport.sections.tree.compute import summarise_tree
from mkreport.sections.tree.record import Pruning
from mkreport.spec.schema import Spec
from mkreport.text import tidy
from mkreport.version import VERSION

_REPORTED_LIBRARIES = ("scikit-learn", "numpy", "scipy", "pandas")


@dataclass(frozen=True)
class Identity:
    """Which report this is, and how to build it again."""

    name: str
    stamp: str
    created: datetime
    command: str | None = None


def study(
    spec: Spec,
    dataset: Dataset,
    identity: Identity,
    progress: Progress,
    *,
    folder: Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    earlier: Results | None = None,
) -> tuple[Results, Predictor]:
    """`folder` is where the spec's own modules lie, and `earlier` the run to compare with."""
    cores = jobs
    if jobs is None and not effort.threads_pay_off(len(dataset.target), len(dataset.features)):
        cores = 1
    with local_workers(cores):
        evaluation = compare_models(spec, dataset, progress, folder, scheduler, earlier)
        progress.stage("Diagnosing")
        results = _results(spec, dataset, evaluation, identity, earlier)
    return results, Predictor.of(dataset, evaluation, results.examined, jobs)


def _results(
    spec: Spec,
    dataset: Dataset,
    evaluation: Evaluation,
    identity: Identity,
    earlier: Results | None,
) -> Results:
    seed, classes = spec.evaluation.seed, dataset.summary.classes
    examined = examined_model(evaluation.comparison)
    stages = evaluation.assessed[examined]
    held_out = evaluation.held_out(examined)
    rows, scored = held_out.sample.rows[0], held_out.scored[0]
    worked_stage: Stage = "train" if {"train", "cv"} <= set(stages) else "test"
    worked = stages[worked_stage]
    defined = [key for key, e in worked.estimates.items() if isinstance(e.score, Score)]
    fit = fit_of(dataset, evaluation, examined)
    # Importance is measured on parts of the list, each of which gets its share of a capacity.
    in_parts = replace(dataset, rule=dataset.rule.for_parts_of(len(rows)))
    return Results(
        stamp=identity.stamp,
        name=tidy(identity.name),
        title=spec.title,
        description=spec.description,
        created=identity.created,
        command=identity.command,
        versions={
            "mkreport": VERSION,
            "Python": python_version(),
            **{library: version(library) for library in _REPORTED_LIBRARIES},
        },
        task=dataset.task,
        data=dataset.summary,
        protocol=evaluation.design.protocol,
        models={
            key: describe_model(contender, evaluation.fits[key], dataset)
            for key, contender in evaluation.contenders.items()
        },
        scores={
            key: {s: {m: e.score for m, e in a.estimates.items()} for s, a in by_stage.items()}
            for key, by_stage in evaluation.assessed.items()
        },
        comparison=evaluation.against_last_value(examined),
        examined=examined,
        fit=with_gains(fit, scored, rows) if fit.task == "classification" else fit,
        decision=decision_of(spec.decision, dataset, examined, rows, scored),
        segments=segments_of(dataset, rows, scored, METRICS[evaluation.comparison.metric], seed),
        fairness=fairness_of(
            [column.take(rows) for column in dataset.protected], scored, clusters_of(dataset, rows)
        ),
        drivers=drivers_of(in_parts, evaluation, examined),
        pruning=_pruning(dataset, evaluation, examined),
        worked=worked_example(worked.scored[0], worked_stage, defined, classes),
        profile=profile_of(dataset, seed),
        stability=stability_of(dataset, evaluation, examined, earlier),
        score_distribution=score_distribution(dataset, evaluation, examined),
    )


def _pruning(dataset: Dataset, evaluation: Evaluation, examined: str) -> Pruning | None:
    """Of several trees, the examined one is shown."""
    for key in (examined, *evaluation.assessed):
        model = evaluation.fits[key].final.model
        if model and evaluation.contenders[key].kind == "tree":
            return summarise_tree(key, model, dataset, evaluation.design.final)
    return None
