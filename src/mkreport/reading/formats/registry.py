"""The formats that a table can be stored in. The content says which, whatever the suffix."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from mkreport.reading.formats.request import Request

if TYPE_CHECKING:
    from mkreport.reading.table import Table


@dataclass(frozen=True)
class Format:
    # A function from the content and a `Request` to a `Table`, imported when first needed.
    reader: str
    # A pattern that the start of the content matches.
    signature: bytes
    # The files of a folder or an archive that are taken for tables.
    suffixes: tuple[str, ...]


WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_HERE = "mkreport.reading.formats."
_MARK = rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?"

# The first that matches is used, and anything may be delimited text.
FORMATS = [
    Format(_HERE + "parquet:read_parquet", rb"PAR1[\x00-\x08\x0e-\x1f]", (".parquet", ".pq")),
    Format(
        _HERE + "spreadsheet:read_spreadsheet",
        rb"PK\x03\x04|\xd0\xcf\x11\xe0",
        WORKBOOK_SUFFIXES,
    ),
    Format(_HERE + "labelled:read_spss", rb"\$FL[23]@", (".sav", ".zsav")),
    Format(_HERE + "labelled:read_spss_portable", rb".{0,200}SPSS PORT FILE", (".por",)),
    Format(_HERE + "labelled:read_stata", rb"<stata_dta>|[h-s][\x01\x02]\x01", (".dta",)),
    Format(_HERE + "labelled:read_sas", rb"\0{12}\xc2\xea\x81\x60", (".sas7bdat",)),
    Format(_HERE + "labelled:read_sas_transport", rb"HEADER RECORD\*{7}LIB", (".xpt",)),
    Format(_HERE + "arff:read_arff", _MARK + rb"(?:\s|%[^\r\n]*+)*+(?i:@relation)", (".arff",)),
    Format(
        _HERE + "records:read_json",
        _MARK + rb'[\s\0]*+(?:\[[\s\0]*+[\]\[{]|\{[\s\0]*+["}])',
        (".json", ".jsonl", ".ndjson"),
    ),
    Format(
        _HERE + "delimited:read_delimited",
        rb"",
        (".csv", ".tsv", ".tab", ".psv", ".txt", ".dat", ".data"),
    ),
]


def read_format(content: bytes, request: Request) -> Table:
    found = next(entry for entry in FORMATS if re.match(entry.signature, content, re.DOTALL))
    table: Table = resolve_name(found.reader)(content, request)
    return table
