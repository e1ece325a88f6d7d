"""Run tasks on this machine's cores or on a Dask cluster, with the same results either way."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import joblib
from sklearn import config_context, get_config
from threadpoolctl import ThreadpoolController

from mkreport.dataset.dataset import Dataset
from mkreport.errors import MkreportError, cause_of

_CONNECT_SECONDS = 5
# How long a cluster that has lost every worker may take to start another.
_RESTART_SECONDS = 30
_SENDINGS = 3


@dataclass(frozen=True)
class _Cluster:
    """joblib's Dask backend bypasses a lone thread, and cannot send a lost table again."""

    client: Any
    dataset: Dataset

    def each(self, task: Callable[..., Any], arguments: Sequence[tuple[Any, ...]]) -> Iterator[Any]:
        done = 0
        for sendings_left in reversed(range(_SENDINGS)):
            _wait_for_a_worker(self.client, _RESTART_SECONDS)
            try:
                for future in self._submitted(task, arguments[done:]):
                    yield future.result()
                    done += 1
                return
            except (CancelledError, OSError):  # the table went with a worker
                if not sendings_left:
                    raise

    def _submitted(
        self, task: Callable[..., Any], arguments: Sequence[tuple[Any, ...]]
    ) -> list[Any]:
        table = self.client.scatter(
            self.dataset, broadcast=True, hash=False, timeout=_RESTART_SECONDS
        )
        return [
            self.client.submit(
                task, *(table if a is self.dataset else a for a in given), pure=False
            )
            for given in arguments
        ]


_CLUSTER: ContextVar[_Cluster | None] = ContextVar("cluster", default=None)


def _wait_for_a_worker(client: Any, seconds: float) -> None:
    try:
        client.wait_for_workers(1, timeout=seconds)
    except TimeoutError as error:
        raise TimeoutError(f"it had no worker for {seconds} seconds") from error


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()


def _on_one_core(task: Callable[..., Any], settings: dict[str, Any], *arguments: Any) -> Any:
    """Tasks are the only parallelism, so sums are always taken in the same order."""
    # OpenMP's limit holds per thread, so each task sets it. A task keeps joblib's threads from
    # spreading into a user's estimator, too.
    with (
        _thread_pools().limit(limits=1),
        joblib.parallel_config(backend="sequential"),
        config_context(**settings),
    ):
        return task(*arguments)


def each(task: Callable[..., Any], arguments: Sequence[tuple[Any, ...]]) -> Iterator[Any]:
    """The task's result for each tuple of arguments, in order, as they become ready."""
    # scikit-learn keeps the caller's settings per thread.
    confined = partial(_on_one_core, task, get_config())
    if remote := _CLUSTER.get():
        yield from remote.each(confined, arguments)
    else:
        calls = (joblib.delayed(confined)(*given) for given in arguments)
        yield from joblib.Parallel(return_as="generator", batch_size=1)(calls)


def threads_pay_off(rows: int, features: int) -> bool:
    """On a tiny table the time goes to Python, not to compiled code, and threads only queue."""
    return rows * features > 10_000


@contextmanager
def local_workers(jobs: int | None) -> Iterator[None]:
    """Threads, as fitting releases the interpreter's lock and they share the table."""
    config = joblib.parallel_config(backend="threading", n_jobs=jobs or joblib.cpu_count())
    with _thread_pools().limit(limits=1), config:
        yield


@contextmanager
def cluster(address: str | None, dataset: Dataset) -> Iterator[None]:
    """Within this, `each` runs on the cluster; with no address, nothing changes."""
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise MkreportError(
            "--scheduler needs Dask. Install mkreport again with the extra [dask]."
        ) from error
    with ExitStack() as stack:
        try:
            client = stack.enter_context(Client(address, timeout=_CONNECT_SECONDS))
            _wait_for_a_worker(client, _CONNECT_SECONDS)
        except (OSError, ValueError, RuntimeError) as error:
            raise MkreportError(
                f"no Dask scheduler with a worker answers at {address!r} ({cause_of(error)}). "
                "Check the address, such as tcp://host:8786."
            ) from error
        stack.callback(_CLUSTER.reset, _CLUSTER.set(_Cluster(client, dataset)))
        try:
            yield
        except MkreportError:
            raise
        except Exception as error:  # a lost worker, or one that cannot import what it is sent
            raise MkreportError(
                f"the Dask cluster at {address!r} failed ({cause_of(error)}). Check that its "
                "workers are running, with enough memory and the same versions of mkreport and "
                "scikit-learn."
            ) from error
