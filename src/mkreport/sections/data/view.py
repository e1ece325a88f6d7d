"""The table: its rows, its target, its features, and what was set aside."""

from itertools import groupby

from mkreport.notices import what_was_done
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.text import match_key

_MOST_NOTICES = 20


class DataView:
    def __init__(self, results: Results, words: Vocabulary) -> None:
        data = results.data
        indexes = {name: index for index, name in enumerate(data.columns)}
        features = sorted(data.features, key=lambda f: indexes[f.derived_from or f.name])
        # A series' own section describes its past values.
        self.features = features = [
            feature
            for feature in features
            if not (results.series and feature.name.startswith(f"{data.target} ("))
        ]
        self.has_past_values = len(features) < len(data.features)
        # The table's own name is given beside a label that differs from it.
        self.renamed = {
            feature.name
            for feature in features
            if match_key(words.column(feature.name)) != match_key(feature.name)
            if not feature.derived_from and feature.name in data.labels
        }
        # The places of the classes that have rows, largest first.
        present = (place for place, rows in enumerate(data.class_counts) if rows)
        self.classes = sorted(present, key=lambda place: -data.shares[place])
        self.with_missing = sorted((f for f in features if f.missing), key=lambda f: -f.missing)
        # A model that came fitted prepares its columns in its own way.
        self.filled = {feature.kind for feature in self.with_missing if results.fitted_here}
        derived = [f.name for f in features if f.derived_from not in (None, data.target)]
        self.bounds = [name for name in derived if name.endswith(" (bound)")]
        self.cycles = [name for name in derived if name not in self.bounds]
        self.has_ages = any(name.endswith(" (age)") for name in derived)
        self.texts = [feature.name for feature in features if feature.kind == "text"]
        ordered = sorted(data.set_aside, key=lambda column: column.reason)
        self.set_aside = {
            reason: [words.column(column.name) for column in columns]
            for reason, columns in groupby(ordered, key=lambda column: column.reason)
        }
        self.notices = [(n, what_was_done(n)) for n in data.notices[:_MOST_NOTICES]]
        self.notices_not_shown = len(data.notices[_MOST_NOTICES:])
