"""Every figure, by the data on its axes."""

import math
import unicodedata
from datetime import datetime
from functools import cache

import numpy as np
import pytest
from pytest import approx
from sklearn import metrics as sk

from mkreport.document.page import Gallery
from mkreport.record import Score
from mkreport.render.vocabulary import Vocabulary
from mkreport.sections.changes.record import Changes, TrendPoint
from tests.figures import drawn, number
from tests.support import classes, numbers, quick

either_width = pytest.mark.parametrize("narrow", [False, True], ids=["wide", "narrow"])


@cache
def supplied_numbers():
    frame = numbers(120)
    frame["p"] = 19 + frame["a"]
    return frame, quick(frame, predictions=["p"], show_rows=True).results


@cache
def supplied_classes():
    frame = classes(120, cuts=(21.5,))
    frame["p"] = 1 / (1 + np.exp(1 - 2 * frame["a"]))
    return frame["y"] == "yes", frame["p"], quick(frame, predictions=["p"]).results


@cache
def fitted():
    return quick(numbers(), models=["ols", "tree"], repeats=1).results


def in_order(xs, ys):
    return np.array(sorted(zip(xs, ys, strict=True)))


def test_predictions_run_across_and_actual_values_up():
    frame, results = supplied_numbers()
    figure = drawn(results, "predicted")
    assert (figure.x_label, figure.y_label) == ("Predicted y", "Actual")
    assert in_order(*figure.dots[0].T) == approx(in_order(frame["p"], frame["y"]), abs=0.01)
    (diagonal,) = figure.curves
    assert diagonal[:, 0] == approx(diagonal[:, 1])


def test_a_residual_is_drawn_as_actual_minus_predicted():
    frame, results = supplied_numbers()
    figure, residuals = drawn(results, "residuals"), frame["y"] - frame["p"]
    assert (figure.x_label, figure.y_label) == ("Predicted y", "Actual minus predicted")
    assert in_order(*figure.dots[0].T) == approx(in_order(frame["p"], residuals), abs=0.01)
    assert figure.curves[0][:, 1] == approx([0, 0], abs=1e-9)


@either_width
@pytest.mark.parametrize("name", ["target", "residual_histogram"])
def test_a_histogram_counts_the_rows_under_each_bar(name, narrow):
    frame, results = supplied_numbers()
    values = frame["y"] if name == "target" else frame["y"] - frame["p"]
    figure = drawn(results, name, narrow)
    middles, heights = figure.bars.T
    half = np.diff(middles).min() / 2
    assert heights == approx([(abs(values - middle) <= half).sum() for middle in middles], abs=1.01)
    assert heights.sum() == approx(len(frame))
    bound = values.abs().quantile(0.9)
    marks = [values.mean()] if name == "target" else [-bound, bound]
    assert [line[0, 0] for line in figure.dashed] == approx(marks, abs=0.05)


def test_the_roc_curve_encloses_scikit_learns_area():
    members, scores, results = supplied_classes()
    figure = drawn(results, "roc")
    assert (figure.x_label, figure.y_label) == ("Other rows wrongly flagged", "Found (recall)")
    area = sk.roc_auc_score(members, scores)
    assert sk.auc(*figure.curves[0].round(9).T) == approx(area, abs=0.002)
    assert f"AUC = {area:.3f}" in figure.texts
    assert figure.dashed[0] == approx(np.array([(0, 0), (1, 1)]), abs=1e-9)


def test_precision_is_drawn_against_recall_above_the_class_share():
    members, scores, results = supplied_classes()
    figure = drawn(results, "precision_recall")
    assert figure.x_label == "Found (recall)" and "precision" in figure.y_label
    recall, precision = figure.curves[0].T
    area = sk.average_precision_score(members, scores)
    assert (np.diff(recall) * precision[1:]).sum() == approx(area, abs=0.002)
    assert figure.dashed[0][:, 1] == approx(members.mean())


@either_width
def test_calibration_sets_what_happened_against_what_was_promised(narrow):
    members, scores, results = supplied_classes()
    figure, bins = drawn(results, "calibration", narrow), results.fit.calibration.bins
    assert figure.x_label == "Probability given by the model"
    means = np.average(np.vstack(figure.dots), axis=0, weights=[part.rows for part in bins])
    assert means == approx([scores.mean(), members.mean()])
    ends = np.array([line[:, 1] for line in figure.curves])
    assert ends == approx(np.array([(part.low, part.high) for part in bins]), abs=1e-9)


