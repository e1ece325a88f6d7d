"""Whether two scores differ beyond noise."""

import pytest

from mkreport.metrics import METRICS
from mkreport.metrics.metric import change_between
from mkreport.record import Score


@pytest.mark.parametrize(
    ("after", "metric", "direction"),
    [(24.9, "rmse", "noise"), (25.1, "rmse", "worse"), (25.1, "r2", "better")],
)
def test_the_margins_that_face_each_other_add_in_squares(after, metric, direction):
    """3 and 4 make 5. The margins that face away play no part."""
    before, now = Score(value=20, low=19, high=23), Score(value=after, low=after - 4, high=99)
    assert change_between(before, now, METRICS[metric]) == direction
