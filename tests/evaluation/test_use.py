"""--use: the model to examine, whatever the comparison recommends."""

import pytest
from sklearn.dummy import DummyRegressor

from mkreport import MkreportError
from tests.prose import assert_well_formed, without_drawings
from tests.support import finding, numbers, quick, visible_text


def used(key, **options):
    report = quick(numbers(), use=key, repeats=1, **options)
    text = visible_text(without_drawings(report))
    assert_well_formed(text)
    return report, text


def test_a_worse_model_is_examined_gated_and_predicted_with_and_called_worse():
    report, text = used("tree", gates=["r2 >= 0.75", "beats_baseline"])
    results = report.results
    assert (results.examined, results.comparison.recommended) == ("tree", "ols")
    assert [(gate.model, gate.passed) for gate in results.gates] == [("tree", False), (None, True)]
    assert results.score("ols", "r2").value > 0.75
    assert report.predict(numbers(seed=1)).predicted.nunique() < 40
    assert "The pruned tree was asked for, but linear regression does better." in text


def test_a_tied_model_is_endorsed():
    text = used("ridge")[1]
    assert "Use Ridge, as asked." in text
    assert "the comparison recommends linear regression." in text


def test_that_another_model_beats_the_baseline_does_not_pass_this_one():
    models = {"ols": "ols", "flat": DummyRegressor(strategy="median")}
    report, text = used("flat", models=models, gates=["beats_baseline"])
    assert not report.results.gates_hold
    assert finding(report, "no_better_than_baseline").model == "flat"
    assert "Do not rely on “flat”. It was not shown to beat guessing." in text
    assert "Linear regression does beat guessing, and is recommended." in text


def test_naming_the_recommended_model_changes_no_sentence():
    assert "Use linear regression. It explains" in used("ols")[1]


@pytest.mark.parametrize(("key", "message"), [("olz", "Did you mean"), ("baseline", "yardstick")])
def test_it_must_name_a_model(key, message):
    with pytest.raises(MkreportError, match=message):
        used(key)
