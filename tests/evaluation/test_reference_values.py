"""Published figures, reproduced from the bundled specs."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.datasets import load_diabetes

from mkreport.dataset.loading import assembler
from mkreport.plan.plan import plan_for
from mkreport.progress import Progress
from mkreport.spec.sources import job_for
from tests.support import ROOT, example, finding, visible_text

IN_SAMPLE = {
    "r2": (0.5177484222, 0.3573787382),
    "explained_variance": (0.5177484222, 0.3573787382),
    "adjusted_r2": (0.5065592905, 0.3424687322),
    "mse": (2859.696348, 3810.670115),
    "rmse": (53.47612876, 61.73062542),
    "mae": (43.27745203, 52.54492843),
    "medae": (38.52476457, 48.65899239),
    "mape": (0.3878617922, 0.4899693821),
    "mape_centered": (3.263689702, 2.069497717),
}
PENGUIN_PATH = [
    (45099.51, 2, 231753.73, 23080.31),
    (25511.49, 3, 227697.96, 23214.53),
    (15971.40, 4, 238199.06, 24518.91),
    (13959.37, 5, 224460.39, 22758.08),
    (7087.55, 6, 200352.90, 21357.88),
    (6950.20, 7, 200352.90, 21357.88),
    (0.00, 8, 205775.74, 22941.45),
]


def test_the_diabetes_table_is_scikit_learns():
    table, original = pd.read_csv(ROOT / "data/diabetes.csv"), load_diabetes(scaled=False)
    assert np.allclose(table, np.column_stack([original.data, original.target]), rtol=1e-12)


@pytest.mark.parametrize("metric", IN_SAMPLE)
def test_diabetes_in_sample(metric):
    results = example("diabetes").results
    found = [results.score(model, metric, "train").value for model in ("ols", "lasso_fixed")]
    assert found == approx(IN_SAMPLE[metric], rel=1e-8)


def test_diabetes_totals_and_drivers():
    results = example("diabetes").results
    assert results.worked.totals["squared"] == approx(1_263_985.79, abs=0.005)
    assert results.worked.totals["deviations"] == approx(2_621_009.12, abs=0.005)
    dropped = results.drivers.dropped_by_lasso["lasso_fixed"]
    assert {f.name for f in results.data.features} - set(dropped) == {"BMI", "BP", "S5"}
    assert round(finding(example("diabetes"), "collinear_features").highest_inflation) == 59


def test_diabetes_verdict():
    results = example("diabetes").results
    rmse = {model: round(results.score(model, "rmse").value) for model in results.scores}
    expected = {"baseline": 77, "ols": 55, "ridge": 55, "lasso": 55, "lasso_fixed": 61}
    assert rmse.items() >= expected.items()
    assert rmse["boosting"] <= 57
    assert (results.protocol.folds, results.protocol.repeats) == (5, 3)
    assert results.comparison.recommended == "ols"
    assert {"ridge", "lasso"} <= set(results.comparison.tied)
    assert "lasso_fixed" not in results.comparison.tied


def test_diabetes_explains_the_centred_mape():
    report = example("diabetes")
    disagreement = finding(report, "metrics_disagree")
    assert report.results.score("baseline", "mape_centered", "train").value == approx(1)
    assert (disagreement.metric, disagreement.cause) == ("mape_centered", "small_denominators")
    assert disagreement.preferred == ("baseline", "lasso_fixed")
    heavy = disagreement.denominators
    assert (heavy.rows, round(heavy.share, 2), round(heavy.smallest, 2)) == (5, 0.64, 0.13)
    text = visible_text(report.to_html())
    assert "R² = 1 − 1,263,986 / 2,621,009 = 0.518" in text
    assert "just 5 such rows make up 64%" in text


@pytest.mark.parametrize("name", ["penguins", "penguins-species"])
def test_penguin_rows_and_split(name):
    job = job_for(name, {})
    assemble = assembler(job, Progress())
    dataset = assemble(job.spec, {})
    assert (dataset.summary.rows_read, len(dataset.summary.columns)) == (344, 8)
    assert dataset.summary.rows_used == 333
    train = plan_for(job.spec, dataset, assemble).final.train
    assert (len(train), list(train[:8])) == (166, [0, 1, 2, 3, 4, 6, 8, 9])


def test_penguin_mass_tree():
    report = example("penguins")
    pruning = report.results.pruning
    assert (pruning.path[0].leaves, pruning.path[0].alpha) == (1, approx(398598.20, abs=0.005))
    found = [(step.alpha, step.leaves, step.cv_error, step.cv_se) for step in pruning.path[1:]]
    assert np.array(found) == approx(np.array(PENGUIN_PATH), abs=0.005)
    assert (pruning.selected_leaves, pruning.min_leaves) == (7, 6)
    first = pruning.pruned[0].question
    assert (first.column, first.threshold) == ("flipper_length_mm", 204)
    assert report.results.score("tree", "mse", "test").value == approx(135731.75, abs=0.005)
    assert "6 leaves do equally well" in visible_text(report.to_html())


@pytest.mark.slow
def test_penguin_species_tree():
    results = example("penguins-species").results
    pruning, path = results.pruning, results.pruning.path[1:]
    assert (pruning.grown_leaves, pruning.selected_leaves) == (6, 3)
    first = pruning.grown[0].question
    assert (first.column, first.threshold) == ("flipper_length_mm", 206)
    assert [step.leaves for step in path] == [2, 3, 4, 5, 6]
    alphas = [0.214204, 0.012146, 0.006646, 0.001562, 0]
    assert [step.alpha for step in path] == approx(alphas, abs=5e-7)
    errors = [0.29296, 0.11660, 0.11366, 0.10845, 0.10845]
    assert [step.cv_error for step in path] == approx(errors, abs=5e-6)
    assert results.score("tree", "accuracy", "test").value == approx(156 / 167)
    assert pruning.grown_test_score == approx(156 / 167)


@pytest.mark.parametrize("name", ["diabetes", "penguins", "penguins-species"])
def test_the_examples_raise_no_warning(name):
    assert [f.code for f in example(name).results.findings if f.severity == "warning"] == []
