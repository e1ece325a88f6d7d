"""What a row counts for: its sampling weight, its frequency and its exposure."""

from dataclasses import replace

import numpy as np

from mkreport.dataset.dataset import Dataset
from mkreport.dataset.features import Roles
from mkreport.dataset.set_aside import is_free_text, reason_to_set_aside
from mkreport.errors import MkreportError, Problems
from mkreport.reading.cells.kinds import MANY_VALUES
from mkreport.reading.cells.names import is_counter
from mkreport.reading.column import Column
from mkreport.reading.limits import MOST_OBSERVATIONS
from mkreport.reading.table import Cells, Table
from mkreport.reading.typed import TypedTable
from mkreport.results.data import Feature, Frequencies, SetAsideReason
from mkreport.results.scores import Supplied
from mkreport.spec.schema import DataSpec
from mkreport.stats.resamples import Array
from mkreport.stats.rounding import FEWEST_ROWS_TO_NAME
from mkreport.stats.summaries import effective_rows, mean, quantiles, with_mean_one
from mkreport.tasks.task import Output
from mkreport.text import match_key

ROLES: tuple[SetAsideReason, ...] = ("weight", "frequency", "exposure", "duration")
# A count that is divided by its exposure and multiplied again may be off in its last digit.
_DIGITS = 9


def named_columns(table: Table, spec: DataSpec) -> dict[SetAsideReason, Cells]:
    """The column for each of those roles that the spec gives out."""
    named = {role: getattr(spec, role) for role in ROLES}
    return {role: table.find(name, f"--{role}") for role, name in named.items() if name is not None}


def weight_roles(table: Table, spec: DataSpec, problems: Problems) -> Roles:
    jobs = {match_key(name): "a feature" for name in spec.features or ()}
    jobs |= {match_key(name): "a column of predictions" for name in spec.predictions}
    jobs[match_key(spec.target)] = "the target"
    found = named_columns(table, spec)
    for role, cells in found.items():
        if job := jobs.get(match_key(cells.name)):
            problems.add(f"{cells.name!r} is both {job} and the {role} column.")
            raise problems.error()
        jobs[match_key(cells.name)] = f"the {role} column"
    return {cells.name: role for role, cells in found.items()}


def checked_amounts(typed: TypedTable, cells: Cells, role: str, usable: Array) -> Array:
    """The column's numbers. In the `usable` rows, none may be text, missing or negative."""
    table, numbers = typed.table, typed.numbers[cells.name]
    values = numbers.values
    if (numbers.ambiguous & usable).any():
        typed.number_column(cells)  # it refuses, and names the flag that settles the marks
    faults = {
        "is not a number": numbers.unread,
        "is negative": values < 0,
        "is not a whole number of observations": (values % 1 > 0) & (role == "frequency"),
    }
    for fault, found in faults.items():
        if rows := np.flatnonzero(found & usable).tolist():
            more = f", like {len(rows) - 1:,} more of its cells" * (len(rows) > 1)
            advice = f"Correct it, or {table.skip_advice(*rows)}."
            if "whole" in fault:
                advice = "For sampling weights, use --weight."
            raise MkreportError(
                f"{table.cell(cells, rows[0])}, which {fault}{more}, so it is no {role}. {advice}"
            )
    table.refuse_missing(cells, role, np.isnan(values) & usable)
    if usable.any() and not values[usable].any():
        raise MkreportError(
            f"{table.cell(cells, int(usable.argmax()))}, and so does every other usable row, so "
            f"none would count. Name another column with --{role}."
        )
    if role == "frequency" and (total := values[usable].sum()) > MOST_OBSERVATIONS:
        raise MkreportError(
            f"the frequencies in {cells.name!r} add up to {total:,.0f} observations, and the limit "
            f"is {MOST_OBSERVATIONS:,}. With --weight in place of --frequency there is no limit, "
            "but each row counts as one observation, so the intervals are wider."
        )
    return values


def frequencies_of(
    typed: TypedTable, spec: DataSpec, used: Array, earlier: Frequencies | None = None
) -> Frequencies | None:
    """`used` are the indexes of the repeated rows. `earlier` is of a table before this one."""
    if spec.frequency is None:
        return None
    name = typed.table.find(spec.frequency, "--frequency").name
    rows, zeros = (earlier.rows, earlier.zero_rows) if earlier else (0, 0)
    zeros += int(np.sum(typed.numbers[name].values == 0))
    return Frequencies(column=name, rows=rows + len(np.unique(used)), zero_rows=zeros)


