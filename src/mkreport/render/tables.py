"""Choosing and rounding what goes into one report's tables."""

import math
import re
from collections.abc import Sequence
from typing import Any

from mkreport.catalog import Stage
from mkreport.catalog.metrics import METRICS
from mkreport.render import numbers
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.data import Feature
from mkreport.results.fit import ClassificationFit, Term
from mkreport.results.report import Results
from mkreport.results.scores import Score, Undefined
from mkreport.results.trees import PruningStep

# The characters that fit beside the model's name on paper.
_LINE_CHARACTERS = 92
_MOST_METRICS_PER_TABLE = 5
_NARROWEST_COLUMN = 17
# A run of 26 characters in a JSON string; numbers and the format's own keys are shorter.
_LONG_WORD = re.compile(r'[^\s",:\[\]{}]{26}')


class Tables:
    def __init__(self, results: Results, words: Vocabulary) -> None:
        self._results, self._words = results, words

    def _scores(self, stage: Stage) -> list[tuple[str, Score | Undefined]]:
        stages = self._results.scores.values()
        return [pair for by_stage in stages for pair in by_stage.get(stage, {}).items()]

    def has_long_words(self) -> bool:
        """Whether some name is too long for a table's cell unless it may break anywhere."""
        hidden: dict[str, Any] = {"data": {"fingerprint": True}, "style": True, "stamp": True}
        return _LONG_WORD.search(self._results.model_dump_json(exclude=hidden)) is not None

    def features_in_file_order(self) -> list[Feature]:
        data = self._results.data
        places = {name: place for place, name in enumerate(data.columns)}
        return sorted(data.features, key=lambda feature: places[feature.name])

    def metrics_at(self, stage: Stage) -> list[str]:
        """Those defined for a model other than the baseline."""
        rivals = [key for key in self._results.scores if key != "baseline"]
        return [m for m in METRICS if any(self._results.score(key, m, stage) for key in rivals)]

    def undefined_at(self, stage: Stage) -> dict[str, list[str]]:
        """The metrics that are undefined for some model, by reason."""
        reasons: dict[str, dict[str, None]] = {}
        for metric, score in self._scores(stage):
            if isinstance(score, Undefined):
                reasons.setdefault(score.reason, {})[metric] = None
        return {reason: list(metrics) for reason, metrics in reasons.items()}

    def metric_groups(self, stage: Stage) -> list[dict[str, int]]:
        """As few tables as fit the page, each with its metrics' widths in characters."""
        widths = dict.fromkeys(self.metrics_at(stage), _NARROWEST_COLUMN)
        for metric, score in self._scores(stage):
            if isinstance(score, Score) and metric in widths:
                ends = [
                    self._words.score(metric, v) for v in (score.low, score.high) if v is not None
                ]
                texts = (self._words.score(metric, score.value), " to ".join(ends))
                widths[metric] = max(widths[metric], max(map(len, texts)) + 3)
        keys = list(widths)
        for size in range(_MOST_METRICS_PER_TABLE, 0, -1):
            even = math.ceil(len(keys) / math.ceil(len(keys) / size))
            groups = [{k: widths[k] for k in keys[i : i + even]} for i in range(0, len(keys), even)]
            if all(sum(group.values()) <= _LINE_CHARACTERS for group in groups):
                break
        return groups

    def is_best(self, model: str, metric: str, stage: Stage) -> bool:
        """By the digits shown, so that equal-looking scores are marked alike."""
        values = [
            s.value for key, s in self._scores(stage) if key == metric and s.value is not None
        ]
        own = self._results.score(model, metric, stage)
        best = self._words.score(metric, min(values, key=METRICS[metric].loss))
        return own is not None and self._words.score(metric, own.value) == best

    def mistakes(self) -> list[tuple[int, str, str]]:
        """Rows, actual class and predicted class, commonest first."""
        fit, classes = self._results.fit, self._results.data.classes
        assert isinstance(fit, ClassificationFit)
        cells = [
            (rows, actual, predicted)
            for actual, line in zip(classes, fit.confusion, strict=True)
            for predicted, rows in zip(classes, line, strict=True)
            if rows and actual != predicted
        ]
        return sorted(cells, key=lambda cell: -cell[0])

    def leading_terms(self, terms: Sequence[Term], most: int) -> list[Term]:
        return sorted(terms, key=lambda t: -max(map(abs, t.values)) * t.standard_deviation)[:most]

    def standard_effects(self, terms: Sequence[Term]) -> list[str]:
        effects = [term.values[0] * term.standard_deviation for term in terms]
        place = numbers.common_place(effects)
        return [numbers.at_place(effect, place) for effect in effects]

    def coefficient(self, term: Term) -> list[str]:
        """Its values, then the ends of its interval, rounded alike."""
        values = [*term.values, *(end for end in (term.low, term.high) if end is not None)]
        largest = max(map(abs, values))
        shape = self._results.profile.target
        if largest * term.standard_deviation <= 1e-9 * (shape.standard_deviation if shape else 1):
            return ["0"] * len(values)
        return [numbers.at_place(value, numbers.magnitude(largest) - 2) for value in values]

    def pruning_steps(self) -> dict[int, PruningStep]:
        pruning = self._results.pruning
        return {step.leaves: step for step in pruning.path} if pruning else {}

    def worked_places(self) -> tuple[int, int]:
        """Where to round errors, and where their squares."""
        totals, shape = self._results.worked.totals, self._results.profile.target
        assert shape is not None
        typical = max(totals["absolute"] / totals["rows"], 1e-4 * shape.standard_deviation)
        size = numbers.magnitude(typical)
        total_size = numbers.magnitude(totals["squared"])
        return numbers.whole_if_small(size - 3, size), numbers.whole_if_small(
            2 * size - 2, total_size
        )
