"""Every sentence that a prediction can carry."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from string import Formatter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import expit, logit

from mkreport.models.features import FeatureRows
from mkreport.models.scores import ScoreCoding
from mkreport.predict.cautions import OddRows
from mkreport.predict.model import FittedModel
from mkreport.predict.reasons import REASONS, Explainer, Reasons
from mkreport.reading.column import Column
from mkreport.reading.fields import NumberField
from mkreport.reading.schema import NewRows
from mkreport.render.vocabulary import joined, within
from mkreport.stats.resamples import Array
from mkreport.tasks.task import Output

# A reason is a fact about the row, and what that does to its prediction.
HOLDS = "{column} is {value}"
HOLDS_NUMBER = "{column} is {value} (average: {average})"
HAS_WORDS, HAS_WORDING = "{column} mentions {words}", "The wording of {column}"
IS_MISSING = "{column} is missing"
MOVES_NUMBER = "{fact}, which {direction} the prediction by {amount}"
MOVES_CLASS = "{fact}, which {direction} the probability that {target} is {label}{size}"
# From what it would be with the column at its average.
FROM_TO = ", from {before} to {after}"
UP, DOWN = "raises", "lowers"
# The rows that are known. Those on which a model was fitted elsewhere are not.
TRAINING, VALIDATION = "training", "validation"
CAUTIONS = {
    "unreadable": "{column} holds “{value}”, which could not be read and counts as missing.",
    "unseen": "{column} is “{value}”, which no {known} row has.",
    "far": "{column} is {value}, far outside the {known} range of {lowest} to {highest}.",
    "beyond": "{column} is {value}, outside the {known} range of {lowest} to {highest}, and the "
    "model follows no trend beyond that.",
    "missing": "{column} is missing, which it never is in the {known} rows.",
    "negative": "The prediction is below zero, and {column} never is in the {known} rows.",
    "no_exposure": "{column} is not given, so there is a rate but no count.",
    "capped": "The prediction is held at the highest {column} in the {known} rows, and may be "
    "too low.",
}
MORE_CAUTIONS = "There are {count} more such cautions."
# By the verdict's outcome. They stand on every row, and on the terminal.
DOUBTS = {
    "no_gain": "The model did not clearly beat the baseline: this may be no better than a guess.",
    "leak": "The recommendation is withheld: a column seems to give the answer away.",
    "in_sample": "The recommendation is withheld: the model seems to know the rows that score it.",
    "distorted": "The recommendation is withheld: the target seems to hold codes for gaps.",
    "no_better_than_last_value": "The recommendation is withheld: the model does no better than "
    "repeating an earlier value.",
    "related_rows": "The recommendation is withheld: neighbouring rows are related, so the model "
    "may do worse on new rows than its scores say.",
    "unconfirmed": "The recommendation is withheld: the model did not beat the baseline on the "
    "holdout.",
}
OTHER_DOUBT = "The recommendation is withheld: the report's first page says why."
_LEADING_UNITS = ("$", "£", "€", "¥", "₹")
_LONGEST_QUOTE = 60
_MOST_CAUTIONS = 5
_LARGE_SPREAD = 1000
# A year takes no thousands mark.
_YEARS = (1800, 2200)


@dataclass(frozen=True, eq=False)
class Wording:
    model: FittedModel

    def reasons(self, found: Reasons, features: FeatureRows, predicted: Output) -> list[Any]:
        """One array of text for each rank."""
        task, explainer, layout = self.model.task, self.model.explainer, self.model.layout
        texts, order, count = [pa.array([""])], np.zeros(found.columns.shape, dtype=int), 1
        outputs = task.explained_outputs(predicted.values)
        for index in np.unique(found.columns[found.columns >= 0]).tolist():
            rows, ranks = np.nonzero(found.columns == index)
            column = features.take(rows)[explainer.drivers[index].name]
            moves = found.moves[rows, ranks]
            parts = {
                "fact": self._facts(column, outputs[rows], moves),
                "direction": pa.array([DOWN, UP]).take(1 * (moves > 0)),
            }
            if task.reasons_state == "amount":
                if explainer.in_logs:
                    shares = _two_digits(100 * np.expm1(moves))
                    amounts = _formatted(shares, "{:,.14g}%".format)
                else:
                    amounts = self._numbers(_two_digits(moves), layout.target, ",")
                texts.append(_filled(MOVES_NUMBER, amount=amounts, **parts))
            else:
                size = _from_to(explainer, predicted.take(rows), outputs[rows], moves)
                names = [f"{n} {within(layout.follow_up)}".rstrip() for n in task.output_names]
                parts |= {"target": layout.target, "label": pa.array(names).take(outputs[rows])}
                texts.append(_filled(MOVES_CLASS, size=size, **parts))
            order[rows, ranks] = count + np.arange(len(rows))
            count += len(rows)
        every = pa.concat_arrays(texts)
        return [every.take(order[:, rank]) for rank in range(REASONS)]

    def cautions(self, odd: Sequence[OddRows], new: NewRows, rows: Array, doubt: str) -> Any:
        """The caution of each of those rows. `doubt` stands first in every one."""
        by_row: dict[int, list[str]] = {}
        for cells in (cells for cells in odd if len(cells.rows)):
            nearest = cells.rows.take(np.searchsorted(cells.rows, rows), mode="clip")
            places = np.flatnonzero(nearest == rows)
            about = self._about(cells, rows[places], new)
            for place, text in zip(places.tolist(), about, strict=True):
                by_row.setdefault(place, []).append(text)
        texts = [doubt] * len(rows)
        for row, each in by_row.items():
            # The features of one date share its cell, and so its caution.
            found = list(dict.fromkeys(each))
            if (more := len(found) - _MOST_CAUTIONS) > 1:
                found[_MOST_CAUTIONS:] = [MORE_CAUTIONS.format(count=more)]
            texts[row] = " ".join([doubt, *found]).strip()
        return pa.array(texts, pa.string())

    def _about(self, cells: OddRows, rows: Array, new: NewRows) -> list[str]:
        name, sentence = cells.column, CAUTIONS[cells.cause]
        parts = {"known": VALIDATION if self.model.estimator.model_.is_frozen else TRAINING}
        if cells.cause in ("negative", "capped", "no_exposure"):
            return [sentence.format(column=name, **parts)] * len(rows)
        usual = self.model.usual[name]
        column = next(c for c in (*new.features, *new.own_features) if c.name == name)
        if cells.cause in ("far", "beyond"):
            ends = self._values(name, np.array([usual.lowest, usual.highest])).to_pylist()
            parts |= dict(zip(("lowest", "highest"), ends, strict=True))
            values = self._values(name, column.values[rows]).to_pylist()
        elif cells.cause == "unseen":
            values = [(column.levels or ())[code] for code in column.values[rows]]
        else:
            name = self.model.sources[name]
            values = new.table.find(name, "a feature").take(rows).as_typed()
        parts["column"] = self._column(name)
        return [sentence.format(value=v[:_LONGEST_QUOTE], **parts) for v in values]

    def _facts(self, column: Column, outputs: Array, moves: Array) -> Any:
        name = self._column(column.name)
        if column.levels is None:
            numbers = np.append(np.nan_to_num(column.values), self.model.usual[column.name].mean)
            values = self._values(column.name, numbers)
            holds = _filled(
                HOLDS_NUMBER, column=name, value=values[:-1], average=values[-1].as_py()
            )
        elif column.is_text:
            words: list[list[str]] = [[]] * len(moves)
            encoder = self.model.estimator.model_.encoder_
            coding = encoder and next(c for c in encoder.codings_ if c.name == column.name)
            if isinstance(coding, ScoreCoding):
                words = coding.telling_words(column, outputs, self.model.task.sign * np.sign(moves))
            quoted = (joined([f"“{word}”" for word in each], "and") for each in words)
            holds = pa.array(
                (HAS_WORDS if each else HAS_WORDING).format(column=name, words=each)
                for each in quoted
            )
        else:
            values = _formatted(column.values, column.levels.__getitem__)
            holds = _filled(HOLDS, column=name, value=values)
        return pc.if_else(pa.array(column.gaps), IS_MISSING.format(column=name), holds)

    def _column(self, name: str) -> str:
        """Its label, if it has one, and its name in the file where the label does not give that."""
        label = (given.label if (given := self.model.labels.get(name)) else None) or name
        return label if label.casefold() == name.casefold() else f"{label} [{name}]"

    def _values(self, name: str, values: Array) -> Any:
        """Values as text, rounded to three digits of the column's spread but not beyond units."""
        usual, field = (
            self.model.usual[name],
            next(f for f in self.model.schema.features if f.name == name),
        )
        time = field.format.time if isinstance(field, NumberField) else None
        if time and time.kind == "time_of_day":
            minutes = (values / time.from_seconds(np.array(60.0))).round().astype(int)
            return _formatted(minutes, lambda m: f"{m // 60:02}:{m % 60:02}")
        decimals = int(np.clip(2 - math.floor(math.log10(usual.spread or 1.0)), 0, 300))
        are_years = _YEARS[0] <= usual.lowest and usual.highest <= _YEARS[1]
        decimals = 0 if are_years else decimals
        # One more digit is kept where it makes a small value exact, as with cents.
        is_small = (usual.spread or 1.0) < _LARGE_SPREAD
        is_exact = (np.abs(values) >= 1e15) | (is_small & (values.round(decimals + 1) == values))
        rounded = np.where(is_exact, values, values.round(decimals))
        return self._numbers(rounded, name, "" if are_years else ",")

    def _numbers(self, values: Array, name: str, thousands: str) -> Any:
        given = self.model.labels.get(name)
        unit = (given and given.unit) or ""
        before = unit if unit in _LEADING_UNITS else ""
        after = "" if before or not unit else unit if unit == "%" else f" {unit}"

        def text(value: float) -> str:
            written = f"{'-' * (value < 0)}{before}{abs(value):{thousands}.14g}{after}"
            # Money has two decimals, or none.
            return f"{written}0" if before and written[-2] == "." else written

        return _formatted(values, text)


