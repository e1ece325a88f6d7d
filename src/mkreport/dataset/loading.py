"""A job to its `Dataset`: fetch the tables, keep their usable rows, and describe them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, repeat

from mkreport.dataset.dataset import Assemble, Dataset
from mkreport.dataset.decision import rule_for
from mkreport.dataset.derived import date_orders
from mkreport.dataset.features import date_columns, identifier_columns
from mkreport.dataset.first_table import Fetched, UsableRows, first_rows, holdout_column
from mkreport.dataset.rows.follow_up import with_horizon
from mkreport.dataset.rows.series import with_lags
from mkreport.dataset.rows.weights import (
    as_rates,
    named_columns,
    sampling_weights,
    with_weighted_summary,
)
from mkreport.dataset.saved import as_in_training, check_unseen, with_labels_of
from mkreport.dataset.second_table import with_second_table
from mkreport.dataset.summary import check_orders, class_values, describe, fingerprint, labels_of
from mkreport.dataset.supplied import read_supplied, with_absent_classes
from mkreport.errors import MkreportError, Problems
from mkreport.progress import Progress
from mkreport.reading.cells.numbers import Conventions
from mkreport.reading.column import Column
from mkreport.reading.fields import AgeField
from mkreport.reading.notices import tell
from mkreport.reading.sources.opening import second_source, source_of
from mkreport.reading.sources.source import Source
from mkreport.reading.table import Table
from mkreport.reading.typed import TypedColumn, TypedTable
from mkreport.reading.usage import in_one_usage
from mkreport.results.data import Data, SetAsideReason
from mkreport.results.scores import Supplied
from mkreport.spec.schema import HoldoutColumn, Spec
from mkreport.spec.sources import Job
from mkreport.tasks.task import Output, Task
from mkreport.text import match_key


def assembler(
    job: Job, progress: Progress, source: Source | None = None, pinned: Task | None = None
) -> Assemble:
    """Fetch the tables once. `source` is the job's own, if it is open already.

    `pinned` is the task of an earlier run.
    """
    source, saved = source or source_of(job), job.spec.saved_model
    with _naming_the_table(job):
        table = source.read(job.spec, progress)
        if saved:
            table = as_in_training(saved.fitted.schema, table, job.spec.data.target)
        else:
            table = in_one_usage(table, Conventions.of(job.spec.data))
        second = _second_table(job, table, progress)
    # What there is to say of the cells is said the first time.
    listeners = chain([progress], repeat(Progress()))

    def assemble(spec: Spec, planned: Mapping[str, SetAsideReason]) -> Dataset:
        fetched, problems = Fetched(table, source.name, source.frame(spec)), Problems()
        with _naming_the_table(job):
            rows = first = first_rows(fetched, spec, planned, pinned, problems)
            if second is not None:
                both = problems.attempt(with_second_table, first, second, spec, planned, problems)
                rows = both or first
            dataset = _dataset(first, rows, spec, next(listeners), problems)
            rule = rule_for(spec, dataset.task, dataset.summary.target, dataset.about_supplied)
            dataset = as_rates(with_weighted_summary(replace(dataset, rule=rule)))
            if saved and spec.evaluation.split != "random":
                check_unseen(dataset, saved.results.data, saved.sketch)
            return with_labels_of(saved.results.data, dataset) if saved else dataset

    return assemble


@contextmanager
def _naming_the_table(job: Job) -> Iterator[None]:
    """A message is about the spec unless it says otherwise."""
    try:
        yield
    except MkreportError as error:
        if not (job.spec_file or job.model_file) or job.spec.data.path is None:
            raise
        raise MkreportError(f"{job.spec.data.path}: {error}") from error


def _second_table(job: Job, first: Table, progress: Progress) -> Fetched | None:
    try:
        source = second_source(job, "test")
        if source is None:
            return None
        table = source.read(job.spec, progress, known=first.names)
    except MkreportError as error:
        raise MkreportError(f"--test: {error}") from error
    return Fetched(table, source.name, source.frame(job.spec))


def _dataset(
    first: UsableRows, rows: UsableRows, spec: Spec, progress: Progress, problems: Problems
) -> Dataset:
    """`rows` are the `first` table's, followed by any second table's."""
    evaluation, supplied = spec.evaluation, rows.supplied
    typed, target, chosen, holdout = rows.typed, rows.target, rows.features, rows.holdout
    given: dict[str, tuple[Output, Supplied]] = {}
    if target is not None:
        needs_two = spec.data.positive is not None or spec.decision.is_set
        target = with_absent_classes(typed, target, supplied.values(), needs_two)
        given = read_supplied(typed, supplied, spec.data, target, problems)
    predictions = {name: read for name, (read, _) in given.items()}
    segments = _named_columns(typed, spec.data.segments, "--segment", chosen.used, problems)
    protected = _named_columns(typed, spec.data.protected, "--protected", chosen.used, problems)
    group = None
    if evaluation.group is not None:
        group = problems.attempt(typed.id_column, evaluation.group, "group")
    if isinstance(evaluation.holdout, HoldoutColumn):
        holdout = problems.attempt(holdout_column, typed, evaluation.holdout)
    if problems or target is None:
        raise problems.error()

    amounts = {
        role: Column(cells.name, typed.numbers[cells.name].values)
        for role, cells in named_columns(typed.table, spec.data).items()
    }
    weight, exposure = amounts.get("weight"), amounts.get("exposure")
    shown = [*chosen.used, *segments, *protected]
    others = [*segments, *protected, *([group] if group else [])]
    notices = (*target.notices, *chosen.notices, *(n for found in others for n in found.notices))
    summary = Data(
        source=rows.source,
        fingerprint=fingerprint(
            target,
            # Stored fingerprints, with which a history compares this one, have no ages.
            tuple(found.column for found in chosen.used if not isinstance(found.field, AgeField)),
            [p.values if p.scores is None else p.scores for p in predictions.values()]
            + [column.values for role, column in amounts.items() if role != "frequency"],
        ),
        reading=typed.table.reading,
        credit=spec.data.credit,
        observations=spec.data.observations,
        cases=spec.data.cases,
        columns=tuple(typed.table.names),
        labels=labels_of(first.typed, spec.columns, target.name, shown),
        target=target.name,
        task_inferred=spec.data.task is None,
        rows_read=len(typed.table) + sum(count for _, count in rows.dropped),
        rows_used=len(typed.table),
        dropped=rows.dropped,
        features=tuple(describe(found) for found in chosen.used),
        set_aside=chosen.set_aside,
        classes=target.classes,
        class_counts=target.counts,
        positive=target.task.positive_class,
        positive_guessed=target.task.positive_guessed,
        notices=tuple(dict.fromkeys(notices)),
        holdout_table=rows.second,
        weight=weight.name if weight else None,
        exposure=exposure.name if exposure else None,
        frequencies=rows.frequencies,
    )
    tell(summary.notices, progress)
    check_orders(typed, spec.columns, target, shown, progress)
    dates = date_columns(first.typed, chosen.set_aside)
    identifiers = identifier_columns(first.typed, chosen.set_aside)
    named = tuple(cells for cells in typed.table.columns if cells.name in identifiers)
    dataset = Dataset(
        summary=summary,
        task=target.task,
        target=target.values,
        weights=sampling_weights(weight, len(target.values)),
        exposure=exposure.values if exposure else None,
        features=tuple(found.column for found in chosen.used),
        in_both=rows.in_both,
        supplied=predictions,
        about_supplied={name: about for name, (_, about) in given.items()},
        segments=tuple(found.column for found in segments),
        protected=tuple(found.column for found in protected),
        date_columns=dates,
        date_orders={} if rows.time else date_orders(typed, dates, spec.data.date_format),
        group=group.column if group else None,
        time=rows.time,
        holdout=holdout,
        class_values=class_values(target.classes),
        own_features=tuple(found.column for found in chosen.own),
        own_frame=rows.own_frame,
        schema=spec.saved_model.fitted.schema if spec.saved_model else rows.schema,
        origin=replace(typed.table, columns=named),
        shows_rows=spec.style.show_rows,
    )
    return with_lags(with_horizon(dataset, typed, spec), typed, spec)


def _named_columns(
    typed: TypedTable,
    names: Iterable[str],
    flag: str,
    features: Iterable[TypedColumn],
    problems: Problems,
) -> list[TypedColumn]:
    known = {match_key(found.column.name): found for found in features}

    def named(name: str) -> TypedColumn:
        return known.get(match_key(name)) or typed.column(typed.table.find(name, flag))

    found = filter(None, (problems.attempt(named, name) for name in names))
    return list({each.column.name: each for each in found}.values())
