"""A scheduled build must never look healthier than it is."""

import json
import os
import shutil
import subprocess
import tracemalloc
from pathlib import Path

import pytest

import mkreport
from mkreport.publish.history import read_history
from mkreport.results.report import FORMAT
from tests.support import COMMAND, ROOT, cli, visible_text

SAVED = ROOT / "tests/fixtures/format-1/reports/classes.json"
QUICK = ("-t", "y", "-m", "ols", "--repeats", "1", "-f", "json", "--gate", "r2 > 0")


def index():
    return visible_text(Path("reports/index.html").read_text("utf-8"))


def build_with_a_spec():
    return cli("job.toml", "-f", "json", "--if-changed").exit_code


@pytest.mark.parametrize(
    ("file", "content"), [("sales.csv", None), ("job.toml", "[data"), ("job.toml", None)]
)
def test_the_index_shows_a_failure_until_a_build_succeeds(sales, file, content):
    spec = cli(sales, *QUICK, "--history", "--name", "weekly", "--print-spec").stdout
    Path("job.toml").write_text(spec, encoding="utf-8")
    assert (build_with_a_spec(), "Passed" in index()) == (0, True)
    report, whole = Path("reports/weekly.json").read_bytes(), Path(file).read_bytes()
    Path(file).unlink()
    if content:
        Path(file).write_text(content)
    assert (build_with_a_spec(), "Passed" in index()) == (1, False)
    assert "The latest build failed on" in index() and "The last good report" in index()
    assert Path("reports/weekly.json").read_bytes() == report
    Path(file).write_bytes(whole)
    assert (build_with_a_spec(), "Passed" in index(), "failed" in index()) == (0, True, False)


def test_an_export_that_never_came_is_a_failure_only_for_the_scheduled_command(sales):
    cli(sales, *QUICK, "--history")
    Path(sales).unlink()
    assert (cli(sales, *QUICK).exit_code, "Passed" in index()) == (1, True)
    assert (cli(sales, *QUICK, "--history").exit_code, "Build failed" in index()) == (1, True)


def test_a_pdf_that_could_not_be_written_is_a_failure(sales, monkeypatch):
    monkeypatch.setattr("mkreport.render.pdf.pdf_obstacle", lambda: "Install Pango.")
    assert cli(sales, *QUICK, "--history", "-f", "pdf").exit_code == 1
    assert "Build failed" in index() and "Passed" not in index()


@pytest.mark.parametrize("content", ['{"format": 2, "sta', json.dumps({"format": FORMAT + 1})])
@pytest.mark.parametrize("runs", [1, 2])
def test_a_gate_that_lacks_its_last_run_fails_and_says_why(sales, content, runs):
    gates = ("not_worse", "same_columns", "no_drift", "psi < 1")
    command = (sales, *QUICK, "--history", *(f"--gate={gate}" for gate in gates))
    assert [cli(*command).exit_code for _ in range(runs)] == [0] * runs
    last = max(Path("reports/history/sales").iterdir())
    last.write_text(content)
    outcome = cli(*command, "-q")
    assert outcome.exit_code == 3
    assert outcome.stderr.count("history is damaged or from a newer mkreport") == len(gates)
    assert last.read_text() == content


def test_a_reference_is_named_without_its_folder_and_must_open(sales):
    cli(sales, *QUICK, "-o", "approved")
    reference = Path("approved/sales.json").resolve()
    command = (sales, *QUICK, "--reference", reference, "--if-changed")
    assert cli(*command).exit_code == 0
    assert "approved" not in Path("reports/sales.json").read_text("utf-8")
    cli(sales, *QUICK, "-o", "approved", "--seed", 1)
    assert ["skipped" in cli(*command).stdout for _ in range(2)] == [False, True]
    reference.write_text("{")
    outcome = cli(*command)
    assert (outcome.exit_code, "the reference" in outcome.stderr) == (1, True)


def two_reports(sales, stdout):
    shutil.copy(sales, "more.csv")
    command = [*COMMAND, sales, "more.csv", *QUICK, "-j", "1"]
    done = subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True, check=False)
    assert sorted(path.stem for path in Path("reports").glob("*.json")) == ["more", "sales"]
    return done


def test_a_closed_pipe_loses_no_report(sales):
    reading, writing = os.pipe()
    os.close(reading)
    done = two_reports(sales, writing)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_standard_output_is_called_that(sales):
    with Path("/dev/full").open("wb") as full:
        done = two_reports(sales, full)
        command = [*COMMAND, sales, "-t", "y", "--print-spec"]
        printed = subprocess.run(
            command, stdout=full, stderr=subprocess.PIPE, text=True, check=False
        )
    for outcome in (done, printed):
        (line,) = outcome.stderr.splitlines()
        assert (outcome.returncode, "standard output: No space left" in line) == (1, True)


def test_memory_does_not_grow_with_the_history():
    folder = Path("reports/history/r")
    folder.mkdir(parents=True)

    def peak_with(runs):
        for number in range(1, runs + 1):
            shutil.copy(SAVED, folder / f"{number:06}-2026-01-01.json")
        tracemalloc.start()
        history = read_history(Path("reports"), "r")
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert history.last == mkreport.load(SAVED).results
        return peak

    assert peak_with(2) * 3 > peak_with(500)


def test_another_account_can_take_the_lock_and_add_to_the_history(sales):
    Path("reports").mkdir()
    Path("reports").chmod(0o777)
    before = os.umask(0o022)
    try:
        cli(sales, *QUICK, "--history")
    finally:
        os.umask(before)
    shared = (".sales.lock", ".index.lock", "history", "history/sales")
    assert all(Path("reports", name).stat().st_mode & 0o002 for name in shared)


def test_rendering_leaves_the_environment_alone_even_while_it_runs(monkeypatch):
    results = mkreport.load(SAVED).results
    style = results.style.model_copy(update={"sections": ("summary",)})
    names = []
    monkeypatch.setattr(os, "putenv", lambda name, value: names.append(os.fsdecode(name)))
    assert mkreport.Report(results.model_copy(update={"style": style})).to_pdf()
    assert "SOURCE_DATE_EPOCH" not in [*names, *os.environ]