def row_names(typed: TypedTable, spec: DataSpec) -> Roles:
    """The columns that name the table's rows, which would not show once the rows are repeated."""
    insisted = set(map(match_key, (*(spec.features or ()), *spec.keep, *typed.kinds)))
    columns = [
        cells
        for cells in typed.table.columns
        if match_key(cells.name) not in insisted
        # In a short table, a column of few values may well differ in every row.
        and (len(typed.table) > MANY_VALUES or not cells.named or is_counter(cells.name))
    ]
    found = {cells.name: reason_to_set_aside(cells, typed.numbers[cells.name]) for cells in columns}
    # A model would know a line by its text, and be scored on that line's other observations.
    found |= {cells.name: "identifier" for cells in columns if is_free_text(cells)}
    return {name: why for name, why in found.items() if why in ("row_counter", "identifier")}


def sampling_weights(column: Column | None, rows: int) -> Array:
    """Scaled to a mean of 1, so that their unit changes nothing."""
    if column is None:
        return np.broadcast_to(1.0, rows)
    # Their last digits depend on the unit, and would settle a tie between two splits of a tree.
    digits, exponents = np.frexp(with_mean_one(column.values))
    return np.asarray(np.ldexp(digits.round(11), exponents))


def with_weighted_summary(dataset: Dataset) -> Dataset:
    """The summary's shares, means and quartiles, under the dataset's final weights."""
    weights, task, summary = dataset.weights, dataset.task, dataset.summary
    outcomes = dataset.target == task.positive if task.ranks_rows else dataset.target
    has_mean = task.ranks_rows or task.is_ordered
    update: dict[str, object] = {
        "effective_rows": effective_rows(weights),
        "target_mean": mean(outcomes, weights) if has_mean else None,
    }
    if dataset.is_weighted:
        pairs = zip(summary.features, dataset.features, strict=True)
        update["features"] = tuple(_weighted(feature, c, weights) for feature, c in pairs)
        if not task.is_ordered:
            totals = np.bincount(dataset.target, weights, len(task.classes))
            update["class_shares"] = tuple((totals / totals.sum()).tolist())
        about = {name: _weighted_supplied(dataset, name) for name in dataset.about_supplied}
        dataset = replace(dataset, about_supplied=about)
    return replace(dataset, summary=summary.model_copy(update=update))


def _weighted_supplied(dataset: Dataset, name: str) -> Supplied:
    about = dataset.about_supplied[name]
    if about.mean is None:
        return about
    scored = dataset.scored(np.arange(len(dataset.target)), dataset.supplied[name])
    average = scored.mean(scored.own_scores)
    is_turned = about.is_reversed and about.holds == "probabilities"
    return about.model_copy(update={"mean": 1 - average if is_turned else average})


def _weighted(feature: Feature, column: Column, weights: Array) -> Feature:
    counted = ~column.gaps & (weights > 0)
    if not counted.any():
        return feature
    values, update = column.values[counted], dict[str, object]()
    if feature.quartiles:
        found = quantiles(values, [0.25, 0.5, 0.75], weights[counted])
        update = {"quartiles": tuple(found.tolist())}
    elif feature.commonest is not None and column.levels:
        # Only a level with as many rows as privacy asks for may be named.
        totals = np.bincount(values, weights[counted])
        level = int(totals.argmax())
        is_named = np.sum(column.values == level) >= FEWEST_ROWS_TO_NAME
        update = {
            "commonest": column.levels[level] if is_named else None,
            "commonest_share": float(totals[level] / weights.sum()) if is_named else None,
        }
    return feature.model_copy(update=update)


def as_rates(dataset: Dataset) -> Dataset:
    """A count as a rate, weighted by its exposure. Supplied expected counts are divided too."""
    if (exposure := dataset.exposure) is None:
        return dataset
    rates, weights = dataset.target / exposure, with_mean_one(dataset.weights * exposure)
    if np.allclose(rates, rates[0], rtol=10**-_DIGITS, atol=0):
        summary = dataset.summary
        raise MkreportError(
            f"the target {summary.target!r} is the same multiple of {summary.exposure!r} in every "
            "row, so there is no rate to predict. Check --target and --exposure."
        )
    return replace(
        dataset,
        summary=dataset.summary.model_copy(update={"target_mean": mean(rates, weights)}),
        schema=replace(dataset.schema, exposure=dataset.summary.exposure),
        target=rates,
        weights=weights,
        supplied={name: Output(own.values / exposure) for name, own in dataset.supplied.items()},
    )


def as_counted(dataset: Dataset) -> tuple[Array, Array]:
    """The target as the table has it, and the sampling weights."""
    if (exposure := dataset.exposure) is None:
        return dataset.target, dataset.weights
    sampling = with_mean_one(dataset.weights / exposure).round(_DIGITS)
    return (dataset.target * exposure).round(_DIGITS), sampling
