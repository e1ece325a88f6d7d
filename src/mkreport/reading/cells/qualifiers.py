"""Numbers with a qualifier: a bound, a debit or credit mark, a multiplier or a status letter.

A qualifier is a mark beside the number that stands for a factor, which is 1 for bounds and status
letters. The same letter may be a unit or part of a code, so the whole column must bear it out.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mkreport.reading.cells.notation import CURRENCY, FEW_VALUES, SPACES, Marks, matches
from mkreport.stats.resamples import Array

_SPACE = f"[{SPACES}]?"
_AMOUNT = rf"[-+]?(?:{CURRENCY})?{_SPACE}[-+]?[\d.,'{SPACES}]*\d"
_MONEY_SIGN = rf"(?:{_SPACE}{CURRENCY})?"
_MULTIPLIERS = {
    mark: 10.0**power
    for power, marks in {
        3: "k tsd thousand 千",
        4: "万 萬 만",
        5: "l lac lacs lakh lakhs",
        6: "m mn mln mio million millions",
        7: "cr crore crores",
        8: "億 亿 억",
        9: "b bn mrd billion billions",
        12: "t tn trillion",
    }.items()
    for mark in marks.split()
}
# From 950 to 1.2K is a small step. From the flat 200 to the flat 12B would be a huge one.
_LARGEST_STEP = 100
_FEWEST_BARE = 0.1


@dataclass(frozen=True)
class _Marked:
    """A column's distinct texts, split into a mark ("" if there is none) and the rest."""

    rest: Any
    marks: Array
    factors: Array
    # How many rows hold each text.
    rows: Array

    @property
    def distinct_marks(self) -> set[str]:
        return set(self.marks) - {""}

    @property
    def is_bare(self) -> Array:
        """The numbers with no mark, apart from zero, which needs none."""
        amounts = matches(self.rest, f"^{_AMOUNT}{_MONEY_SIGN}$") & matches(self.rest, "[1-9]")
        bare: Array = amounts & (self.marks == "")
        return bare


@dataclass(frozen=True)
class Qualifier:
    """`pattern` has the groups `before`, `mark` and `after`."""

    name: str
    pattern: str
    factors: Mapping[str, float]
    is_borne_out: Callable[[_Marked], bool]

    def split(self, texts: Any, rows: Array) -> _Marked:
        before, mark, after = pc.extract_regex(texts, self.pattern).flatten()
        rest = pc.binary_join_element_wise(before, after, pa.scalar("", texts.type))
        encoded = pc.utf8_lower(pc.utf8_trim(mark, f".{SPACES}")).fill_null("").dictionary_encode()
        marks, codes = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
        factors = np.array([self.factors.get(mark, 1.0) for mark in marks])
        return _Marked(
            pc.coalesce(rest, texts), np.array(marks, object)[codes], factors[codes], rows
        )


def _always(_: _Marked) -> bool:
    return True


def _has_both_signs(marked: _Marked) -> bool:
    return len(set(marked.factors[marked.marks != ""])) == 2


def _marks_debits(marked: _Marked) -> bool:
    return _has_both_signs(marked) or (marked.factors.min() < 0 and bool(marked.is_bare.any()))


def _marks_only_credits(marked: _Marked) -> bool:
    """In 1.2 Cr beside 45 Lakh, the mark stands for crore."""
    return bool(marked.is_bare.any()) and not matches(marked.rest, r"(?i)\d ?l").any()


def _scales_meet(marked: _Marked) -> bool:
    """Whether there are several multipliers, and each takes over where the last one ends.

    One multiplier on every value is the column's unit.
    """
    factors = set(marked.factors[marked.marks != ""])
    if len(factors) == 1 and marked.is_bare.any():
        factors.add(1.0)
    digits = pc.replace_substring_regex(marked.rest, rf"{CURRENCY}|[-+{SPACES}]", "")
    point, comma = (marks.values(digits, marks.fits(digits)) for marks in map(Marks, ".,"))
    sizes = np.where(np.isnan(point), comma, point) * marked.factors
    groups = [sizes[(marked.factors == factor) & (sizes > 0)] for factor in sorted(factors)]
    return len(groups) > 1 and all(
        len(lower) and len(higher) and higher.min() <= _LARGEST_STEP * lower.max()
        for lower, higher in pairwise(groups)
    )


def _are_footnotes(marked: _Marked) -> bool:
    """One letter on most values is the column's unit."""
    bare = marked.rows[marked.is_bare].sum() / marked.rows.sum()
    return bool(bare >= (_FEWEST_BARE if len(marked.distinct_marks) > 1 else 0.5))


