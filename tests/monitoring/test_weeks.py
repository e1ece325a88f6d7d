"""A scheduled report, week after week."""

import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pandas as pd
import pytest

import mkreport
from mkreport.document.context import plain_summary
from tests.prose import assert_well_formed, without_drawings
from tests.support import cli, finding, numbers, quick, visible_text

SPEC = """
[data]
path = "sales.csv"
target = "y"
[evaluation]
repeats = 1
[models.ols]
[gates]
require = ["rows >= 300", "same_columns", "no_drift", "not_worse"]
[history]
"""
FIRST_MONDAY = datetime(2026, 1, 5, 6, tzinfo=UTC)


def failed_gates(name):
    gates = mkreport.load(f"reports/{name}.json").results.gates
    return {gate.rule for gate in gates if not gate.passed}


def text_of(report):
    text = visible_text(without_drawings(report))
    assert_well_formed(text)
    return text


def saved(report):
    return report.save("earlier", formats=["json"])[0]


def test_twelve_weeks(monkeypatch):
    """One report is held to its own history, and its twin to the first week as a reference."""
    Path("weekly.toml").write_text(SPEC)
    Path("anchored.toml").write_text(SPEC + 'reference = "approved.json"')
    weeks = {number: numbers(1_000, seed=number) for number in range(1, 13)}
    weeks[3] = weeks[3][:130].assign(c=None)
    weeks[5] = weeks[5].drop(columns="y")
    weeks[7] = weeks[7].assign(c=lambda f: f.c + 0.6)
    for step, number in enumerate(range(9, 13), 1):
        weeks[number] = numbers(1_000, seed=number, noise=1.05**step)
    codes, weekly, anchored, kept = {}, {}, {}, {}
    for number, frame in weeks.items():
        now = FIRST_MONDAY + timedelta(weeks=number - 1)
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(int(now.timestamp())))
        frame.to_csv("sales.csv", index=False)
        specs = ["weekly.toml", *["anchored.toml"] * (number > 8)]
        codes[number] = cli(*specs, "-f", "json", "-q").exit_code
        weekly[number] = failed_gates("weekly")
        index = visible_text(Path("reports/index.html").read_text("utf-8"))
        assert ("Build failed" in index) == (number == 5)
        if number == 1:
            shutil.copy("reports/weekly.json", "approved.json")
        elif number == 3:
            changed = finding(mkreport.load("reports/weekly.json"), "data_changed")
            assert (changed.columns, changed.rows_before, changed.rows) == (("c",), 1_000, 130)
        elif number == 5:
            assert "failed on 2 February 2026 at 06:00 UTC" in index and "Passed" not in index
            assert "The last good report: weekly · 26 January 2026" in index
        elif number > 8:
            anchored[number] = failed_gates("anchored")
        history = {path: path.read_bytes() for path in Path("reports/history/weekly").iterdir()}
        assert history.items() >= kept.items()
        assert Path("reports/weekly.json").read_bytes() == history[max(history)]
        kept = history

    assert {number: gates for number, gates in weekly.items() if gates} == {
        3: {"rows", "same_columns", "no_drift"},
        7: {"no_drift"},
        12: {"not_worse"},
    }
    assert (anchored[9], anchored[12]) == (set(), {"not_worse"})
    assert [codes[number] for number in (*range(1, 10), 12)] == [0, 0, 3, 0, 1, 0, 3, 0, 0, 3]
    assert len(kept) == len(mkreport.load("reports/weekly.json").results.changes.trend) == 11


def dated(frame):
    return frame.assign(day=pd.date_range("2026-01-05", periods=len(frame)), note="unused")


@pytest.fixture(scope="module")
def last_week(tmp_path_factory):
    report = quick(dated(numbers(300)), repeats=1)
    return report.save(tmp_path_factory.mktemp("earlier"), formats=["json"])[0]


@pytest.mark.parametrize(
    ("change", "lost", "rows_fell", "same_columns"),
    [
        (lambda f: f[:201], (), False, True),
        (lambda f: f[:200], (), True, True),
        (lambda f: f.assign(y=f.y.mask(f.index >= 150)), (), True, True),
        (lambda f: f.drop(columns="c"), ("c",), False, False),
        (lambda f: f.assign(c=None), ("c",), False, False),
        (lambda f: f.assign(region="north"), ("region",), False, False),
        (lambda f: f.assign(day=None), ("day",), False, False),
        (lambda f: f.drop(columns="note"), (), False, False),
        (lambda f: f.assign(extra=f.c**2), (), False, False),
        (lambda f: f.rename(columns=str.upper).iloc[:, ::-1], (), False, True),
    ],
)
def test_data_changed_and_same_columns(last_week, change, lost, rows_fell, same_columns):
    frame = change(dated(numbers(300, seed=1)))
    options = {"reference": last_week, "gates": ["same_columns"], "repeats": 1}
    report = mkreport.analyze(frame, target="y", models=["ols"], **options)
    found = finding(report, "data_changed")
    assert ((found.columns, found.rows_fell) if found else ((), False)) == (lost, rows_fell)
    assert report.results.gates_hold == same_columns


def test_a_broken_export_is_explained_on_page_one(last_week):
    frame = dated(numbers(130, seed=1)).assign(c=None)
    report = quick(frame, reference=last_week, gates=["psi < 9"], repeats=1)
    page_one = text_of(report).partition("Contents")[0]
    assert "used c, which is now gone, empty or unusable" in page_one
    assert "The rows used fell from 300 to 130." in page_one
    assert "cannot be judged, as the table has lost c" in page_one


def test_a_reference_with_another_set_up_does_not_pass_for_ever(last_week):
    results = quick(numbers(), reference=last_week, gates=["not_worse"], holdout=0.3).results
    assert "the reference was set up differently" in plain_summary(results)["failed_gates"][0]


def test_the_last_runs_model_stays_while_it_is_sound():
    def this_week(incumbent, frame):
        earlier = saved(quick(numbers(), models=[incumbent], repeats=1))
        return quick(frame, models=["ols", "ridge", "tree"], reference=earlier, repeats=1)

    kept = this_week("ridge", numbers(seed=1))
    comparison = kept.results.comparison
    assert (comparison.recommended, comparison.kept_instead_of) == ("ridge", "ols")
    assert kept.results.examined == "ridge"
    text = text_of(kept)
    assert "so the earlier report’s choice is recommended" in text
    assert "The recommendation is still Ridge." in text
    beaten = this_week("tree", numbers(seed=1)).results.comparison
    assert (beaten.recommended, beaten.kept_instead_of) == ("ols", None)
    no_signal = this_week("ridge", numbers(seed=1, noise=99)).results.comparison
    assert no_signal.recommended == "baseline"
