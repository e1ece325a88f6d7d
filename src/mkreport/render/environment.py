"""The Jinja environment: escaping on, nothing undefined, and no reach outside the report."""

import re
from collections.abc import Iterable, Mapping, Sized
from contextlib import suppress
from datetime import date
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
from jinja2 import (
    ChoiceLoader,
    DictLoader,
    FileSystemBytecodeCache,
    FileSystemLoader,
    PrefixLoader,
    StrictUndefined,
    pass_context,
)
from jinja2.bccache import Bucket
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup, escape
from pydantic import BaseModel

from mkreport.metrics import METRICS
from mkreport.render import numbers
from mkreport.render.vocabulary import displayed, joined
from mkreport.text import reads_right_to_left, shortened

TEMPLATES = str(files("mkreport.templates"))
# Written by `make formulas`: the drawing of each metric's formula, and of those of trees.
FORMULAS = Path(TEMPLATES, "formulas.json")
TREE_FORMULAS = {
    "gini": r"G_m = 1 - \sum_k p_{mk}^2",
    "rss": r"\mathrm{RSS} = \sum_m \sum_{i \in m} (y_i - \bar{y}_m)^2",
    "deviance": r"D = 2 \sum_m \sum_{i \in m} y_i \ln\frac{y_i}{e_i\,r_m}",
    "cost_complexity": r"R_\alpha(T) = R(T) + \alpha\,|T|",
}
_SETTINGS = Path(__file__).read_text("utf-8")
_MODEL_METHODS = frozenset(dir(BaseModel))
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f]")
_LONGEST_QUOTATION = 100
_POLICY = "default-src 'none'; img-src data:; font-src data:; style-src 'unsafe-inline'"
# strftime's names follow the locale, and the report is in English.
_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)


class _Environment(ImmutableSandboxedEnvironment):
    """Saved results carry their templates, so rendering a file must not run what it likes."""

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        # pydantic's own methods can read files.
        if isinstance(obj, BaseModel) and attr in _MODEL_METHODS:
            return False
        return super().is_safe_attribute(obj, attr, value)


def _listed(
    items: Iterable[object],
    conjunction: str = "and",
    most: int = 8,
    more: str = "more",
    comma: str = ", ",
) -> Markup:
    words = [str(escape(item)) for item in items]
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1} {escape(more)}"]
    return Markup(joined(words, escape(conjunction), str(escape(comma))))


def _named(name: str) -> Markup:
    """Arabic has no italics, and a PDF garbles the imitation."""
    is_upright = reads_right_to_left(str(name))
    return Markup('<i class="upright">{}</i>' if is_upright else "<i>{}</i>").format(name)


def day(moment: date) -> str:
    return f"{moment.day} {_MONTHS[moment.month - 1]} {moment.year}"


def _is_single(things: Sized | int) -> bool:
    return (things if isinstance(things, int) else len(things)) == 1


@pass_context
def _each(context: Context, items: Iterable[object], phrase: Any) -> list[object]:
    """Like `map`, but with a macro or a method; called through the sandbox."""
    return [context.environment.call(context, phrase, item) for item in items]  # type: ignore[attr-defined]


def _counted(number: float, noun: str, plural: str | None = None) -> str:
    return f"{numbers.weighted_count(number)}\u00a0{noun if number == 1 else plural or noun + 's'}"


class _Compiled(FileSystemBytecodeCache):
    """Kept beside the templates where that can be written, as Python keeps its own."""

    def get_source_checksum(self, source: str) -> str:
        # What a template compiles to also depends on Jinja, and on the settings here.
        return super().get_source_checksum(source + jinja2.__version__ + _SETTINGS)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            Path(self.directory).mkdir(exist_ok=True)
            super().dump_bytecode(bucket)


def environment(overrides: Mapping[str, str] | None = None) -> ImmutableSandboxedEnvironment:
    """An override takes a built-in's place, and can extend it as "builtin/NAME"."""
    return _shared_environment(tuple((overrides or {}).items()))


@lru_cache(maxsize=4)
def _shared_environment(overrides: tuple[tuple[str, str], ...]) -> ImmutableSandboxedEnvironment:
    """One for each set of overrides, so that a template is compiled once."""
    built_in = FileSystemLoader(TEMPLATES)
    loaders = [DictLoader(dict(overrides)), built_in, PrefixLoader({"builtin": built_in})]
    env = _Environment(
        loader=ChoiceLoader(loaders),
        autoescape=True,
        undefined=StrictUndefined,
        auto_reload=False,
        bytecode_cache=None if overrides else _Compiled(str(Path(TEMPLATES, "__pycache__"))),
    )
    env.filters.update(
        agreeing=lambda things, singular, plural: singular if _is_single(things) else plural,
        each=_each,
        points=lambda share: numbers.count(100 * share),
        shortened=shortened,
        alike=numbers.alike,
        odds_ratio=numbers.odds_ratio,
        at_place=numbers.at_place,
        as_percent=numbers.as_percent,
        rate=numbers.rate,
        hundredths=lambda share: None if share is None else numbers.hundredths(share),
        # These three write a score with its interval, and pass None on.
        in_hundredths=lambda score: score and numbers.estimate(score, numbers.hundredths),
        in_two_decimals=lambda score: score and numbers.estimate(score, numbers.two_decimals),
        in_rates=lambda score: score and numbers.estimate(score, numbers.rate),
        thousands=numbers.weighted_count,
        total=numbers.total,
        tally=numbers.tally,
        counted=_counted,
        exact=numbers.exact,
        listed=_listed,
        p_value=numbers.p_value,
        percent=numbers.percent,
        significant=numbers.significant,
        day=day,
        named=_named,
        quoted=lambda label: f"“{displayed(str(label), _LONGEST_QUOTATION)}”",
    )
    env.tests["single"] = _is_single
    env.globals.update(metrics=METRICS, tree_formulas=TREE_FORMULAS)
    return env


def with_preamble(page: str, stamp: str) -> str:
    """Stands outside the templates, so that no override can let the page load anything."""
    page = _CONTROLS.sub(" ", re.sub(r"\n\s+", "\n", page))
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">\n'
        f'<meta name="generator" content="{stamp}">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n{page.strip()}\n'
    )
