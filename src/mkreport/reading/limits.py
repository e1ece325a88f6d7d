"""The sizes past which a table is refused."""

from mkreport.errors import MkreportError

MOST_BYTES = 2_000_000_000
MOST_COLUMNS = 2_000
FEWEST_ROWS = 20
# Frequencies are honoured by repeating the rows.
MOST_OBSERVATIONS = 2_000_000
# Sums of squares must stay inside the range of a float.
LARGEST_NUMBER = 1e60
# From here on, two whole numbers can be the same float.
LARGEST_EXACT = 2**53
BYTES_PER_CELL = 8
EMPTY_TABLE = "the table is empty. Check that the export worked."


def check_bytes(size: int) -> None:
    if size > MOST_BYTES:
        raise MkreportError(
            "the table is larger than the limit of 2 GB (unpacked). "
            "Report on a sample of its rows, or on fewer columns."
        )


def check_columns(count: int) -> None:
    if count > MOST_COLUMNS:
        raise MkreportError(
            f"the table has {count:,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Save it with fewer columns."
        )
