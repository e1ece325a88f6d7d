"""A random forest."""

from typing import Any

from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from mkreport.models import effort
from mkreport.models.rescaling import RescaledTarget
from mkreport.models.setup import Setup


def forest(setup: Setup) -> Any:
    kind = RandomForestClassifier if setup.class_count else RandomForestRegressor
    leaf = max(2, effort.smallest_leaf(setup.rows) // 5)
    estimator = setup.configured(kind(min_samples_leaf=leaf, random_state=setup.seed))
    return estimator if setup.class_count else RescaledTarget(estimator)
