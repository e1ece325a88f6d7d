"""Every metric, by key. Each has one entry, and its words in `templates/metrics/KEY.html`."""

from mkreport.catalog import classification_metrics, regression_metrics
from mkreport.catalog.metric import Metric, UndefinedReason

__all__ = ["METRICS", "Metric", "UndefinedReason"]

METRICS = {
    metric.key: metric for metric in (*regression_metrics.ENTRIES, *classification_metrics.ENTRIES)
}
