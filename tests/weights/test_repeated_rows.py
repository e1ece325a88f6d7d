"""Over every task and section: a weight means what repeating its row would, in any unit."""

import re
from functools import cache

import numpy as np
import pytest
from pytest import approx

import mkreport
from tests.support import classes, logistic_regression, numbers, visible_text

ROWS = 150
DECISION = {"cost": 1, "benefit": 3}
# A penalty goes by the number of observations, which sampling weights leave as it is.
LOGISTIC = {"free": logistic_regression(0, tol=1e-10, solver="newton-cholesky")}
PENALISED = {
    "number": ["ridge", "lasso"],
    "two classes": ["logistic"],
    "three classes": ["logistic"],
    "follow-up": ["logistic"],
}


def counts():
    generator, frame = np.random.default_rng(1), numbers(ROWS)
    years = generator.uniform(0.5, 2, ROWS).round(2)
    return frame.assign(y=generator.poisson(years * np.exp(2 + 0.5 * frame.a)), years=years)


def followed():
    generator, frame = np.random.default_rng(1), numbers(ROWS)
    ended, lost = generator.exponential(15, (2, ROWS)) * [np.exp(-frame.a), np.full(ROWS, 3)]
    return frame.assign(y=(ended < lost) * 1, days=np.minimum(ended, lost).round(1) + 1)


# Each task's table, its models that have no random part, and what else brings out a section.
TASKS = {
    "number": (
        lambda: numbers(ROWS),
        {"ols": {}, "log_linear": {"params": {"alpha": 1e-9}}},
        {"use": "ols", "extra_metrics": ["mape_centered", "within_10pct"]},
    ),
    "two classes": (
        lambda: classes(ROWS),
        LOGISTIC,
        {"decision": DECISION, "extra_metrics": ["ks"]},
    ),
    "three classes": (lambda: classes(ROWS, labels="abc", cuts=(19, 22)), LOGISTIC, {}),
    "follow-up": (followed, LOGISTIC, {"duration": "days", "horizon": 10}),
    "count": (counts, ["poisson"], {"exposure": "years"}),
}


