"""What the results say of the plan."""

from typing import Any, Literal

from pydantic import ConfigDict, Field

from mkreport.record import Record


class Action(Record):
    """What a detector did. Its other fields are its evidence, and its words are in
    `templates/actions/CODE.html`."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, int | float | str | None] = Field(init=False)

    code: str = Field(pattern=r"^[a-z_]+$")
    columns: tuple[str, ...] = ()
    # The flags that overrule it.
    undo: str

    @classmethod
    def of(cls, code: str, undo: str, columns: tuple[str, ...] = (), **evidence: Any) -> "Action":
        return cls(code=code, columns=columns, undo=undo, **evidence)

    @property
    def evidence(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class Without(Record):
    """The score that would have been claimed without the actions."""

    model: str
    metric: str
    value: float


class WithoutColumn(Without):
    column: str


class PlanRecord(Record):
    split: Literal["random", "groups", "blocks", "time"]
    # The user chose the split, so no detector did.
    split_given: bool = False
    actions: tuple[Action, ...] = ()
    # None unless the actions change the score.
    without: Without | None = None
    # None unless one column brings over half of the gain.
    without_column: WithoutColumn | None = None
    # Leaks that were found and could not be left out, so that the verdict is withheld.
    suspected: tuple[Action, ...] = ()
    # Columns of whole numbers whose order explains nothing, and which are read as categories.
    categories: tuple[str, ...] = ()
    # The columns that the user vouches for.
    kept: tuple[str, ...] = ()
    # How far it looks, which a history keeps: in periods of a series, or in follow-up time.
    ahead: int | None = None
    horizon: float | None = None
