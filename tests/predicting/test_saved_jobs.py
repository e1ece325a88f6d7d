"""A saved model as the command's source: its list, and its test."""

import re
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn import metrics

import mkreport
from mkreport import MkreportError
from mkreport.dataset.saved import RowSketch
from tests.saved_tables import TARGETS, messy, series
from tests.support import classes, cli, finding, numbers, quick, read, visible_text

DECISION = ("--capacity", 20, "--cost", 1, "--benefit", 4)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    classes(400).to_csv(folder / "shop.csv", index=False)
    classes(seed=1).drop(columns="y").to_csv(folder / "new.csv", index=False)
    options = ("-t", "y", "-m", "logistic", "-f", "json", "--repeats", 1, "-o", folder, *DECISION)
    cli(folder / "shop.csv", *options, "--save-model", "--predict", folder / "new.csv")
    return folder / "shop.model"


def results_in(path):
    return mkreport.load(path).results


def test_its_list_is_the_fitted_models_and_its_report_names_it(model, tmp_path):
    folder = model.parent
    done = cli(model, "--predict", folder / "new.csv", "-o", tmp_path, "-f", "json", "-f", "html")
    for end in ("predictions.csv", "flagged.csv"):
        assert (tmp_path / f"shop-new-{end}").read_bytes() == (folder / f"shop-{end}").read_bytes()
    assert not (tmp_path / "shop.json").exists()  # that is the name of the approved report
    listed, approved = (
        results_in(tmp_path / "shop-new-predictions.json"),
        results_in(folder / "shop.json"),
    )
    assert listed.prediction.expected_net.value == approx(approved.prediction.expected_net.value)
    for text in (done.stdout, visible_text((tmp_path / "shop-new-predictions.html").read_text())):
        assert "with 20 flagged" in text
        assert "shop.model is logistic regression, which the report “shop” saved" in text
        assert "Brier" not in text


def test_next_months_list_leaves_this_months_alone(model, tmp_path):
    for seed, name in enumerate(("january.csv", "shop-february.csv")):
        classes(seed=seed).drop(columns="y").to_csv(tmp_path / name, index=False)
        cli(model, "--predict", tmp_path / name, "-o", tmp_path, "-f", "json")
    cli(model, "--predict", tmp_path / name, "-o", tmp_path, "-f", "json", "--name", "calls")
    written = {path.name.removesuffix("-flagged.csv") for path in tmp_path.glob("*-flagged.csv")}
    assert written == {"shop-january", "shop-february", "calls"}


def test_its_test_gives_the_score_then_and_now_and_no_advice_to_act(model):
    report = mkreport.analyze(model, test=classes(seed=2))
    text, change = visible_text(report.to_html()), report.results.saved.scores[0]
    now, before = re.search(r"is now ([\d.]+), against ([\d.]+) when the model was", text).groups()
    assert float(now) == approx(change.after.value, abs=0.001)
    assert float(before) == approx(change.before.value, abs=0.001)
    assert report.results.judgements.review and "Act on the" not in text


def test_a_test_beside_the_list_leaves_the_list_as_it_is(model, tmp_path):
    classes(seed=2).to_csv(later := tmp_path / "later.csv", index=False)
    cli(
        model,
        "--test",
        later,
        "--predict",
        model.with_name("new.csv"),
        "-o",
        tmp_path,
        "-f",
        "json",
    )
    written = (tmp_path / "shop-validation-predictions.csv").read_bytes()
    assert written == model.with_name("shop-predictions.csv").read_bytes()


def test_a_list_may_have_its_own_decision_and_query(model, tmp_path):
    with closing(sqlite3.connect(tmp_path / "crm.db")) as database:
        classes(seed=1).to_sql("customers", database, index=False)
    options = ("--query", "select * from customers limit 90", "--capacity", 7, "-f", "json")
    assert cli(model, "--predict", tmp_path / "crm.db", *options, "-o", tmp_path).exit_code == 0
    found = results_in(tmp_path / "shop-crm-predictions.json").prediction
    assert (found.rows, found.flagged) == (90, 7)
    assert found.expected_net.value == approx(4 * found.expected_hits.value - 7)


