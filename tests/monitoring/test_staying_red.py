"""A fault stays red until it is mended or accepted."""

import json
import shutil
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

import numpy as np
import pytest

import mkreport
from mkreport.document.context import plain_summary
from tests.benchmarks import weeks
from tests.prose import assert_well_formed, without_drawings
from tests.support import ROOT, classes, cli, finding, numbers, quick, visible_text

HISTORY = Path("reports/history/weekly")


@pytest.fixture
def week(monkeypatch):
    """Builds on each Monday from 5 January 2026, and gives the exit code."""
    mondays = (datetime(2026, 1, 5, tzinfo=UTC) + timedelta(weeks=n) for n in count())

    def build(frame, *options, gates=(), keep=52):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(int(next(mondays).timestamp())))
        frame.to_csv("sales.csv", index=False)
        Path("weekly.toml").write_text(
            '[data]\npath = "sales.csv"\ntarget = "y"\n[evaluation]\nrepeats = 1\n'
            f"[gates]\nrequire = {json.dumps(gates)}\n[history]\nkeep = {keep}"
        )
        model = "ols" if frame.y.dtype.kind == "f" else "logistic"
        models = () if {"-m", "-p"} & set(options) else ("-m", model)
        formats = () if "-f" in options else ("-f", "json")
        return cli("weekly.toml", *models, *formats, *options).exit_code

    return build


def latest():
    return mkreport.load(max(HISTORY.iterdir()))


def failures(report=None):
    return plain_summary((report or latest()).results)["failed_gates"]


def page():
    text = visible_text(without_drawings(latest()))
    assert_well_formed(text)
    return text


def kept():
    return [int(path.name[:6]) for path in sorted(HISTORY.iterdir())]


@pytest.mark.parametrize(
    ("column", "rows", "said"),
    [
        ("y", 80, "but y has changed most"),
        ("a", 80, "but a has changed most"),
        ("a", 600, "a has shifted"),
    ],
)
def test_a_failed_gate_names_the_column_that_broke_even_in_the_newest_rows(
    week, column, rows, said
):
    table, gates = numbers(1_200), ["r2 >= 0.7"]
    assert week(table[:1_100], gates=gates) == 0
    table.loc[len(table) - rows :, column] *= 100
    assert week(table, gates=gates) == 3
    assert said in failures()[0] and said in page()


def test_a_gate_that_fails_on_the_same_table_blames_no_column(week):
    assert [week(numbers(), gates=[gate]) for gate in ("r2 >= 0.7", "r2 >= 0.99")] == [0, 3]
    assert "changed most" not in failures()[0] + page()


@pytest.mark.parametrize("gate", ["same_columns", "no_drift", "psi < 1", "no_warnings"])
def test_a_lost_column_stays_red_until_it_is_mended_or_accepted(week, gate):
    whole, broken = numbers(), numbers().assign(b=None)
    assert [week(frame, gates=[gate]) for frame in (whole, broken, broken)] == [0, 3, 3]
    for text in (page(), visible_text(Path("reports/index.html").read_text("utf-8"))):
        assert "failing since 12 January 2026" in text
    assert "compared with that of 5 January 2026, as every run since then failed" in page()
    assert [week(frame, gates=[gate]) for frame in (whole, broken)] == [0, 3]
    assert "failing since 2 February 2026" in failures()[0]
    assert week(broken, "--accept", gates=[gate]) == 0
    assert "This run was accepted" in page() and "--accept" not in latest().results.command
    assert week(broken, gates=[gate]) == 0


def test_a_slow_decline_fails_against_the_accepted_run_which_is_never_pruned(week):
    codes = [week(numbers(noise=1.17**n), gates=["not_worse"], keep=1) for n in range(4)]
    assert (codes, kept()) == ([0, 0, 3, 3], [1, 2, 4])
    first, last = (mkreport.load(p).results for p in sorted(HISTORY.iterdir())[::2])
    was, now = (f"{run.score('ols', 'rmse').value:.2f}" for run in (first, last))
    assert failures() == [
        f"not_worse (RMSE is {now}, against {was} in the accepted run of 5 January 2026; "
        "failing since 19 January 2026). No column has clearly shifted, but y has changed most."
    ]
    assert f"accepted run of 5 January 2026, RMSE has gone from {was} to {now}" in page()
    assert (week(numbers(), gates=["not_worse"], keep=1), kept()) == (0, [1, 5])
    assert (week(numbers(), "--accept", keep=1), kept()) == (0, [6])


def test_a_gain_that_is_lost_fails_against_the_last_run_that_passed(week):
    assert [week(numbers(noise=n), gates=["not_worse"]) for n in (2, 1, 2, 2)] == [0, 0, 3, 3]
    assert "in the run of 12 January 2026" in failures()[0]


def test_the_simulated_weeks_are_those_that_a_fit_gives():
    first, worse = (weeks.fitted_week("lognormal", 0, noise) for noise in (1, 1.5))
    scaled = weeks.with_errors_times(1.5, first)
    for key in ("rmse", "mae"):
        assert dict(scaled.score("ols", key)) == pytest.approx(dict(worse.score("ols", key)))


@pytest.mark.parametrize("lose", [Path.unlink, lambda path: path.write_text("{")])
def test_without_the_accepted_run_nothing_passes_until_another_is(week, lose):
    assert [week(numbers(), gates=["not_worse"]) for _ in range(2)] == [0, 0]
    lose(min(HISTORY.iterdir()))
    assert [week(numbers(), gates=["not_worse"]) for _ in range(2)] == [3, 3]
    assert "000001-2026-01-05.json, is gone or cannot be read" in failures()[0]
    assert [week(numbers(), *flag, gates=["not_worse"]) for flag in (["--accept"], ())] == [0, 0]


