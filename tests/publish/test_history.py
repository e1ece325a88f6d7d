import json
from pathlib import Path

import numpy as np
import pytest

from tests.prose import assert_well_formed
from tests.support import classes, cli, numbers, visible_text

HISTORY = Path("reports/history/sales")


def week(frame, *options, source="sales.csv"):
    frame.to_csv("sales.csv", index=False)
    model = "ols" if frame.y.dtype.kind == "f" else "logistic"
    flags = ("-t", "y", "-m", model, "--repeats", 1, "--history", "-f", "json")
    outcome = cli(source, *flags, *options)
    return outcome, json.loads(Path("reports/sales.json").read_bytes())


def codes(results):
    return [found["code"] for found in results["findings"]]


def page():
    return visible_text(Path("reports/sales.html").read_text("utf-8"))


def test_three_weeks():
    options = ("--gate", "not_worse", "-f", "html")
    first, results = week(numbers(400, seed=1), *options)
    assert (first.exit_code, results["changes"]["previous"]) == (0, None)

    second, results = week(numbers(420, seed=2), *options)
    assert (second.exit_code, codes(results), results["changes"]["shifts"]) == (0, [], [])
    assert "no change in the score beyond noise" in page()
    assert "rows used went from 400 to 420" in page()

    degraded = numbers(400, seed=3, noise=2).assign(b=lambda f: f.b + 2).rename(columns={"c": "d"})
    third, results = week(degraded, *options)
    assert (third.exit_code, codes(results)) == (3, ["data_changed", "changed_since_last"])
    assert results["findings"][1]["shifted"][0] == "b"
    assert (results["changes"]["columns_added"], results["changes"]["columns_lost"]) == (
        ["d"],
        ["c"],
    )
    assert len(results["changes"]["trend"]) == 3
    assert "gate failed: not_worse" in third.stderr
    assert "has got worse since the last report" in page() and "Failed not_worse" in page()
    assert_well_formed(page())
    assert "Gate failed not_worse" in visible_text(Path("reports/index.html").read_text("utf-8"))

    runs = sorted(HISTORY.iterdir())
    assert cli(runs[0], "-f", "html", "--history").exit_code == 0
    assert "this is the first run" in Path(f"reports/{runs[0].stem}.html").read_text("utf-8")
    assert sorted(HISTORY.iterdir()) == runs and len(runs) == 3


def test_an_improvement_is_a_note():
    week(numbers(noise=2))
    outcome, results = week(numbers(seed=1), "--gate", "not_worse", "--gate", "no_warnings")
    assert (outcome.exit_code, results["findings"][0]["direction"]) == (0, "better")


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (("-t", "region"), "target"),
        (("--positive", "no"), "positive"),
        (("--holdout", 0.3), "protocol"),
        (("--metric", "roc_auc"), "metric"),
    ],
)
def test_another_set_up_fails_until_it_is_accepted(options, reason):
    week(classes())
    outcome, results = week(classes(noise=2), "--gate", "not_worse", *options)
    assert (outcome.exit_code, results["changes"]["not_comparable"]) == (3, [reason])
    assert "changed_since_last" not in codes(results)
    assert "until a run is given --accept" in outcome.stderr
    again = [
        week(classes(noise=2), "--gate", "not_worse", *options, *accept)[0].exit_code
        for accept in ((), ["--accept"], ())
    ]
    assert again == [3, 0, 0]


@pytest.mark.parametrize(
    ("change", "shifts"),
    [
        (lambda f: f, []),
        (lambda f: f.assign(c=f.c * 3), [("c", "values")]),
        (lambda f: f.assign(c=f.c.mask(f.index % 3 == 0)), [("c", "gaps")]),
        (lambda f: f.assign(region=f.region.replace("west", "east")), [("region", "values")]),
        (lambda f: f.assign(c=np.where(f.c > 0, "high", "low")), [("c", "kind")]),
        (lambda f: f.rename(columns={"a": "A"}), []),
    ],
)
def test_shifted_columns(change, shifts):
    week(numbers(500))
    _, results = week(change(numbers(500, seed=5)))
    assert [(s["column"], s["aspect"]) for s in results["changes"]["shifts"]] == shifts


def test_keep_deletes_old_runs_but_never_a_damaged_file():
    Path("sales.toml").write_text('[data]\npath = "sales.csv"\ntarget = "y"\n[history]\nkeep = 2\n')
    for _ in range(3):
        week(numbers())
    oldest, *rest = sorted(HISTORY.iterdir())
    assert len(rest) == 2
    oldest.write_text("{")
    outcome, results = week(numbers(), source="sales.toml")
    assert (outcome.exit_code, results["changes"]["damaged_files"]) == (0, [oldest.name])
    assert oldest.name in outcome.stderr
    assert [path.name[:6] for path in sorted(HISTORY.iterdir())] == ["000001", "000003", "000004"]
