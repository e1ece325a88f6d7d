"""What the user should hear about how a table was fetched."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mkreport.reading.formats.request import Request

if TYPE_CHECKING:
    from mkreport.reading.table import Table


def with_remarks(table: Table, request: Request) -> Table:
    reading, spec, notice = table.reading, request.spec, request.progress.notice
    if reading.sample_word:
        notice(
            f"the text is not Unicode, and was read as Western European (cp1252). If "
            f"{reading.sample_word!r} looks wrong, name the right encoding with --encoding."
        )
    if reading.arbitrary_order and not request.known:
        notice(
            "a database gives its rows in any order, so the folds and the scores can differ "
            "between runs on the same rows. To fix the order, give a --query that ends in "
            "ORDER BY and a unique column."
        )
    if (spec.skip_rows or spec.skip_lines) and not (table.from_text or reading.format == "mixed"):
        notice("no row was skipped: --skip-rows and --skip-line apply only to text and sheets.")
    return table
