import errno
import multiprocessing
import os
import signal
from pathlib import Path

import pytest

import mkreport
from tests.support import cli, numbers

QUICK = ("sales.csv", "-t", "y", "-m", "ols", "--repeats", "1", "-f", "json")
BUILD = (*QUICK, "-f", "html", "--history", "-j", "1")

# Real processes, but forked from one that has the libraries loaded already.
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(
    ["mkreport.cli.batch", "mkreport.pipeline", "mkreport.document.document"]
)
COMMAND = """
import os, sys
from mkreport.cli import run
os.dup2(os.open("stderr.txt", os.O_WRONLY | os.O_CREAT | os.O_APPEND), 2)
sys.argv[1:] = arguments
run()
"""
# It sends itself a signal in a function of `os`, once a certain file is there.
SIGNALLING = """
import glob, os
original, sent = getattr(os, function), []
def signalling(*arguments, **options):
    if not sent and glob.glob(pattern):
        sent.append(number)
        os.kill(os.getpid(), number)
    return original(*arguments, **options)
setattr(os, function, signalling)
"""
# While the page is being written, and once the first file of the set is in place.
WHEN = {"fsync": "reports/.sales.html*", "replace": "reports/history/sales/000002*"}


def started(script, **names):
    build = FORKS.Process(target=exec, args=(script, {"arguments": [*BUILD, "-q"], **names}))
    build.start()
    return build


def exit_code(build):
    build.join()
    assert "Traceback" not in Path("stderr.txt").read_text("utf-8")
    return build.exitcode


def signalled(function, number):
    names = {"function": function, "pattern": WHEN[function], "number": number}
    return exit_code(started(SIGNALLING + COMMAND, **names))


def outputs():
    return {path: path.read_bytes() for path in Path("reports").rglob("[!.]*.*")}


def without_index(files):
    return {path: content for path, content in files.items() if path.name != "index.html"}


def assert_whole():
    for path, content in outputs().items():
        if path.suffix == ".json":
            assert mkreport.load(path).results.name == "sales"
        else:
            assert content.endswith(b"</body>\n")


@pytest.fixture
def last_week(sales):
    assert cli(*BUILD).exit_code == 0
    numbers(seed=1).to_csv(sales, index=False)
    return outputs()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "number"),
    [("fsync", signal.SIGKILL), ("replace", signal.SIGKILL), ("fsync", signal.SIGTERM)],
)
def test_a_build_killed_while_it_writes(last_week, function, number):
    assert signalled(function, number) in (-number, 128 + number)
    assert outputs().items() >= without_index(last_week).items()
    shown = "Not finished" if number == signal.SIGKILL else "Build failed"
    assert shown in Path("reports/index.html").read_text("utf-8")
    assert_whole()
    assert cli(*BUILD).exit_code == 0
    assert list(Path("reports").glob("*.tmp")) == []


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_between_two_moves_waits_for_the_whole_set(last_week, number):
    assert signalled("replace", number) in (-number, 128 + number)
    first, second = sorted(Path("reports/history/sales").iterdir())
    assert Path("reports/sales.json").read_bytes() == second.read_bytes() != first.read_bytes()
    assert mkreport.load(second).results.stamp in Path("reports/sales.html").read_text("utf-8")


@pytest.mark.parametrize(
    "fault", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()]
)
def test_a_failed_write_changes_nothing(last_week, monkeypatch, fault):
    def failing(descriptor):
        if any(Path().glob(WHEN["fsync"])):
            raise fault

    monkeypatch.setattr(os, "fsync", failing)
    outcome = cli(*BUILD)
    assert outcome.exit_code == 1
    assert isinstance(fault, KeyboardInterrupt) or "No space left on device" in outcome.stderr
    assert without_index(outputs()) == without_index(last_week)
    assert list(Path("reports").rglob("*.tmp")) == []


@pytest.mark.slow
def test_two_builds_at_once_take_turns(sales):
    builds = [started(COMMAND) for _ in range(2)]
    assert [exit_code(build) for build in builds] == [0, 0]
    assert_whole()
    runs = [mkreport.load(path).results for path in sorted(Path("reports/history/sales").iterdir())]
    assert [run.changes.previous for run in runs] == [None, runs[0].created]


@pytest.mark.parametrize("name", ["sales.html", "sales.json", "index.html"])
def test_another_programs_file_is_left_alone(sales, name):
    Path("reports").mkdir()
    Path("reports", name).write_text("mine")
    outcome = cli(*BUILD)
    assert (outcome.exit_code, "mkreport did not write it" in outcome.stderr) == (1, True)
    assert outputs() == {Path("reports", name): b"mine"}


def test_an_input_is_never_overwritten():
    numbers().to_csv("sales.html", index=False)
    outcome = cli("sales.html", "-t", "y", "-o", ".")
    assert (outcome.exit_code, "is an input" in outcome.stderr) == (1, True)


@pytest.mark.parametrize("name", ["../out", "/tmp/out", "a/b", "a\\b", "..", " ", "x" * 300])
def test_a_name_cannot_lead_outside_the_folder(sales, name):
    outcome = cli(*BUILD, "--name", name)
    assert (outcome.exit_code, "plain file name" in outcome.stderr) == (1, True)
    assert [path.name for path in Path().iterdir()] == [sales]


def test_if_changed(sales):
    def skipped(*options, exit_code=0):
        outcome = cli(*QUICK, "--history", "--if-changed", *options)
        assert outcome.exit_code == exit_code
        return "skipped" in outcome.stdout

    assert [skipped(), skipped()] == [False, True]
    assert len(list(Path("reports/history/sales").iterdir())) == 1
    Path(sales).touch()
    assert skipped()
    assert not skipped("--seed", 1)
    numbers(seed=1).to_csv(sales, index=False)
    assert not skipped("--seed", 1)
    Path("reports/sales.json").unlink()
    assert not skipped("--seed", 1)
    assert [skipped("--gate", "r2 > 0.99", exit_code=3) for _ in range(2)] == [False, True]


def test_if_changed_sees_what_an_estimators_module_imports(sales):
    Path("mine.py").write_text(
        "import knob\nfrom sklearn.linear_model import Ridge\nm = Ridge(knob.A)"
    )
    Path("s.toml").write_text(
        '[data]\npath = "sales.csv"\ntarget = "y"\n[models.m]\nestimator = "mine:m"'
    )
    skipped = []
    for alpha in (1, 1, 100):
        Path("knob.py").write_text(f"A = {alpha}")
        skipped.append("skipped" in cli("s.toml", "--if-changed", "-f", "json").stdout)
    assert skipped == [False, True, False]


def test_if_changed_sees_templates_and_the_version(sales, monkeypatch):
    Path("own").mkdir()
    Path("own/report.html").write_text("one")
    Path("s.toml").write_text(
        '[data]\npath = "sales.csv"\ntarget = "y"\n[models.ols]\n[style]\ntemplates = "own"'
    )

    def skipped():
        return "skipped" in cli("s.toml", "--if-changed").stdout

    assert [skipped(), skipped()] == [False, True]
    Path("own/report.html").write_text("two")
    assert [skipped(), skipped()] == [False, True]
    monkeypatch.setattr("mkreport.publish.stamps.VERSION", "99")
    assert not skipped()
