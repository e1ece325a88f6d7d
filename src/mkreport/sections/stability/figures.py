"""The two distributions of each column that moved, as paired bars in the bins of its PSI."""

from collections.abc import Sequence
from functools import partial

from mkreport.render import numbers
from mkreport.render.figures.canvas import GREY, PALE, SMALL, Canvas, Subject, shortened, text_width
from mkreport.sections.prediction.view import PredictionView
from mkreport.sections.stability.record import Bin, ColumnStability
from mkreport.sections.stability.view import Compared

_MOST_BINS = 11
_ROW, _BAR, _TITLE, _KEY, _GUTTER = 13.0, 5.0, 16.0, 20.0, 24.0
_SIDES = {"runs": ("Before", "Now"), "holdout": ("Training rows", "Holdout")}


def compared(subject: Subject, between: str) -> Canvas:
    assert subject.results.stability is not None
    stability = next(s for s in subject.results.stability.comparisons if s.between == between)
    return _paired_bars(subject, Compared(stability).drawn, _SIDES[between], stability.score)


def of_new_list(subject: Subject) -> Canvas:
    columns = PredictionView(subject.results, subject.words).drawn
    return _paired_bars(subject, columns, ("Training rows", "New list"))


def _paired_bars(
    subject: Subject,
    columns: Sequence[ColumnStability],
    sides: tuple[str, str],
    score: ColumnStability | None = None,
) -> Canvas:
    """`sides` names the rows before and after, and `score` is the one column of predictions."""
    across = 1 if subject.narrow else 2
    width = (subject.width - _GUTTER * (across - 1)) / across
    bands = [columns[start : start + across] for start in range(0, len(columns), across)]
    heights = [
        _TITLE + _ROW * max(min(len(column.bins), _MOST_BINS) for column in band) + 8
        for band in bands
    ]
    canvas = Canvas(subject.width, _KEY + sum(heights))
    left = 0.0
    for side, colour in zip(sides, (PALE, subject.accent), strict=True):
        canvas.box(left, 4, 14, _BAR, colour)
        canvas.text(left + 18, 6.5, side, SMALL, color=GREY)
        left += text_width(side, SMALL) + 32
    for number, band in enumerate(bands):
        for index, column in enumerate(band):
            title = "Predictions" if column is score else subject.words.column(column.name)
            corner = index * (width + _GUTTER), _KEY + sum(heights[:number])
            _panel(canvas, corner, width, title, column, subject.accent)
    return canvas


def _panel(
    canvas: Canvas,
    corner: tuple[float, float],
    width: float,
    title: str,
    column: ColumnStability,
    accent: str,
) -> None:
    left, top = corner
    rows = list(zip(_labels(column.bins), column.bins, strict=True))
    if len(rows) > _MOST_BINS:
        rows = sorted(rows, key=lambda row: -abs(row[1].after - row[1].before))[:_MOST_BINS]
    labels = [shortened(label, width * 0.42, SMALL) for label, _ in rows]
    start = left + max(text_width(label, SMALL) for label in labels) * 1.06 + 6
    figures = [f"{numbers.percent(b.before)} to {numbers.percent(b.after)}" for _, b in rows]
    space = left + width - start - max(text_width(text, SMALL) for text in figures) - 8
    longest = max(max(part.before, part.after) for _, part in rows)
    canvas.text(left, top + 6, shortened(title, width * 0.94), weight=600)
    for index, (_, part) in enumerate(rows):
        y = top + _TITLE + _ROW * (index + 0.5)
        canvas.text(left, y, labels[index], SMALL)
        canvas.box(start, y - _BAR, space * part.before / longest, _BAR, PALE)
        canvas.box(start, y, space * part.after / longest, _BAR, accent)
        canvas.text(left + width - 1, y, figures[index], SMALL, ha="right", color=GREY)


def _labels(bins: Sequence[Bin]) -> list[str]:
    """A range is named by its upper end, with as few digits as keep the ends apart."""
    ends = [part.end for part in bins if part.end is not None]
    digits = next(
        (n for n in range(3, 15) if len({numbers.exact(end, n) for end in ends}) == len({*ends})),
        15,
    )
    labels, last = [], None
    for part in bins:
        if part.end is not None:
            word = "up to" if part.includes_end else "under"
            labels.append(f"{word} {numbers.exact(part.end, digits)}")
            last = part
        elif part.kind == "range" and last is not None and last.end is not None:
            end = numbers.exact(last.end, digits)
            labels.append(f"over {end}" if last.includes_end else f"{end} or more")
        else:
            others = {"gap": "missing", "other": "rare values", "range": "any value"}
            labels.append(others.get(part.kind) or part.label or "")
    return labels


CHARTS = {
    "moved_runs": partial(compared, between="runs"),
    "moved_holdout": partial(compared, between="holdout"),
    "moved_new": of_new_list,
}
