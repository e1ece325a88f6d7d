from pathlib import Path

import pytest

from mkreport import MkreportError
from mkreport.document.context import plain_summary
from tests.support import cli, numbers, quick


def passed(frame, *gates, **options):
    return [gate.passed for gate in quick(frame, gates=gates, **options).results.gates]


def test_thresholds_and_named_rules():
    gates = (
        "r2 >= 0.7",
        "r2>95%",
        "baseline.mae < 1",
        "ols.mae <= 1e0",
        "beats_baseline",
        "no_warnings",
    )
    assert passed(numbers(), *gates) == [True, False, False, True, True, True]
    assert passed(numbers(noise=50), "beats_baseline", "no_warnings") == [False, False]


def test_an_undefined_metric_fails_either_way():
    frame = numbers().assign(y=lambda f: f.y.mask(f.c > 2, 0))
    assert passed(frame, "mape < 9", "mape >= 0", "adjusted_r2 > 0") == [False] * 3


def test_the_holdout_feeds_the_gates():
    results = quick(numbers(), holdout=0.3, gates=["mae < 1", "mape_centered > 0"]).results
    assert results.gates[0].value == results.score("ols", "mae", "test").value
    assert results.gates[1].passed


@pytest.mark.parametrize(
    ("gate", "message"),
    [
        ("r2 == 1", "cannot read the gate"),
        ("__import__('os').getcwd()", "cannot read the gate"),
        ("beats_basline", "Did you mean 'beats_baseline'"),
        ("rsme < 3", "Did you mean 'rmse'"),
        ("r2 > 40", "outside the range"),
        ("accuracy > 0.5", "not for the target 'y', which is a number"),
        ("osl.r2 > 0", "Did you mean 'ols'"),
        ("not_worse", "--history"),
        ("same_columns", "needs earlier runs to"),
        ("fresh", "needs earlier runs to"),
        ("no_drift", "needs earlier runs or a holdout"),
        ("psi < 0.25", "needs earlier runs or a holdout"),
        ("rows >= 90%", "a plain number"),
        ("ols.psi < 1", "takes no model"),
        ("row > 5", "Did you mean 'rows'"),
    ],
)
def test_a_bad_gate_is_refused_before_fitting(gate, message, monkeypatch):
    monkeypatch.setattr("mkreport.evaluation.evaluate.fit_all", None)
    with pytest.raises(MkreportError, match=message):
        quick(numbers(), gates=[gate])


def test_a_failed_gate_still_writes_and_speaks_up_when_quiet(sales):
    outcome = cli(sales, "-t", "y", "-m", "ols", "-f", "html", "-q", "--gate", "r2 > 0.99")
    assert (outcome.exit_code, outcome.stdout) == (3, "")
    assert outcome.stderr.startswith("mkreport: sales.csv: gate failed: r2 > 0.99 (R² is 0.8")
    summary = Path("reports/sales.html").read_text("utf-8").partition("<nav")[0]
    assert "Gates: 0 of 1 passed" in summary


def test_the_baselines_score_does_not_pass_a_model_that_is_worse():
    frame = numbers().assign(p=lambda f: f.y + 5)
    gates = quick(frame, predictions="p", gates=["rmse < 4", "rmse < 6"]).results.gates
    assert [gate.passed for gate in gates] == [False, True]
    assert (gates[0].model, gates[0].value) == ("p", pytest.approx(5))


def test_a_gate_reads_the_rows_on_which_supplied_predictions_were_compared():
    frame = numbers().assign(t=range(200), p=lambda f: f.y + 0.1 + 9 * (f.t < 9))
    results = quick(frame, predictions="p", models=["ols"], time="t", gates=["mae < 0.2"]).results
    assert results.gates[0].value == pytest.approx(0.1)
    assert results.score("p", "mae", "test").value == pytest.approx(0.1)


def test_a_withheld_verdict_fails_every_gate_on_the_score():
    frame = numbers().assign(p=lambda f: f.y + f.c / 100)
    gates = ["r2 >= 0.8", "p.mae < 1", "beats_baseline", "rows > 10"]
    results = quick(frame, predictions="p", gates=gates).results
    assert results.verdict.is_withheld
    assert [gate.unjudged for gate in results.gates if not gate.passed] == ["withheld"] * 3
    assert all("verdict is withheld" in text for text in plain_summary(results)["failed_gates"])


def test_failing_to_beat_the_baseline_gives_both_scores():
    results = quick(numbers(noise=50), gates=["beats_baseline"], repeats=1).results
    own, other = (results.score(model, "rmse").value for model in ("ols", "baseline"))
    assert f"RMSE is {own:.1f}, against {other:.1f}" in plain_summary(results)["failed_gates"][0]


def test_a_random_holdout_cannot_show_drift():
    results = quick(numbers(), holdout=0.3, gates=["no_drift"], repeats=1).results
    assert "a holdout drawn at random" in plain_summary(results)["failed_gates"][0]
