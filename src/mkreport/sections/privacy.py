"""Take single rows' values out of finished results, so that no score or verdict depends on it.

A `Level` is renamed wherever it lies under a record's `column`. Any other field that can hold a
row's value needs a rule here, unless it must be rounded before rows are counted by it: the
sections do that themselves, for distributions, histograms, tree thresholds and worked rows.
"""

import re
import shlex
from collections.abc import Mapping, Sequence
from functools import singledispatchmethod
from math import ceil, floor
from typing import Any

import numpy as np
from scipy.interpolate import make_interp_spline

from mkreport.dataset.identities import StandIns
from mkreport.progress import Progress
from mkreport.reading.sources.statements import masked
from mkreport.record import Level, Record, Undefined
from mkreport.results.data import Data, Feature, Notice, Reading
from mkreport.results.report import Results
from mkreport.results.scores import Supplied
from mkreport.sections.comparison.record import ClassNeverSeen, ModelFailed
from mkreport.sections.data.record import OrderedTarget, Profile, RareClasses, TargetShape
from mkreport.sections.decision.record import Decision
from mkreport.sections.drivers.record import Coefficients, Drivers, Effect, EffectPoint
from mkreport.sections.fit.record import (
    Band,
    CalibrationBin,
    ClassScores,
    CountFit,
    Curves,
    RegressionFit,
    Segment,
    SegmentGroup,
)
from mkreport.sections.metrics.record import Denominators, WorkedRow
from mkreport.sections.stability.record import ColumnStability
from mkreport.sections.study import Study
from mkreport.sections.tree.record import Node, Pruning
from mkreport.stats.rounding import (
    FEWEST_ROWS_TO_NAME,
    multiple,
    round_step,
    rounded_among,
    roundest_between,
    to_digits,
)
from mkreport.stats.summaries import grid_of

Update = dict[str, Any]

# Such as -999 or "unknown". A longer value of --na is more likely one cell, copied from a notice.
_MISSING_CODE = re.compile(r"[^\s@]{0,8}")
_STEPS_IN_RANGE = 10


def without_single_rows(results: Results, study: Study, progress: Progress) -> Results:
    """The terminal is told what the user would otherwise have no way to learn."""
    if study.dataset.shows_rows:
        return results
    rules = _Rules(study)
    for label, stand_in in rules.classes.items():
        progress.notice(
            f"the class {label!r} has under five rows, so the report says {stand_in!r}."
        )
    for key, model in results.models.items():
        if model.failure and rules.failure(key, model.failure) != model.failure:
            progress.notice(f"the model {key!r} failed ({model.failure}).")
    if results.drivers and (failure := results.drivers.importance_failure):
        progress.notice(f"importance could not be measured ({failure}).")
    safe: Results = rules.applied(results, "")
    return safe


