"""The command, and its help. Nothing here imports a scientific library."""

from typing import Any

import click

from mkreport.cli.options import GROUPS
from mkreport.cli.process import OutputLost, echo
from mkreport.version import VERSION

_HELP = """Turn a table into a model report, as HTML, PDF, Word and JSON.

\b
Try       mkreport diabetes
Compare   mkreport sales.csv --target revenue
Predict   mkreport sales.csv -t revenue --predict next_week.csv
Decide    mkreport churn --capacity 10% --cost 20 --benefit 150
Validate  mkreport loans.csv -t defaulted -p risk --protected age
Schedule  mkreport weekly.toml --history --quiet
Share     mkreport reports/sales.json --brief -f docx

A SOURCE is a table, a folder or quoted pattern of tables, a database URL, an example's name, a
.toml spec or a report's .json. A flag overrides the spec. Options marked * can be repeated.
"""
_EXIT_CODES = """\b
Exit codes:
  0  built, and every gate holds    2  wrong usage
  1  a build failed                 3  built, and a gate failed
"""


class _GroupedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        names = {o: record[0] for o in self.params if (record := o.get_help_record(ctx))}
        # One width for all groups, so that the eye runs down one column.
        width = max(map(len, names.values()))
        for title, options in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(names[o].ljust(width), o.help or "") for o in options])


def _check_usage(sources: tuple[str, ...], options: dict[str, Any]) -> None:
    conflicts: tuple[tuple[object, str], ...] = (
        (not sources, "Name a SOURCE. Try: mkreport diabetes"),
        (options["quiet"] and options["verbose"], "Give --quiet or --verbose, not both."),
        (options["group"] and options["time"], "Give --group or --time, not both."),
        (len(sources) > 1 and options["name"], "--name takes one SOURCE."),
        (len(sources) > 1 and options["print_spec"], "--print-spec takes one SOURCE."),
    )
    for conflict, message in conflicts:
        if conflict:
            raise click.UsageError(message)


def _inform(ctx: click.Context, show_help: bool, version: bool) -> None:
    if show_help or version:
        echo(ctx.get_help() if show_help else f"mkreport {VERSION}")
    else:
        from mkreport.cli.terminal import print_catalog

        print_catalog()


@click.pass_context
def _run(
    ctx: click.Context,
    /,
    sources: tuple[str, ...],
    show_help: bool,
    version: bool,
    show_list: bool,
    **options: Any,
) -> None:
    if show_help or version or show_list:
        try:
            _inform(ctx, show_help, version)
        except OutputLost as error:
            raise click.ClickException(str(error)) from error
    else:
        _check_usage(sources, options)
        from mkreport.cli.batch import build_all

        ctx.exit(build_all(sources, options))


main = _GroupedCommand(
    "mkreport",
    callback=_run,
    params=[
        click.Argument(["sources"], nargs=-1, metavar="SOURCE..."),
        *(option for options in GROUPS.values() for option in options),
    ],
    help=_HELP,
    epilog=_EXIT_CODES,
    add_help_option=False,
    context_settings={"max_content_width": 100},
)
