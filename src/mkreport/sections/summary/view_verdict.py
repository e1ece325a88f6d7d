"""The headline and its explanation: which model, how wrong it typically is, and its rivals."""

from typing import Literal

from mkreport.catalog import BASELINE, YARDSTICKS
from mkreport.metrics import METRICS
from mkreport.record import Score
from mkreport.render import numbers
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.results.scores import Ranking
from mkreport.sections.comparison.record import NoBetterThanBaseline
from mkreport.sections.summary.ranking import sought_class, top_decile

_USERS_KINDS = ("supplied", "estimator")
_MOST_RIVALS_NAMED = 2

TestedOn = Literal["given", "holdout", "later", "new_groups", "unseen"]
TieBreak = Literal[
    "kept",
    "score",
    "listed_first",
    "built_in",
    "simpler",
    "simplest",
    "simplest_near",
    "first_near",
]


class RankingView:
    """For a model that is judged by the order in which it puts the rows."""

    def __init__(self, results: Results, words: Vocabulary) -> None:
        sought = sought_class(results, results.judgements.is_imbalanced)
        top = top_decile(results, results.judgements.is_imbalanced)
        self.cases = words.cases_of(sought)
        # The share of the sought class's cases that lie in the top decile.
        self.in_top_decile = numbers.percent(top.cases / top.all_cases) if top else None
        self.pairs_in_order = words.share(_score(results, results.examined, "roc_auc"))


class Rivals:
    """The other candidates, beside those that the judgements call close, uncertain or misread."""

    def __init__(self, results: Results) -> None:
        judged, ranking = results.judgements, results.comparison.deciding
        worse, self.unstable = (
            [key for key in results.rivals if ranking.place_of(key) == standing]
            for standing in ("worse", "unstable")
        )
        has_tie = bool(judged.close or judged.uncertain)
        is_clear_best = results.verdict.model == ranking.best and not (has_tie or judged.misread)
        self.beaten = worse if is_clear_best else []
        # The rest are only counted.
        self.named = [*judged.misread, *(self.beaten if len(self.beaten) == 1 else ())]
        for models in (judged.close, judged.uncertain, self.unstable):
            if len(self.named) + len(models) <= _MOST_RIVALS_NAMED:
                self.named += models
        self.tie_break = _tie_break(results, results.verdict.model) if judged.close else None
        self.is_alone = not (has_tie or worse or self.unstable)
        protocol = results.protocol
        self.compared_on_training_rows = bool(protocol.folds) and protocol.has_holdout


class SeriesView:
    """The examined model against its yardstick or, if it is one, against the best model."""

    def __init__(self, results: Results, words: Vocabulary) -> None:
        series, examined = results.series, results.examined
        assert series is not None
        self.examines_yardstick = examined in YARDSTICKS
        self.rival = series.model if self.examines_yardstick else series.yardstick
        own, other = (_score(results, key, "mae") for key in (examined, self.rival))
        self.error, self.rival_error = (
            words.amount(score.value, words.digits(own)) for score in (own, other)
        )
        self.rival_leads = other.value < own.value
        self.covers_season = series.periods >= (series.season or 0)
        features = results.data.features
        # The table's own columns, but for the unit.
        self.has_other_columns = not self.examines_yardstick and any(
            f.derived_from is None and f.name != results.protocol.series for f in features
        )


class Overruled:
    """Where the user asked for another model than the comparison would have examined."""

    def __init__(self, ranking: Ranking, model: str) -> None:
        self.standing, self.best = ranking.place_of(model), ranking.best
        # None where no model beats the baseline.
        self.recommended = None if ranking.recommended == BASELINE else ranking.recommended


class Statement:
    """The properties are for the task's own sentences, which read those that they need."""

    def __init__(self, results: Results, words: Vocabulary) -> None:
        self._results, self._words, self._model = results, words, results.verdict.model
        self.is_only_model = len(results.ranked_models) <= 2
        self.tested_on = _tested_on(results, self._model)
        # Although it does not beat the baseline on the ranking metric.
        self.ranks_better_than_chance = any(
            isinstance(f, NoBetterThanBaseline) and f.merit == "ordering" for f in results.findings
        )
        self.ranking = RankingView(results, words) if results.judgements.by_ranking else None
        self.series = SeriesView(results, words) if results.series else None
        self.rivals = Rivals(results)
        ranking, in_use = results.comparison.deciding, results.comparison.in_use
        self.overruled = None if in_use == ranking.recommended else Overruled(ranking, in_use)
        data, is_imbalanced = results.data, results.judgements.is_imbalanced
        sizes = zip(data.shares, data.classes, strict=True)
        self.headline_metric = results.kind.headline_metric(
            min(sizes)[1] if is_imbalanced else None
        )

    def share(self, metric: str) -> str | None:
        """The model's score as a percentage, or None where it is undefined."""
        score = self._results.score(self._model, metric)
        return self._words.share(score) if score else None

    @property
    def _plain_scores(self) -> list[Score]:
        results = self._results
        return [_score(results, key, results.kind.plain_metric) for key in (self._model, BASELINE)]

    @property
    def plain_scores(self) -> list[str]:
        """The model's and the baseline's, on the metric that needs no explaining."""
        scores, words = self._plain_scores, self._words
        if self._results.kind.predicts_in_units:
            return [words.amount(score.value, words.digits(score)) for score in scores]
        return [words.share(scores[0], score.value) for score in scores]

    @property
    def headline_gives_plain_score(self) -> bool:
        """A headline that doubts the model, or that is about another, gives no score."""
        results = self._results
        is_displaced = self.overruled and self.overruled.standing in ("worse", "unstable")
        is_plain = self.headline_metric == results.kind.plain_metric
        return results.verdict.is_endorsed and is_plain and not is_displaced

    @property
    def advantage(self) -> Literal["probabilities", "smaller_classes"] | None:
        """Where a model that beats guessing is right no more often."""
        (own, baseline), ranking = self._plain_scores, METRICS[self._results.comparison.metric]
        is_behind = own.value <= baseline.value and ranking.key != "accuracy"
        if not (is_behind and self._results.verdict.is_endorsed):
            return None
        return "probabilities" if ranking.needs else "smaller_classes"


def _score(results: Results, model: str, metric: str) -> Score:
    score = results.score(model, metric)
    assert score is not None
    return score


def _tested_on(results: Results, model: str) -> TestedOn:
    if results.models[model].was_made_elsewhere:
        return "holdout" if results.protocol.has_holdout else "given"
    if any(finding.code == "rows_in_both_tables" for finding in results.findings):
        return "holdout"
    if results.protocol.time:
        return "later"
    return "new_groups" if results.protocol.group else "unseen"


def _tie_break(results: Results, model: str) -> TieBreak:
    if results.comparison.kept_instead_of:
        return "kept"
    best, close = results.comparison.deciding.best, results.judgements.close
    order = list(results.scores)
    is_simplest = all(order.index(model) < order.index(key) for key in close)
    if not is_simplest and model == best:
        return "score"
    if not is_simplest:
        return "first_near" if results.models[best].kind in _USERS_KINDS else "simplest_near"
    if results.models[model].kind in _USERS_KINDS:
        return "listed_first"
    if results.models[close[0]].kind in _USERS_KINDS:
        return "built_in"
    return "simpler" if len(close) == 1 else "simplest"
