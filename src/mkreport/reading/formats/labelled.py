"""An SPSS, Stata or SAS file to a table, with its labels and declared missing values."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mkreport.errors import MkreportError
from mkreport.reading.formats.columns import column_name, table_from, with_text_codes
from mkreport.reading.formats.isolation import UnreadableError, isolated
from mkreport.reading.formats.request import Request
from mkreport.reading.formats.values import category_cells, cells_of, widened
from mkreport.reading.table import Cells, Table
from mkreport.results.data import Reading
from mkreport.text import label_of, tidy

if TYPE_CHECKING:
    from mkreport.reading.formats.variables import Variable


def _read(program: str, reader: str, content: bytes, request: Request) -> Table:
    try:
        variables = isolated(
            "mkreport.reading.formats.variables:fetch_variables",
            reader,
            content,
            request.spec.encoding,
        )
    except UnreadableError as error:
        raise MkreportError(
            f"it cannot be read as a file from {program} ({error}). Export it again or, if its "
            "text is at fault, name the encoding with --encoding."
        ) from error
    columns = [
        replace(_cells(column_name(variable.name, place), variable, request), label=variable.label)
        for place, variable in enumerate(variables)
    ]
    columns = with_text_codes(columns, request.spec.target)
    rows = len(variables[0].values) if variables else 0
    return table_from(columns, np.arange(1, rows + 1), Reading(format=program.lower()))


read_spss = partial(_read, "SPSS", "read_sav")
read_spss_portable = partial(_read, "SPSS", "read_por")
read_stata = partial(_read, "Stata", "read_dta")
read_sas = partial(_read, "SAS", "read_sas7bdat")
read_sas_transport = partial(_read, "SAS", "read_xport")


def _cells(name: str, variable: "Variable", request: Request) -> Cells:
    values = variable.values
    if isinstance(values, list):
        plain = cells_of(name, values)
    else:
        values = widened(values) if values.dtype == np.float32 else values
        plain = Cells.of_numbers(name, values)
    if not variable.value_labels:
        return plain
    places, distinct = pd.factorize(pd.Series(values))
    labels = {label_of(code): tidy(str(text)) for code, text in variable.value_labels.items()}
    codes = [label_of(code) for code in distinct]
    used = [code for code in codes if code and not {code, labels.get(code)} & {*request.spec.na}]
    labelled = {code: labels[code] for code in used if labels.get(code)}
    if labelled and (len(labelled) == len(used) or variable.nominal or plain.native is None):
        levels = _levels(used, labelled)
        column = category_cells(name, [*map(levels.get, codes), None])
        return column.take(np.where(places < 0, len(codes), places))
    _mention_odd_codes(name, labelled, used, request)
    return plain


def _levels(codes: list[str], labels: dict[str, str]) -> dict[str, Any]:
    """Codes that share a label stay apart."""
    texts = pd.Series({code: labels.get(code, code) for code in codes})
    return dict(texts.mask(texts.duplicated(keep=False), texts + " (" + texts.index + ")"))


def _mention_odd_codes(
    name: str, labelled: dict[str, str], used: list[str], request: Request
) -> None:
    """A scale may label its ends, but a labelled code that stands apart from it is a stand-in."""
    scale = np.sort([float(code) for code in used if code not in labelled])
    if len(scale) < 2:
        return
    # One step past the scale is its end, unless that crosses into the negative numbers.
    reach = 1.5 * np.diff(scale).max()
    low, high = max(scale[0] - reach, 0 if scale[0] >= 0 else -np.inf), scale[-1] + reach
    for code, label in labelled.items():
        if not low <= float(code) <= high:
            request.progress.notice(
                f"in the column {name!r}, {code} has the label {label!r} and was read as a number. "
                f"If it stands for a gap, add --na={code}."
            )
