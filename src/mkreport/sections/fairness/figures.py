"""A protected column's groups: one panel for each measure, with a dot and its interval."""

from mkreport.render.figures.canvas import (
    FAINT,
    GREY,
    LINE,
    SMALL,
    Canvas,
    Subject,
    draw_axis,
    scale_for,
    shortened,
    text_width,
    wrapped,
)
from mkreport.sections.fairness.view import ColumnView, Shown

_TITLES = {
    "flagged_rate": "Flagged",
    "true_positive_rate": "Cases found",
    "false_positive_rate": "Others flagged",
    "precision": "Flags that are right",
    "accuracy": "Predictions that are right",
    "mean_error": "Mean error",
    "mae": "Size of errors",
}
_STEP, _FOOT, _GUTTER = 14.0, 24.0, 18.0


def groups(subject: Subject) -> Canvas:
    results, words = subject.results, subject.words
    column = ColumnView(results.fairness[subject.part], results, words)
    shown, names = column.shown, [column.names[place] for place in column.order]
    labels = [shortened(name, subject.width * (0.4 if subject.narrow else 0.26)) for name in names]
    start = max(map(text_width, labels)) * 1.06 + 12
    across = 1 if subject.narrow else len(shown)
    width = (subject.width - start - 8 + _GUTTER) / across - _GUTTER
    titles = [wrapped(_title(each, subject), (width + 8) / 1.06, SMALL) for each in shown]
    heading = LINE * max(title.count("\n") + 1 for title in titles) + 4
    height = heading + _STEP * len(labels) + _FOOT
    canvas = Canvas(subject.width, height * (len(shown) // across) - 6)
    for index, (each, title) in enumerate(zip(shown, titles, strict=True)):
        left, top = start + index % across * (width + _GUTTER), index // across * height
        canvas.text(left, top + heading / 2 - 1, title, SMALL, weight=600)
        if index % across == 0:
            for row, label in enumerate(labels):
                canvas.text(0, top + heading + _STEP * (row + 0.5), label)
        _panel(canvas, subject, column, each, (left, left + width, top + heading))
    return canvas


def _title(shown: Shown, subject: Subject) -> str:
    if shown.class_name is not None:
        return f"Predicted “{shown.class_name}”"
    unit = subject.words.target_unit if subject.results.kind.predicts_in_units else None
    return _TITLES[shown.measure] + (f" ({unit})" if unit else "")


def _panel(
    canvas: Canvas,
    subject: Subject,
    column: ColumnView,
    shown: Shown,
    box: tuple[float, float, float],
) -> None:
    left, right, top = box
    ordered = (column.fairness.groups[place] for place in column.order)
    scores = [group.figure(shown.measure, shown.predicted) for group in ordered]
    are_shares = not subject.results.kind.predicts_in_units
    ends = [end for s in scores if s for end in (s.low, s.high) if end is not None]
    # From zero, so that lengths show the ratios.
    scale = scale_for([0.0, *(ends or [1.0])], right - left, are_shares, pad=0.02)
    bottom = top + _STEP * len(scores) + 2

    def x(value: float) -> float:
        return left + scale.share(value) * (right - left)

    marked = [
        column.order.index(index)
        for disparity in column.large
        if (disparity.measure, disparity.predicted) == (shown.measure, shown.predicted)
        for index in disparity.places
    ]
    if shown.measure == "mean_error":
        canvas.line([x(0)] * 2, (top, bottom), color=GREY, lw=0.7, ls=(0, (3, 3)))
    for row, score in enumerate(scores):
        y, colour = top + _STEP * (row + 0.5), subject.accent if row in marked else GREY
        canvas.line((left, right), (y, y), color=FAINT, lw=0.6, zorder=0)
        if score and score.low is not None and score.high is not None:
            canvas.line((x(score.low), x(score.high)), (y, y), color=colour, lw=1.4)
            face = colour if row in marked else "white"
            canvas.line([x(score.value)], [y], marker="o", ms=5, color=colour, mfc=face)
    draw_axis(canvas, scale, left, right, bottom)


CHARTS = {"fairness": groups}
