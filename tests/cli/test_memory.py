"""Under a limit on memory, a build finishes or stops with a message."""

import signal
import subprocess
import sys
from multiprocessing.pool import ThreadPool
from unittest import mock

import pytest

from mkreport.cli import memory
from tests.support import process

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit"),
]

# Stands in for OpenBLAS: it takes nearly all that is left, and then hears no signal.
SPINNER = """
import mmap, os, resource, signal, sys, time
from mkreport.cli import memory

def work():
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if sys.argv[1] == "abort":
        os.abort()
    held = []
    while sys.argv[1] == "full" and memory._room(os.getpid(), {0: 10**9}) > 10**8:
        held.append(mmap.mmap(-1, 10**7))
    print("stuck", flush=True)
    time.sleep(600)

memory._STUCK_SECONDS = memory._GRACE_SECONDS = 0.2
resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
memory.watched(work)
"""


def limited(kilobytes):
    def limit():
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (kilobytes * 1024,) * 2)

    return limit


@pytest.mark.parametrize(("kilobytes", "code"), [(1_500_000, 3), (200_000, 1)])
def test_a_build_under_a_limit(sales, kilobytes, code):
    flags = ("-t", "y", "-m", "ridge", "-f", "json", "-j", "2", "--gate", "r2 > 0.999")
    done = process(sales, *flags, preexec_fn=limited(kilobytes), timeout=300)
    assert done.returncode == code
    assert ("gate failed" if code == 3 else "ran out of memory") in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("fate", "code", "message"),
    [("full", 1, "out of memory"), ("abort", 1, "out of memory"), ("deaf", 143, "stopped")],
)
def test_a_build_that_spins_or_aborts_is_ended_with_a_message(fate, code, message):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", SPINNER, fate], **pipes) as build:
        if fate == "deaf":
            build.stdout.readline()
            build.send_signal(signal.SIGTERM)
        assert message in build.communicate(timeout=60)[1]
    assert build.returncode == code


@pytest.mark.parametrize("limits", [{}, {0: 10**8}])
def test_pythons_own_failure_is_blamed_on_memory_only_under_a_limit(monkeypatch, limits):
    monkeypatch.setattr(memory, "_limits", lambda: limits)
    error = SystemError("error return without exception set")
    assert memory.is_out_of_memory(error) == bool(limits)


def test_a_pool_that_cannot_start_its_threads_is_blamed_on_memory():
    refusals = [None, RuntimeError("can't start new thread")]
    with (
        mock.patch("multiprocessing.dummy.DummyProcess.start", side_effect=refusals),
        pytest.raises((AttributeError, RuntimeError)) as raised,
    ):
        ThreadPool(2)
    assert memory.is_out_of_memory(raised.value)
    assert not memory.is_out_of_memory(AttributeError("another fault"))
