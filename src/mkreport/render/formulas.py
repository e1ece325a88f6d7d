"""TeX to SVG. Only the project's own formulas come here, never users' text."""

import re
from functools import cache

_POINTS = 10.5
_PIXELS_PER_POINT = 4 / 3


@cache
def typeset(tex: str) -> str:
    import ziamath

    before = ziamath.config.svg2
    # Plain paths in place of <symbol> and <use>, which would repeat ids across formulas.
    ziamath.config.svg2 = False
    try:
        svg: str = ziamath.Latex(tex, size=_POINTS * _PIXELS_PER_POINT, color="#1d2329").svg()
    finally:
        ziamath.config.svg2 = before
    return re.sub(r"(\.\d\d)\d+", r"\1", svg)
