"""What is rounded must stay right, on every scale and shape."""

import numpy as np
import pandas as pd
import pytest

from mkreport.reading.column import Column
from mkreport.render.vocabulary import Vocabulary
from mkreport.sections.metrics.view import MetricsView
from mkreport.sections.stability.drift import compare_column, distribution_of
from mkreport.stats.rounding import rounded_among
from mkreport.stats.summaries import grid_of, histogram_of
from tests.figures import drawn
from tests.support import classes, numbers, quick

SHAPES = {
    "plain": lambda z: z,
    "tiny": lambda z: z * 1e-40,
    "huge": lambda z: z * 1e40,
    "far from zero": lambda z: 1e9 + z,
    "skewed": lambda z: np.exp(3 * z),
    "two humps": lambda z: z + 1e6 * (z > 0),
    "whole": lambda z: np.round(5e4 + 2e4 * z),
    "counts": lambda z: np.floor(np.exp(z)),
    "mostly zero": lambda z: np.maximum(z - 1, 0),
}
each_shape = pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)


def draw(rows, seed=0):
    return np.random.default_rng(seed).normal(size=rows)


@each_shape
@pytest.mark.parametrize("rows", [30, 400, 20_000])
def test_the_stored_shares_are_those_at_the_rounded_cuts(shape, rows):
    values = shape(draw(rows))
    stored = distribution_of(Column("x", values))
    cuts = np.array(stored.cuts)[:, None]
    assert stored.share_below_cut == pytest.approx((values < cuts).mean(axis=1), abs=1e-6)
    assert stored.share_up_to_cut == pytest.approx((values <= cuts).mean(axis=1), abs=1e-6)
    assert compare_column(stored, Column("x", values)).psi == pytest.approx(0, abs=1e-9)
    if np.any(values % 1):
        assert not set((values == cuts).sum(axis=1)) & {1, 2, 3, 4}
    if rows > 30:
        moved = Column("x", shape(draw(rows, 1) + 0.7))
        exact = compare_column(distribution_of(Column("x", values), exact=True), moved)
        assert compare_column(stored, moved).psi == pytest.approx(exact.psi, rel=0.2)


@each_shape
def test_rounding_passes_over_few_rows_and_keeps_whole_numbers_whole(shape):
    ordered = np.sort(shape(draw(300)))
    rounded = np.array(rounded_among(ordered, ordered))
    low, high = np.minimum(ordered, rounded)[:, None], np.maximum(ordered, rounded)[:, None]
    assert ((low < ordered) & (ordered < high)).sum(axis=1).max() < 5
    assert np.all(np.sign(rounded) == np.sign(ordered))
    assert np.any(ordered % 1) or not np.any(rounded % 1)


@each_shape
def test_histograms_and_grids_count_every_row_in_its_place(shape):
    values = shape(draw(500))
    found = histogram_of(values)
    assert list(found.counts) == np.histogram(values, found.edges)[0].tolist()
    assert 4 <= len(found.counts) <= 40
    assert not set(found.edges) & set(values) - {0}
    grid = grid_of(values, -values)
    points = np.repeat(grid.x, grid.rows)
    assert np.abs(points - np.sort(values)).max() <= np.ptp(values) / 35
    assert len(set(grid.x)) <= 47


def test_the_plots_draw_the_grid():
    report = quick(numbers(300))
    rows = report.rows
    errors = rows["actual"] - rows["predicted"]
    for name, upright in (("predicted", rows["actual"]), ("residuals", errors)):
        dots, points = (
            np.vstack(drawn(report.results, name).dots),
            np.c_[rows["predicted"], upright],
        )
        apart = (np.abs(dots[:, None] - points) / np.ptp(points, axis=0)).max(axis=2)
        assert max(apart.min(axis=0).max(), apart.min(axis=1).max()) < 1 / 35


def printed(report):
    lines = MetricsView(report.results, Vocabulary(report.results)).parts.lines
    plain = str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", ",")
    return [[part.replace("\xa0×\xa010", "e").translate(plain) for part in line] for line in lines]


@pytest.mark.parametrize(("shift", "scale"), [(0, 1), (0, 1e-3), (0, 3e3), (1e6, 1), (-20, 1e7)])
def test_the_worked_rows_add_up_as_printed(shift, scale):
    frame = numbers(120)
    frame["y"] = (frame["y"] + shift + draw(120) * 1e-5) * scale
    report = quick(frame, repeats=1)
    _, actual, predicted, error, squared, absolute, relative = np.array(printed(report), float).T
    assert actual - predicted == pytest.approx(error, rel=1e-6)
    assert (squared, absolute) == (pytest.approx(error**2), pytest.approx(abs(error)))
    assert relative == pytest.approx(abs(error / actual), abs=5.1e-4)
    assert len(set(error)) == 5
    assert not set(frame["y"]) & {row.actual for row in report.results.worked.rows}


def test_the_worked_rows_of_classes_add_up_as_printed():
    lines = printed(quick(classes(120), repeats=1))
    right, chance, log, brier = np.array([line[2:] for line in lines], float).T
    assert log == pytest.approx(-np.log(chance), abs=5.1e-4)
    assert brier == pytest.approx((1 - chance) ** 2, abs=5.1e-4)
    assert set(right) == {0, 1}


@each_shape
def test_the_trees_rules_still_select_their_rows(shape):
    z, other = draw(300), draw(300, 1)
    frame = pd.DataFrame({"x": shape(z), "w": other, "y": np.sin(2 * z) + z + (other > 0)})
    frame.loc[::11, "w"] = np.nan
    nodes = quick(frame, models=["tree"], repeats=1, keep=["x", "w"]).results.pruning.grown
    inside = {0: frame}
    for index, node in enumerate(nodes):
        rows = inside[index]
        assert (len(rows), rows["y"].mean()) == (node.rows, pytest.approx(node.prediction))
        if question := node.question:
            values = rows[question.column]
            left = values.notna() if question.level else values <= question.threshold
            left |= values.isna() & (question.gaps == "left")
            inside |= {question.left: rows[left], question.right: rows[~left]}
            assert question.threshold not in set(values)


def test_an_effect_keeps_its_slope_at_rounded_values():
    frame = numbers(150)
    drivers = quick(frame, repeats=1).results.drivers
    points = next(effect.points for effect in drivers.effects if effect.column == "a")
    values, heights = np.array([(point.value, point.effect) for point in points]).T
    slope = next(term.values[0] for term in drivers.coefficients.terms if term.column == "a")
    assert np.diff(heights) / np.diff(values) == pytest.approx(slope)
    assert np.all(values.round(2) == values)
