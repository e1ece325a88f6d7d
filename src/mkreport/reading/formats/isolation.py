"""Run a compiled reader in a process of its own, with bounds on its memory and time.

A damaged file can make one crash, spin or ask for gigabytes, and no `except` catches those.
"""

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

from mkreport.errors import MkreportError, cause_of

_BASE_MEMORY = 400_000_000
_BASE_SECONDS = 10
_BYTES_PER_SECOND = 10_000_000


class UnreadableError(Exception):
    """The reader failed. The message is its cause, in a few words."""


def isolated(function: str, *arguments: Any) -> Any:
    """What "module:function" returns. Its module should load nothing that it does not need."""
    done = subprocess.run(
        [sys.executable, "-P", "-m", __name__],
        input=pickle.dumps((function, arguments)),
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
        check=False,
    )
    if done.returncode != 0:
        raise UnreadableError("its reader crashed, or needed too much memory or time")
    answer = pickle.loads(done.stdout)
    if isinstance(answer, MkreportError | UnreadableError):
        raise answer
    return answer


def allow(memory: int) -> None:
    """Within an isolated function: what it may use beyond a fixed base, and time to match."""
    with suppress(ImportError):  # Windows has no such limits
        import resource

        bounds = {
            resource.RLIMIT_DATA: _BASE_MEMORY + memory,
            resource.RLIMIT_CPU: _BASE_SECONDS + memory // _BYTES_PER_SECOND,
            resource.RLIMIT_CORE: 0,
        }
        for kind, bound in bounds.items():
            with suppress(ValueError, OSError):  # a tighter limit stands already
                resource.setrlimit(kind, (bound, resource.getrlimit(kind)[1]))


def serve() -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # nothing else may write among the answer
    function, arguments = pickle.load(sys.stdin.buffer)
    try:
        answer = resolve_name(function)(*arguments)
    except MkreportError as error:
        answer = error
    except BaseException as error:  # a panic in Rust is no `Exception`
        answer = UnreadableError(cause_of(error))
    with answers:
        pickle.dump(answer, answers)


if __name__ == "__main__":
    # By its own name, so that the classes in the answer are the ones that the caller knows.
    resolve_name("mkreport.reading.formats.isolation:serve")()
