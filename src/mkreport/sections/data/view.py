"""The table: its rows, its target, its features, and what was set aside."""

from itertools import groupby

from mkreport.notices import what_was_done
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.data import Feature, Kind
from mkreport.results.report import Results
from mkreport.sections.data.record import RareClasses

MOST_CLASSES_DRAWN = 20
_MOST_NOTICES = 20
# A table of more features than the first number lists only the second.
_MOST_FEATURES, _LEADING_FEATURES = 100, 30
_MOST_CATEGORIES_UNPOOLED = 30
# A longer list of names in one cell could not break across pages.
_NAMES_PER_LINE = 40
_NAMES_PER_PRINTED_LINE = 4
_MOST_NAMED = 5


class FeatureTable:
    """The features of one kind, in the table's order or, of very many, the most important."""

    def __init__(self, kind: Kind, features: list[Feature], results: Results) -> None:
        self.listed = found = [feature for feature in features if feature.kind == kind]
        self.count = len(found)
        importance = results.drivers.importance if results.drivers else None
        ranks = {c.column: rank for rank, c in enumerate(importance.columns if importance else ())}
        self.is_ranked = bool(ranks)
        if len(found) > _MOST_FEATURES:
            ranked = sorted(found, key=lambda feature: ranks.get(feature.name, len(ranks)))
            self.listed = ranked[:_LEADING_FEATURES]
        # A model that came fitted prepares its columns in its own way.
        prepared = found if results.fitted_here else []
        self.has_missing = any(feature.missing for feature in prepared)
        self.most_distinct = max((feature.distinct for feature in prepared), default=0)


class DataView:
    most_classes_drawn = MOST_CLASSES_DRAWN

    def __init__(self, results: Results, words: Vocabulary) -> None:
        data = results.data
        indexes = {name: index for index, name in enumerate(data.columns)}
        features = sorted(data.features, key=lambda f: indexes[f.derived_from or f.name])
        self.numbers = FeatureTable("number", features, results)
        self.categories = FeatureTable("category", features, results)
        is_pooled = self.categories.most_distinct > _MOST_CATEGORIES_UNPOOLED
        self.pooled_over = _MOST_CATEGORIES_UNPOOLED if is_pooled else None
        derived = [feature.name for feature in features if feature.derived_from]
        self.bounds = [name for name in derived if name.endswith(" (bound)")]
        self.cycles = [name for name in derived if name not in self.bounds]
        ordered = sorted(data.set_aside, key=lambda column: column.reason)
        self.set_aside = {
            reason: [words.column(column.name) for column in columns]
            for reason, columns in groupby(ordered, key=lambda column: column.reason)
        }
        self.names_per_line = _NAMES_PER_LINE
        self.set_aside_lines = len(ordered) // _NAMES_PER_PRINTED_LINE
        self.notices = [(n, what_was_done(n)) for n in data.notices[:_MOST_NOTICES]]
        self.notices_not_shown = len(data.notices[_MOST_NOTICES:])


view = DataView


def rare_classes(
    finding: RareClasses, results: Results, words: Vocabulary
) -> tuple[list[tuple[str, int]], int]:
    """The classes that are named, each with its rows, and how many more there are."""
    sizes = list(zip(finding.classes, finding.counts, strict=True))
    return sizes[:_MOST_NAMED], len(sizes[_MOST_NAMED:])
