import gc
import json
import os
import socket
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from threadpoolctl import threadpool_limits

from mkreport.catalog import BASELINES
from mkreport.evaluation import workers
from tests.support import classes, cli, numbers, task_of

# Dask leaves sockets for the garbage collector to close.
pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings(
        "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
    ),
]
# Free ports on this machine alone, and no dashboard.
LOCAL = {
    "host": "127.0.0.1",
    "scheduler_port": 0,
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
}
SPEC = """
[data]
path = "sales.csv"
target = "y"
[evaluation]
repeats = 1
folds = 3
[models.own]
estimator = "beside:{estimator}"
"""
# It logs which process fits it, and that process dies at the fit whose number is in `fatal`.
ESTIMATORS = """
import os, pathlib, signal
from sklearn.linear_model import LogisticRegression, Ridge
HERE = pathlib.Path({folder!r})

class Logged:
    def fit(self, X, y):
        with (HERE / "fits").open("a") as log:
            print(os.getpid(), file=log)
        if str(len((HERE / "fits").read_text().split())) in (HERE / "fatal").read_text().split():
            os.kill(os.getpid(), signal.SIGKILL)
        return super().fit(X, y)

class Regression(Logged, Ridge): pass
class Classification(Logged, LogisticRegression): pass
"""


def write_spec(task, models):
    frame = numbers(120) if task == "regression" else classes(120)
    frame.to_csv("sales.csv", index=False)
    tables = "".join(f"[models.{key}]\n" for key in models)
    Path("spec.toml").write_text(SPEC.format(estimator=task.title()) + tables)
    Path("beside.py").write_text(ESTIMATORS.format(folder=str(Path.cwd())))


def run(*options, fatal=""):
    Path("fits").write_text("")
    Path("fatal").write_text(fatal)
    return cli("spec.toml", "-f", "json", *options)


def built(*options, fatal=""):
    outcome = run(*options, fatal=fatal)
    assert outcome.exit_code == 0, outcome.stderr
    return json.loads(Path("reports/spec.json").read_bytes())


def fitted_by():
    return {int(pid) for pid in Path("fits").read_text().split()}


@pytest.fixture(autouse=True)
def fixed_time(monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")


@pytest.fixture(autouse=True, scope="module")
def as_users_run_it():
    with threadpool_limits(2):
        yield
    gc.collect()  # while the warnings about Dask's sockets are still ignored


@pytest.fixture(scope="module")
def lone_worker():
    """A real cluster of one process with one thread, which its nanny restarts if it dies."""
    with LocalCluster(n_workers=1, threads_per_worker=1, **LOCAL) as cluster:
        yield cluster


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_every_model_gives_the_same_results_on_threads_and_on_a_lone_worker(task, lone_worker):
    models = [k for k in task_of(0 if task == "regression" else 2).estimators if k not in BASELINES]
    write_spec(task, models)
    threaded = built("--jobs", 2)
    assert {"own", *models} <= threaded["scores"].keys()
    assert built("--scheduler", lone_worker.scheduler_address) == threaded
    assert fitted_by() == {lone_worker.workers[0].pid}


def of_kind(kind):
    frame, draw = numbers(180), np.random.default_rng(1)
    years, wait = draw.uniform(0.5, 3, 180).round(2), draw.exponential(np.exp(-frame.a))
    return {
        "weights, text and levels": frame.assign(
            sampling_weight=years,
            code=[f"k{n}" for n in draw.integers(90, size=180)],
            note=[
                f"order {n} came {'late' if y > 21 else 'in time'} again"
                for n, y in frame.y.items()
            ],
        ),
        "counts": frame.assign(exposure=years, y=draw.poisson(years * np.exp(frame.a / 2))),
        "follow-up": frame.assign(days=np.minimum(wait, years), y=(wait < years) * 1),
        "series": frame.assign(
            shop=np.repeat([*"abc"], 60),
            week=np.tile(pd.date_range("2024-01-01", periods=60, freq="7D"), 3),
            y=frame.y + np.repeat([0, 9, 20], 60),
        ),
        "copies": pd.concat([frame[:60]] * 3).sample(frac=1, random_state=0),
    }[kind]


@pytest.mark.parametrize(
    ("kind", "options", "action"),
    [
        ("weights, text and levels", [], "weighted"),
        ("counts", [], "exposure_used"),
        ("follow-up", ["--duration", "days"], None),
        ("series", [], "series"),
        ("copies", [], "copies_kept_together"),
    ],
)
def test_every_kind_of_table_gives_the_same_results_on_a_worker(kind, options, action, lone_worker):
    of_kind(kind).to_csv("t.csv", index=False)
    command = ["t.csv", "-t", "y", "-f", "json", "--folds", 2, "--repeats", 1, "--rows", *options]

    def written(*where):
        outcome = cli(*command, *where)
        assert outcome.exit_code == 0, outcome.stderr
        return json.loads(Path("reports/t.json").read_bytes()), Path(
            "reports/t-rows.csv"
        ).read_text()

    here, rows = written()
    assert action in [*(each["code"] for each in here["plan"]["actions"]), None]
    assert "boosting" in here["scores"] and here["scores"].keys() == here["models"].keys()
    assert written("--scheduler", lone_worker.scheduler_address) == (here, rows)


def test_a_worker_killed_mid_build_costs_only_time(lone_worker):
    write_spec("regression", ["tree"])
    alone = built()
    assert built("--scheduler", lone_worker.scheduler_address, fatal="3") == alone
    assert len(fitted_by() - {os.getpid()}) == 2


def test_a_cluster_whose_workers_keep_dying_is_named(lone_worker, monkeypatch):
    monkeypatch.setattr(workers, "_SENDINGS", 1)
    write_spec("regression", [])
    outcome = run("--scheduler", lone_worker.scheduler_address, fatal="1")
    assert (outcome.exit_code, "workers are running" in outcome.stderr) == (1, True)
    assert not Path("reports/spec.json").exists()


def test_an_unreachable_scheduler_is_named(sales, monkeypatch):
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unheard.getsockname()[1]}"
        outcome = cli(sales, "-t", "y", "-f", "json", "--scheduler", address)
    assert outcome.exit_code == 1
    assert f"no Dask scheduler with a worker answers at '{address}'" in outcome.stderr


def test_a_cluster_with_no_worker_is_named(sales, monkeypatch):
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 1)
    with LocalCluster(n_workers=0, **LOCAL) as empty:
        outcome = cli(sales, "-t", "y", "-f", "json", "--scheduler", empty.scheduler_address)
    assert (outcome.exit_code, "it had no worker for" in outcome.stderr) == (1, True)


def test_a_missing_extra_is_named(sales, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    outcome = cli(sales, "-t", "y", "-f", "json", "--scheduler", "unused")
    assert (outcome.exit_code, "[dask]" in outcome.stderr) == (1, True)
