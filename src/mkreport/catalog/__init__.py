"""The metrics and built-in models that every other layer refers to, one entry each."""

from typing import TYPE_CHECKING, Literal

from mkreport.catalog.sections import SECTIONS

Task = Literal["regression", "classification"]
Stage = Literal["train", "cv", "test"]
if TYPE_CHECKING:
    Section = str
else:
    Section = Literal[tuple(SECTIONS)]
