"""The three large numbers under the verdict."""

from dataclasses import dataclass

from mkreport.render import numbers
from mkreport.render.cells import two_decimals
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.sections.decision.view import DecisionView, view
from mkreport.sections.fit.record import ClassificationFit, RegressionFit
from mkreport.sections.summary.ranking import (
    sought_class,
    top_decile,
)
from mkreport.sections.summary.record import Verdict
from mkreport.text import shortened

_LONGEST_CLASS_NAME = 30
_WIDEST_IN_LARGE_TYPE = 15


@dataclass(frozen=True)
class KeyFigure:
    # Chooses its label in the template.
    kind: str
    # None where the score is undefined.
    value: str | None
    unit: str | None = None
    # The ends of its interval, where they differ.
    likely: tuple[str, str] | None = None
    class_name: str | None = None
    rows: int | None = None
    found: int | None = None
    overall: str | None = None

    @property
    def is_long(self) -> bool:
        return len(self.value or "") + len(self.unit or "") / 2 > _WIDEST_IN_LARGE_TYPE


@dataclass(frozen=True)
class KeyFigures:
    figures: tuple[KeyFigure, ...]
    model: str
    # The verdict recommends no model, so the figures are grey and say whose they are.
    are_doubtful: bool
    counts_first_round: bool

    @property
    def show_gini(self) -> bool:
        return self.figures[0].kind == "gini"


def key_figures_of(results: Results, verdict: Verdict, words: Vocabulary) -> KeyFigures:
    fit = results.fit
    if isinstance(fit, RegressionFit):
        figures = _of_regression(results, fit, words)
    elif results.decision:
        figures = _of_decision(view(results, words))
    elif reviewed := _of_review(results, words):
        figures = reviewed
    elif results.data.positive is not None:
        figures = _of_two_classes(results, results.data.positive, words)
    else:
        figures = _of_many_classes(results, fit, words)
    return KeyFigures(
        figures=tuple(figures),
        model=verdict.model,
        are_doubtful=not verdict.is_endorsed,
        counts_first_round=results.headline_stage == "cv" and results.protocol.repeats > 1,
    )


def _of_regression(results: Results, fit: RegressionFit, words: Vocabulary) -> list[KeyFigure]:
    mae, r2 = (results.score(results.examined, key) for key in ("mae", "r2"))
    assert mae is not None
    digits = words.digits(mae)
    ends = [words.amount(end, digits, False) for end in (mae.low, mae.high) if end is not None]
    figures = [
        KeyFigure("mae", *_with_unit(mae.value, digits, words), likely=_likely(ends)),
        KeyFigure("error_bound", *_with_unit(fit.error_bound, 2, words), rows=fit.rows),
    ]
    if r2 and r2.value > 0:
        figures.append(_share(results, "r2", words))
    elif r2:
        figures.append(KeyFigure("nothing_explained", words.score("r2", r2.value)))
    return figures


def _of_decision(view: DecisionView) -> list[KeyFigure]:
    """The decision's own counts, which the headline quotes, and not the average over rounds."""
    assert view.action is not None and view.positive is not None
    action, name = view.action, shortened(view.positive, _LONGEST_CLASS_NAME)
    counts = action.counts
    figures = [KeyFigure("flagged", numbers.count(counts.flagged), rows=counts.rows)]
    if action.payoff and counts.flagged:
        net = action.payoff.net
        figures = [KeyFigure("net_gain", net.figure, net.figure_unit, net.likely)]
    shares = {"right_flags": action.precision, "reached": action.recall}
    return figures + [
        KeyFigure(kind, share.value, likely=_likely([*share.likely]), class_name=name)
        for kind, share in shares.items()
        if share
    ]


def _of_review(results: Results, words: Vocabulary) -> list[KeyFigure]:
    """What the reviewer of a model made elsewhere looks for first."""
    if not (
        results.models[results.examined].was_made_elsewhere
        and results.score(results.examined, "gini")
    ):
        return []
    calibration = results.fit.calibration
    scores = {key: results.score(results.examined, key) for key in ("gini", "ks")}
    scores["observed_expected"] = calibration.observed_expected if calibration else None
    figures = [
        KeyFigure(kind, shown.value, likely=_likely(list(shown.interval or ())))
        for kind, score in scores.items()
        if (shown := two_decimals(score))
    ]
    assert results.data.positive is not None
    return [*figures, *_of_two_classes(results, results.data.positive, words)[1:]][:3]


def _of_two_classes(results: Results, positive: str, words: Vocabulary) -> list[KeyFigure]:
    if results.judgements.by_ranking and (
        top := top_decile(results, results.judgements.is_imbalanced)
    ):
        name = shortened(
            words.class_name(sought_class(results, results.judgements.is_imbalanced)),
            _LONGEST_CLASS_NAME,
        )
        rate, overall = words.risks(top.cases / top.rows, top.all_cases / top.all_rows)
        found = numbers.percent(top.cases / top.all_cases)
        return [
            _share(results, "roc_auc", words),
            KeyFigure("rate_at_top", rate, class_name=name, overall=overall),
            KeyFigure("found_at_top", found, class_name=name, rows=top.all_cases, found=top.cases),
        ]
    name = shortened(words.class_name(positive), _LONGEST_CLASS_NAME)
    first = "balanced_accuracy" if results.judgements.is_imbalanced else "accuracy"
    first = "roc_auc" if results.judgements.by_ranking else first
    return [_share(results, key, words, name) for key in (first, "recall", "precision")]


def _of_many_classes(
    results: Results, fit: ClassificationFit, words: Vocabulary
) -> list[KeyFigure]:
    recalls = [(scores.recall.value, scores) for scores in fit.classes if scores.recall]
    recall, hardest = min(recalls, key=lambda pair: pair[0])
    return [
        _share(results, "accuracy", words),
        _share(results, "balanced_accuracy", words),
        KeyFigure(
            "hardest_class",
            numbers.percent(recall),
            class_name=shortened(words.class_name(hardest.label), _LONGEST_CLASS_NAME),
            rows=hardest.rows,
            found=hardest.right,
        ),
    ]


def _share(results: Results, key: str, words: Vocabulary, name: str | None = None) -> KeyFigure:
    score = results.score(results.examined, key)
    if score is None:
        return KeyFigure(key, None, class_name=name)
    ends = [words.share(score, end) for end in (score.low, score.high) if end is not None]
    return KeyFigure(key, words.share(score), likely=_likely(ends), class_name=name)


def _with_unit(value: float, digits: int, words: Vocabulary) -> tuple[str, str | None]:
    """A unit that follows the number is kept apart, to be set smaller."""
    if words.leads(words.target_unit):
        return words.amount(value, digits), None
    return words.amount(value, digits, unit=False), words.target_unit


def _likely(ends: list[str]) -> tuple[str, str] | None:
    return (ends[0], ends[1]) if len(set(ends)) == 2 else None
