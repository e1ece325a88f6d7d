"""Run tasks on this machine's cores or on a Dask cluster, with the same results either way."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import joblib
from sklearn import config_context, get_config
from threadpoolctl import ThreadpoolController

from mkreport.dataset.dataset import Dataset
from mkreport.errors import MkreportError, cause_of

_CONNECT_SECONDS = 5


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()


def _on_one_core(task: Callable[..., Any], settings: dict[str, Any], *arguments: Any) -> Any:
    """Tasks are the only parallelism, so sums are always taken in the same order."""
    # OpenMP's limit holds per thread, so each task sets it. A task keeps joblib's cluster from
    # spreading into a user's estimator, too.
    with (
        _thread_pools().limit(limits=1),
        joblib.parallel_config(backend="sequential"),
        config_context(**settings),
    ):
        return task(*arguments)


def each(task: Callable[..., Any], arguments: Sequence[tuple[Any, ...]]) -> Iterator[Any]:
    """The task's result for each tuple of arguments, in order, as they become ready."""
    settings = get_config()  # scikit-learn keeps the caller's settings per thread
    calls = (joblib.delayed(_on_one_core)(task, settings, *given) for given in arguments)
    yield from joblib.Parallel(return_as="generator", batch_size=1)(calls)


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
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except (OSError, ValueError, RuntimeError) as error:
            raise MkreportError(
                f"no Dask scheduler with a worker answers at {address!r} ({cause_of(error)}). "
                "Check the address, such as tcp://host:8786."
            ) from error
        try:
            with joblib.parallel_config(backend="dask", n_jobs=-1, scatter=[dataset]):
                yield
        except MkreportError:
            raise
        except Exception as error:  # a lost worker, or one that cannot import what it is sent
            raise MkreportError(
                f"the Dask cluster at {address!r} failed ({cause_of(error)}). Check that its "
                "workers have the same versions of mkreport and scikit-learn."
            ) from error
