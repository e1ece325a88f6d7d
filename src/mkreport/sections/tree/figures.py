"""Drawings of the trees, and the pruning curve."""

import math
from dataclasses import replace
from typing import Any

from mkreport.render import numbers
from mkreport.render.figures.canvas import (
    FAINT,
    GREY,
    INK,
    PALE,
    SMALL,
    WIDE,
    Canvas,
    Plot,
    Scale,
    Subject,
    left_to_right,
    scale_for,
    shortened,
    text_width,
)
from mkreport.render.figures.plots import in_units
from mkreport.sections.tree.record import Node
from mkreport.sections.tree.rules import Branch, branches

_MOST_ENDS_DRAWN = 20
_GROWN_ENDS = (8, 6)
_FAN_ROW = 19.5
_OUTLINE_ROW = 10.0
_WIDEST_FAN_LABEL = 150.0
_BRANCH_PADDING = 12.0
_BAR = 34.0
_HEIGHT = 140.0
_MOST_EVENLY_SPACED = 16


def _branch_length(branch: Branch) -> float:
    if branch.condition is None:
        return 8.0
    parts = (branch.condition.column, branch.condition.text)
    return max(text_width(part, SMALL) for part in parts) + _BRANCH_PADDING


def _reach(branch: Branch) -> float:
    return _branch_length(branch) + max(map(_reach, branch.children), default=0)


class _Leaves:
    """The columns at the right edge: each end's prediction, and its share of the rows."""

    def __init__(self, root: Branch, subject: Subject, colour: str) -> None:
        self._root, self._subject, self._colour = root, subject, colour
        self._bar = 0.0 if subject.narrow else _BAR
        self._share_edge = subject.width - self._bar - 4
        self._edge = self._share_edge - 30
        widest = max(text_width(self._outcome(end)) for end in root.ends)
        self.left = self._edge - max(widest * 1.06, 34) - 6

    def _outcome(self, end: Branch) -> str:
        text = shortened(end.outcome, self._subject.width * 0.2)
        return (
            text if end.node.leaves == 1 else f"({numbers.count(end.node.leaves)} leaves)  {text}"
        )

    def _share(self, node: Node) -> float:
        return node.rows / self._root.node.rows if node.share is None else node.share

    def draw_heading(self, canvas: Canvas) -> None:
        has_units = self._subject.results.kind.predicts_in_units
        heading = in_units(self._subject, "Predicts") if has_units else "Predicts"
        canvas.text(self._edge, 6, shortened(heading, 120, SMALL), SMALL, ha="right", color=GREY)
        shares = "Rows" if self._root.node.share is None else "Share"
        canvas.text(self._share_edge, 6, shares, SMALL, ha="right", color=GREY)

    def draw(self, canvas: Canvas, end: Branch, start: float, y: float) -> None:
        share, is_leaf = self._share(end.node), end.node.leaves == 1
        text = self._outcome(end)
        stop = self._edge - text_width(text) * 1.06 - 4
        if stop > start:
            canvas.line((start, stop), (y, y), color=PALE, lw=0.6, ls=(0, (1, 2)))
        style = {"weight": 600, "color": INK} if is_leaf else {"color": GREY}
        canvas.text(self._edge, y, text, ha="right", **style)
        shown = numbers.percent(share) if share >= 0.005 else "<1%"
        canvas.text(self._share_edge, y, shown, SMALL, ha="right", color=GREY)
        largest = max(self._share(other.node) for other in self._root.ends)
        if self._bar:
            length = max(self._bar * share / largest, 0.5)
            canvas.box(self._share_edge + 4, y - 3.5, length, 7, self._colour)


def fits_as_fan(root: Branch, subject: Subject) -> bool:
    longest = max(_branch_length(branch) for _, branch in root.walk())
    space = _Leaves(root, subject, GREY).left
    return subject.width == WIDE and longest <= _WIDEST_FAN_LABEL and _reach(root) <= space


def grown_as_drawn(subject: Subject) -> Branch:
    """As much of its top as fits the page as a fan, and the same on a phone."""
    pruning, wide = subject.results.pruning, replace(subject, narrow=False)
    assert pruning is not None
    tops = [branches(pruning, pruning.grown, subject.words, ends) for ends in _GROWN_ENDS]
    return next((top for top in tops if fits_as_fan(top, wide)), tops[-1])


def pruned_as_drawn(subject: Subject) -> Branch:
    pruning = subject.results.pruning
    assert pruning is not None
    return branches(pruning, pruning.pruned, subject.words, _MOST_ENDS_DRAWN)


def draw_tree(root: Branch, subject: Subject, colour: str) -> Canvas:
    leaves = _Leaves(root, subject, colour)
    canvas = (_fan if fits_as_fan(root, subject) else _outline)(root, subject, leaves)
    leaves.draw_heading(canvas)
    return canvas