def test_a_list_warns_of_drift_and_names_nobody(tmp_path):
    staff = ["Olga Dunne", "Ravi Shah", "Mia Wong"]
    table = numbers().assign(
        manager=lambda t: t["region"].map(dict(zip(["north", "south", "west"], staff, strict=True)))
    )
    path = quick(table.drop(columns="region")).save_model(tmp_path / "a.model")
    new = table.assign(manager=np.where(table.index % 10, staff[0], staff[1]))
    report = mkreport.analyze(path, predict=new)
    assert finding(report, "new_rows_differ").columns == ("manager",)
    assert "Olga" not in report.results.model_dump_json()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((), "Name new rows to predict with --predict"),
        (("--predict", "NEW", "-m", "tree"), "so models cannot be set"),
        (("--predict", "NEW", "-t", "a"), "so data.target cannot be set"),
        (("--predict", "NEW", "--save-model"), "so data.save_model cannot be set"),
        (("--predict", "NEW", "--gate", "rows >= 5"), "need scores. Add --test"),
        (("--predict", "NEW", "--rows"), "it needs --test"),
        (("--test", "NEW"), "lacks 'y'.*use --predict"),
    ],
)
def test_what_it_cannot_do_is_refused(model, tmp_path, flags, message):
    flags = [model.with_name("new.csv") if flag == "NEW" else flag for flag in flags]
    done = cli(model, *flags, "-o", tmp_path)
    assert done.exit_code == 1
    assert pd.Series([done.stderr]).str.contains(message).all()


@pytest.mark.parametrize("target", ["number", "two", "three", "count"])
def test_its_scores_are_those_of_its_predictions(tmp_path, target):
    key = {"number": "ols", "count": "poisson"}.get(target, "logistic")
    options = {**TARGETS[target], "models": [key], "folds": 2, "repeats": 1}
    path = mkreport.analyze(messy(target), target="y", **options).save_model(tmp_path / "a.model")
    later = messy(target, 120, seed=2, has_novelties=True).assign(price=np.nan)
    later = later[later["y"] != "fig"]  # a class may be absent
    predicted, report = (
        mkreport.load_model(path).predict(later.assign(price=None)),
        mkreport.analyze(path, test=later),
    )
    if target == "number":
        metric, expected = "mae", metrics.mean_absolute_error(later["y"], predicted["predicted"])
    elif target == "two":
        metric, expected = "precision", (later["y"][predicted["flagged"]] == "yes").mean()
    elif target == "three":
        metric, expected = (
            "accuracy",
            np.average(later["y"] == predicted["predicted"], weights=later["w"]),
        )
    else:
        metric, expected = "observed_expected", later["y"].sum() / predicted["predicted"].sum()
    assert report.results.score("saved", metric).value == approx(expected)
    assert finding(report, "holdout_differs").emptied == ("price",)
    assert "Nothing was fitted here" in visible_text(report.to_html())


@pytest.mark.parametrize("walks", [False, True])
def test_a_series_is_tested_from_the_past_that_it_holds(tmp_path, walks):
    table = series(walks)
    past, later = table[table["week"] < 40], table[table["week"] >= 40]
    path = quick(past, series="shop", time="week").save_model(tmp_path / "a.model")
    results, wide = (
        mkreport.analyze(path, test=later).results,
        table.pivot(index="week", columns="shop", values="y"),
    )
    assert results.score("last_value", "mae").value == approx(
        wide.diff().loc[40:].abs().mean(axis=None)
    )
    assert results.verdict.outcome == "use"