class _Rules:
    def __init__(self, study: Study) -> None:
        self._study, self._summary = study, study.dataset.summary
        self._stand_ins = StandIns.of(study.dataset)
        self._columns = {column.name: column for column in study.dataset.features}
        self.classes = self._stand_ins.labels[self._summary.target]

    def applied(self, part: Any, column: str) -> Any:
        """A copy with every rule applied, innermost first. `column` is the one that it is about."""
        if isinstance(part, Level) and part.label is not None and part.kind != "word":
            return part.model_copy(update={"label": self._stand_ins.label(column, part.label)})
        if isinstance(part, Record):
            column = getattr(part, "column", None) or column
            part = part.model_copy(update={name: self.applied(v, column) for name, v in part})
            return part.model_copy(update=self._changes(part))
        if isinstance(part, tuple):
            return tuple(self.applied(entry, column) for entry in part)
        if isinstance(part, Mapping):
            return {key: self.applied(entry, column) for key, entry in part.items()}
        return part

    @singledispatchmethod
    def _changes(self, record: Record) -> Update:
        return {}

    # Cells, and text that may quote them.

    @_changes.register
    def _(self, results: Results) -> Update:
        models = {
            key: model.model_copy(update={"failure": self.failure(key, model.failure)})
            for key, model in results.models.items()
        }
        query = results.data.reading.query
        return {"models": models, "command": results.command and _command(results.command, query)}

    @_changes.register
    def _(self, finding: ModelFailed) -> Update:
        return {"reason": self.failure(finding.model, finding.reason)}

    @_changes.register
    def _(self, drivers: Drivers) -> Update:
        failure = self.failure(self._study.examined, drivers.importance_failure)
        listed = [each for each in drivers.relativities if each.rows >= FEWEST_ROWS_TO_NAME]
        unlisted = {"unlisted": len(drivers.relativities) - len(listed)}
        return {
            "importance_failure": failure,
            "relativities": self._in_no_telling_order(listed),
            "tariff": drivers.tariff.model_copy(update=unlisted)
            if listed and drivers.tariff
            else None,
        }

    @_changes.register
    def _(self, fit: CountFit) -> Update:
        return {"levels": self._in_no_telling_order(fit.levels)}

    def _in_no_telling_order(self, levels: Sequence[Any]) -> tuple[Any, ...]:
        """An identifier's levels go by their size, and not by their names."""
        names, hidden = [each.column for each in levels], self._stand_ins.identifiers
        return tuple(
            sorted(
                levels, key=lambda e: (names.index(e.column), (e.column in hidden) * -e.exposure)
            )
        )

    def failure(self, model: str, message: str | None) -> str | None:
        """Only the kind of error, from a user's estimator. A built-in one never sees a cell."""
        is_users = self._study.evaluation.candidates[model].kind == "estimator"
        return message.partition(":")[0] if message and is_users else message

    @_changes.register
    def _(self, reading: Reading) -> Update:
        query = reading.query and self._study.spec.data.query
        return {
            "sample_word": None,
            "encoding_guessed": reading.sample_word is not None,
            "query": query and masked(query, reading.database or "", self._summary.columns),
        }

    @_changes.register
    def _(self, notice: Notice) -> Update:
        is_time = notice.code in ("duration", "duration_assumed", "time_of_day")
        return {
            "cells": (),
            "places": tuple(dict.fromkeys(cell.place for cell in notice.cells)),
            "unit": (notice.cells[0].read_as or "").partition(" ")[2] if is_time else None,
        }

    # Rare classes.

    def _class(self, label: Any) -> Any:
        return self.classes.get(label, label)

    @_changes.register
    def _(self, record: Data | RareClasses) -> Update:
        return {"classes": tuple(map(self._class, record.classes))}

    @_changes.register
    def _(self, record: ClassScores | Curves) -> Update:
        return {"label": self._class(record.label)}

    @_changes.register
    def _(self, row: WorkedRow) -> Update:
        return {"actual": self._class(row.actual), "predicted": self._class(row.predicted)}

    @_changes.register
    def _(self, finding: ClassNeverSeen) -> Update:
        return {"predictions": {self._class(c): n for c, n in finding.predictions.items()}}

    @_changes.register
    def _(self, finding: OrderedTarget) -> Update:
        return {"lowest": self._class(finding.lowest), "highest": self._class(finding.highest)}

    # Levels. Those of an identifier are sorted anew, or their order would be that of the names.

    @_changes.register
    def _(self, segment: Segment) -> Update:
        if segment.column not in self._stand_ins.identifiers:
            return {}
        return {"groups": tuple(sorted(segment.groups, key=lambda group: _order(group.level)))}

    @_changes.register
    def _(self, group: SegmentGroup) -> Update:
        if group.rows >= FEWEST_ROWS_TO_NAME:
            return {}
        scores = dict.fromkeys(group.scores, Undefined(reason="too_few_rows"))
        return {"scores": scores, "loss": None, "loss_elsewhere": None}

    @_changes.register
    def _(self, found: Coefficients) -> Update:
        identifiers = self._stand_ins.identifiers
        terms = tuple(t for t in found.terms if not (t.reference and t.column in identifiers))
        return {"terms": terms, "unlisted": found.unlisted + len(found.terms) - len(terms)}

    @_changes.register
    def _(self, pruning: Pruning) -> Update:
        levels = {name: self.applied(found, name) for name, found in pruning.levels.items()}
        return {
            "levels": {name: tuple(sorted(found, key=_order)) for name, found in levels.items()}
        }

    @_changes.register
    def _(self, profile: Profile) -> Update:
        distributions = dict(profile.distributions)
        for name in self._stand_ins.identifiers & distributions.keys():
            if counts := distributions[name].level_counts:
                unnamed = {"level_counts": {}, "unnamed_at_most": max(counts.values())}
                distributions[name] = distributions[name].model_copy(update=unnamed)
        return {"distributions": distributions}

    @_changes.register
    def _(self, column: ColumnStability) -> Update:
        # Any other label has had five rows, in this run or the one before.
        if column.name not in self._stand_ins.identifiers:
            return {}
        named = (
            part.model_copy(update={"label": self._stand_ins.label(column.name, part.label)})
            for part in column.bins
            if part.label is not None
        )
        rest = (part for part in column.bins if part.label is None)
        return {"bins": (*sorted(named, key=lambda part: part.label or ""), *rest)}

    # Numbers.

    def _rounded(self, column: str, numbers: Sequence[float]) -> list[float]:
        found = self._columns.get(column) or self._study.dataset.target_column
        return rounded_among(np.sort(found.values[~found.gaps]), numbers)

    @_changes.register
    def _(self, feature: Feature) -> Update:
        name, quartiles, commonest = feature.name, feature.quartiles, feature.commonest
        return {
            "quartiles": quartiles and tuple(sorted(self._rounded(name, quartiles))),
            "commonest": commonest and self._stand_ins.label(name, commonest),
        }

    @_changes.register
    def _(self, shape: TargetShape) -> Update:
        return {"quartiles": tuple(sorted(self._rounded(self._summary.target, shape.quartiles)))}

    @_changes.register
    def _(self, fit: RegressionFit) -> Update:
        actual, predicted = np.array(fit.actual), np.array(fit.predicted)
        return {
            "actual": (),
            "predicted": (),
            "actual_grid": grid_of(predicted, actual),
            "residual_grid": grid_of(predicted, actual - predicted),
            "residual_range": tuple(map(to_digits, fit.residual_range)),
            "error_bound": to_digits(fit.error_bound),
        }

    @_changes.register
    def _(self, effect: Effect) -> Update:
        points, groups = list(effect.points), list(effect.groups)
        if points and points[0].level is None:
            points = self._at_round_values(effect)
        elif effect.column in self._stand_ins.identifiers:
            points.sort(key=lambda point: point.effect)
            groups.sort(key=lambda group: _order(group.level))
        outcome = self._class(effect.outcome)
        return {"points": tuple(points), "groups": tuple(groups), "outcome": outcome}

    def _at_round_values(self, effect: Effect) -> list[EffectPoint]:
        """The same curve, read off at rounded values."""
        values, heights, rows = np.array([(p.value, p.effect, p.rows) for p in effect.points]).T
        rounded, nearest = np.unique(self._rounded(effect.column, values), return_inverse=True)
        if len(values) > 1:
            heights = make_interp_spline(values, heights, k=1)(rounded)
        each = zip(rounded, heights, np.bincount(nearest, rows), strict=True)
        return [EffectPoint(value=value, effect=height, rows=n) for value, height, n in each]

    @_changes.register
    def _(self, node: Node) -> Update:
        if isinstance(node.prediction, float) and node.rows < FEWEST_ROWS_TO_NAME:
            return {"prediction": self._rounded(self._summary.target, [node.prediction])[0]}
        return {"prediction": self._class(node.prediction)}

    @_changes.register
    def _(self, heavy: Denominators) -> Update:
        return {name: to_digits(getattr(heavy, name)) for name in ("smallest", "largest", "usual")}

    @_changes.register
    def _(self, given: Supplied) -> Update:
        update: Update = {
            "absent_classes": {self._class(c): n for c, n in given.absent_classes.items()}
        }
        if given.lowest is not None and given.highest is not None and given.lowest < given.highest:
            step = round_step((given.highest - given.lowest) / _STEPS_IN_RANGE)
            update["lowest"] = multiple(floor(given.lowest / step), step)
            update["highest"] = multiple(ceil(given.highest / step), step)
        return update

    @_changes.register
    def _(self, part: CalibrationBin | Band) -> Update:
        if (part.sampled or part.rows) >= FEWEST_ROWS_TO_NAME:
            return {}
        update = {"predicted": part.predicted and to_digits(part.predicted)}
        return update | {"only": None} if isinstance(part, Band) else update

    @_changes.register
    def _(self, decision: Decision) -> Update:
        """A capacity ends at one row's score. A rounder one flags the same rows."""
        cut, scored = decision.threshold, self._study.predictions
        if cut is None or not (rows := np.count_nonzero(scored.own_scores == cut)):
            return {}
        if cut == decision.settings.least_score or rows >= FEWEST_ROWS_TO_NAME:
            return {}
        sign = -1 if scored.is_reversed else 1
        ranks = sign * scored.own_scores
        lower = ranks[ranks < sign * cut]
        beyond = lower.max() if len(lower) else sign * cut - abs(cut) / _STEPS_IN_RANGE
        return {"threshold": roundest_between(float(sign * beyond), cut)}


def _order(level: Level) -> tuple[bool, int, str]:
    """Named values first, and "unnamed 2" before "unnamed 10"."""
    return level.label is None, len(level.label or ""), level.label or ""


def _command(command: str, query: str | None) -> str:
    """With the masked query, and with ? for any value of --na that is not a short code."""
    words, shown = shlex.split(command), []
    for before, word in zip(["", *words], words, strict=False):
        # A value that starts with a dash is joined to its flag.
        flag, joint, value = word.partition("=") if word.startswith("--") else (before, "", word)
        if flag == "--query" and value:
            value = query or "?"
        elif flag == "--na" and not _MISSING_CODE.fullmatch(value):
            value = "?"
        shown.append(flag + joint + value if word.startswith("--") else value)
    return shlex.join(shown)
