"""The options and their help. Nothing here imports a scientific library."""

from pathlib import Path
from typing import Any

import click

from mkreport.publish.outputs import DEFAULT_FORMATS, formats

_EXTRAS = ", ".join(kind for kind in formats() if kind not in DEFAULT_FORMATS)


def _option(*names: str, help: str, **settings: Any) -> click.Option:
    star = " *" if settings.get("multiple") else ""
    return click.Option(names, help=help + star, **settings)


def _column(*names: str, help: str, **settings: Any) -> click.Option:
    return _option(*names, help=help, metavar="COLUMN", **settings)


def _flag(*names: str, help: str) -> click.Option:
    return _option(*names, help=help, is_flag=True)


def _known_task(context: click.Context, option: click.Parameter, name: str | None) -> Any:
    if name is None:
        return None
    from mkreport.tasks import TASK_NAMES

    return click.Choice(TASK_NAMES).convert(name, option, context)


# fmt: off
GROUPS = {
    "What to predict": [
        _column("-t", "--target", help="The column to predict."),
        _column("--feature", "features", multiple=True, help="Predict from these columns only."),
        _column("--exclude", multiple=True, help="Leave this column out."),
        _column("--keep", multiple=True, help="Use this column as it stands, whatever it seems."),
        _option("--task", callback=_known_task, metavar="TASK",
                help="regression, classification or count."),
        _option("--positive", metavar="CLASS", help="The positive class of a two-class target."),
        _column("--weight", help="Sampling weights: how many a row stands for."),
        _column("--frequency", help="A row is this many observations."),
        _column("--exposure", help="The time or size at risk, for a count."),
        _column("--duration", help="Follow-up time, which ended in the event or not."),
        _option("--horizon", type=float, metavar="T", help="Predict the event by this time."),
    ],
    "Compare models": [
        _option("-m", "--model", "models", multiple=True, metavar="KEY",
                help="Compare these, and not the default set."),
        _option("--metric", metavar="KEY", help="Rank by this. Default: rmse or brier."),
        _option("--use", metavar="MODEL", help="Examine, gate and predict with this model."),
        _option("--split", type=click.Choice(["auto", "random", "blocks"]), metavar="KIND",
                help="random or blocks. Default: as the rows need."),
        _column("--group", help="Keep each group on one side of every split."),
        _column("--time", help="Train on the past and score the future."),
        _column("--series", help="Rows follow these units through time."),
        _option("--ahead", type=click.IntRange(1, 10**6), metavar="N",
                help="Forecast a series this many periods ahead."),
        _option("--holdout", type=click.FloatRange(0, 1, min_open=True, max_open=True),
                metavar="FRACTION", help="Keep this share of rows back, and score it once."),
        _option("--test", metavar="TABLE", help="Score this second table once, as the holdout."),
        _column("--segment", "segments", multiple=True, help="Score each group of this column."),
        _option("--folds", type=click.IntRange(2, 100), metavar="N",
                help="Cross-validation folds. Default: 5."),
        _option("--repeats", type=click.IntRange(1, 100), metavar="N",
                help="Rounds of folds. Default: 3, fewer on big tables."),
        _option("--seed", type=click.IntRange(0, 2**31 - 1), metavar="N",
                help="Fix every random choice. Default: 0."),
    ],
    "Predict": [
        _option("--predict", metavar="TABLE", help="Write these new rows with their predictions."),
        _flag("--rows", help="Write each scored row's held-out prediction."),
        _flag("--save-model", help="Write NAME.model, to use later as a SOURCE."),
    ],
    "Decide whom to act on (two classes)": [
        _option("--threshold", type=float, metavar="X",
                help="Flag rows from this probability or score."),
        _option("--capacity", metavar="N", help="Flag at most N rows, or a share such as 10%."),
        _option("--cost", type=float, metavar="C", help="The cost of acting on one row."),
        _option("--benefit", type=float, metavar="B", help="The gain when that row is positive."),
    ],
    "Validate a model": [
        _column("-p", "--predictions", multiple=True, help="Score predictions made elsewhere."),
        _column("--reverse", multiple=True, help="In this score, lower means positive."),
        _column("--protected", multiple=True, help="Compare how its groups are treated."),
    ],
    "Schedule": [
        _option("--gate", "gates", multiple=True, metavar="EXPR",
                help="Exit 3 unless this holds, such as 'r2 >= 0.4'."),
        _flag("--history", help="Keep every run, and say what changed."),
        _flag("--accept", help="Hold later runs to this one."),
        _option("--reference", metavar="FILE", help="Hold every run to this saved JSON."),
        _flag("--if-changed", help="Skip a report whose inputs are unchanged."),
        _flag("--print-spec", help="Print a spec that rebuilds this report."),
    ],
    "Share": [
        _option("-o", "--output", type=click.Path(path_type=Path, readable=False),
                default="reports", metavar="DIR", help="Where to write. Default: reports."),
        _option("-f", "--format", "formats", type=click.Choice(formats()), multiple=True,
                metavar="FORMAT", help=f"Default: {', '.join(DEFAULT_FORMATS)}. Also: {_EXTRAS}."),
        _flag("--brief", help="At most two pages, for stakeholders."),
        _option("--name", metavar="NAME", help="The files' name. Default: the source's."),
        _option("--title", metavar="TEXT", help="The report's title."),
    ],
    "Reading": [
        _option("--query", metavar="SQL", help="The rows to read from a database."),
        _option("--sheet", metavar="NAME", help="The sheet's name or number, or a zip's file."),
        _option("--na", multiple=True, metavar="VALUE", help="Read this value as missing."),
        _option("--sep", metavar="CHAR", help="The separator, or 'tab' or 'space'."),
        _option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
        _option("--thousands", metavar="CHAR", help="The thousands mark."),
        _option("--date-format", metavar="FORMAT", help="The dates' format, such as %d/%m/%Y."),
        _option("--encoding", metavar="NAME", help="Needed unless UTF-8, UTF-16 or cp1252."),
        _option("--skip-rows", type=click.IntRange(0), metavar="N",
                help="The number of lines above the header."),
        _option("--skip-line", "skip_lines", type=int, multiple=True, metavar="N",
                help="Ignore this line; -1 is the last."),
        _flag("--no-header", help="Name the columns column_1, column_2 and so on."),
        _flag("--merge-labels", help='Join spellings even where kind = "category".'),
    ],
    "Running": [
        _option("-j", "--jobs", type=click.IntRange(1), metavar="N",
                help="Cores to use. Default: all available."),
        _option("--scheduler", metavar="ADDRESS", help="Fit on this Dask cluster."),
        _flag("-q", "--quiet", help="Print nothing on success."),
        _flag("-v", "--verbose", help="Show stage times, warnings and tracebacks."),
        _flag("--list", "show_list", help="List the examples, models and metrics."),
        _flag("--version", help="Show the version."),
        _flag("-h", "--help", "show_help", help="Show this help."),
    ],
}
# fmt: on
# Each option's long flag, by the name of its value.
FLAGS = {option.name or "": option.opts[-1] for group in GROUPS.values() for option in group}
