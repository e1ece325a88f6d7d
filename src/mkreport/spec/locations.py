"""What the text of a source stands for, and what may be shown of it."""

import os
import re
from pathlib import Path
from urllib.parse import quote

from mkreport.errors import MkreportError

# What stands for a URL wherever one would be written down.
URL_VARIABLE = "${DATABASE_URL}"

_URL = re.compile(r"[A-Za-z][\w+.:-]+://")
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_SQLITE = re.compile(r"sqlite(?:\+pysqlite)?:///(?:file:)?([^?]*)(?:\?.*)?")
# The name after the last slash, unless an @ further on shows that to be part of a password.
_DATABASE_NAME = re.compile(r"[^/]+//(?:[^?]*@)?[^/@?]*/([\w-][\w.-]*)(?:\?[^@]*)?")
_ONLY_VARIABLES = re.compile(r"\$|[\w+]+://(?:[\w$.-]*(?::\$)?@)?\$(?::(?:\d+|\$))?(?:/[\w$.-]*)?")
# A URL with a slip in it, or a driver's own connection string.
_MAY_HOLD_PASSWORD = re.compile(r"^[^/]*:[^\\]*@|:/.*@|(?i:password|pwd)\s*=")
_WILDCARD = re.compile(r"[*?]|\[.+\]")
_STAMP = re.compile(rb'"stamp"\s*:\s*"mkreport-')
_RESULTS_START = re.compile(rb'\s*(?:\{\s*"format"\s*:\s*\d|(?:\{\s*(?:"\w*"?:?\s*)?)?$)')
_SECOND_RECORD = re.compile(rb"\}\s*\n\s*\{")
_RESULTS_BYTES = 1_000_000


def is_url(source: str) -> bool:
    return _URL.match(source) is not None


def is_database(source: str) -> bool:
    return is_url(source) or _VARIABLE.fullmatch(source) is not None


def is_results(source: str) -> bool:
    """A .json file is results, whole or damaged, unless its content says that it is a table."""
    if not source.lower().endswith(".json") or is_database(source) or split_pattern(source)[1]:
        return False
    try:
        with Path(source).open("rb") as file:
            start = file.read(_RESULTS_BYTES)
    except IsADirectoryError:
        return False
    except (OSError, ValueError):
        return True
    if start.lstrip().startswith(b"[") or _SECOND_RECORD.search(start):
        return False
    return bool(_RESULTS_START.match(start) or _STAMP.search(start))


def split_pattern(source: str, folder: Path = Path()) -> tuple[Path, str | None]:
    """The folder that a pattern starts from, and the pattern; None if the source is no pattern."""
    parts = Path(source).parts
    for place, part in enumerate(parts):
        # A name with brackets in it is itself, where it exists.
        if _WILDCARD.search(part) and not os.path.lexists(folder.joinpath(*parts[: place + 1])):
            return folder.joinpath(*parts[:place]), "/".join(parts[place:])
    return folder / source, None


def expanded(url: str) -> str:
    """The URL with each ${NAME} read from the environment."""

    def value(variable: re.Match[str]) -> str:
        found = os.environ.get(variable[1])
        if not found:
            raise MkreportError(f"the environment variable {variable[1]} is not set. Set it.")
        is_login = "://" in url[: variable.start()] and "@" in url[variable.end() :]
        return quote(found, safe="") if is_login else found

    return _VARIABLE.sub(value, url)


def sqlite_path(url: str) -> str | None:
    found = _SQLITE.fullmatch(url)
    return found[1] if found else None


def database_name(url: str) -> str:
    """The database's own name, where that is sure to be no part of a host or a password."""
    if file := sqlite_path(url):
        return Path(file).stem
    found = _DATABASE_NAME.fullmatch(url)
    return found[1] if found else "database"


def without_secrets(url: str) -> str:
    """The URL if it spells out no host or password, and else a variable that could hold it."""
    if sqlite_path(url) is not None or _ONLY_VARIABLES.fullmatch(_VARIABLE.sub("$", url)):
        return url
    return URL_VARIABLE


def shown(source: str) -> str:
    """A source as the terminal names it."""
    if is_url(source) and sqlite_path(source) is None:
        return database_name(source)
    is_slip = _MAY_HOLD_PASSWORD.search(source) and not os.path.lexists(source)
    return "database" if is_slip else source


def in_command(source: str) -> str:
    """A source as a report's command names it, with no folder either."""
    if file := sqlite_path(source):
        return Path(file).name
    if is_database(source):
        return without_secrets(source)
    return split_pattern(source)[1] or Path(source).name or "."


def default_name(source: str) -> str:
    if is_database(source):
        return database_name(source)
    base, pattern = split_pattern(source)
    if pattern:
        start = re.split(r"[*?\[/]", pattern)[0].rstrip("-_. ")
        return start or base.resolve().name or "report"
    if os.path.isdir(source):  # noqa: PTH112 (this one never raises)
        return base.resolve().name.removesuffix(".parquet") or "report"
    return Path(base.stem).stem if base.suffix.lower() in (".gz", ".zip") else base.stem
