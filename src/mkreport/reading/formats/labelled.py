"""An SPSS, Stata or SAS file to a table, with its labels, dates and declared missing values."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from mkreport.errors import MkreportError
from mkreport.reading.formats.columns import column_name, table_from, with_text_codes
from mkreport.reading.formats.isolation import UnreadableError, isolated
from mkreport.reading.formats.registry import Request
from mkreport.reading.formats.values import cells_of, clock_text, widened
from mkreport.reading.table import Cells, Table
from mkreport.results.data import Reading
from mkreport.stats.resamples import Array
from mkreport.text import label_of, tidy

if TYPE_CHECKING:
    from mkreport.reading.formats.variables import Variable

# These programs store a date or a time as a number, and its display format says what of.
Kind = Literal["date", "moment", "clock", "duration", "week"]

_DAY = 86_400
_SECONDS_TO_1960 = int(np.datetime64("1960-01-01", "s").astype(int))
_SECONDS_TO_SPSS = int(np.datetime64("1582-10-14", "s").astype(int))
_FIRST, _LAST = np.array(["0001-01-01", "9999-12-31T23:59:59"], "M8[s]").astype(int)
# The months that began just after a leap second.
_LEAPS = (
    "1972-07 1973-01 1974-01 1975-01 1976-01 1977-01 1978-01 1979-01 1980-01 1981-07 1982-07 "
    "1983-07 1985-07 1988-01 1990-01 1991-01 1992-07 1993-07 1994-07 1996-01 1997-07 1999-01 "
    "2006-01 2009-01 2012-07 2015-07 2017-01"
)
_WIDTH = r"\d*\.?\d*"
_STATA_CLOCKS = r"%-?t[cC](?:[Hh]{2}|MM|mm|SS|[AaPp]\.?[Mm]|[\W_s])+"
_SAS_ISO = "(?:[BE]|IS)8601"
_SAS_DATES = (
    "DATE|DAY|(?:DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|YYMON|MONYY|MONNAME|MONTH|DOWNAME"
    "|JULDAY|JULIAN|PDJUL[GI]|QTRR?|(?:WEEK|WORD)DAT[EX]|WEEKDAY|(?:YY)?WEEK[UVW]|YEAR|NLDATE[A-Z]*"
    "|[A-Z]{3}DF(?:DD|DE|DN|DWN|MN|MY|WDX|WKX)|J?NENGOW?|MINGUO|HDATE|HEBDATE|JDATE[A-Z]+"
    f"|{_SAS_ISO}DA"
)
_SAS_MOMENTS = (
    "DATETIME|DATEAMPM|MDYAMPM|DT(?:DATE|MONYY|WKDATX|WEEKV|YEAR|YYQC)|NLDATM[A-Z]*|[A-Z]{3}DFDT"
    f"|JDATET|{_SAS_ISO}(?:D[NTXZ]|LX)"
)
_SAS_CLOCKS = f"TIME|TIMEAMPM|TOD|HHMM|HOUR|NLTIM(?:E|AP)|{_SAS_ISO}(?:T[MXZ]|LZ)"


def _read(program: str, reader: str, content: bytes, request: Request) -> Table:
    try:
        fetch = "mkreport.reading.formats.variables:fetch_variables"
        variables = isolated(fetch, reader, content, request.spec.encoding)
    except UnreadableError as error:
        raise MkreportError(
            f"it cannot be read as a file from {program} ({error}). Export it again or, if its "
            "text is at fault, name the encoding with --encoding."
        ) from error
    columns = [
        replace(_cells(column_name(each.name, place), each, program, request), label=each.label)
        for place, each in enumerate(variables)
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
    elif dated := _calendar_cells(name, values.astype(float), program, variable.format):
        return dated
    else:
        plain = Cells.of_numbers(name, widened(values) if values.dtype == np.float32 else values)
    missing_words = set(request.spec.na)
    labels = _levels(variable.value_labels, missing_words)
    if not labels:
        return plain
    plain = replace(plain, value_labels=labels)
    codes = plain.labels.levels or ()
    used = [code for code in codes if not {code, labels.get(code)} & missing_words]
    labelled = {code: labels[code] for code in used if code in labels}
    if labelled and (len(labelled) == len(used) or variable.nominal or plain.native is None):
        return plain.as_labelled(labels)
    _mention_odd_codes(name, labelled, used, request)
    return plain


def _levels(value_labels: dict[Any, str], missing_words: set[str]) -> dict[str, str]:
    """Each code's level. Codes that share a label stay apart, and missing stays missing."""
    labels = {label_of(code): tidy(str(text)) for code, text in value_labels.items()}
    labels = {code: text for code, text in labels.items() if text and code not in missing_words}
    uses = Counter(labels.values())
    return {
        code: text if uses[text] == 1 or text in missing_words else f"{text} ({code})"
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


def _since(start: int, seconds_each: float, counts: Array) -> Array:
    return start + seconds_each * counts


def _months(months_each: int, counts: Array) -> Array:
    months = np.clip(counts * months_each, -1e6, 1e6).astype("m8[M]")
    return np.asarray((np.datetime64("1960-01") + months).astype("M8[s]").astype(float))


def _less_leaps(milliseconds: Array) -> Array:
    seconds = _MILLISECONDS(milliseconds)
    leaps = np.array(_LEAPS.split(), "M8[s]").astype(int)
    return seconds - np.searchsorted(leaps + np.arange(len(leaps)), seconds, "right")


_DAYS = partial(_since, _SECONDS_TO_1960, _DAY)
_MILLISECONDS = partial(_since, _SECONDS_TO_1960, 0.001)
_SPSS = partial(_since, _SECONDS_TO_SPSS, 1)
_AS_STORED = partial(_since, 0, 1)
# By program: a pattern for the formats, what they show, and the stored numbers in seconds (since
# 1970, for a date). The first that matches counts.
_FORMATS: dict[str, list[tuple[str, Kind, Callable[[Array], Array]]]] = {
    "Stata": [
        (_STATA_CLOCKS, "clock", partial(_since, 0, 0.001)),
        ("%-?tc.*", "moment", _MILLISECONDS),
        ("%-?tC.*", "moment", _less_leaps),
        ("%-?t?d.*", "date", _DAYS),
        ("%-?tw.*", "week", _AS_STORED),
        ("%-?tm.*", "date", partial(_months, 1)),
        ("%-?tq.*", "date", partial(_months, 3)),
        ("%-?th.*", "date", partial(_months, 6)),
    ],
    "SAS": [
        (f"(?i:{_SAS_MOMENTS}){_WIDTH}", "moment", partial(_since, _SECONDS_TO_1960, 1)),
        (f"(?i:{_SAS_DATES}){_WIDTH}", "date", _DAYS),
        (f"(?i:{_SAS_CLOCKS}){_WIDTH}", "clock", _AS_STORED),
        (f"(?i:MMSS){_WIDTH}", "duration", _AS_STORED),
    ],
    "SPSS": [
        (f"(?:DATETIME|YMDHMS){_WIDTH}", "moment", _SPSS),
        (f"(?:[AEJS]?DATE|QYR|MOYR|WKYR){_WIDTH}", "date", _SPSS),
        (f"TIME{_WIDTH}", "clock", _AS_STORED),
        (f"[DM]TIME{_WIDTH}", "duration", _AS_STORED),
    ],
}


def _calendar_cells(name: str, values: Array, program: str, format: str) -> Cells | None:
    """The numbers spelt as dates or times, or None if the format is one of plain numbers."""
    found = next((entry for entry in _FORMATS[program] if re.fullmatch(entry[0], format)), None)
    if found is None:
        return None
    _, kind, in_seconds = found
    known = np.isfinite(values)
    distinct = np.unique(values[known])
    seconds = in_seconds(distinct)
    # A stand-in far outside the calendar stays a number, and is reported as no date.
    is_possible = (seconds >= _FIRST) & (seconds <= _LAST)
    texts = np.array([*map(label_of, distinct.tolist()), None], object)
    texts[:-1][is_possible] = _spelt(kind, seconds[is_possible])
    cells = cells_of(name, texts.tolist()).take(np.searchsorted(distinct, values))
    return Cells(name, cells.text, declared=None if kind in ("clock", "duration") else "date")


def _spelt(kind: Kind, seconds: Array) -> list[str]:
    if kind == "week":  # Stata's years have 52 each
        return [f"{1960 + week // 52:.0f}-W{week % 52 + 1:02.0f}" for week in seconds]
    if kind == "duration":  # with its days, it cannot be taken for a time of day
        return [f"{length // _DAY:.0f} days {clock_text(length % _DAY)}" for length in seconds]
    if kind == "clock":
        # Stata's times of day may carry a date that the format hides.
        return [clock_text(time % _DAY if abs(time) > 3_650 * _DAY else time) for time in seconds]
    moments = np.round(seconds * 1_000).astype("M8[ms]")
    texts = np.datetime_as_string(moments, "D" if kind == "date" else "ms").tolist()
    return [text.replace("T", " ").removesuffix(".000") for text in texts]
