"""What every part of the results shares."""

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        defer_build=True,
        # Every field is written, whether or not it has a default.
        json_schema_serialization_defaults_required=True,
    )


class Histogram(Record):
    """Counts between edges. Far outliers are counted apart, so that the shape stays visible."""

    edges: tuple[float, ...]
    counts: tuple[int, ...]
    outside: int = 0
