"""TeX to SVG. Only the project's own formulas come here, never users' text."""

import logging
import re
from contextlib import ExitStack
from functools import cache

_POINTS = 10.5
_PIXELS_PER_POINT = 4 / 3


@cache
def typeset(tex: str) -> str:
    with ExitStack() as restore:
        # ziamath logs to the root logger, and Python gives one with no handler a printing one.
        placeholder = logging.NullHandler()
        logging.getLogger().addHandler(placeholder)
        restore.callback(logging.getLogger().removeHandler, placeholder)
        import ziamath

        restore.callback(setattr, ziamath.config, "svg2", ziamath.config.svg2)
        # Plain paths in place of <symbol> and <use>, which would repeat ids across formulas.
        ziamath.config.svg2 = False
        svg: str = ziamath.Latex(tex, size=_POINTS * _PIXELS_PER_POINT, color="#1d2329").svg()
    return re.sub(r"(\.\d\d)\d+", r"\1", svg)
