"""A column that is named as a sampling weight, an exposure or a frequency."""

import re
import shlex
from collections.abc import Iterator
from math import prod

import numpy as np

from mkreport.dataset.rows.duplicates import first_copies
from mkreport.errors import MkreportError, listing
from mkreport.plan.draft import Draft, keep_flags
from mkreport.plan.record import Action
from mkreport.reading.cells.kinds import MANY_VALUES
from mkreport.stats.resamples import Array
from mkreport.text import match_key

# After the task is settled, and before anything is measured.
RANK = 1
CODES = {"weight": "weighted", "exposure": "exposure_used"}
# Names are matched without their spaces and marks. A bare "weight" is usually kilograms, and so is
# a "sample weight" in a laboratory, a "base weight" or a "final weight".
_SURVEY = "sampling|samp|survey|svy|design|person|pers|per|household|hh|poststrat|raking|raked|ipw"
_WEIGHT = re.compile(
    rf"(?:{_SURVEY})(?:wt|wgt|wght)\d*|(?:sampling|samp|survey|svy|design|hh|p)weights?\d*"
    r"|fnlwgt|wt(?:mec|int|saf|dr)\w*|wtss\w*|llcpwt|[pw]+gtp|pspwght|anweight|asecwt|wtfinl|wtfa\w*"
)
# These name other things too, as "pw" does a petal's width, so their values must bear them out.
_MAYBE_WEIGHT = re.compile(r"pw|pwt|pwgt|ipw|iptw|sampleweights?|samplewt|finalwt|finalwgt")
_NEAR_ONE = 0.02
_EXPOSURE = re.compile(
    r"(?:person|policy|patient|vehicle|car|exposure)(?:years?|months?|days?|time)|pyears?|pyrs"
    r"|(?:time|years|months|days)atrisk|earnedexposure"
)
# These may be a dose, so the target must already have been taken for a count.
_MAYBE_EXPOSURE = re.compile(r"exposures?|expo")
_FREQUENCY = re.compile(r"freq|frequency|n|count|counts|nobs")
# A table of patterns has at least this share of all that its columns allow.
_DENSE = 0.05
_MOSTLY = 0.9


def act(draft: Draft) -> Draft:
    if not draft.accepted and draft.spec.data.frequency is None:
        _refuse_frequencies(draft)
    for role, signs in (("weight", _weights), ("exposure", _exposures)):
        if getattr(draft.spec.data, role) is None:
            pinned = (name for action in draft.pinned(CODES[role]) for name in action.columns)
            names = [*filter(_free(draft).__contains__, pinned if draft.accepted else signs(draft))]
            draft = _using(draft, role, names) if names else draft
    return draft


def _using(draft: Draft, role: str, names: list[str]) -> Draft:
    if len(names) > 1:
        raise MkreportError(
            f"{listing(names)} are each named like the {role} of a row. Choose one with --{role} "
            f"COLUMN or, if none is, add {keep_flags(names)}."
        )
    undo = keep_flags(names)
    action = Action.of(CODES[role], undo, (*names,), unweighted=draft.dataset.summary.target_mean)
    try:
        return draft.acting(action, spec=draft.spec_with("data", **{role: names[0]}))
    except MkreportError as error:
        raise MkreportError(
            f"{error} {names[0]!r} was taken for the {role} by its name; if it is not, add {undo}."
        ) from error


def _free(draft: Draft) -> list[str]:
    """The columns to which the user has given no job."""
    data, summary = draft.spec.data, draft.dataset.summary
    given = {*(data.features or ()), *data.keep, *data.segments}
    given |= {name for names in draft.spec.fitted_inputs for name in names or ()}
    unused = ("not_listed", "not_needed", "identifier", "row_counter", "unreadable")
    names = [feature.name for feature in summary.features if not feature.derived_from]
    names += [column.name for column in summary.set_aside if column.reason in unused]
    return [name for name in names if match_key(name) not in map(match_key, given)]


def _named(draft: Draft, *patterns: re.Pattern[str]) -> Iterator[tuple[str, Array]]:
    """Each free column of such a name that holds numbers, nearly all from 0 up, with those."""
    for name in _free(draft):
        if not any(pattern.fullmatch(_bare(name)) for pattern in patterns):
            continue
        column = next((c for c in draft.dataset.features if c.name == name), None)
        if column is None:  # as a segment, any column is read
            try:
                spec = draft.spec_with("data", segments=(name,))
                column = draft.assemble(spec, draft.roles).segments[0]
            except MkreportError:
                continue
        values = column.values[~column.gaps]
        if column.levels is None and len(values) and np.mean(values >= 0) >= _MOSTLY:
            yield name, values[values >= 0]


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _weights(draft: Draft) -> Iterator[str]:
    """A weight is one over a chance of being sampled, or has been scaled to a mean of 1."""
    for name, values in _named(draft, _WEIGHT, _MAYBE_WEIGHT):
        if len(np.unique(values[values > 0])) < 2:
            continue
        is_likely = values[values > 0].min() >= 1 or abs(values.mean() - 1) <= _NEAR_ONE
        if is_likely or _WEIGHT.fullmatch(_bare(name)):
            yield name


def _exposures(draft: Draft) -> Iterator[str]:
    spec, target = draft.spec, draft.dataset.target
    if draft.dataset.task.counts_events:
        patterns = [_EXPOSURE, _MAYBE_EXPOSURE]
    else:
        is_open = not (
            spec.data.task or spec.models or spec.evaluation.metric or spec.gates.require
        )
        are_counts = draft.dataset.task.is_ordered and target.min() >= 0 and not np.any(target % 1)
        patterns = [_EXPOSURE] if is_open and are_counts else []
    return (name for name, values in _named(draft, *patterns) if np.mean(values > 0) >= _MOSTLY)


def _refuse_frequencies(draft: Draft) -> None:
    """Only the user can know whether the rows are observations, or patterns of them."""
    dataset = draft.dataset
    for name, counts in _named(draft, _FREQUENCY):
        others = [c.values for c in (dataset.target_column, *dataset.features) if c.name != name]
        rows = np.flatnonzero(~draft.set_apart)
        others = [values[rows] for values in others]
        sizes = [len(np.unique(values)) for values in others]
        is_coarse = sizes[0] <= MANY_VALUES and 2 * max(sizes) <= len(rows)
        is_dense = _bare(name) == "freq" or len(rows) >= _DENSE * prod(sizes)
        are_counts = counts.max() > 1 and not np.any(counts % 1)
        if are_counts and is_coarse and is_dense and len(set(first_copies(others))) == len(rows):
            raise MkreportError(
                f"each of the {len(rows):,} rows is a different pattern, and {name!r} seems to "
                f"count the observations that have it. If so, add --frequency {shlex.quote(name)}. "
                f"If it is an ordinary column, add {keep_flags([name])}."
            )
