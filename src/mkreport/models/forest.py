"""A random forest."""

from typing import Any

from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from mkreport.models import effort
from mkreport.models.rescaling import RescaledTarget, depends_on_units
from mkreport.models.setup import Setup


def forest(setup: Setup) -> Any:
    kind = RandomForestClassifier if setup.class_count else RandomForestRegressor
    leaf = max(2, effort.smallest_leaf(setup.rows) // 5)
    estimator = setup.configured(kind(min_samples_leaf=leaf, random_state=setup.seed))
    as_it_is = setup.class_count or depends_on_units(setup.params)
    return estimator if as_it_is else RescaledTarget(estimator)
