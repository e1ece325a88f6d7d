"""Everything that the command prints: results to standard output, the rest to standard error."""

from __future__ import annotations

import logging
import shutil
import sys
import textwrap
import time
from typing import TYPE_CHECKING, Any, Self

import click

from mkreport.catalog import BUILT_INS, LAST_SEASON, LAST_VALUE
from mkreport.cli.process import OutputLost, echo
from mkreport.document.context import plain_summary
from mkreport.metrics import METRICS
from mkreport.progress import Progress
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.spec.sources import examples, job_for
from mkreport.tasks import TASK_NAMES, TASKS
from mkreport.text import printable, tidy

if TYPE_CHECKING:
    from mkreport.build import Built


def _paragraph(text: str) -> str:
    width = min(shutil.get_terminal_size().columns, 100)
    return (
        textwrap.fill(text, width, break_on_hyphens=False)
        if sys.stdout and sys.stdout.isatty()
        else text
    )


class Terminal(Progress):
    def __init__(self, quiet: bool, verbose: bool) -> None:
        self.source = ""
        self.output_lost = False
        self._quiet, self._verbose = quiet, verbose
        self._stage: tuple[str, float] | None = None
        self._bar: Any = None
        # Any handler keeps Python from printing libraries' log lines by itself.
        self._log_handler = logging.StreamHandler() if verbose else logging.NullHandler()
        self._log_handler.setLevel(logging.WARNING)

    def __enter__(self) -> Self:
        logging.getLogger().addHandler(self._log_handler)
        return self

    def __exit__(self, *error: object) -> None:
        self._finish_stage()
        logging.getLogger().removeHandler(self._log_handler)

    def stage(self, name: str, steps: int | None = None) -> None:
        self._finish_stage()
        self._stage = name, time.perf_counter()
        if sys.stderr and sys.stderr.isatty() and not self._quiet:
            from rich import progress
            from rich.console import Console

            self._bar = progress.Progress(
                progress.TextColumn("{task.description}", markup=False),
                progress.BarColumn(),
                progress.TaskProgressColumn(),
                progress.TimeElapsedColumn(),
                console=Console(stderr=True),
                transient=True,
                refresh_per_second=4,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._bar.add_task(f"{tidy(self.source)}: {name}", total=steps)
            self._bar.start()

    def advance(self) -> None:
        if self._bar is not None:
            self._bar.advance(self._bar.task_ids[0])

    def _finish_stage(self) -> None:
        if self._bar is not None:
            self._bar.stop()
            self._bar = None
        if self._stage is not None:
            (name, start), self._stage = self._stage, None
            self.detail(f"{time.perf_counter() - start:7.2f} s  {name}")

    def _aside(self, text: str) -> None:
        if self._bar is not None:
            self._bar.stop()
        echo(text, err=True)
        if self._bar is not None:
            self._bar.start()

    def notice(self, message: str) -> None:
        if not self._quiet:
            self._aside(tidy(f"mkreport: {self.source}: {message}"))

    def detail(self, message: str) -> None:
        if self._verbose:
            self._aside("\n".join(map(printable, message.splitlines())))

    def error(self, message: str) -> None:
        self._finish_stage()
        echo(tidy(f"mkreport: {self.source}: {message}"), err=True)

    def _say(self, text: str) -> None:
        try:
            echo(text)
        except OutputLost as error:
            self.output_lost = True
            echo(f"mkreport: {error} Reports are still built and written.", err=True)

    def report(self, built: Built) -> None:
        self._finish_stage()
        paths = ", ".join(tidy(str(path)) for path in built.paths)
        if built.results is None:
            if not self._quiet:
                self._say(f"Unchanged, so skipped: {paths}")
            if not built.gates_hold:
                self.error("a gate failed in the last build, and nothing has changed since.")
            return
        if self._quiet and built.gates_hold:
            return
        summary = plain_summary(built.results)
        if not self._quiet:
            self._say(click.style(_paragraph(summary["headline"][0]), bold=True))
            self._say(
                _paragraph(" ".join([*summary["explanation"], *summary["key_figures"]])) + "\n"
            )
            if not built.results.is_list_alone:
                self._say(_score_table(built.results) + "\n")
            for warning in summary["warnings"]:
                self.notice(f"warning: {warning}")
            for path in built.paths:
                self._say(f"Wrote {tidy(str(path))}")
        for gate in summary["failed_gates"]:
            self.error(f"gate failed: {gate}")


def _score_table(results: Results) -> str:
    from rich.cells import cell_len

    words, comparison = Vocabulary(results), results.comparison.deciding
    key = comparison.metric
    rows = [("Model", words.metric_heading(key), "95% interval", "")]
    for model in results.models:
        score = results.score(model, key, comparison.stage)
        if score is None:
            rows.append((words.model(model), "", "", "failed"))
            continue
        ends = [words.score(key, end) for end in (score.low, score.high) if end is not None]
        notes = {
            "under review": bool(results.judgements.review) and model == results.examined,
            "in doubt" if results.verdict.is_withheld else "recommended": model
            == results.comparison.recommended,
            "asked for": model == results.comparison.in_use,
            "best score": model == comparison.best,
            "tied, but behind": model in results.judgements.uncertain,
            "tied": model in comparison.tied,
            "unstable": model in comparison.unstable,
            "yardstick": model not in results.ranked_models,
        }
        note = next((note for note, applies in notes.items() if applies), "")
        rows.append((words.model(model), words.score(key, score.value), " to ".join(ends), note))
    widths = [max(cell_len(row[place]) for row in rows) for place in range(3)]

    def line(name: str, value: str, interval: str, note: str) -> str:
        gaps = [
            " " * (w - cell_len(t)) for w, t in zip(widths, (name, value, interval), strict=True)
        ]
        return f"  {name}{gaps[0]}  {gaps[1]}{value}  {gaps[2]}{interval}  {note}".rstrip()

    return "\n".join(line(*row) for row in rows)


def _tasks_with(key: str) -> str:
    names = {task.name for task in TASKS if key in (*task.estimators, *task.metrics)}
    return " and ".join(name for name in TASK_NAMES if name in names)


def print_catalog() -> None:
    echo("Examples")
    for name, path in examples().items():
        echo(f"  {name:20}{job_for(str(path), {}).spec.title}")
    echo("\nModels")
    for model in BUILT_INS.values():
        flag = {LAST_VALUE: "--time", LAST_SEASON: "--series"}.get(model.key)
        when = f"; added by {flag}" if flag else "; only by name"
        use = _tasks_with(model.key) + ("" if model.default else when)
        echo(f"  {model.key:20}{model.label} ({use})")
    echo("\nMetrics")
    for metric in METRICS.values():
        use = f"{_tasks_with(metric.key)}; {metric.direction} is better"
        echo(f"  {metric.key:20}{metric.label} ({use}{'; on request' * metric.on_request})")
