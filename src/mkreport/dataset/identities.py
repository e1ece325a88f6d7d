"""Which levels a report must not name: the rare ones, and all that stand for people or ids."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from mkreport.dataset.dataset import Dataset
from mkreport.reading.cells.labels import numbers_as_labels
from mkreport.reading.cells.names import is_id
from mkreport.reading.column import Column
from mkreport.stats.resamples import Array
from mkreport.stats.rounding import FEWEST_ROWS_TO_NAME, UNNAMED

_PERSON = (
    "person|employee|emp|staff|worker|colleague|manager|supervisor|boss|agent|rep|salesperson"
    "|seller|advis[eo]r|consultant|operator|driver|technician|doctor|physician|surgeon|nurse"
    "|therapist|patient|subject|participant|respondent|student|pupil|teacher|tutor|child|parent"
    "|customer|client|member|user|owner|author|reviewer|assignee|applicant|candidate|borrower"
    "|tenant|guest|donor|player|contact|who|by|first|last|full|given|family|sur|fore|nick|vor|nach"
    "|mitarbeiter|kunde|name|nom|nombre|naam|e.?mail|login|phone"
)
# "Line manager", "approvedBy" and "patient_name", but not "product name" or "customer type".
_PERSON_HEADING = re.compile(
    rf"(?:^|(?:[\W_]|(?<=[a-z])(?=[A-Z]))(?!(?i:name)))"
    rf"(?i:(?:{_PERSON})(?:[\W_]*(?:name|id|no|nr|number|code|address))?\W*$)"
)
# Under these, "Senior Analyst" and "New York" are not people.
_THING_HEADING = re.compile(
    "(?i)title|job|role|position|occupation|department|team|city|town|county|state|country|region"
    "|district|product|brand|model|category|type|ethnic"
)
_ADDRESS = re.compile(r"\S+@\S+\.\w+")
_FEWEST_UNHEADED_NAMES, _FEWEST_IDS, _FEWEST_UNHEADED_IDS = 5, 10, 30
_MOST_ROWS_PER_ID = 20
_MOST = 0.8


@dataclass(frozen=True)
class StandIns:
    """What the report calls each level that it must not name."""

    identifiers: frozenset[str]
    labels: Mapping[str, Mapping[str, str]]

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        group = dataset.group.name if dataset.group else None
        protected = {column.name for column in dataset.protected}
        # Numbered by name, they could be matched to a list of staff. No report holds this key.
        key = hashlib.sha256(dataset.target.tobytes()).digest()
        identifiers, labels = set(), {dataset.summary.target: _rare_classes(dataset)}
        for given in (*dataset.features, *dataset.segments, *dataset.protected):
            is_named_id = given.name == group or is_id(given.name)
            if given.name in labels or (given.levels is None and not is_named_id):
                continue
            column = numbers_as_labels(given) if given.levels is None else given
            levels, counts = column.levels or (), np.bincount(column.values[~column.gaps])
            # The groups of a protected column are what its table is about.
            if _is_headed_as_identifier(column, is_named_id) or (
                column.name not in protected and _looks_like_identifier(column, counts)
            ):
                identifiers.add(column.name)
                word, hidden = UNNAMED, list(levels)
            else:
                rare = np.flatnonzero(counts < FEWEST_ROWS_TO_NAME)
                word, hidden = "rare value", [levels[code] for code in rare]
            hidden.sort(key=lambda label: hashlib.sha256(key + ascii(label).encode()).digest())
            labels[column.name] = {label: f"{word} {n}" for n, label in enumerate(hidden, 1)}
        return cls(frozenset(identifiers), labels)

    def label(self, column: str, label: str) -> str:
        """An identifier's level may come from an earlier run, and have no row now."""
        otherwise = UNNAMED if column in self.identifiers else label
        return self.labels.get(column, {}).get(label, otherwise)


def _rare_classes(dataset: Dataset) -> dict[str, str]:
    """Two classes are always named: a history knows its positive class by that name."""
    classes, counts = dataset.summary.classes, dataset.summary.class_counts
    if len(classes) <= 2:
        return {}
    # A class that no row has is a value of the column that predicts it.
    predicted = [about.absent_classes for about in dataset.about_supplied.values()]
    rare = [
        label
        for label, rows in zip(classes, counts, strict=True)
        if max([rows, *(absent.get(label, 0) for absent in predicted)]) < FEWEST_ROWS_TO_NAME
    ]
    return {label: f"rare class {number}" for number, label in enumerate(rare, 1)}


def _is_headed_as_identifier(column: Column, is_named_id: bool) -> bool:
    levels = column.levels or ()
    if _PERSON_HEADING.search(column.name):
        # Two values under such a heading are most often a yes and a no.
        return len(levels) > 2 or all(map(_is_like_a_name, levels))
    return is_named_id and len(levels) >= _FEWEST_IDS


def _looks_like_identifier(column: Column, counts: Array) -> bool:
    levels = column.levels or ()
    if len(levels) >= _FEWEST_UNHEADED_IDS:
        in_small_levels = counts[counts <= _MOST_ROWS_PER_ID].sum()
        if 2 * in_small_levels > counts.sum():
            return True
    if any(map(_ADDRESS.search, levels)):
        return True
    if len(levels) < _FEWEST_UNHEADED_NAMES or _THING_HEADING.search(column.name):
        return False
    return sum(map(_is_like_a_name, levels)) >= _MOST * len(levels)


def _is_like_a_name(label: str) -> bool:
    """As in "Olga Dunne", "Dunne, O." or "Jan van Dijk"."""
    words = label.split()
    has_letters_only = re.sub(r"[\s.,'’-]", "", label).isalpha()
    return has_letters_only and 1 < len(words) < 5 and (words[0][0] + words[-1][0]).isupper()
