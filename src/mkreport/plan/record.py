"""What the results say of the plan."""

from typing import Literal

from mkreport.record import Record


class PlanRecord(Record):
    split: Literal["random", "groups", "blocks", "time"]