def _after_amount(mark: str, amount: str = _AMOUNT) -> str:
    return rf"^(?P<before>{amount}{_MONEY_SIGN})(?P<mark>{mark})(?P<after>{_MONEY_SIGN})$"


_WORDS = "|".join(mark for mark in _MULTIPLIERS if len(mark) > 1 or not mark.isascii())
# Eurostat's flags, and a laboratory's high and low. Units such as g, h and m are not among them.
_STATUS = r"(?:[bcdefnprsuz]{1,3}|[EHLPR])"
_QUALIFIERS = (
    Qualifier(
        "footnote",
        rf"^(?P<before>.*[\d%])(?P<mark>{_SPACE}(?:[*†‡]{{1,3}}|\(\pL{{1,2}}\)|\[\pL{{1,2}}\]))"
        r"(?P<after>)$",
        {},
        _always,
    ),
    Qualifier(
        "bound",
        rf"^(?P<before>)(?P<mark>(?:[<>]=?|[≤≥~≈＜＞]){_SPACE})(?P<after>{_AMOUNT}.*)$",
        {},
        _always,
    ),
    Qualifier("or more", _after_amount(rf"{_SPACE}\+", rf"{_AMOUNT}[kKMB]?"), {}, _always),
    Qualifier(
        "debit",
        _after_amount(rf"{_SPACE}(?i:cr|dr|db)\.?"),
        {"dr": -1, "db": -1},
        _marks_debits,
    ),
    Qualifier("credit", _after_amount(rf"{_SPACE}(?i:cr)\.?"), {"cr": -1}, _marks_only_credits),
    # Debit and credit in one letter: S and H are Soll and Haben.
    Qualifier(
        "debit letter",
        _after_amount(f"{_SPACE}[DCSH]", rf"{_AMOUNT}[.,]\d\d"),
        {"d": -1, "s": -1},
        _has_both_signs,
    ),
    Qualifier(
        "multiplier",
        _after_amount(rf"{_SPACE}(?:(?i:{_WORDS})\.?|[kKLMBT])|[mb]"),
        _MULTIPLIERS,
        _scales_meet,
    ),
    Qualifier("status", _after_amount(f"[{SPACES}]{_STATUS}"), {}, _are_footnotes),
    # With no space, 12b is more likely a house number.
    Qualifier(
        "attached status", _after_amount(_STATUS, r"[-+]?[\d.,]*[.,]\d+"), {}, _are_footnotes
    ),
)


def without_qualifiers(
    texts: Any, rows: Array, known: tuple[str, ...] | None, insist: bool
) -> tuple[Any, Array, tuple[str, ...]]:
    """The texts without their marks, the factor for each, and the names of the qualifiers found.

    A later table is read with the qualifiers that are `known` from the first one.
    """
    factors, found = np.ones(len(texts)), []
    if known is None and len(texts) <= FEW_VALUES and not insist:
        return texts, factors, ()
    for qualifier in _QUALIFIERS:
        if (known is None or qualifier.name in known) and matches(texts, qualifier.pattern).any():
            marked = qualifier.split(texts, rows)
            if known or qualifier.is_borne_out(marked):
                texts, factors = marked.rest, factors * marked.factors
                found.append(qualifier.name)
    return texts, factors, tuple(found)


def marks_of(texts: Any, names: tuple[str, ...]) -> Array:
    """The marks that those qualifiers take off each text, or "" if it has none."""
    marks = np.full(len(texts), "", object)
    for qualifier in (q for q in _QUALIFIERS if q.name in names):
        marked = qualifier.split(texts, np.ones(len(texts)))
        texts, marks = marked.rest, marks + marked.marks
    return marks


def bounds_of(texts: Any, names: tuple[str, ...]) -> Any:
    """Which side of its number each text's value lies on: "below", "above" or "no bound"."""
    marks = pa.array(marks_of(texts, names), pa.large_string())
    above = np.where(matches(marks, "[>≥＞+]"), "above", "no bound")
    return pa.array(np.where(matches(marks, "[<≤＜]"), "below", above), pa.large_string())


def scaled(values: Array, factors: Array) -> Array:
    """1.1K is exactly 1100, which 1.1 * 1000 is not."""
    with np.errstate(over="ignore"):
        return np.where(factors > 1, np.round(values * 1e6) * factors / 1e6, values * factors)
