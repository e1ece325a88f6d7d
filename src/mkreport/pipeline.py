"""From a plan to its results: fit and score, compute the sections, check, and give the verdict."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from platform import python_version
from typing import Any

from mkreport.evaluation.comparison import examined_model
from mkreport.evaluation.evaluate import Evaluation, compare_models
from mkreport.evaluation.fitting import describe_model
from mkreport.evaluation.refits import (
    clone_score,
    scores_on_own_rows,
    without_actions,
    without_leading_column,
)
from mkreport.evaluation.workers import local_workers, threads_pay_off
from mkreport.metrics import METRICS
from mkreport.plan.plan import Plan
from mkreport.predict.examined import Examined
from mkreport.predict.exports import Exports
from mkreport.predict.listing import Listing
from mkreport.predict.new_table import NewTable
from mkreport.progress import Progress
from mkreport.publish.history import Past
from mkreport.results.report import Results
from mkreport.results.scores import Model
from mkreport.sections import modules_named
from mkreport.sections.changes.history import settings_of
from mkreport.sections.checks import with_findings
from mkreport.sections.privacy import without_single_rows
from mkreport.sections.study import Study
from mkreport.sections.summary.gates import with_gates
from mkreport.sections.summary.record import Verdict
from mkreport.sections.summary.verdict import with_verdict
from mkreport.spec.sources import Job
from mkreport.version import VERSION

_REPORTED_LIBRARIES = ("scikit-learn", "numpy", "scipy", "pandas")


def analyse(
    job: Job,
    plan: Plan,
    new: NewTable | None,
    identity: Mapping[str, Any],
    past: Past,
    progress: Progress,
    jobs: int | None,
    scheduler: str | None,
) -> Exports:
    """`new` is the table to predict. `identity` has the fields that say which report this is."""
    spec, folder = job.spec, job.folder if job.spec_file else None
    if new is not None and plan.dataset.rule.most_rows is not None:
        plan = _for_list_of(len(new.table), plan)
    dataset, cores = plan.dataset, jobs
    if jobs is None and not threads_pay_off(len(dataset.target), len(dataset.features)):
        cores = 1
    metric = past.pinned_metric(spec)
    with local_workers(cores):
        evaluation = compare_models(spec, plan, progress, folder, scheduler, past.earlier, metric)
        if plan.with_leaks and not evaluation.comparison.beats_baseline:
            plan = plan.with_leaks  # they are all that there is to go by
            evaluation = compare_models(
                spec, plan, progress, folder, scheduler, past.earlier, metric
            )
        progress.stage("Diagnosing")
        study = Study(spec, evaluation, examined_model(evaluation.comparison), past.earlier)
        results = _results(study, identity)
        results = results.model_copy(update={"changes": past.changes_to(results)})
        examined, listing = Examined.of(evaluation, results, plan.spec), None
        if new is not None:
            progress.stage("Predicting")
            listing = Listing.of(examined.fitted, new, progress, jobs)
            results = results.model_copy(update={"prediction": listing.record()})
        results = _with_context(with_verdict(with_findings(results)), evaluation)
    results = with_gates(results, spec.gates.require, past.failing_since)
    return Exports(examined, spec, without_single_rows(results, study, progress), jobs, listing)


def _for_list_of(rows: int, plan: Plan) -> Plan:
    """The plan that scores a capacity at the share that it is of a list with that many rows."""
    return replace(
        plan,
        dataset=replace(plan.dataset, rule=replace(plan.dataset.rule, list_rows=rows)),
        naive=plan.naive and _for_list_of(rows, plan.naive),
        with_leaks=plan.with_leaks and _for_list_of(rows, plan.with_leaks),
        alone={name: _for_list_of(rows, own) for name, own in plan.alone.items()},
    )


def _with_context(results: Results, evaluation: Evaluation) -> Results:
    context = {
        "without": without_actions(evaluation, results),
        "without_column": without_leading_column(evaluation, results),
    }
    return results.model_copy(update={"plan": results.plan.model_copy(update=context)})


def _model(evaluation: Evaluation, key: str) -> Model:
    plan, candidate = evaluation.plan, evaluation.candidates[key]
    model = describe_model(candidate, evaluation.fits[key], plan.dataset)
    if key not in evaluation.assessed:
        return model
    context = {
        "clone_score": clone_score(plan, candidate, METRICS[evaluation.comparison.metric]),
        "own_rows": scores_on_own_rows(plan, candidate, [*evaluation.held_out(key).estimates]),
    }
    return model.model_copy(update=context)


@cache
def _versions() -> dict[str, str]:
    libraries = {library: version(library) for library in _REPORTED_LIBRARIES}
    return {"mkreport": VERSION, "Python": python_version(), **libraries}


def _results(study: Study, identity: Mapping[str, Any]) -> Results:
    evaluation, dataset = study.evaluation, study.dataset
    sections: dict[str, Any] = {}
    for _, section in modules_named("compute"):
        sections |= section.compute(study)
    return Results(
        **identity,
        versions=_versions(),
        task=dataset.task.name,
        data=dataset.summary,
        plan=study.plan.record,
        protocol=study.plan.protocol,
        settings=settings_of(study.spec),
        models={key: _model(evaluation, key) for key in evaluation.candidates},
        scores={
            key: {s: {m: e.score for m, e in a.estimates.items()} for s, a in by_stage.items()}
            for key, by_stage in evaluation.assessed.items()
        },
        comparison=evaluation.against_last_value(study.examined),
        examined=study.examined,
        # Until the checks have run, nothing is recommended.
        verdict=Verdict(outcome="withheld", model=study.examined),
        **sections,
    )