def _formatted(values: Array, text: Callable[[Any], str]) -> Any:
    """Each distinct value is formatted once."""
    distinct, indexes = np.unique(values, return_inverse=True)
    return pa.array(map(text, distinct.tolist()), pa.string()).take(indexes)


def _from_to(explainer: Explainer, predicted: Output, outputs: Array, moves: Array) -> Any:
    """Empty for a model that gives no probabilities, and where both would read the same."""
    if predicted.probabilities is None:
        return ""
    now = predicted.probabilities[np.arange(len(outputs)), outputs]
    in_log_odds = explainer.in_log_odds or explainer.weights is not None
    without = expit(logit(now) - moves) if in_log_odds else now - moves
    before, after = _percentages(without), _percentages(now)
    return pc.if_else(pc.equal(before, after), "", _filled(FROM_TO, before=before, after=after))


def _percentages(probabilities: Array) -> Any:
    """Whole, but to a tenth near either end. None reads as a certainty."""
    percents = 100 * probabilities
    rounded = np.where(np.abs(percents - 50) <= 40, percents.round(), percents.round(1))
    ends = {0: "under 0.1%", 100: "over 99.9%"}
    return _formatted(rounded.clip(0, 100), lambda each: ends.get(each, f"{each:g}%"))


def _two_digits(moves: Array) -> Array:
    """Their sizes, to two significant digits."""
    sizes = np.abs(moves)
    steps = 10.0 ** (np.floor(np.log10(sizes)) - 1)
    rounded: Array = np.round(sizes / steps) * steps
    return rounded


def _filled(sentence: str, **parts: Any) -> Any:
    """`str.format`, where a part may be an array of text."""
    pieces: list[Any] = []
    for literal, name, _, _ in Formatter().parse(sentence):
        pieces += [literal, parts[name]] if name else [literal]
    return pc.binary_join_element_wise(*pieces, "")
