"""The guess that ignores every feature: the training rows' mean, or their class shares."""

from typing import Any

from sklearn.dummy import DummyClassifier, DummyRegressor

from mkreport.models.setup import Setup


def baseline(setup: Setup) -> Any:
    setup.check_params(())
    return DummyClassifier() if setup.class_count else DummyRegressor()
