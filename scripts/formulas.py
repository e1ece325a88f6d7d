"""Typeset every formula that a report can show, so that a build needs no typesetter."""

import json

import ziamath
from fontTools.pens.qu2cuPen import Qu2CuPen
from fontTools.pens.svgPathPen import SVGPathPen
from fontTools.svgLib.path import SVGPath

from mkreport.metrics import METRICS
from mkreport.render.environment import FORMULAS, TREE_FORMULAS

POINTS = 10.5
PIXELS_PER_POINT = 4 / 3
TOLERANCE_PIXELS = 0.04
INK = "#1d2329"


def typeset(tex: str) -> str:
    """One path of cubic curves, of which a letter needs fewer: each costs the PDF renderer time."""
    svg = ziamath.Latex(tex, size=POINTS * PIXELS_PER_POINT, color=INK).svg()
    path = SVGPathPen(None, ntos=lambda number: f"{number:.2f}")
    SVGPath.fromstring(svg).draw(Qu2CuPen(path, TOLERANCE_PIXELS, all_cubic=True))
    return f'{svg[: svg.index(">")]}><path d="{path.getCommands()}" fill="{INK}"/></svg>'


# Plain paths in place of <symbol> and <use>, which would repeat ids across formulas.
ziamath.config.svg2 = False
formulas = [*(metric.formula for metric in METRICS.values()), *TREE_FORMULAS.values()]
drawings = {tex: typeset(tex) for tex in formulas}
FORMULAS.write_text(json.dumps(drawings, indent=0, sort_keys=True) + "\n")