def _fan(root: Branch, subject: Subject, leaves: _Leaves) -> Canvas:
    canvas = Canvas(subject.width, 13 + _FAN_ROW * len(root.ends))
    stretch = min(leaves.left / _reach(root), 2.2)
    rows = (13 + _FAN_ROW * (index + 0.5) for index in range(len(root.ends)))

    def draw(branch: Branch, x: float) -> float:
        stop = x + _branch_length(branch) * stretch
        ys = [draw(child, stop) for child in branch.children]
        y = sum(ys) / 2 if ys else next(rows)
        canvas.line((x, stop), (y, y), color=GREY, lw=0.7)
        if ys:
            canvas.line((stop, stop), ys, color=GREY, lw=0.7, solid_capstyle="projecting")
        else:
            leaves.draw(canvas, branch, stop, y)
        if branch.condition is not None:
            canvas.text(x + 5, y - 5, branch.condition.column, SMALL, color=GREY)
            canvas.text(x + 5, y + 5.2, left_to_right(branch.condition.text), SMALL)
        return y

    draw(root, 1)
    return canvas


def _outline(root: Branch, subject: Subject, leaves: _Leaves) -> Canvas:
    lines = list(root.walk())
    canvas = Canvas(subject.width, 2 + _OUTLINE_ROW * len(lines))
    indent = min(14.0, leaves.left * 0.35 / max(1, *(depth for depth, _ in lines)))
    parent_y: dict[int, float] = {}
    for index, (depth, branch) in enumerate(lines):
        x, y = 3 + indent * depth, _OUTLINE_ROW * index + 6
        parent_y[depth] = y
        if branch.condition is None:
            canvas.text(0, y, "All rows", SMALL, color=GREY)
            continue
        stem = x - indent
        canvas.line((stem, stem, x - 4), (parent_y[depth - 1] + 5, y, y), color=PALE, lw=0.7)
        space = leaves.left - x
        test = shortened(branch.condition.text, space * 0.6, SMALL)
        name = shortened(branch.condition.column, space - text_width(test, SMALL) - 3, SMALL)
        # Apart, so that a right-to-left name cannot draw the comparison into its own direction.
        canvas.text(x - 2, y, name, SMALL, color=GREY)
        canvas.text(x + text_width(name, SMALL) + 0.5, y, left_to_right(test), SMALL)
        if not branch.children:
            leaves.draw(canvas, branch, x + text_width(f"{name} {test}", SMALL) + 2, y)
    return canvas


def _leaves_scale(most: int) -> Scale:
    """Positions are logarithms for a long curve, since the choice lies among the small trees."""
    if most <= _MOST_EVENLY_SPACED:
        return Scale(0.6, most + 0.4, {float(n): str(n) for n in range(1, most + 1)})
    steps = (1, 2, 5) if most < 200 else (1,)
    rounds = [step * 10**power for power in range(7) for step in steps if step * 10**power <= most]
    end = math.log(most)
    return Scale(-0.03 * end, 1.03 * end, {math.log(n): numbers.count(n) for n in rounds})


def pruning(subject: Subject) -> Canvas:
    found, words = subject.results.pruning, subject.words
    assert found is not None
    path, is_long = found.path, found.grown_leaves > _MOST_EVENLY_SPACED
    xs = [math.log(step.leaves) if is_long else step.leaves for step in path]
    lows, highs = ([s.cv_error + side * s.cv_se for s in path] for side in (-1, 1))
    extent = [*lows, *highs, *(step.train_error for step in path)]
    plot = Plot(
        _leaves_scale(found.grown_leaves),
        scale_for(extent, _HEIGHT - 36, step=22),
        (
            "Leaves" + (" (logarithmic scale)" if is_long else ""),
            words.metric_heading(subject.results.kind.pruning_metric),
        ),
        (subject.width, _HEIGHT),
        top=20,
    )
    plot.area([*xs, *reversed(xs)], [*lows, *reversed(highs)], FAINT)
    plot.curve(xs, [step.train_error for step in path], color=GREY, lw=0.9, ls=(0, (3, 2)))
    plot.curve(xs, [step.cv_error for step in path], color=INK, lw=1.1)
    marks: tuple[tuple[int, str, dict[str, Any]], ...] = (
        (found.selected_leaves, "chosen", {"marker": "o", "ms": 5, "color": subject.accent}),
        (found.min_leaves, "lowest error", {"marker": "o", "ms": 9.5, "mfc": "none", "color": INK}),
        (
            found.one_se_leaves,
            "one standard error",
            {"marker": "D", "ms": 9.5, "mfc": "none", "color": GREY},
        ),
    )
    key_left = 5 if subject.narrow else plot.left + 5
    for leaves, label, style in marks:
        index = next(i for i, step in enumerate(path) if step.leaves == leaves)
        plot.curve([xs[index]], [path[index].cv_error], mew=0.9, **style)
        text = f"{label}: {numbers.count(leaves)}"
        plot.line([key_left], [6], mew=0.9, **{**style, "ms": 5.5})
        plot.text(key_left + 7, 6, text, SMALL)
        key_left += text_width(text, SMALL) + 20
    return plot


CHARTS = {
    "grown": lambda subject: draw_tree(grown_as_drawn(subject), subject, PALE),
    "pruned": lambda subject: draw_tree(pruned_as_drawn(subject), subject, subject.accent),
    "pruning": pruning,
}
