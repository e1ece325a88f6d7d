"""Every metric, by key. Each has one entry, and its words in `templates/metrics/KEY.html`."""

from mkreport.metrics.classification import CLASSIFICATION_METRICS
from mkreport.metrics.counts import COUNT_METRICS
from mkreport.metrics.regression import REGRESSION_METRICS

_ENTRIES = (*COUNT_METRICS, *REGRESSION_METRICS, *CLASSIFICATION_METRICS)
METRICS = {metric.key: metric for metric in _ENTRIES}
