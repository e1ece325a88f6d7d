"""Whether the censoring can be made up for, and whether the events suffice."""

from mkreport.results.report import Results
from mkreport.sections.checks import check
from mkreport.sections.follow_up.record import FewEvents, UnevenCensoring

FEWEST_EVENTS_PER_PARAMETER = 10


@check(65)
def uneven_censoring(results: Results) -> list[UnevenCensoring] | None:
    curves = results.follow_up
    if curves is None or not results.data.features:
        return None
    return [UnevenCensoring(column=curves.censored_by)] if curves.censored_by else []


@check(225)
def few_events(results: Results) -> list[FewEvents] | None:
    events = results.follow_up.events_per_parameter if results.follow_up else None
    if events is None:
        return None
    return [FewEvents(events_per_parameter=events)] if events < FEWEST_EVENTS_PER_PARAMETER else []
