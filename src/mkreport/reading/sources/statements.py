"""What the text of a query tells: whether it only reads, its order of rows, and its literals."""

import re
from collections.abc import Collection
from typing import Any

from mkreport.errors import MkreportError
from mkreport.text import tidy

_COMMENT = r"--[^\n]*|/\*.*?\*/"
# MySQL runs the contents of /*! ... */, and 1--1 is a sum there.
_MYSQL = (r"(?:#|--(?=\s))[^\n]*|/\*(?!M?!).*?\*/", r"{single}|{double}|`[^`]*`")
# The comments and quoted forms of each dialect that can be made read-only.
_SYNTAX = {
    "mysql": _MYSQL,
    "mariadb": _MYSQL,
    "postgresql": (
        r"--[^\r\n]*|/\*(?:/\*.*?\*/|.)*?\*/",
        r"""\bE{escaped}|{single}|"[^"]*"|(?<![\w$])(?P<tag>\$\w*\$).*?(?P=tag)""",
    ),
    "sqlite": (_COMMENT, r"""'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]"""),
}
_OTHER_SYNTAX = (_COMMENT, r"""{single}|"[^"]*"|`[^`]*`|\[[^\]'"]*\]""")
# These take a word in double quotes for text: always, or when it names no column.
_DOUBLE_QUOTES_TEXT = ("mysql", "mariadb", "sqlite")
_NUMBER = r"(?<![\w$])\.?\d[\w.]*"

_SELECT = re.compile(r"[\s(\ufeff]*(?:select|with|values|table)\b", re.IGNORECASE)
# Even a read-only transaction lets SELECT INTO write a file.
_WRITES = r";|\binto\b|(?<=[()])\s*(?:delete\s+from|update(?=\s+\S+\s+set\b))\b"
# SQL Server needs no semicolon between statements, and no rollback undoes a step of a sequence.
_WRITES_ELSEWHERE = (
    r"|(?<!\.)\b(?:insert|update|delete|merge|create|alter|drop|truncate|grant|revoke|deny|commit"
    r"|exec|execute|call|backup|restore|dbcc|kill|shutdown|disable|enable)\b"
    r"|\b(?:nextval|next\s+value\s+for)\b"
)
_ORDER_BY = re.compile(r"\border\s+by\b(.*?)(?:\b(?:limit|offset|fetch)\b|$)", re.I | re.DOTALL)
_DIRECTION = re.compile(r"\s(?:asc|desc|nulls\s+(?:first|last))\b", re.IGNORECASE)


def check_only_reads(query: str, dialect: Any) -> None:
    """Refuse anything but a single SELECT, since other statements can end a read-only mode."""
    writes = _WRITES if dialect.name in _SYNTAX else _WRITES + _WRITES_ELSEWHERE
    for code in _without_quoted(query, dialect):
        if not _SELECT.match(code):
            cause = "it does not start with SELECT or WITH. Correct it."
        elif not (found := re.search(writes, code, re.IGNORECASE)):
            continue
        elif found[0] == ";":
            cause = "it goes on after a semicolon. Keep the SELECT alone."
        else:
            word = " ".join(found[0].upper().split())
            cause = f"it has {word}. Remove that or, if it is a name, quote it."
        raise MkreportError(f"the query must be one statement that only reads, and {cause}")


def ordering_terms(query: str, dialect: Any) -> list[str]:
    """The terms of the query's own ORDER BY; one within brackets does not order the rows."""
    code, count = _without_quoted(query, dialect)[0], 1
    while count:
        # Brackets around the whole query are kept.
        code, count = re.subn(r"(?!^\([^()]*\)$)\([^()]*\)", " ? ", code)
    found = _ORDER_BY.search(code)
    return [_DIRECTION.sub("", term).strip() for term in found[1].split(",")] if found else []


def masked(query: str, database: str, columns: Collection[str]) -> str:
    """The query with ? for each text or number, and with no comment. `columns` are its result's."""
    shown = list(query)
    for escapes in (False, True):  # the server's setting decides which reading holds
        for found in re.finditer(f"{_comment_or_quoted(database, escapes)}|{_NUMBER}", query):
            text, may_be_text = found[0], database in _DOUBLE_QUOTES_TEXT
            if text[0] in "`[" or (text[0] == '"' and (text[1:-1] in columns or not may_be_text)):
                continue
            mark = " " if found["comment"] else "?"
            shown[found.start() : found.end()] = [mark, *[""] * (len(text) - 1)]
    return tidy(re.sub(r"\?+", "?", "".join(shown)))


def _comment_or_quoted(database: str, escapes: bool) -> str:
    comment, quoted = _SYNTAX.get(database, _OTHER_SYNTAX)
    forms = quoted.format(
        single=_quoted("'", escapes), double=_quoted('"', escapes), escaped=_quoted("'", True)
    )
    return f"(?is)(?P<comment>{comment})|{forms}"


def _without_quoted(query: str, dialect: Any) -> list[str]:
    """The query without comments, and with ? for quoted text, in each way that it may be read."""
    # SQLAlchemy asks MySQL and PostgreSQL whether a backslash escapes a quote.
    known = getattr(dialect, "_backslash_escapes", None)
    readings = []
    for escapes in (False, True) if known is None else (known,):
        pattern = _comment_or_quoted(dialect.name, escapes)
        code = re.sub(pattern, lambda found: " " if found["comment"] else " ? ", query)
        readings.append(code.strip().rstrip("; \t\r\n"))
    return readings


def _quoted(mark: str, escapes: bool) -> str:
    inside = rf"[^{mark}\\]|\\." if escapes else f"[^{mark}]"
    return f"{mark}(?:{inside}|{mark}{mark})*+{mark}"
