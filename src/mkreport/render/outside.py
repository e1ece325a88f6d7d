"""A report loads nothing from outside itself, in any format."""

from mkreport.errors import MkreportError


def outside_reference(address: str) -> MkreportError:
    return MkreportError(
        f"the logo, stylesheet or a template points at {address[:200]!r}, and a report "
        "loads nothing from outside itself. Embed it as a data: address, or remove it."
    )
