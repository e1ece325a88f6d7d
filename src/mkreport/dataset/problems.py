"""Gather everything that stops a build, so that one message lists it all."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from mkreport.errors import MkreportError

_Arguments = ParamSpec("_Arguments")
_Outcome = TypeVar("_Outcome")
_MOST_LISTED = 20


class Problems:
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
        listed = [f"({n}) {text}" for n, text in enumerate(messages[:_MOST_LISTED], 1)]
        first = f", of which these are the first {len(listed)}" * (len(listed) < len(messages))
        return MkreportError("\n".join([f"there are {len(messages)} problems{first}:", *listed]))
