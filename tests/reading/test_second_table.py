"""--test: a second table, read by the first's rules, is the holdout."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from mkreport import MkreportError
from tests.support import classes, cli, finding, numbers, quick, read, visible_text

FIRST, SECOND = numbers(150), numbers(60, seed=1)


def both(first=FIRST, second=SECOND, **options):
    first.to_csv("train.csv", index=False)
    second.to_csv("test.csv", index=False)
    return read("train.csv", test="test.csv", **options)


@pytest.mark.parametrize("saved", [False, True])
def test_the_holdout_score_is_scikit_learns_for_built_ins_and_pipelines(saved):
    steps = make_column_transformer(
        (OneHotEncoder(drop="first"), ["region"]), remainder="passthrough"
    )
    pipeline = make_pipeline(steps, LinearRegression())
    second = SECOND.iloc[:, ::-1].rename(columns=str.upper).assign(note="x")
    second.to_csv("test.csv", index=False, sep=";", decimal=",")
    models = {"ols": {}, "mine": {"estimator": pipeline}}
    report = quick(FIRST, test=Path("test.csv") if saved else second, models=models, repeats=1)
    errors = (
        pipeline.fit(FIRST.drop(columns="y"), FIRST.y).predict(SECOND.drop(columns="y")) - SECOND.y
    )
    for key in models:
        assert report.results.score(key, "rmse", "test").value == pytest.approx(
            np.sqrt(np.mean(errors**2))
        )
    protocol = report.results.protocol
    assert (protocol.training_rows, protocol.test_rows) == (150, 60)
    assert "The 60 rows of the second table were kept out" in visible_text(report.to_html())


def test_the_first_table_alone_settles_kinds_and_levels():
    first = FIRST.assign(size=[f"{n % 40} kg" for n in range(150)])
    second = SECOND.assign(size=["big", "900 g", *["7"] * 58], region="east")
    second.loc[5, "y"] = np.nan
    dataset = both(first, second)
    *_, region, size = dataset.features
    assert region.levels == ("north", "south", "west", "east")
    assert size.values[150:153] == pytest.approx([np.nan, np.nan, 7], nan_ok=True)
    assert [c.place for c in dataset.summary.notices[0].cells] == [
        "line 2 of 'test.csv'",
        "line 3 of 'test.csv'",
    ]
    summary = dataset.summary
    assert (summary.rows_read, summary.rows_used, summary.dropped.no_target) == (210, 209, 1)
    assert list(dataset.origin.lines[dataset.holdout.values][:6]) == [2, 3, 4, 5, 6, 8]


def test_the_first_table_settles_the_classes():
    first = classes(150, labels=("stay", "go"), cuts=(21,))
    assert both(first, classes(400, labels=("stay", "go"), cuts=(17,))).summary.positive == "go"
    with pytest.raises(MkreportError, match=r"line 2 of 'test\.csv', holds 'og'.*'go', 'stay'"):
        both(first, SECOND.assign(y=["og", *["go"] * 59]))


def test_groups_times_and_supplied_predictions_come_from_both():
    first = FIRST.assign(shop=np.arange(150) // 10, week=np.arange(150)[::-1] // 5, p=FIRST.y + 1)
    second = SECOND.assign(shop=50 + np.arange(60) // 10, week=90 - np.arange(60), p=SECOND.y + 2)
    assert len(both(first, second, group="shop").group.levels) == 21
    dataset = both(first, second, time="week", predictions=["p"])
    assert np.all(np.diff(dataset.time.values) >= 0)
    assert np.array_equal(dataset.target[dataset.holdout.values], SECOND.y[::-1])
    assert dataset.supplied["p"].values - dataset.target == pytest.approx([1] * 150 + [2] * 60)
    with pytest.raises(MkreportError, match="holdout rows come before training rows"):
        quick(first, test=second.assign(week=3), time="week")
    with pytest.raises(MkreportError, match="has rows on both sides"):
        quick(first, test=second.assign(shop=np.arange(60) // 10), group="shop")


@pytest.mark.parametrize(
    ("second", "options", "message"),
    [
        (SECOND.drop(columns=["y", "b"]), {}, r"test\.csv.*lacks the columns 'y', 'b'.*--predict"),
        (SECOND[:3], {}, "the test table has 3 usable rows"),
        (SECOND, {"holdout": 0.2}, "either --test or --holdout"),
    ],
)
def test_a_second_table_that_will_not_do(second, options, message):
    with pytest.raises(MkreportError, match=message):
        both(second=second, **options)


def test_it_is_an_input_of_the_build_wherever_the_spec_lies():
    both()
    Path("specs").mkdir()
    Path("specs/s.toml").write_text(
        '[data]\npath = "../train.csv"\ntarget = "y"\n[evaluation]\nholdout = 0.2\n'
    )
    words = ("specs/s.toml", "-m", "ols", "--repeats", 1, "-f", "json", "--if-changed")

    def rows_scored():
        assert cli(*words, "--test", Path("test.csv").resolve()).exit_code == 0
        text = Path("reports/s.json").read_text()
        assert str(Path.cwd()) not in text
        return json.loads(text)["protocol"]["test_rows"]

    assert rows_scored() == 60
    SECOND[:40].to_csv("test.csv", index=False)
    assert rows_scored() == 40
    SECOND.to_json("train.json", orient="records")
    refusal = cli("train.csv", "-t", "y", "--test", "train.json", "-f", "json", "-o", ".")
    assert refusal.exit_code == 1
    assert len(pd.read_json("train.json")) == 60


def test_copied_rows_are_counted_but_not_coarse_rows_that_agree_by_chance():
    report = quick(FIRST, test=pd.concat([SECOND, FIRST[:4]]), repeats=1, split="random")
    text = visible_text(report.to_html())
    assert "In the second table, 4 rows repeat a row of the first" in text
    assert "rows it has not seen" not in text
    generator = np.random.default_rng(0)
    answers = generator.normal(size=(450, 25)) + generator.normal(size=(450, 1)) > 0
    frame = pd.DataFrame(1 * answers).add_prefix("x").rename(columns={"x0": "y"})
    report = quick(frame[:300], test=frame[300:], folds=2, repeats=1)
    assert report.results.data.holdout_table.rows_in_both > 5
    assert (finding(report, "rows_in_both_tables"), report.results.plan.actions) == (None, ())


def test_copied_rows_are_found_where_nothing_is_fitted():
    first, second = (classes(150, seed).assign(p=0.4) for seed in (0, 1))
    report = quick(first, test=pd.concat([second, first[:3]]), predictions=["p"])
    assert finding(report, "rows_in_both_tables").rows == 3
