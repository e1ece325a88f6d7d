"""The event rate by band of a score or probability, and where the classes are furthest apart."""

import numpy as np

from mkreport.catalog.measures import Scored
from mkreport.catalog.resamples import Array
from mkreport.diagnostics.rates import rate_of
from mkreport.results.fit import Band

_MOST_BANDS = 10
_ROWS_PER_BAND = 20
_MOST_UNBANDED_GRADES = 15
_MOST_DECIMALS = 12


def bands_of(scored: Scored, clusters: Array | None) -> tuple[Band, ...]:
    """The likeliest band first. Equal scores stay together, so sizes may differ."""
    members, values = scored.actual == scored.positive, scored.own_scores
    cuts = _cuts(values)
    places, ends = np.searchsorted(cuts, values, "right"), [None, *cuts.tolist(), None]
    bands = []
    for place in np.unique(places):
        inside = places == place
        rate = rate_of(members, inside, clusters)
        assert rate is not None
        is_one_score = scored.scores is not None and np.ptp(values[inside]) == 0
        bands.append(
            Band(
                start=ends[place],
                stop=ends[place + 1],
                only=values[inside][0] if is_one_score else None,
                rows=int(inside.sum()),
                positives=int(members[inside].sum()),
                rate=rate,
                predicted=values[inside].mean() if scored.scores is None else None,
            )
        )
    return tuple(bands if scored.is_reversed else reversed(bands))


def _cuts(values: Array) -> Array:
    """Each grade or else near the tenths, rounded before they are applied so labels are exact."""
    distinct = np.unique(values)
    if len(distinct) <= _MOST_UNBANDED_GRADES:
        wanted = distinct[1:]
        return next((c for c in _roundings(wanted) if np.all(c > distinct[:-1])), wanted)
    count = int(np.clip(len(values) // _ROWS_PER_BAND, 2, _MOST_BANDS))
    wanted = np.unique(np.quantile(values, np.arange(1, count) / count, method="higher"))
    # A value that fills the lowest bands by itself still needs a cut above it.
    wanted = np.unique(np.maximum(wanted, distinct[1]))
    ordered = np.sort(values)
    below = np.searchsorted(ordered, wanted)
    # Rounding may move a tenth of a band's rows.
    allowed = len(values) / count / 10
    near = (c for c in _roundings(wanted) if np.all(below - np.searchsorted(ordered, c) <= allowed))
    return np.unique(next(near, wanted))


def _roundings(cuts: Array) -> list[Array]:
    """Each rounded down to two significant digits, then to three and so on."""
    sizes = np.floor(np.log10(np.abs(np.where(cuts == 0, 1, cuts))))
    steps = [10.0 ** (sizes - decimals) for decimals in range(1, _MOST_DECIMALS)]
    floors = [np.floor(cuts / step + 1e-9) * step for step in steps]
    return [np.minimum([float(f"{cut:.14g}") for cut in floor], cuts) for floor in floors]
