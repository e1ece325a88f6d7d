"""What introduces and captions the comparison chart."""

from dataclasses import dataclass
from typing import Literal

from mkreport.catalog.metrics import METRICS, Metric
from mkreport.catalog.models import BASELINE
from mkreport.results.report import Results

_MOST_MODELS_DRAWN = 10


@dataclass(frozen=True)
class Chart:
    metric: Metric
    best: str
    # The ranking comes from the training rows, and the key figures from the holdout.
    ranks_on_other_rows: bool
    has_fitted_models: bool
    explains: Literal["filled_dots", "hollow_dots"] | None
    omits_models: bool


def chart_of(results: Results) -> Chart:
    comparison = results.comparison
    explains: Literal["filled_dots", "hollow_dots"] | None = None
    if comparison.tied:
        explains = "filled_dots"
    elif comparison.recommended != BASELINE:
        explains = "hollow_dots"
    return Chart(
        metric=METRICS[comparison.metric],
        best=comparison.best,
        ranks_on_other_rows=comparison.stage != results.headline_stage,
        has_fitted_models=bool(results.protocol.folds),
        explains=explains,
        omits_models=len(results.scores) > _MOST_MODELS_DRAWN,
    )
