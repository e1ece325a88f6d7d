"""Each model's score, with its interval."""

from functools import partial

from mkreport.catalog import BASELINE
from mkreport.metrics import METRICS
from mkreport.render.figures.canvas import GREY, Canvas, Subject
from mkreport.render.figures.plots import DotRow, dot_chart
from mkreport.sections.summary.view import models_drawn

# A score this many times further from the best than the baseline is left off the scale.
_OFF_SCALE = 3
_ROOMY_HEIGHT = 156


def comparison(subject: Subject, is_compact: bool = False) -> Canvas:
    results, words = subject.results, subject.words
    ranking, chosen = results.comparison.deciding, results.comparison.recommended
    metric = METRICS[ranking.metric]
    found = {key: results.score(key, metric.key, ranking.stage) for key in results.scores}
    scores = {key: score for key, score in found.items() if score is not None}
    rows, in_doubt = [], results.verdict.is_withheld
    for key in models_drawn(results):
        standing = ranking.place_of(key)
        contending = standing in ("best", "tied")
        note = {"best": "best score", "worse": ""}.get(standing, standing)
        if key == chosen or (in_doubt and contending):
            note = "in doubt" if in_doubt else "recommended"
        if key == results.comparison.in_use != chosen:
            note = "asked for"
        score = scores[key]
        colour = subject.accent if key == results.comparison.in_use else GREY
        text = words.score(metric.key, score.value)
        rows.append(
            DotRow(
                words.model(key), score.value, score.low, score.high, text, colour, contending, note
            )
        )
    anchors = (scores[ranking.best], scores[BASELINE])
    near = [v for s in anchors for v in (s.low, s.value, s.high) if v is not None]
    reach = _OFF_SCALE * (max(near) - min(near))
    ends = [v for row in rows for v in (row.low, row.value, row.high) if v is not None]
    limits = [v for v in ends if max(near) - reach <= v <= min(near) + reach]
    direction = "higher" if metric.higher_is_better else "lower"
    heading = words.plain_heading(metric.key)
    label = f"{heading[0].upper()}{heading[1:]}; {direction} is better"
    baseline = scores[BASELINE].value
    step = 13 if is_compact else min(max(_ROOMY_HEIGHT / len(rows), 15), 32)
    as_percent, wraps = metric.unit == "percent", subject.narrow or not is_compact
    return dot_chart(subject, rows, label, baseline, limits, as_percent, step, wraps)


CHARTS = {"comparison": comparison, "compact_comparison": partial(comparison, is_compact=True)}