def test_an_export_that_never_refreshes_fails_even_under_if_changed(week):
    codes = [week(numbers(seed=seed), "--if-changed", gates=["fresh"]) for seed in (0, 0, 0, 1)]
    assert codes == [0, 3, 3, 0]


def test_if_changed_turns_no_red_run_green(week):
    def build(noise, kind, *options):
        return week(numbers(noise=noise), "--if-changed", "-f", kind, *options, gates=["not_worse"])

    assert [build(1, "json"), build(2, "json"), build(2, "json"), kept()] == [0, 3, 3, [1, 2]]
    Path("reports/weekly.json").unlink()
    assert [build(2, "json"), build(2, "json", "--accept")] == [3, 0]
    # The JSON still says that these rows passed, but a better run has been accepted since.
    assert [build(1, "html", "--accept"), build(2, "json")] == [0, 3]


def test_the_rarer_class_flips_and_the_positive_one_does_not(week):
    before = classes(labels=("plus", "basic"), cuts=(21.5,))
    after = classes(labels=("plus", "basic"), cuts=(19.5,), noise=5)
    assert [week(frame, gates=["not_worse"]) for frame in (before, after)] == [0, 3]
    results = latest().results
    assert (results.data.positive, results.changes.outcome) == ("basic", "worse")
    assert results.data.positive_guessed
    approved = min(HISTORY.iterdir())
    assert quick(after, reference=approved, repeats=1).results.data.positive == "basic"
    with pytest.raises(mkreport.MkreportError, match="has lost the class 'basic'"):
        quick(after.replace("basic", "gone"), reference=approved)
    week(after, "--accept")
    assert latest().results.data.positive == "plus"


def test_a_setting_that_the_user_takes_away_is_not_pinned(week):
    week(classes(), "--positive", "no")
    assert (week(classes(), gates=["not_worse"]), latest().results.data.positive) == (3, "yes")


def test_a_number_with_few_values_this_week_is_still_a_number(week):
    week(numbers())
    week(numbers().assign(y=lambda f: (f.y > 20.5) * 1.0))
    results = latest().results
    assert (results.task, results.data.task_inferred) == ("regression", True)
    assert not results.changes.not_comparable


def test_scores_that_fall_between_0_and_1_this_week_keep_their_metric(week):
    frame = classes().assign(p=lambda f: 1 / (1 + np.exp(-2 * f.a)))
    codes = [week(frame.assign(p=frame.p * n), "-p", "p", gates=["not_worse"]) for n in (500, 1)]
    assert (codes, latest().results.comparison.metric) == ([0, 0], "roc_auc")


def test_a_history_from_the_last_release_goes_on():
    shutil.copytree(ROOT / "tests/fixtures/format-2", ".", dirs_exist_ok=True)

    def build(*gates):
        code = cli("campaign.toml", "-f", "json", *(f"--gate={gate}" for gate in gates)).exit_code
        return code, mkreport.load("reports/campaign.json")

    code, first = build("not_worse", "same_columns", "no_drift", "fresh")
    assert (code, len(first.results.changes.trend)) == (0, 3)
    assert "since mkreport was upgraded, so it was planned afresh" in visible_text(first.to_html())
    code, second = build("not_worse", "fresh")
    assert (code, [gate.passed for gate in second.results.gates]) == (3, [True, False])
    assert second.results.changes.accepted_file.startswith("000003")


def test_probabilities_have_not_changed_kind_since_format_1():
    frame = classes().assign(p=lambda f: 1 / (1 + np.exp(-2 * f.a)))
    stored = json.loads(quick(frame, predictions="p").save("old", formats=["json"])[0].read_bytes())
    labels = stored["profile"]["distributions"]["y"]
    stored["profile"]["distributions"]["p"] = labels
    Path("old.json").write_text(json.dumps(stored | {"format": 1, "score_distribution": None}))
    report = quick(
        frame, predictions="p", models=["logistic"], use="logistic", reference="old.json"
    )
    assert not report.results.stability.moved and not finding(report, "data_changed")
    assert labels in [
        d.model_dump(mode="json")
        for d in mkreport.load("old.json").results.profile.distributions.values()
    ]


@pytest.mark.parametrize(
    ("options", "message"), [((), "needs a history"), (("--reference", "a.json"), "a reference")]
)
def test_accept_is_refused_where_it_would_do_nothing(sales, options, message):
    outcome = cli(sales, "-t", "y", "--accept", *options)
    assert (outcome.exit_code, message in outcome.stderr) == (1, True)


def test_losing_the_column_that_groups_the_rows_stays_red(week):
    grouped = numbers().assign(patient_id=np.random.default_rng(0).permutation(200) // 4)
    assert [week(f, gates=["not_worse"]) for f in (grouped, numbers(), numbers())] == [0, 3, 3]
    assert latest().results.changes.since_accepted.not_comparable == ("protocol",)


def test_ids_that_begin_to_repeat_are_grouped_though_the_history_was_shuffled(week):
    ids = np.random.default_rng(0).permutation(200)
    for each in (ids, ids // 4):
        week(numbers().assign(patient_id=each))
    assert latest().results.protocol.group == "patient_id"
