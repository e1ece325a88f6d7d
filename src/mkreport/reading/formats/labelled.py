"""An SPSS, Stata or SAS file to a table, with its labels and declared missing values."""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from mkreport.errors import MkreportError
from mkreport.reading.formats.calendars import calendar_cells
from mkreport.reading.formats.columns import column_name, table_from, with_text_codes
from mkreport.reading.formats.isolation import UnreadableError, isolated
from mkreport.reading.formats.registry import Request
from mkreport.reading.formats.values import cells_of, widened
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
        replace(
            _cells(column_name(variable.name, place), variable, program, request),
            label=variable.label,
        )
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


def _cells(name: str, variable: "Variable", program: str, request: Request) -> Cells:
    values = variable.values
    if isinstance(values, list):
        plain = cells_of(name, values)
    elif dated := calendar_cells(name, values.astype(float), program, variable.format):
        return dated
    else:
        plain = Cells.of_numbers(name, widened(values) if values.dtype == np.float32 else values)
    gap_words = set(request.spec.na)
    labels = _levels(variable.value_labels, gap_words)
    if not labels:
        return plain
    plain = replace(plain, value_labels=labels)
    codes = plain.labels.levels or ()
    used = [code for code in codes if not {code, labels.get(code)} & gap_words]
    labelled = {code: labels[code] for code in used if code in labels}
    if labelled and (len(labelled) == len(used) or variable.nominal or plain.native is None):
        return plain.as_labelled(labels)
    _mention_odd_codes(name, labelled, used, request)
    return plain


def _levels(value_labels: dict[Any, str], gap_words: set[str]) -> dict[str, str]:
    """Each code's level. Codes that share a label stay apart, and a gap stays a gap."""
    labels = {label_of(code): tidy(str(text)) for code, text in value_labels.items()}
    labels = {code: text for code, text in labels.items() if text and code not in gap_words}
    uses = Counter(labels.values())
    return {
        code: text if uses[text] == 1 or text in gap_words else f"{text} ({code})"
        for code, text in labels.items()
    }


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
