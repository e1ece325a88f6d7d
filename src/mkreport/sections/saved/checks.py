"""Whether a saved model does as well as it did."""

from mkreport.results.report import Results
from mkreport.sections.checks import check
from mkreport.sections.saved.record import WorseThanSaved


@check(95)
def worse_than_saved(results: Results) -> list[WorseThanSaved] | None:
    if results.saved is None or not results.saved.scores:
        return None
    worse = (change for change in results.saved.scores if change.direction == "worse")
    return [WorseThanSaved(change=change) for change in worse][:1]
