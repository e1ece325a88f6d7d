"""Set the process up for a terminal, or for a scheduler that gives it almost nothing."""

import gc
import io
import os
import signal
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from types import FrameType
from typing import NoReturn

from mkreport.cli.command import main
from mkreport.cli.memory import watched


class _Stopped(BaseException):
    """A signal, raised so that locks and half-written files are cleaned up on the way out."""


def _stop(number: int, frame: FrameType | None) -> NoReturn:
    raise _Stopped(number)


def run() -> None:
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
        watched(_main)
    except _Stopped as stopped:
        sys.stderr.write("mkreport: stopped. Every file is whole.\n")
        sys.stderr.flush()
        # Threads may be deep in a fit, and a normal exit would wait for them.
        os._exit(128 + stopped.args[0])
    finally:
        gc.freeze()  # spares the interpreter a last collection of everything


def _main() -> None:
    with ExitStack() as stack:
        _ensure_cache_folder(stack)
        # On Windows, click would expand a quoted pattern, and a * in a query.
        main(prog_name="mkreport", windows_expand_args=False)


def _ensure_cache_folder(stack: ExitStack) -> None:
    """matplotlib and Fontconfig complain where they have nowhere to keep their font lists."""
    home = Path(os.path.expanduser("~"))  # noqa: PTH111 (Path.home raises where there is none)
    if os.name == "posix" and not (os.environ.get("HOME") and os.access(home, os.W_OK)):
        for variable in ("XDG_CACHE_HOME", "MPLCONFIGDIR"):
            if variable not in os.environ:
                os.environ[variable] = stack.enter_context(tempfile.TemporaryDirectory())
