"""What introduces and captions the comparison chart."""

from dataclasses import dataclass
from typing import Literal

from mkreport.catalog.metrics import METRICS, Metric
from mkreport.catalog.models import BASELINE
from mkreport.findings.verdict import place_of
from mkreport.results.report import Results

_MOST_MODELS_DRAWN = 6


@dataclass(frozen=True)
class Chart:
    metric: Metric
    best: str
    # The ranking comes from the training rows, and the key figures from the holdout.
    ranks_on_other_rows: bool
    has_fitted_models: bool
    explains: Literal["filled_dots", "hollow_dots"] | None
    omits_models: bool
    has_last_value: bool


def models_drawn(results: Results) -> list[str]:
    """The leading models and the yardsticks, best first."""
    standing, metric = results.comparison.deciding, METRICS[results.comparison.deciding.metric]
    scores = {key: results.score(key, metric.key, standing.stage) for key in results.scores}
    losses = {key: metric.loss(score.value) for key, score in scores.items() if score}
    ranked = sorted(losses, key=losses.__getitem__)
    yardsticks = [key for key in ranked if key == BASELINE or key not in results.ranked_models]
    needed = [*yardsticks, results.comparison.recommended, results.examined, standing.best]
    drawn = list(dict.fromkeys([*needed, *ranked]))[:_MOST_MODELS_DRAWN]
    return [key for key in ranked if key in drawn]


def chart_of(results: Results) -> Chart:
    comparison = results.comparison.deciding
    explains: Literal["filled_dots", "hollow_dots"] | None = None
    places = {place_of(model, comparison) for model in models_drawn(results)}
    if "tied" in places:
        explains = "filled_dots"
    elif places <= {"best", "worse"} and comparison.recommended != BASELINE:
        explains = "hollow_dots"
    return Chart(
        metric=METRICS[comparison.metric],
        best=comparison.best,
        ranks_on_other_rows=comparison.stage != results.headline_stage,
        has_fitted_models=bool(results.data.features),
        explains=explains,
        omits_models=len(results.scores) > _MOST_MODELS_DRAWN,
        has_last_value=results.comparison.last_value is not None,
    )
