"""A Parquet file to a table."""

import pyarrow as pa
import pyarrow.parquet

from mkreport.errors import MkreportError, cause_of
from mkreport.reading.formats.frames import table_of
from mkreport.reading.formats.request import Request
from mkreport.reading.limits import BYTES_PER_CELL, check_bytes, check_columns
from mkreport.reading.table import Table
from mkreport.results.data import Reading


def read_parquet(content: bytes, request: Request) -> Table:
    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(content))
        meta = file.metadata
        check_columns(meta.num_columns)
        check_bytes(meta.num_rows * meta.num_columns * BYTES_PER_CELL)
        check_bytes(sum(meta.row_group(i).total_byte_size for i in range(meta.num_row_groups)))
        frame = file.read().to_pandas()
    except (pa.ArrowException, OSError) as error:
        raise MkreportError(
            f"it cannot be read as Parquet ({cause_of(error)}). Export it again."
        ) from error
    stored = [name for name in frame.index.names if name and name not in frame]
    return table_of(frame.reset_index(level=stored), Reading(format="parquet"))
