"""What the results say of follow-up. The horizon and the counts are in `data.follow_up`."""

from typing import Literal

from mkreport.record import NoteFinding, Record, WarningFinding

_NAMES = {1: ("All",), 2: ("Lower", "Higher"), 3: ("Low", "Middle", "High")}


class RiskGroup(Record):
    rows: int
    # The mean of its probabilities; None for a score or labels.
    predicted: float | None
    # Kaplan–Meier's, at each of the times for which enough of its rows were followed.
    risks: tuple[float, ...]


class RiskCurves(Record):
    # Evenly spaced, from 0 to the horizon.
    times: tuple[float, ...]
    # From the lowest predicted risk to the highest.
    groups: tuple[RiskGroup, ...]
    # Of a linear model on all features, and the events in the training rows for each.
    parameters: int
    events_per_parameter: float | None
    # The column that says most about who is censored before the horizon, if one clearly does.
    censored_by: str | None

    @property
    def by_name(self) -> dict[str, RiskGroup]:
        return dict(zip(_NAMES[len(self.groups)], self.groups, strict=True))


class FewEvents(NoteFinding):
    code: Literal["few_events"] = "few_events"
    events_per_parameter: float


class UnevenCensoring(WarningFinding):
    code: Literal["uneven_censoring"] = "uneven_censoring"
    column: str
