import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from sklearn.metrics import brier_score_loss, mean_squared_error
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from mkreport.models.estimators.pruning import Curve
from mkreport.models.estimators.tree import PrunedTreeClassifier, PrunedTreeRegressor
from tests.support import classes, numbers, quick


def coarse_table(seed, class_count, levels):
    """Few distinct values and repeated rows, so that many values of α tie."""
    generator = np.random.default_rng(seed)
    x = generator.integers(levels, size=(40, 3)).astype(float)
    y = (x[:, 0] > levels / 3) + generator.integers(3, size=40)
    y[:6] = [0, 1, 2, 0, 1, 2]
    rows = np.append(np.arange(40), generator.integers(40, size=15))
    return x[rows], (y % class_count if class_count else y * 1.5)[rows]


@pytest.mark.slow
@settings(max_examples=24)
@given(
    st.integers(0, 10**6),
    st.sampled_from([0, 2, 3]),
    st.sampled_from([3, 6, 50]),
    st.integers(1, 4),
)
def test_the_curve_equals_scikit_learn_refitted_at_each_alpha(seed, class_count, levels, leaf):
    x, y = coarse_table(seed, class_count, levels)
    limits = {"min_samples_split": 4, "min_samples_leaf": leaf}
    kind = PrunedTreeClassifier if class_count else PrunedTreeRegressor
    pruner = kind(folds=4, full_curve=True, **limits).fit(x, y)
    curve, alphas = pruner.curve_, pruner.alphas_ * pruner.unit_
    grower = DecisionTreeClassifier if class_count else DecisionTreeRegressor
    folds = list(
        (StratifiedKFold if class_count else KFold)(4, shuffle=True, random_state=0).split(x, y)
    )

    def error(tree, fitted, scored):
        tree.fit(x[fitted], y[fitted])
        if not class_count:
            return mean_squared_error(y[scored], tree.predict(x[scored]))
        return brier_score_loss(y[scored], tree.predict_proba(x[scored]), labels=tree.classes_)

    theirs = grower(random_state=0, **limits).cost_complexity_pruning_path(x, y).ccp_alphas
    assert np.abs(theirs[:, None] - alphas).min(axis=1).max() < 1e-9
    for step, alpha in enumerate(alphas):
        # Just past α, since rounding decides which side of a tie scikit-learn lands on.
        tree = grower(random_state=0, ccp_alpha=alpha * (1 + 1e-11) + 1e-13, **limits)
        assert tree.fit(x, y).get_n_leaves() == pruner.leaves_[step]
        if pruner.leaves_[step] == 1:
            tree = grower(min_samples_split=len(y) + 1)  # a constant predictor
        errors = [error(tree, *fold) for fold in folds]
        assert curve.mean[step] * pruner.unit_ == approx(np.mean(errors), abs=1e-9)
        assert curve.standard_error[step] * pruner.unit_ == approx(
            np.std(errors, ddof=1) / 2, abs=1e-9
        )


def test_the_pruned_model_predicts_as_scikit_learns_does():
    frame = numbers().drop(columns="region")
    results = quick(frame, models=["tree"]).results
    alpha = results.models["tree"].settings["ccp_alpha"] * (1 + 1e-9)
    x = frame[["a", "b", "c"]]
    tree = DecisionTreeRegressor(
        min_samples_split=10, min_samples_leaf=5, ccp_alpha=alpha, random_state=0
    )
    expected = mean_squared_error(frame.y, tree.fit(x, frame.y).predict(x))
    assert results.score("tree", "mse", "train").value == approx(expected)
    assert results.pruning.selected_leaves == tree.get_n_leaves()


@pytest.mark.slow
@pytest.mark.parametrize(("factor", "offset"), [(1e-9, 0), (1e12, 0), (1, 1e9)])
def test_models_do_not_depend_on_the_scale_of_the_data(factor, offset):
    frame = numbers(120)
    moved = frame.assign(**{name: frame[name] * factor + offset for name in "abcy"})
    options = {"models": ["ols", "ridge", "lasso", "tree", "boosting"], "repeats": 1}
    plain, scaled = quick(frame, **options).results, quick(moved, **options).results
    assert scaled.pruning.grown_leaves == plain.pruning.grown_leaves
    for model in plain.scores:
        # Rounding can break a tie between two splits the other way.
        margin = 0.02 if model in ("tree", "boosting") else 1e-4
        assert scaled.score(model, "r2").value == approx(plain.score(model, "r2").value, abs=margin)


def test_one_standard_error_reaches_that_far_and_no_further():
    # Two folds, 1 either side of each mean, give a standard error of 1.
    errors = np.array([11, 10, 10.9, 11.1, 20]) + np.array([[-1], [1]])
    curve = Curve(errors, errors)
    assert (curve.minimum, curve.one_se) == (1, 2)


@pytest.mark.parametrize("frame", [classes(), classes(labels="pqr", cuts=(19, 21))])
def test_the_curves_training_error_is_the_chosen_trees_brier_score(frame):
    results = quick(frame, models=["tree"], repeats=1).results
    (chosen,) = (s for s in results.pruning.path if s.leaves == results.pruning.selected_leaves)
    assert chosen.train_error == approx(results.score("tree", "brier", "train").value, rel=0.02)


@pytest.mark.slow
def test_selection_rules():
    def chosen(**options):
        return quick(numbers(), repeats=1, **{"models": ["tree"], **options}).results.pruning

    lowest = chosen()
    best = min(lowest.path, key=lambda step: step.cv_error)
    assert lowest.selected_leaves == best.leaves
    within = [s.leaves for s in lowest.path if s.cv_error <= best.cv_error + best.cv_se]
    assert chosen(pruning={"select": "one-se"}).selected_leaves == min(within) < best.leaves
    small = [step.leaves for step in lowest.path if step.leaves <= 4]
    assert chosen(pruning={"select": 4}).selected_leaves == max(small)
    given_alpha = {"tree": {"params": {"ccp_alpha": lowest.path[2].alpha}}}
    assert chosen(models=given_alpha).selected_leaves == lowest.path[2].leaves
