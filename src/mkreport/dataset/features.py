"""Choose the columns that models see, and say why each other one is set aside."""

from collections.abc import Mapping

import numpy as np

from mkreport.dataset.dataset import FEWEST_ROWS_TO_NAME
from mkreport.errors import MkreportError
from mkreport.reading.cells.dates import holds_dates
from mkreport.reading.cells.kinds import ColumnReader
from mkreport.reading.column import Column
from mkreport.reading.table import Cells
from mkreport.results.data import Feature, SetAside, SetAsideReason
from mkreport.spec.schema import Spec
from mkreport.text import match_key


def choose_features(
    reader: ColumnReader, spec: Spec, roles: Mapping[str, SetAsideReason | None]
) -> tuple[tuple[Column, ...], tuple[SetAside, ...]]:
    """`roles` holds the columns with another job, and the reason to list for each, if any."""
    table = reader.table
    excluded = {table.find(name, "--exclude").name for name in spec.data.exclude}
    listed = [table.find(name, "--feature").name for name in spec.data.features or ()]
    for name in listed:
        if name in roles and roles[name] not in ("group", "time"):
            raise MkreportError(
                f"{name!r} cannot be a feature, as it is the target, the holdout column or a "
                "column of predictions."
            )

    def reason_for(cells: Cells) -> SetAsideReason | None:
        if cells.name in excluded:
            return "excluded"
        if cells.name not in listed:
            if cells.name in roles:
                return roles[cells.name]
            if not spec.fits_models:
                return "not_needed"
            if spec.data.features is not None:
                return "not_listed"
        reason = reader.reason_to_set_aside(cells)
        insisted = cells.name in listed or cells.name in reader.kinds
        return None if insisted and reason not in ("empty", "constant") else reason

    features, set_aside = {}, []
    for cells in table.columns:
        if cells.name in roles and roles[cells.name] is None:
            continue
        if reason := reason_for(cells):
            set_aside.append(SetAside(name=cells.name, reason=reason))
        elif spec.fits_models:
            features[cells.name] = reader.column(cells)
    if spec.fits_models and not features:
        reasons = "; ".join(f"{c.name!r}: {c.reason.replace('_', ' ')}" for c in set_aside[:8])
        raise MkreportError(
            "no usable feature is left to predict from"
            + (f" ({reasons}). To use a column anyway, name it with --feature." if reasons else ".")
        )
    order = dict.fromkeys(listed) if listed else sorted(features, key=match_key)
    return tuple(features[name] for name in order if name in features), tuple(set_aside)


def date_columns(reader: ColumnReader, set_aside: tuple[SetAside, ...]) -> tuple[str, ...]:
    known = {column.name for column in set_aside if column.reason == "date"}
    return tuple(
        cells.name
        for cells in reader.table.columns
        if cells.name in known or (reader.numbers[cells.name].unread.any() and holds_dates(cells))
    )


def describe(column: Column) -> Feature:
    present = column.values[~column.gaps]
    missing = len(column.values) - len(present)
    if column.levels is None:
        low, middle, high = np.quantile(present, [0.25, 0.5, 0.75]).tolist()
        return Feature(
            name=column.name,
            kind="number",
            missing=missing,
            distinct=len(np.unique(present)),
            quartiles=(low, middle, high),
        )
    counts = np.bincount(present, minlength=1)
    nameable = counts.max() >= FEWEST_ROWS_TO_NAME
    return Feature(
        name=column.name,
        kind="category",
        missing=missing,
        distinct=len(column.levels),
        commonest=column.levels[counts.argmax()] if nameable else None,
        commonest_share=counts.max() / len(column.values) if nameable else None,
    )
