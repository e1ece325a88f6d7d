"""What every part of the results shares."""

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Histogram(Record):
    """Counts between edges. Far outliers are counted apart, so that the shape stays visible."""

    edges: tuple[float, ...]
    counts: tuple[int, ...]
    outside: int = 0
