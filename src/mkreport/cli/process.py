"""The command's process: its signals, its surroundings and its standard streams.

A scheduler may give it almost nothing, and a stream may be closed, full, or short of characters.
"""

import gc
import io
import os
import signal
import sys
import tempfile
import unicodedata
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from types import FrameType
from typing import NoReturn

import click

from mkreport.cli.memory import watched
from mkreport.errors import MkreportError, cause_of

_ASCII = str.maketrans({"−": "-", "–": "-", "“": '"', "”": '"', "’": "'", "×": "x", "⁻": "^-"})


class OutputLost(MkreportError):
    """Standard output would not take what was printed. Raised once; the rest is dropped."""


class _Stopped(BaseException):
    """A signal, raised so that locks and half-written files are cleaned up on the way out."""


def _stop(number: int, frame: FrameType | None) -> NoReturn:
    raise _Stopped(number)


def run_as_process(command: click.Command) -> None:
    """Set the process up, and run the command in it."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    # A build makes millions of objects and few cycles, so frequent collections only cost time.
    gc.set_threshold(1_000_000, 20, 100)
    # A notebook's shell names a backend that may be missing here, and a user's estimator may
    # import matplotlib before the figures do.
    os.environ.pop("MPLBACKEND", None)
    # Arrow's own allocator reserves far more than it uses, and keeps what it has used.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    try:
        watched(partial(_run, command))
    except _Stopped as stopped:
        sys.stderr.write("mkreport: stopped. Every file is whole.\n")
        sys.stderr.flush()
        # Threads may be deep in a fit, and a normal exit would wait for them.
        os._exit(128 + stopped.args[0])
    finally:
        gc.freeze()  # spares the interpreter a last collection of everything


def _run(command: click.Command) -> None:
    with ExitStack() as stack:
        with suppress(OSError):  # a build may need no temporary file
            _keep_temporary_files_in(stack.enter_context(tempfile.TemporaryDirectory()))
        # On Windows, click would expand a quoted pattern, and a * in a query.
        command(prog_name="mkreport", windows_expand_args=False)


def _keep_temporary_files_in(folder: str) -> None:
    """WeasyPrint removes its copies of the fonts only if its process ends in good order."""
    os.environ["TMPDIR"] = tempfile.tempdir = folder
    home = Path(os.path.expanduser("~"))  # noqa: PTH111 (Path.home raises where there is none)
    if os.name == "posix" and not (os.environ.get("HOME") and os.access(home, os.W_OK)):
        # matplotlib and Fontconfig complain where they have nowhere to keep their font lists.
        for variable in ("XDG_CACHE_HOME", "MPLCONFIGDIR"):
            os.environ.setdefault(variable, folder)


def echo(text: str, err: bool = False) -> None:
    """Typographic signs give way to plain ones on a terminal that lacks them."""
    encoding = getattr(sys.stderr if err else sys.stdout, "encoding", None) or "ascii"
    try:
        text.encode(encoding)
    except UnicodeError:
        plain = unicodedata.normalize("NFKC", text.translate(_ASCII))
        text = plain.encode(encoding, "backslashreplace").decode(encoding)
    write(text + "\n", err)


def write(content: str | bytes, err: bool = False) -> None:
    try:
        click.echo(content, nl=False, err=err)
    except OSError as error:
        # What is still buffered would fail again as Python exits.
        with suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), (sys.stderr if err else sys.stdout).fileno())
        # A reader that closes its pipe, as `head` does, has all that it wanted.
        if not err and not isinstance(error, BrokenPipeError):
            raise OutputLost(f"cannot write to standard output: {cause_of(error)}.") from error
