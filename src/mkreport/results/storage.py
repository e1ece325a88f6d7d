"""Results to and from JSON."""

import json
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from mkreport.errors import MkreportError, cause_of
from mkreport.results.migrations import migrate
from mkreport.results.report import FORMAT, Results


def to_json(results: Results) -> bytes:
    return results.model_dump_json(indent=1).encode() + b"\n"


def read_results(path: Path) -> Results:
    try:
        stored = json.loads(path.read_bytes())
    except OSError as error:
        raise MkreportError(f"cannot read it: {cause_of(error)}.") from error
    except (ValueError, RecursionError) as error:
        raise MkreportError(f"it is not whole JSON ({error}). Build the report again.") from error
    return results_of(stored)


def results_of(stored: Any) -> Results:
    """From parsed JSON of this format or an earlier one."""
    version = stored.get("format") if isinstance(stored, dict) else None
    if not isinstance(version, int) or version < 1:
        raise MkreportError(
            "it is not a mkreport results file. To report on a table, save that as CSV or Parquet."
        )
    if version > FORMAT:
        raise MkreportError(
            f"it has results format {version}, from a newer mkreport; this one reads up to "
            f"format {FORMAT}. Upgrade mkreport."
        )
    try:
        migrate(stored)
    except (LookupError, TypeError, AttributeError, ValueError, ZeroDivisionError) as error:
        raise MkreportError(
            f"the results are damaged ({cause_of(error)}). Build the report again."
        ) from error
    try:
        return Results.model_validate(stored)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(str(part) for part in first["loc"]) or "the top level"
        raise MkreportError(
            f"the results are damaged at {place}: {first['msg']}. Build the report again."
        ) from error
