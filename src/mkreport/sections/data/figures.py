"""The target's distribution."""

from mkreport.render import numbers
from mkreport.render.figures.canvas import GREY, INK, PALE, Canvas, Subject, shortened, text_width
from mkreport.render.figures.plots import histogram_plot, mark_value
from mkreport.sections.data.view import MOST_CLASSES_DRAWN


def target(subject: Subject) -> Canvas:
    shape = subject.results.profile.target
    assert shape is not None
    plot = histogram_plot(subject, shape.histogram, subject.words.target)
    if plot.x.low <= shape.mean <= plot.x.high:
        mark_value(plot, shape.mean, INK)
    return plot


def class_sizes(subject: Subject) -> Canvas:
    data = subject.results.data
    found = zip(data.shares, data.classes, data.class_counts, strict=True)
    sizes = sorted(found, key=lambda size: -size[0])[:MOST_CLASSES_DRAWN]
    labels = [shortened(label, subject.width * 0.42) for _, label, _ in sizes]
    text = "{share}, from {rows} in the table" if data.class_shares else "{rows} ({share})"
    texts = [text.format(rows=numbers.count(n), share=numbers.percent(s)) for s, _, n in sizes]
    left = max(map(text_width, labels)) + 10
    space = subject.width - left - max(map(text_width, texts)) - 8
    canvas = Canvas(subject.width, 15 * len(sizes) + 2)
    for index, ((share, name, _), label, text) in enumerate(zip(sizes, labels, texts, strict=True)):
        y, length = 15 * index + 8.5, max(space * share / sizes[0][0], 0.5)
        canvas.text(0, y, label)
        canvas.box(left, y - 5, length, 10, subject.accent if name == data.positive else PALE)
        canvas.text(left + length + 5, y, text, color=GREY)
    return canvas


CHARTS = {"class_sizes": class_sizes, "target": target}
