import gc
import os

import pytest
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

from tests.support import numbers

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure():
    # As in the command: builds make millions of objects and few cycles.
    gc.set_threshold(100_000, 20, 100)
    # Each process that a test starts would otherwise compile the whole package again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def pytest_collection_finish():
    gc.freeze()  # the libraries stay loaded, so no collection need look at them


@pytest.fixture(autouse=True, scope="session")
def one_thread():
    """On small tables, the threads of BLAS and OpenMP only spin beside the other tests."""
    with threadpool_limits(1):
        yield


@pytest.fixture(autouse=True)
def empty_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SOURCE_DATE_EPOCH", raising=False)


@pytest.fixture
def sales(tmp_path):
    numbers().to_csv(tmp_path / "sales.csv", index=False)
    return "sales.csv"
