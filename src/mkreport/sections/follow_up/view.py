"""The groups of predicted risk, by name."""

from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.sections.follow_up.record import RiskGroup

_NAMES = {1: ("All",), 2: ("Lower", "Higher"), 3: ("Low", "Middle", "High")}


def view(results: Results, words: Vocabulary) -> dict[str, RiskGroup]:
    assert results.follow_up is not None
    groups = results.follow_up.groups
    return dict(zip(_NAMES[len(groups)], groups, strict=True))
