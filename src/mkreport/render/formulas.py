"""TeX to SVG. Only the project's own formulas come here, never users' text."""

import json
import logging
from contextlib import ExitStack
from functools import cache
from importlib.resources import files

OF_TREES = {
    "gini": r"G_m = 1 - \sum_k p_{mk}^2",
    "rss": r"\mathrm{RSS} = \sum_m \sum_{i \in m} (y_i - \bar{y}_m)^2",
    "cost_complexity": r"R_\alpha(T) = R(T) + \alpha\,|T|",
}
# Written by `make formulas`, which spares each build the typesetter and its fonts.
STORED = files("mkreport.templates") / "formulas.json"
_POINTS = 10.5
_PIXELS_PER_POINT = 4 / 3
_TOLERANCE_PIXELS = 0.04
_INK = "#1d2329"


def drawing_of(tex: str) -> str:
    return stored().get(tex) or typeset(tex)


@cache
def stored() -> dict[str, str]:
    return dict(json.loads(STORED.read_bytes()))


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
        svg: str = ziamath.Latex(tex, size=_POINTS * _PIXELS_PER_POINT, color=_INK).svg()
    return _as_one_path(svg)


def _as_one_path(svg: str) -> str:
    """With cubic curves, of which a letter needs fewer: each costs the PDF renderer time."""
    from fontTools.pens.qu2cuPen import Qu2CuPen
    from fontTools.pens.svgPathPen import SVGPathPen
    from fontTools.svgLib.path import SVGPath

    path = SVGPathPen(None, ntos=lambda number: f"{number:.2f}")
    SVGPath.fromstring(svg).draw(Qu2CuPen(path, _TOLERANCE_PIXELS, all_cubic=True))
    return f'{svg[: svg.index(">")]}><path d="{path.getCommands()}" fill="{_INK}"/></svg>'
