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
    pairs = zip(data.class_counts, data.classes, strict=True)
    sizes = sorted(pairs, key=lambda pair: -pair[0])[:MOST_CLASSES_DRAWN]
    labels = [shortened(label, subject.width * 0.42) for _, label in sizes]
    texts = [f"{numbers.count(n)} ({numbers.percent(n / data.rows_used)})" for n, _ in sizes]
    left = max(map(text_width, labels)) + 10
    space = subject.width - left - max(map(text_width, texts)) - 8
    canvas = Canvas(subject.width, 15 * len(sizes) + 2)
    for index, ((rows, name), label, text) in enumerate(zip(sizes, labels, texts, strict=True)):
        y, length = 15 * index + 8.5, max(space * rows / sizes[0][0], 0.5)
        canvas.text(0, y, label)
        canvas.box(left, y - 5, length, 10, subject.accent if name == data.positive else PALE)
        canvas.text(left + length + 5, y, text, color=GREY)
    return canvas


CHARTS = {"class_sizes": class_sizes, "target": target}
