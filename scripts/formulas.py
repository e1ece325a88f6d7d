"""Typeset every formula that a report can show, so that a build need not."""

import json
from pathlib import Path

from mkreport.metrics import METRICS
from mkreport.render.formulas import OF_TREES, STORED, typeset

formulas = [*(metric.formula for metric in METRICS.values()), *OF_TREES.values()]
drawings = {tex: typeset(tex) for tex in formulas}
Path(str(STORED)).write_text(json.dumps(drawings, indent=0, sort_keys=True) + "\n")
