"""Build within a limit on memory, such as `ulimit -v` sets, or stop with a message.

At the limit, OpenBLAS retries without end and lets no Python code run, and other libraries
abort. Only a second process can notice either.
"""

import ctypes
import mmap
import os
import re
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import FrameType
from typing import NoReturn

OUT_OF_MEMORY = "the build ran out of memory. Allow it more, lower --jobs, or use fewer rows."

_SIGNS = re.compile(
    "failed to map segment|cannot allocate|can't start new thread|failed to launch worker thread|"
    "bad_alloc|out of memory",
    re.IGNORECASE,
)
# A build is stuck if its size stands still this long, with no room left for a BLAS buffer.
_STUCK_SECONDS, _BUFFER_BYTES = 8.0, 140_000_000
_GRACE_SECONDS, _POLL_SECONDS = 2.0, 0.05
_M_ARENA_MAX, _PR_SET_PDEATHSIG = -8, 1
# The limits, by their place among the sizes in /proc/PID/statm.
_LIMITS = {0: "RLIMIT_AS", 5: "RLIMIT_DATA"}


def is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, SystemError):  # how Python's own compiler and importer fail at the limit
        return bool(_limits())
    if isinstance(error, AttributeError) and error.__context__:
        return is_out_of_memory(error.__context__)  # a pool that could not start all its threads
    return isinstance(error, MemoryError) or (
        isinstance(error, ImportError | OSError | RuntimeError) and bool(_SIGNS.search(str(error)))
    )


def watched(work: Callable[[], None]) -> None:
    """Do the work, in a child process if memory is limited. Call it before any thread starts."""
    limits = _limits()
    if not limits:
        return work()
    _reserve_little()
    ended_in_python = mmap.mmap(-1, 1)
    if child := os.fork():
        _watch(child, limits, ended_in_python)
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    try:
        return work()
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        sys.exit(f"mkreport: {OUT_OF_MEMORY}")
    finally:
        ended_in_python[0] = 1


def _limits() -> dict[int, int]:
    if sys.platform != "linux":
        return {}
    import resource

    found = {place: resource.getrlimit(getattr(resource, n))[0] for place, n in _LIMITS.items()}
    return {place: limit for place, limit in found.items() if limit != resource.RLIM_INFINITY}


def _reserve_little() -> None:
    """Left alone, the libraries reserve over a gigabyte of addresses that they never use."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with suppress(AttributeError):  # glibc alone has it
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _watch(child: int, limits: dict[int, int], ended_in_python: mmap.mmap) -> NoReturn:
    stops: list[tuple[int, float]] = []

    def pass_on(number: int, frame: FrameType | None) -> None:
        if not stops and number == signal.SIGTERM:  # a terminal sends Ctrl-C to both
            os.kill(child, number)
        stops.append((number, time.monotonic()))

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, pass_on)
    room, since = None, time.monotonic()
    while not (ended := os.waitpid(child, os.WNOHANG))[0]:
        time.sleep(_POLL_SECONDS)
        now, before, room = time.monotonic(), room, _room(child, limits)
        if room != before or room > _BUFFER_BYTES:
            since = now
        if now - since > _STUCK_SECONDS or (stops and now - stops[0][1] > _GRACE_SECONDS):
            os.kill(child, signal.SIGKILL)
    if ended_in_python[0] and os.WIFEXITED(ended[1]):
        os._exit(os.WEXITSTATUS(ended[1]))
    said = "stopped. Every file is whole." if stops else OUT_OF_MEMORY
    sys.stderr.write(f"mkreport: {said}\n")
    sys.stderr.flush()
    os._exit(128 + stops[0][0] if stops else 1)


def _room(process: int, limits: dict[int, int]) -> int:
    with suppress(OSError):
        pages = Path(f"/proc/{process}/statm").read_text().split()
        return min(limit - int(pages[place]) * mmap.PAGESIZE for place, limit in limits.items())
    return sys.maxsize
