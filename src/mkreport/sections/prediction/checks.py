"""Whether the rows to predict are like the training rows."""

from mkreport.results.report import Results
from mkreport.sections.checks import check
from mkreport.sections.prediction.record import NewRowsDiffer


@check(265)
def new_rows_differ(results: Results) -> list[NewRowsDiffer] | None:
    """A column that the predictions hardly rest on is only listed in the section."""
    if results.prediction is None:
        return None
    columns = results.prediction.moved_drivers
    return [NewRowsDiffer(columns=columns)] if columns else []
