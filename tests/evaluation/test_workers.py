import json
import socket
import sys
from pathlib import Path

import pytest
from distributed import LocalCluster

from mkreport.evaluation import workers
from tests.support import cli, numbers

SPEC = """
[data]
path = "sales.csv"
target = "y"
[evaluation]
repeats = 1
[models.lasso]
[models.tree]
[models.boosting]
[models.own]
estimator = "beside:Mine"
"""


def built(*options):
    outcome = cli("spec.toml", "-f", "json", *options)
    assert outcome.exit_code == 0, outcome.stderr
    return json.loads(Path("reports/spec.json").read_bytes())


# Dask leaves sockets for the garbage collector to close.
@pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)
def test_one_job_two_jobs_and_a_cluster_give_the_same_results(monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    numbers(300).to_csv("sales.csv", index=False)
    Path("spec.toml").write_text(SPEC)
    Path("beside.py").write_text("from sklearn.svm import SVR\nclass Mine(SVR): pass\n")
    alone = built()
    assert "own" in alone["scores"]
    assert built("--jobs", 2) == alone
    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, scheduler_port=0, **local) as cluster:
        assert built("--scheduler", cluster.scheduler_address) == alone
        assert cluster.scheduler.n_tasks >= 6


def test_an_unreachable_scheduler_is_named(sales, monkeypatch):
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unheard.getsockname()[1]}"
        outcome = cli(sales, "-t", "y", "-f", "json", "--scheduler", address)
    assert outcome.exit_code == 1
    assert f"no Dask scheduler with a worker answers at '{address}'" in outcome.stderr


def test_a_missing_extra_is_named(sales, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    outcome = cli(sales, "-t", "y", "-f", "json", "--scheduler", "unused")
    assert (outcome.exit_code, "[dask]" in outcome.stderr) == (1, True)
