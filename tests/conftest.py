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


@pytest.fixture(autouse=True)
def empty_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SOURCE_DATE_EPOCH", raising=False)


@pytest.fixture
def sales(tmp_path):
    numbers().to_csv(tmp_path / "sales.csv", index=False)
    return "sales.csv"


@pytest.fixture
def one_thread():
    """For a test that fits boosting by itself: its threads would spin beside the other tests."""
    with threadpool_limits(1):
        yield
