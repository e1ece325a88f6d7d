"""Bring the manual up to date: its tables from the registries, and its output from real runs."""

import argparse
import re
import shlex
import shutil
import tempfile
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import chdir
from pathlib import Path

from click.testing import CliRunner

from mkreport.cli import main
from mkreport.cli.options import GROUPS
from mkreport.sections.checks import all_checks
from mkreport.spec import schema

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
# The keys of the spec, by their heading.
KEYS = {
    "Top level": schema.Spec,
    "`[data]`": schema.DataSpec,
    "`[columns.NAME]`": schema.ColumnSpec,
    "`[evaluation]`": schema.EvaluationSpec,
    "`[models.NAME]`": schema.ModelSpec,
    "`[decision]`": schema.DecisionSpec,
    "`[pruning]`": schema.PruningSpec,
    "`[gates]`": schema.GatesSpec,
    "`[history]`": schema.HistorySpec,
    "`[style]`": schema.StyleSpec,
}
_KEY_OF_FLAG = {"no_header": "header", "gates": "require"}
UNWRITTEN = "UNWRITTEN"
FENCED = re.compile(r"^```(\w+)([^\n]*)\n(.*?)^```", re.M | re.S)
_FILE_NAME = re.compile(r"(?:#|/\*|\{#) ([\w./-]+\.\w+)(?: \*/| #\})?\n")

Row = list[str]


def _table(heading: str) -> re.Pattern[str]:
    """The rows of the first table under a heading."""
    return re.compile(rf"(?s:^#+ {re.escape(heading)}\n.*?^\|---)[^\n]*\n((?:\|.*\n)*)", re.M)


def rows_under(heading: str, text: str) -> list[Row]:
    lines = _table(heading).search(text)[1].splitlines()
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


def with_rows(text: str, heading: str, rows: Iterable[Row]) -> str:
    start, end = _table(heading).search(text).span(1)
    return text[:start] + "".join(f"| {' | '.join(row)} |\n" for row in rows) + text[end:]


def _options(text: str) -> str:
    options = {_KEY_OF_FLAG.get(o.name, o.name): o for group in GROUPS.values() for o in group}

    def flags(key: str) -> str:
        option = options.pop(key)
        return ", ".join(f"`{flag}`" for flag in option.opts) + "\\*" * option.multiple

    def keys(table: type) -> Iterator[Row]:
        for key, field in table.model_fields.items():
            if field.description:
                # A history's `keep` is not the flag of that name, which [data] has taken by then.
                name = f"`{key}`, {flags(key)}" if key in options else f"`{key}`"
                value = field.default
                is_stated = value and not field.is_required()
                default = f"; default: {str(value).lower() if value is True else value}"
                yield [name, field.description + default * bool(is_stated)]

    for heading, table in KEYS.items():
        text = with_rows(text, heading, list(keys(table)))
    rest = [[flags(key), option.help.removesuffix(" *")] for key, option in [*options.items()]]
    return with_rows(text, "Other flags", rest)


def _listed(text: str, heading: str, names: dict[str, str]) -> str:
    """A row for each code, in the registry's order. Its further cells are written on the page."""
    rows = rows_under(heading, text)
    written = {row[0].split("`")[1]: row[1:] for row in rows}
    blank = [UNWRITTEN] * (len(rows[0]) - 1)
    return with_rows(
        text, heading, [[name, *written.get(code, blank)] for code, name in names.items()]
    )


def _checks_and_actions(text: str) -> str:
    actions = sorted(path.stem for path in ROOT.glob("templates/actions/*.html"))
    text = _listed(text, "Actions", {code: f"`{code}`" for code in actions})
    return _listed(text, "Checks", {code: f"`{code}`" for code in all_checks()})


TABLES = {"spec.md": _options, "warnings.md": _checks_and_actions}


def _printed_by(line: str, is_shown_whole: bool) -> str:
    command, _, comment = line.partition("  # ")
    command, _, redirected = command.partition(" > ")
    program, *words = shlex.split(command)
    if program == "head":
        lines = Path(words[1]).read_text(encoding="utf-8-sig").splitlines(keepends=True)
        return "".join(lines[: -int(words[0])])
    # Rendering is much of a build's time, so it is done only where the example is about it.
    if not (is_shown_whole or {"-f", "--brief", "--print-spec"} & set(words)):
        words += ["-f", "json"]
    done = CliRunner().invoke(main, ["--jobs", "1", *words], catch_exceptions=False)
    if done.exit_code != int(comment.removeprefix("exits with ") or 0):
        raise RuntimeError(f"{line}\nexited with {done.exit_code}:\n{done.output}")
    if redirected:
        Path(redirected.strip()).write_bytes(done.stdout_bytes)
    shown = done.stderr if done.exit_code else done.stdout
    return "".join(textwrap.fill(each, 100) + "\n" for each in shown.splitlines())


def with_output(text: str) -> str:
    """Run a page's examples in the working folder, and put in what they print.

    A block whose first line is a comment with a file's name is saved as that file. A block marked
    `text output` gets all that the command before it printed, and `text verdict` its first part.
    A command that should fail ends in a comment such as `# exits with 3`.
    """
    for folder in ("data", "docs/recipes"):
        shutil.copytree(ROOT / folder, folder)
    blocks, names, printed, pieces, end = [*FENCED.finditer(text)], {}, "", [], 0
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        language, mark, code = block.groups()
        if named := _FILE_NAME.match(code):
            Path(named[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(named[1]).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(code, names)
        elif language == "sh":
            for line in re.findall(r"^(?:mkreport|head) .*", code, re.M):
                printed = _printed_by(line, bool(following) and following[2] == " output")
        elif mark:
            shown = printed if mark == " output" else printed.partition("\n\n")[0] + "\n"
            pieces += [text[end : block.start(3)], shown]
            end = block.end(3)
    return "".join(pieces) + text[end:]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", action="store_true", help="leave the output as it is")
    only_tables = parser.parse_args().tables
    for name, path in PAGES.items():
        page = TABLES.get(name, str)(path.read_text(encoding="utf-8"))
        if not only_tables:
            with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
                page = with_output(page)
        path.write_text(page, encoding="utf-8")