def table(task):
    """The second half is the holdout, so that both forms fit and score the same rows."""
    generator = np.random.default_rng(2)
    frame = TASKS[task][0]().assign(side=generator.choice(["p", "q"], ROWS))
    frame["part"] = np.where(np.arange(ROWS) < ROWS // 2, "fit", "test")
    # The weights follow the outcome, so any figure that ignored them would be far off.
    is_low = frame.y.rank(method="min") < ROWS / 2
    return frame.assign(w=generator.integers(1, 3, ROWS) * np.where(is_low, 3, 1))


def report(task, frame, **options):
    _, models, more = TASKS[task]
    return mkreport.analyze(
        frame,
        target="y",
        features=["a", "b", "region"],
        holdout={"column": "part", "value": "test"},
        split="random",
        repeats=1,
        segments=["side"],
        protected=["side"],
        jobs=1,
        **{"models": models, **more, **options},
    )


@cache
def weighted(task):
    return report(task, table(task), weight="w")


@cache
def repeats(task):
    return report(task, repeated(table(task)))


def figures(part, path=""):
    """Every leaf of the results, by its path."""
    if isinstance(part, dict | list | tuple):
        entries = part.items() if isinstance(part, dict) else enumerate(part)
        return {k: v for key, entry in entries for k, v in figures(entry, f"{path}/{key}").items()}
    return {path: part}


def of(report):
    skipped = {"stamp": True, "created": True, "command": True, "data": {"fingerprint"}}
    return figures(report.results.model_dump(exclude=skipped))


def repeated(frame):
    return frame.loc[frame.index.repeat(frame.w)].reset_index(drop=True)


def assert_alike(found, expected, paths, tolerance):
    for path in paths:
        is_number = isinstance(expected[path], float)
        wanted = approx(expected[path], rel=tolerance, abs=1e-6) if is_number else expected[path]
        assert found[path] == wanted, path


@pytest.mark.parametrize("task", TASKS)
def test_the_unit_of_the_weights_changes_no_figure_of_any_section_or_model(task):
    frame, models = table(task), ["tree", "additive", *PENALISED.get(task, [])]
    models = ["tree", "poisson"] if task == "count" else models
    found = of(report(task, frame.assign(w=frame.w * 0.37), weight="w", models=models))
    expected = of(report(task, frame, weight="w", models=models))
    assert found.keys() == expected.keys()
    assert_alike(found, expected, expected, 1e-5)


# The figures of each section that do not depend on how many observations there are.
POINT_ESTIMATES = {
    "data": r"target_mean",
    "profile": r"target/mean",
    "scores": r"\w+/(train|test)/(?!adjusted_r2)\w+/value",
    "worked": r"results/(?!adjusted_r2)\w+/(from_totals|scikit_learn)",
    "decision": r"(precision|recall)/value|curve/\d+/(model|all)",
    "fit": r"mean_residual|bias_share|growth/correlation|worst/scores_with/\w+|total/ratio/value"
    r"|classes/\d+/(precision|f1|recall/value)|curves/\d+/(roc_auc|average_precision)",
    "segments": r"\d+/groups/\d+/(loss\w*|scores/\w+/value|claim/(expected|observed)\w*)",
    "fairness": r"\d+/groups/\d+/[\w/]+/value",
    "drivers": r"coefficients/terms/[01]/(column|standard_deviation|values/\d+)",
}


@pytest.mark.parametrize("task", TASKS)
def test_whole_weights_give_the_figures_of_the_repeated_rows(task):
    found, expected = of(weighted(task)), of(repeats(task))
    for section, pattern in POINT_ESTIMATES.items():
        paths = [path for path in expected if re.fullmatch(f"/{section}/({pattern})", path)]
        assert paths or (task, section) in ABSENT, section
        assert_alike(found, expected, paths, 1e-3)


ABSENT = {
    *((task, "decision") for task in TASKS if task != "two classes"),
    *(
        (task, section)
        for task in ("two classes", "three classes", "follow-up")
        for section in ("profile", "drivers")
    ),
}


@pytest.mark.parametrize("task", ["two classes", "three classes"])
def test_weighted_counts_are_those_of_the_repeated_rows_on_the_scale_of_the_sample(task):
    found, expected = weighted(task).results, repeats(task).results
    scale = found.fit.rows / expected.fit.rows
    assert np.array(found.fit.confusion) == approx(np.array(expected.fit.confusion) * scale)
    assert found.data.shares == approx(expected.data.shares)
    if task == "two classes":
        assert found.decision.net.value == approx(expected.decision.net.value * scale)
        for own, other in zip(found.fit.thresholds, expected.fit.thresholds, strict=True):
            assert (own.found, own.false_alarms) == approx(
                (other.found * scale, other.false_alarms * scale)
            )


@pytest.mark.parametrize("task", TASKS)
def test_frequencies_give_the_repeated_rows_whole_report_without_taking_them_for_copies(task):
    counted = report(task, table(task), frequency="w")
    found, expected = of(counted), of(repeats(task))
    # Written out in order, the repeated rows pass for copies and for related neighbours.
    differ = (
        r"/(findings|checks|verdict|judgements|plan|data/(set_aside|freq)|profile/dup|fit/neigh)"
    )
    widened = r"/(fit|segments)/.*(low|high|p_value|is_off)$"
    paths = [p for p in expected if not re.match(differ, p) and not re.match(widened, p)]
    assert_alike(found, expected, paths, 1e-9)
    codes = {finding.code for finding in counted.results.findings}
    assert not codes & {"duplicate_rows", "related_neighbours", "groups_ignored"}


@pytest.mark.parametrize("task", ["number", "two classes", "count"])
def test_every_report_says_that_it_is_weighted_and_gives_the_effective_rows(task):
    w, text = table(task).w, visible_text(weighted(task).to_html())
    assert weighted(task).results.data.effective_rows == approx(w.sum() ** 2 / (w**2).sum())
    assert "The figures are weighted by w." in text
    assert f"as much as {w.sum() ** 2 / (w**2).sum():.0f} rows of equal weight" in text
