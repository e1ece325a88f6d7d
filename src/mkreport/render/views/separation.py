"""For a model's reviewer: Gini, KS and the event rate by band."""

from dataclasses import dataclass
from itertools import accumulate, pairwise

from mkreport.catalog.metrics import METRICS
from mkreport.render import numbers
from mkreport.render.cells import Estimate, hundredths, share_estimate, two_decimals
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.fit import Band, ClassificationFit
from mkreport.results.report import Results
from mkreport.results.scores import change_between


@dataclass(frozen=True)
class BandLine:
    name: str
    rows: int
    positives: int
    rate: Estimate | None
    predicted: str | None
    cases_so_far: str | None
    others_so_far: str | None
    gap: str | None


@dataclass(frozen=True)
class ScoreRange:
    lowest: str
    highest: str
    may_be_percentages: bool


@dataclass(frozen=True)
class SeparationView:
    positive: str
    gini: Estimate | None
    ks: Estimate | None
    # On the rows outside the holdout, which the model may have been built on.
    gini_elsewhere: str | None
    # None for probabilities.
    score: ScoreRange | None
    is_reversed: bool
    # The rate in the first band and in the last.
    ends: tuple[str, str]
    # Neighbouring bands whose rates are the wrong way round, and those beyond noise among them.
    reversals: int
    clear_reversals: int
    lines: tuple[BandLine, ...]


def view(results: Results, words: Vocabulary) -> SeparationView | None:
    fit, model = results.fit, results.models[results.examined]
    if not isinstance(fit, ClassificationFit) or not fit.bands or results.data.positive is None:
        return None
    bands, given = fit.bands, model.supplied
    reversals = [(a.rate, b.rate) for a, b in pairwise(bands) if b.rate.value > a.rate.value]
    built_on = (
        results.score(results.examined, "gini", "train")
        if model.came_fitted == "frozen" and results.protocol.has_holdout
        else None
    )
    score = None
    if model.is_score and given and given.lowest is not None and given.highest is not None:
        lowest, highest = (numbers.exact(end, 6) for end in (given.lowest, given.highest))
        score = ScoreRange(lowest, highest, given.lowest >= 0 and 20 < given.highest <= 100)
    return SeparationView(
        positive=words.class_name(results.data.positive),
        gini=two_decimals(results.score(results.examined, "gini")),
        ks=two_decimals(results.score(results.examined, "ks")),
        gini_elsewhere=numbers.at_place(built_on.value, -2) if built_on else None,
        score=score,
        is_reversed=bool(given and given.is_reversed),
        ends=words.risks(bands[0].rate.value, bands[-1].rate.value),
        reversals=len(reversals),
        clear_reversals=sum(change_between(*p, METRICS["precision"]) != "noise" for p in reversals),
        lines=_lines(bands),
    )


def _band_name(band: Band) -> str:
    def shown(value: float) -> str:
        if band.predicted is None:
            return numbers.exact(value)
        return numbers.exact(100 * value, 13) + "%"

    if band.only is not None:
        return shown(band.only)
    if band.start is None:
        return "all" if band.stop is None else f"under {shown(band.stop)}"
    if band.stop is None:
        return f"{shown(band.start)} or more"
    return f"{shown(band.start)} to under {shown(band.stop)}"


def _lines(bands: tuple[Band, ...]) -> tuple[BandLine, ...]:
    cases = list(accumulate(band.positives for band in bands))
    others = list(accumulate(band.rows - band.positives for band in bands))
    return tuple(
        BandLine(
            name=_band_name(band),
            rows=band.rows,
            positives=band.positives,
            rate=share_estimate(band.rate),
            predicted=hundredths(band.predicted),
            cases_so_far=hundredths(found / cases[-1]),
            others_so_far=hundredths(passed / others[-1]),
            gap=hundredths(found / cases[-1] - passed / others[-1]),
        )
        for band, found, passed in zip(bands, cases, others, strict=True)
    )
