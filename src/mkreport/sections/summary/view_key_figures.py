"""The three large numbers under the verdict."""

from dataclasses import dataclass
from functools import partial

from mkreport.metrics import METRICS
from mkreport.render import numbers
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.sections.decision.record import Decision
from mkreport.sections.decision.view import Amount
from mkreport.sections.fit.record import CountFit, RegressionFit
from mkreport.sections.prediction.view import PredictionView, list_advice
from mkreport.sections.summary.ranking import sought_class, top_decile

_WIDEST_IN_LARGE_TYPE = 15
# Written as percentages.
_SHARES = ("r2", "d2", "accuracy", "balanced_accuracy", "recall", "precision", "roc_auc")


@dataclass(frozen=True)
class KeyFigure:
    # Chooses its label in the template.
    kind: str
    # None where the score is undefined.
    value: str | None
    unit: str | None = None
    # The ends of its interval, where they differ.
    likely: tuple[str, str] | None = None
    # The class that it is about, if that is not the positive one.
    label: str | None = None
    rows: float | None = None
    found: float | None = None
    overall: str | None = None

    @property
    def is_long(self) -> bool:
        return len(self.value or "") + len(self.unit or "") / 2 > _WIDEST_IN_LARGE_TYPE


def key_figures_of(results: Results, words: Vocabulary) -> list[KeyFigure]:
    if results.decision and not results.judgements.review:
        of_list = _of_list(results, words) if list_advice(results) else []
        return of_list or _of_decision(results.decision, words)
    kind, judged = results.kind, results.judgements
    keys = (judged.is_imbalanced and kind.key_figures_if_imbalanced) or kind.key_figures
    if judged.by_ranking:
        keys = ("roc_auc", *keys[1:])
    figures = list(filter(None, (_figure(key, results, words) for key in keys)))
    if series := results.series:  # nearly all of R² would come from telling the units apart
        rival = series.model if results.examined == series.yardstick else series.yardstick
        figures[2:] = _of_rival(rival, results, words)
    if judged.by_ranking:
        figures[1:] = _of_top_decile(results, words) or figures[1:]
    reviewed = _of_review(results)
    return [*reviewed, *figures[1:]][:3] if reviewed else figures


def _figure(key: str, results: Results, words: Vocabulary) -> KeyFigure | None:
    fit, score = results.fit, results.score(results.examined, key)
    if key == "error_bound":
        assert isinstance(fit, RegressionFit)
        return KeyFigure(key, *_with_unit(fit.error_bound, 2, words), rows=fit.rows)
    if key in ("highest_rate", "lowest_rate"):
        assert isinstance(fit, CountFit)
        part = fit.deciles[-1 if key == "highest_rate" else 0]
        ends = numbers.estimate(
            part.ratio, lambda ratio: words.amount(ratio * part.expected_rate, unit=False)
        )
        return KeyFigure(key, *_with_unit(part.rate, 2, words), likely=ends.likely)
    if key == "hardest_class":
        recalls = [(scores.recall.value, scores) for scores in fit.classes if scores.recall]
        recall, hardest = min(recalls, key=lambda pair: pair[0])
        found = numbers.percent(recall)
        return KeyFigure(key, found, label=hardest.label, rows=hardest.rows, found=hardest.right)
    if score is None:
        return None if key == "r2" else KeyFigure(key, None)
    if key in ("r2", "d2") and score.value <= 0:
        return KeyFigure(
            "nothing_explained", words.score(key, score.value), label=METRICS[key].label
        )
    if METRICS[key].unit == "target":
        digits = words.digits(score)
        ends = numbers.estimate(score, lambda value: words.amount(value, digits, unit=False))
        return KeyFigure(key, *_with_unit(score.value, digits, words), likely=ends.likely)
    write = partial(words.share, score) if key in _SHARES else partial(words.stated, key)
    return _estimated(key, numbers.estimate(score, write))


def _of_rival(rival: str, results: Results, words: Vocabulary) -> list[KeyFigure]:
    own, other = (results.score(key, "mae") for key in (results.examined, rival))
    if own is None or other is None:
        return []
    return [KeyFigure("rival_mae", *_with_unit(other.value, words.digits(own), words))]


def _of_decision(decision: Decision, words: Vocabulary) -> list[KeyFigure]:
    """The decision's own counts, which the headline quotes, and not the average over rounds."""
    first = KeyFigure("flagged", numbers.count(decision.flagged), rows=decision.rows)
    if decision.net and decision.flagged:
        net = Amount(decision.net, decision.settings.unit, words)
        first = KeyFigure("net_gain", net.figure, net.figure_unit, net.likely)
    shares = {"right_flags": decision.precision, "reached": decision.recall}
    return [first] + [
        _estimated(kind, numbers.estimate(share, numbers.rate))
        for kind, share in shares.items()
        if share
    ]


def _of_list(results: Results, words: Vocabulary) -> list[KeyFigure]:
    """What the new list should bring, and not what the past rows did."""
    view = PredictionView(results, words)
    record, hits, net = view.record, view.hits, view.net
    if not (record.flagged and hits):
        return []
    figures = [
        KeyFigure("flagged_new", numbers.count(record.flagged), rows=record.rows),
        _estimated("expected_hits", hits),
    ]
    if net:
        figures.append(KeyFigure("expected_gain", net.figure, net.figure_unit, net.likely))
    return figures


def _of_review(results: Results) -> list[KeyFigure]:
    """What the reviewer of a model made elsewhere looks for first."""
    scores = {key: results.score(results.examined, key) for key in ("gini", "ks")}
    if not (results.models[results.examined].was_made_elsewhere and scores["gini"]):
        return []
    calibration = results.fit.calibration
    scores["observed_expected"] = calibration.observed_expected if calibration else None
    return [
        _estimated(kind, numbers.estimate(score, numbers.two_decimals))
        for kind, score in scores.items()
        if score
    ]


def _of_top_decile(results: Results, words: Vocabulary) -> list[KeyFigure]:
    top = top_decile(results, results.judgements.is_imbalanced)
    if top is None:
        return []
    label = sought_class(results, results.judgements.is_imbalanced)
    rate, overall = words.risks(top.cases / top.rows, top.all_cases / top.all_rows)
    found = numbers.percent(top.cases / top.all_cases)
    return [
        KeyFigure("rate_at_top", rate, label=label, overall=overall),
        KeyFigure("found_at_top", found, label=label, rows=top.all_cases, found=top.cases),
    ]


def _estimated(kind: str, shown: numbers.Estimate) -> KeyFigure:
    return KeyFigure(kind, shown.value, likely=shown.likely)


def _with_unit(value: float, digits: int, words: Vocabulary) -> tuple[str, str | None]:
    """A unit that follows the number is kept apart, to be set smaller."""
    if words.leads(words.target_unit):
        return words.amount(value, digits), None
    return words.amount(value, digits, unit=False), words.target_unit