def test_a_spec_watches_it_with_gates_and_a_history(model, tmp_path):
    (spec := tmp_path / "watch.toml").write_text(
        f"[data]\npath = {str(model)!r}\ntest = 'month.csv'\n[history]\n"
        "[gates]\nrequire = ['roc_auc >= 0.8', 'not_worse', 'no_drift']"
    )

    def month(table, *flags):
        table.to_csv(tmp_path / "month.csv", index=False)
        done = cli(spec, "-o", tmp_path, "-f", "json", *flags)
        return done, results_in(tmp_path / "watch.json")

    for seed in (1, 2):
        done, results = month(classes(300, seed))
        assert done.exit_code == 0
        assert {change.direction for change in results.saved.scores} == {"noise"}
    assert "skipped" in month(classes(300, 2), "--if-changed")[0].stdout
    done, results = month(classes(300, 3).assign(a=lambda t: 2 - t["a"]))
    assert done.exit_code == 3
    assert not any(gate.passed for gate in results.gates)
    assert [column.name for column in results.stability.holdout.columns if column.moved] == ["a"]
    assert "does worse than when it was saved" in done.stderr


def test_a_challenger_does_not_take_its_place_and_a_fall_leads_page_one(tmp_path):
    path = quick(numbers(400)).save_model(tmp_path / "a.model")
    later = numbers(400, seed=1).assign(y=lambda t: t["y"] + 1.5 * t["c"])
    later["rival"] = later["y"] + 0.5 * numbers(400, seed=2)["a"]
    report = mkreport.analyze(path, test=later, predictions=["rival"], gates=["rmse <= 1.2"])
    assert [(gate.model, gate.passed) for gate in report.results.gates] == [("saved", False)]
    assert "still beats guessing, but does worse than when" in visible_text(report.to_html())


def test_a_printed_spec_makes_the_same_list(model, tmp_path):
    printed = cli(model, "--predict", model.with_name("new.csv"), "--print-spec").stdout
    (spec := tmp_path / "monthly.toml").write_text(printed)
    assert cli(spec, "-o", tmp_path, "-f", "figures").exit_code == 0
    written = (tmp_path / "monthly-new-predictions.csv").read_bytes()
    assert written == model.with_name("shop-predictions.csv").read_bytes()
    assert [p.name for p in (tmp_path / "monthly-new-predictions-figures").iterdir()] == [
        "new-list.csv"
    ]


def test_a_model_that_fails_a_gate_replaces_no_saved_one(model, tmp_path):
    (kept := tmp_path / "shop.model").write_bytes(model.read_bytes())
    options = ("-t", "y", "-m", "logistic", "-f", "json", "-o", tmp_path, "--gate", "roc_auc >= 1")
    done = cli(model.with_name("shop.csv"), *options, "--save-model")
    assert (done.exit_code, kept.read_bytes()) == (3, model.read_bytes())
    assert "the model was not saved" in done.stderr


def test_a_class_that_it_does_not_know_is_named(model):
    with pytest.raises(MkreportError, match=r"'maybe'.*the model's classes are 'no', 'yes'"):
        mkreport.analyze(model, test=classes(seed=1).replace({"y": {"no": "maybe"}}))


def test_it_is_not_tested_on_the_rows_that_it_learnt_from(model):
    both = pd.concat([classes(400), classes(400, seed=1)], ignore_index=True)
    with pytest.raises(MkreportError, match=r"about [456]0% of these rows are ones that the model"):
        mkreport.analyze(model, test=both)
    assert mkreport.analyze(model, test=both, split="random").results.data.rows_used == 800


def test_the_sketch_passes_half_of_new_rows_and_spares_a_coarse_table():
    sketch = RowSketch.of(read(numbers(500)))
    assert sketch.bits.mean() == approx(0.5, abs=0.05)
    assert not any(sketch.share_seen(read(numbers(100, seed))) for seed in range(1, 15))
    coarse = [read(numbers(500, seed).round(0)) for seed in (0, 1)]
    assert RowSketch.of(coarse[0]).share_seen(coarse[1]) is None


def test_a_leak_that_withheld_the_verdict_still_does(tmp_path):
    tables = [numbers(seed=seed)[["y"]].assign(twice=lambda t: 2 * t["y"]) for seed in (0, 1)]
    path = quick(tables[0]).save_model(tmp_path / "a.model")
    report = mkreport.analyze(path, test=tables[1], gates=["r2 >= 0.5"])
    assert (report.results.verdict.reason, report.results.gates_hold) == ("leak", False)
    assert "That report withheld its recommendation" in visible_text(report.to_html())