@either_width
def test_each_model_stands_at_its_score_and_the_recommended_one_has_the_accent(narrow):
    results = fitted()
    figure = drawn(results, "comparison", narrow)
    assert figure.x_label == "RMSE; lower is better"
    names = {"baseline": "Baseline", "ols": "Linear regression", "tree": "Pruned tree"}
    for key, name in names.items():
        score, row = results.score(key, "rmse"), figure.row(name)
        assert (row.value, *row.interval) == approx((score.value, score.low, score.high))
        assert number(row.texts[1]) == approx(score.value, abs=0.05)
        assert (row.colour == results.style.accent) == (key == "ols")
    assert figure.dashed[0][:, 0] == approx(results.score("baseline", "rmse").value)


@either_width
def test_each_column_stands_at_its_importance(narrow):
    results = fitted()
    figure = drawn(results, "importance", narrow)
    for column in results.drivers.importance.columns:
        row = figure.row(column.column)
        assert (row.value, *row.interval) == approx((column.mean, column.low, column.high))
        assert row.is_filled == (column.column != "c")
    assert figure.row("a").value > figure.row("b").value > figure.row("c").value
    assert figure.x_label.startswith("Rise in RMSE")


@either_width
def test_the_pruning_curve_has_both_errors_and_marks_the_choice(narrow):
    pruning = fitted().pruning
    assert pruning.grown_leaves > 16
    figure = drawn(fitted(), "pruning", narrow, x=lambda label: math.log(number(label)))
    path = {step.leaves: step for step in pruning.path}
    held_out = np.array([(math.log(n), step.cv_error) for n, step in path.items()])
    assert figure.curves[0] == approx(held_out, abs=1e-9)
    assert figure.dashed[0][:, 1] == approx([step.train_error for step in path.values()])
    assert figure.areas[0][: len(path), 1] == approx([s.cv_error - s.cv_se for s in path.values()])
    marked = [math.exp(dot[0, 0]) for dot in figure.dots[::2]]
    assert marked == approx([pruning.selected_leaves, pruning.min_leaves, pruning.one_se_leaves])


@either_width
@pytest.mark.parametrize("name", ["grown", "pruned"])
def test_a_tree_gives_each_side_of_its_split_the_right_prediction(name, narrow):
    frame = numbers(100).assign(a=np.repeat([20, 29], [25, 75]), y=[10.5] * 25 + [70.5] * 75)[
        ["a", "y"]
    ]
    figure = drawn(quick(frame, models=["tree"], task="regression").results, name, narrow)
    low, high = figure.row("10.5"), figure.row("70.5")
    assert (low.texts[-1], high.texts[-1]) == ("25%", "75%")
    said = [text for text in figure.texts if text[-4:] in ("10.5", "70.5") or " 24" in text]
    sides = [text.removeprefix("a ")[0] for text in said if " 24" in text]
    assert sides == ["≤", ">"] and [text for text in said if " 24" not in text] == ["10.5", "70.5"]
    assert narrow or high.bar_length == approx(3 * low.bar_length)


def test_the_trend_has_each_runs_score_over_its_date():
    results = fitted()
    scores = [Score(value=value, low=value - 0.2, high=value + 0.1) for value in (1.0, 1.6, 1.2)]
    points = [TrendPoint(created=datetime(2024, 5, d), score=s) for d, s in enumerate(scores, 1)]
    results = results.model_copy(update={"changes": Changes(trend=points)})
    figure = drawn(results, "trend", x=lambda label: int(label[-2:]))
    assert np.vstack(figure.dots) == approx(np.array([(1, 1.0), (2, 1.6), (3, 1.2)]))
    assert figure.curves[-1] == approx(np.array([(3, 1.0), (3, 1.3)]))
    assert (figure.x_label, figure.y_label) == ("Run", "RMSE")


@pytest.mark.parametrize("name", ["roc", "precision_recall"])
def test_a_curves_score_stands_clear_of_the_curve(name):
    results = quick(classes(noise=6.0), repeats=1).results
    gallery = Gallery(results, Vocabulary(results))
    with gallery.open():
        plot = gallery.canvas(name, narrow=False)
    (baseline,) = [label.y for label in plot.labels if " = " in label.text]
    assert 7 < baseline < plot.place(0, 1)[1] - 2


@either_width
def test_a_right_to_left_name_or_unit_does_not_turn_a_condition_round(narrow):
    frame = numbers().assign(y=lambda table: 9.0 * (table.a > 0)).rename(columns={"a": "גיל"})
    options = {"columns": {"גיל": {"unit": "שנים"}}, "pruning": {"folds": 3}, "repeats": 1}
    texts = drawn(quick(frame, models=["tree"], **options).results, "grown", narrow).texts
    conditions = [text for text in texts if "≤" in text or ">" in text]
    assert "גיל" in texts and len(conditions) == 2
    for text in conditions:  # a line runs the way of its first strong character
        kinds = (unicodedata.bidirectional(character) for character in text)
        assert next(kind for kind in kinds if kind in ("L", "R")) == "L" and "שנים" in text
