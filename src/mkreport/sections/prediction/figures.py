"""The columns of the new list that moved, beside their distributions in training."""

from mkreport.render.figures.canvas import Canvas, Subject
from mkreport.sections.prediction.view import drawn_columns
from mkreport.sections.stability.figures import paired_bars


def moved(subject: Subject) -> Canvas:
    return paired_bars(subject, drawn_columns(subject.results), ("Training rows", "New list"))


CHARTS = {"moved_new": moved}
