"""How many of the positive rows lie near the top of a ranking. Any score that ranks will do."""

from dataclasses import dataclass

import numpy as np

from mkreport.catalog.decision import ranked
from mkreport.catalog.measures import Scored
from mkreport.catalog.resamples import Array
from mkreport.results.decision import Tenth
from mkreport.results.fit import ClassificationFit

_TENTHS = 10
_CURVE_STEPS = 100
# In standard deviations: far enough that chance seldom reaches it at any of a curve's steps.
_BEYOND_CHANCE = 3.5


def ranking_scores(scored: Scored) -> Array | None:
    """What ranks the rows of a two-class target, if the model gives more than labels."""
    if scored.positive is None or not scored.has_ranking:
        return None
    return scored.ranks_for(scored.positive)


@dataclass(frozen=True, eq=False)
class Tops:
    """The top so many rows of a ranking, for each of several sizes."""

    hits: Array
    # The rows whose score equals the last one's, and how many of those are inside.
    tied: Array
    tied_inside: Array
    hits_by_lot: Array
    order_matters: bool


def tops(members: Array, scores: Array, order: Array, sizes: Array) -> Tops:
    """Equal scores go by `order`, which flatters or wrongs a table that is sorted by its target."""
    rows = ranked(scores, order)
    rising, found = -scores[rows], np.append(0, members[rows].cumsum())
    edge = rising[np.maximum(sizes - 1, 0)]
    start, stop = (np.searchsorted(rising, edge, side) for side in ("left", "right"))
    tied, inside = stop - start, sizes - start
    share = (found[stop] - found[start]) / tied
    by_lot = found[start] + inside * share
    # The hypergeometric variance, and one more so that a few rows cannot decide it.
    variance = inside * share * (1 - share) * (tied - inside) / np.maximum(tied - 1, 1) + 1
    order_matters = np.any(np.abs(found[sizes] - by_lot) > _BEYOND_CHANCE * np.sqrt(variance))
    return Tops(found[sizes], tied, inside, by_lot, bool(order_matters))


def with_gains(fit: ClassificationFit, scored: Scored, order: Array) -> ClassificationFit:
    scores, members = ranking_scores(scored), scored.actual == scored.positive
    if scores is None or len(scores) < _TENTHS or not members.any():
        return fit
    sizes = np.arange(_CURVE_STEPS + 1) * len(scores) // _CURVE_STEPS
    top = tops(members, scores, order, sizes)
    found = np.floor(top.hits_by_lot + 0.5) if top.order_matters else top.hits
    rows, positives = (np.diff(totals[:: _CURVE_STEPS // _TENTHS]) for totals in (sizes, found))
    tenths = tuple(
        Tenth(rows=int(size), positives=int(hits), lift=hits / size / members.mean())
        for size, hits in zip(rows, positives, strict=True)
    )
    curve = tuple((found / members.sum()).round(5).tolist())
    gains = {"gains": tenths, "gains_curve": curve, "gains_share_ties": top.order_matters}
    return fit.model_copy(update=gains)
