"""How a build tells its caller what it is doing, without printing."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager


class Progress:
    """Ignores everything; the command line overrides each method."""

    def stage(self, name: str, steps: int | None = None) -> None:
        """A stage of the build begins."""

    def advance(self) -> None:
        """One step of the current stage is done."""

    def notice(self, message: str) -> None:
        """Something that the user should know, though the build goes on."""

    def detail(self, message: str) -> None:
        """Something that only matters when looking for a fault."""


@contextmanager
def library_warnings_to(progress: Progress) -> Iterator[None]:
    """Pass other libraries' warnings on as details, and restore the caller's filters."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        yield
    for message in dict.fromkeys(f"{w.category.__name__}: {w.message}" for w in caught):
        progress.detail(message)
