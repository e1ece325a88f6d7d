"""The one exception that expected failures raise, and help with wording it."""

import difflib
from collections.abc import Callable, Iterable
from typing import ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Outcome = TypeVar("_Outcome")
_MOST_LISTED, _MOST_PROBLEMS = 12, 20


class MkreportError(Exception):
    """An expected failure. The message names the place, the cause and the fix."""


class Problems:
    """Gathers everything that stops a build, so that one message lists it all."""

    def __init__(self) -> None:
        self._messages: dict[str, None] = {}

    def __bool__(self) -> bool:
        return bool(self._messages)

    def add(self, message: str) -> None:
        self._messages[message] = None

    def attempt(
        self,
        step: Callable[_Arguments, _Outcome],
        *arguments: _Arguments.args,
        **options: _Arguments.kwargs,
    ) -> _Outcome | None:
        """The step's outcome, or None once its refusal has been noted."""
        try:
            return step(*arguments, **options)
        except MkreportError as error:
            self.add(str(error))
            return None

    def error(self) -> MkreportError:
        messages = list(self._messages)
        if len(messages) == 1:
            return MkreportError(messages[0])
        listed = [f"({n}) {text}" for n, text in enumerate(messages[:_MOST_PROBLEMS], 1)]
        first = f", of which these are the first {len(listed)}" * (len(listed) < len(messages))
        return MkreportError("\n".join([f"there are {len(messages)} problems{first}:", *listed]))


def listing(names: Iterable[str], most: int = _MOST_LISTED) -> str:
    """Quoted names, cut short when there are many."""
    quoted = [repr(name) for name in names]
    rest = len(quoted) - most
    return ", ".join(quoted[:most]) + (f" and {rest} more" if rest > 0 else "")


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    by_folded = {name.casefold(): name for name in known}
    nearest = difflib.get_close_matches(wrong.casefold(), by_folded, n=1)
    if nearest:
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    return f"Choose from {listing(by_folded.values())}."


def cause_of(error: BaseException) -> str:
    """Another library's exception as one short line."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    # A damaged file's own bytes can end up in the text.
    lines = ["".join(filter(str.isprintable, line)) for line in str(error).strip().splitlines()]
    return f"{type(error).__name__}: {lines[0][:300]}" if lines else type(error).__name__
