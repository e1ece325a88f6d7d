"""The decision tree: how it grew, how it was pruned, and its rules."""

from dataclasses import dataclass
from typing import Literal

from mkreport.render import numbers
from mkreport.render.cells import as_percent, hundredths
from mkreport.render.figures.canvas import Subject
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.sections.tree.figures import grown_as_drawn, pruned_as_drawn
from mkreport.sections.tree.record import Pruning
from mkreport.sections.tree.rules import Branch, Condition, branches

_SMALLEST_STEPS = 8
_MOST_RULES = 20
_ROUNDING_ERROR = 1e-9

_MOST_ENDS_IN_THE_TEXT = 10


@dataclass(frozen=True)
class Folding:
    """How many of a tree's leaves its figure leaves out."""

    folded: int
    leaves: int


@dataclass(frozen=True)
class StepLine:
    leaves: int
    alpha: str
    train_error: str
    cv_error: str
    cv_se: str
    wrong: str | None


@dataclass(frozen=True)
class RuleLine:
    conditions: tuple[Condition, ...]
    leaves: int
    outcome: str
    rows: int
    right: str | None


@dataclass(frozen=True)
class OnHoldout:
    """The rows that each tree gets right or, for regression, its MSE."""

    grown: str
    pruned: str


@dataclass(frozen=True)
class TreeView:
    pruning: Pruning
    has_classes: bool
    # What sets a leaf's class, and the share of positive rows from which it is flagged.
    labelled_by: Literal["commonest", "threshold", "capacity"]
    flags_from: str | None
    has_error_rates: bool
    first_column: str | None
    is_beaten: bool
    may_be_noise: bool
    rows_to_split: int
    least_gain: str | None
    grown_folding: Folding
    # None where the grown tree's figure already shows the pruned one.
    pruned_folding: Folding | None
    pruned_is_tall: bool
    chosen_by_error: bool
    # How the tree of lowest error does against a larger one that was asked for.
    smaller_tree_does: Literal["better", "equally well"] | None
    on_holdout: OnHoldout | None
    steps: tuple[StepLine, ...]
    shows_every_step: bool
    rules: tuple[RuleLine, ...]
    rules_divide_further: bool


def view(results: Results, words: Vocabulary) -> TreeView:
    pruning, verdict, subject = results.pruning, results.verdict, Subject(results, words)
    assert pruning is not None
    grown, pruned = grown_as_drawn(subject), pruned_as_drawn(subject)
    whole = branches(pruning, pruning.pruned, words, len(pruning.pruned))
    rules = whole if len(whole.ends) == pruning.selected_leaves <= _MOST_RULES else pruned
    question, steps = pruning.pruned[0].question, _steps(pruning)
    differs = pruning.selected_leaves < pruning.grown_leaves or grown.folded_leaves
    return TreeView(
        pruning=pruning,
        has_classes=bool(results.data.classes),
        labelled_by=_labelled_by(results),
        flags_from=None if pruning.flags_from is None else as_percent(pruning.flags_from),
        has_error_rates=steps[0].wrong is not None,
        first_column=words.column(question.column) if question else None,
        is_beaten=pruning.model in results.rivals
        and results.comparison.deciding.place_of(pruning.model) == "worse",
        may_be_noise=verdict.outcome == "no_gain",
        rows_to_split=max(pruning.min_samples_split, 2 * pruning.min_samples_leaf),
        least_gain=numbers.exact(100 * pruning.min_deviance, 4) if pruning.min_deviance else None,
        grown_folding=Folding(grown.folded_leaves, grown.node.leaves),
        pruned_folding=Folding(pruned.folded_leaves, pruned.node.leaves) if differs else None,
        pruned_is_tall=len(pruned.ends) > _MOST_ENDS_IN_THE_TEXT,
        chosen_by_error=pruning.select in ("min", "one-se"),
        smaller_tree_does=_smaller_tree_does(pruning),
        on_holdout=_on_holdout(pruning, results, words),
        steps=steps,
        shows_every_step=len(steps) >= pruning.subtrees,
        rules=tuple(map(_rule, rules.ends)),
        rules_divide_further=rules.folded_leaves > 0,
    )


def _labelled_by(results: Results) -> Literal["commonest", "threshold", "capacity"]:
    if results.decision is None or results.pruning is None:
        return "commonest"
    cut = results.pruning.flags_from
    is_threshold = cut is not None and cut == results.decision.settings.least_score
    return "threshold" if is_threshold else "capacity"


def _smaller_tree_does(pruning: Pruning) -> Literal["better", "equally well"] | None:
    if pruning.min_leaves >= pruning.selected_leaves:
        return None
    errors = {step.leaves: step.cv_error for step in pruning.path}
    chosen, lowest = errors[pruning.selected_leaves], errors[pruning.min_leaves]
    return "equally well" if chosen - lowest <= _ROUNDING_ERROR * chosen else "better"


def _on_holdout(pruning: Pruning, results: Results, words: Vocabulary) -> OnHoldout | None:
    metric = "accuracy" if results.data.classes else "mse"
    before, after = pruning.grown_test_score, results.score(pruning.model, metric, "test")
    if before is None or after is None or pruning.selected_leaves == pruning.grown_leaves:
        return None
    settings = results.decision.settings if results.decision else None
    if settings and (settings.capacity_rows or settings.capacity_share):
        return None  # the pruned tree then fills the capacity, and the grown one keeps to a cut
    if metric == "mse":
        return OnHoldout(words.stated(metric, before), words.stated(metric, after.value))
    rows = results.protocol.test_rows
    return OnHoldout(numbers.count(before * rows), numbers.count(after.value * rows))


def _steps(pruning: Pruning) -> tuple[StepLine, ...]:
    notable = (
        *(pruning.selected_leaves, pruning.min_leaves),
        *(pruning.one_se_leaves, pruning.grown_leaves),
    )
    steps = [s for i, s in enumerate(pruning.path) if i < _SMALLEST_STEPS or s.leaves in notable]
    place = numbers.common_place((step.cv_error for step in steps), 4)
    return tuple(
        StepLine(
            leaves=step.leaves,
            alpha=alpha,
            train_error=numbers.at_place(step.train_error, place),
            cv_error=numbers.at_place(step.cv_error, place),
            cv_se=numbers.at_place(step.cv_se, place),
            wrong=hundredths(step.cv_error_rate),
        )
        for step, alpha in zip(steps, numbers.aligned(s.alpha for s in steps), strict=True)
    )


def _rule(end: Branch) -> RuleLine:
    node = end.node
    right = None if node.purity is None else numbers.count(100 * node.purity)
    return RuleLine(end.rule, node.leaves, end.outcome, node.rows, right)
