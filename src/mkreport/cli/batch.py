"""Build each source in turn, and turn what happens into an exit code."""

import os
import shlex
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from mkreport.build import Built, Run, build, save
from mkreport.cli.memory import OUT_OF_MEMORY, is_out_of_memory
from mkreport.cli.options import FLAGS
from mkreport.cli.process import write
from mkreport.cli.side_renderer import SideRenderer
from mkreport.cli.terminal import Terminal
from mkreport.errors import MkreportError, cause_of
from mkreport.progress import library_warnings_to
from mkreport.publish import index
from mkreport.publish.outputs import DEFAULT_FORMATS, Renderer
from mkreport.publish.stamps import restyled
from mkreport.results.storage import read_results
from mkreport.spec.gates import parse_gate
from mkreport.spec.locations import default_name, in_command, is_results, shown
from mkreport.spec.schema import SECOND_TABLES
from mkreport.spec.sources import job_for, nested, report_name
from mkreport.text import match_key, tidy

FAILED, GATE_FAILED = 1, 3
_HOW_TO_RUN = ("output", "formats", "rows", "if_changed", "jobs", "scheduler", "quiet", "verbose")
_NOT_IN_SPEC = (*_HOW_TO_RUN, "accept", "print_spec")
_FOR_SAVED_RESULTS = ("name", "title", "brief", "history")


def build_all(sources: Sequence[str], options: Mapping[str, Any]) -> int:
    given = {
        key: value
        for key, value in options.items()
        if key not in _NOT_IN_SPEC and value is not False and value not in (None, ())
    }
    _check_flags(sources, given, options)
    renderer = SideRenderer() if (options["jobs"] or os.cpu_count() or 1) > 1 else Renderer()
    with Terminal(options["quiet"], options["verbose"]) as terminal, closing(renderer):
        run = Run(
            output=options["output"],
            formats=options["formats"] or DEFAULT_FORMATS,
            rows=options["rows"],
            if_changed=options["if_changed"],
            accept=options["accept"],
            jobs=options["jobs"],
            scheduler=options["scheduler"],
            progress=terminal,
            renderer=renderer,
        )
        if options["print_spec"]:
            return _attempt(sources[0], partial(_print_spec, sources[0], given), terminal)
        plans: dict[str, tuple[str, Callable[[], Built]]] = {}

        def plan(source: str) -> int:
            try:
                name, task = _plan(source, given, run)
            except Exception:
                for name in _scheduled_as(source, given, run.output):
                    index.show_failure(run.output, name, "failed", terminal)
                raise
            if match_key(name) in plans:
                raise click.UsageError(
                    f"{shown(plans[match_key(name)][0])!r} and {shown(source)!r} would both be "
                    f"named {name!r}. Rename one, set name in its spec, or build it with another "
                    "--output."
                )
            plans[match_key(name)] = source, task
            return 0

        codes = [_attempt(source, partial(plan, source), terminal) for source in sources]
        codes += [
            _attempt(source, partial(_carry_out, task, terminal), terminal)
            for source, task in plans.values()
        ]
    return FAILED if FAILED in codes or terminal.output_lost else max(codes)


def _check_flags(
    sources: Sequence[str], given: Mapping[str, Any], options: Mapping[str, Any]
) -> None:
    try:
        for expression in given.get("gates", ()):
            parse_gate(tidy(expression))
    except MkreportError as error:
        raise click.UsageError(f"--gate: {error}") from error
    if all(map(is_results, sources)):
        idle = [
            flag for key, flag in FLAGS.items() if key in given and key not in _FOR_SAVED_RESULTS
        ]
        idle += ["--print-spec"] * options["print_spec"] + ["--rows"] * options["rows"]
        idle += ["--accept"] * options["accept"]
        idle += ["--format json"] * (set(options["formats"]) == {"json"})
        if idle:
            raise click.UsageError(
                f"{idle[0]} does not apply to saved results, which are only rendered again."
            )


def _overrides(given: Mapping[str, Any]) -> dict[str, Any]:
    flat = {key: value for key, value in given.items() if key != "no_header"}
    return nested({**flat, "header": False} if "no_header" in given else flat)


def _command(source: str, given: Mapping[str, Any]) -> str:
    """The command without its folders, host or password, which a report must not give away."""
    words = ["mkreport", in_command(source)]
    for key, flag in FLAGS.items():
        value = given.get(key, ())
        for entry in value if isinstance(value, tuple) else [value]:
            text = "tab" if entry == "\t" else str(entry)
            text = in_command(text) if key in (*SECOND_TABLES, "reference") else text
            if entry is True:
                words.append(flag)
            else:
                words += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    return tidy(shlex.join(words))


def _print_spec(source: str, given: Mapping[str, Any]) -> int:
    from mkreport.spec.printing import spec_text

    # Bytes, since a spec is UTF-8 whatever the terminal's encoding.
    write(spec_text(job_for(source, _overrides(given))).encode(errors="surrogateescape"))
    return 0


def _plan(source: str, given: Mapping[str, Any], run: Run) -> tuple[str, Callable[[], Built]]:
    if not is_results(source):
        job = replace(job_for(source, _overrides(given)), command=_command(source, given))
        return job.name, partial(build, job, run)
    results = read_results(Path(source))
    title = tidy(given["title"]) if "title" in given else results.title
    results = restyled(results, title, "brief" in given or results.style.brief)
    name = report_name(given.get("name") or default_name(source))
    pages = replace(run, formats=[kind for kind in run.formats if kind != "json"])
    return name, partial(save, results, name, pages, [Path(source)])


def _scheduled_as(source: str, given: Mapping[str, Any], output: Path) -> list[str]:
    """The reports with a history that a source stands for, told without opening it."""
    is_spec = source.lower().endswith(".toml")
    with suppress(MkreportError):
        if is_spec and "name" not in given:
            return index.built_from(output, Path(source).name)
        if is_spec or "history" in given or "reference" in given:
            return [report_name(given.get("name") or default_name(source))]
    return []


def _carry_out(task: Callable[[], Built], terminal: Terminal) -> int:
    built = task()
    terminal.report(built)
    if built.shortfall:
        raise MkreportError(built.shortfall)
    return 0 if built.gates_hold else GATE_FAILED


def _attempt(source: str, step: Callable[[], int], terminal: Terminal) -> int:
    terminal.source = shown(source)
    try:
        with library_warnings_to(terminal):
            return step()
    except click.UsageError:
        raise
    except Exception as error:  # one report's failure must not stop the rest
        terminal.detail("".join(traceback.format_exception(error)))
        if isinstance(error, MkreportError):
            terminal.error(str(error))
        elif is_out_of_memory(error):
            terminal.error(OUT_OF_MEMORY)
        else:
            terminal.error(
                f"an unexpected fault ({cause_of(error)}). No report was changed; "
                "--verbose shows where it happened."
            )
        return FAILED
