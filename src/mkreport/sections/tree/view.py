"""The decision tree: how it grew, how it was pruned, and its rules."""

from typing import Literal

from mkreport.render import numbers
from mkreport.render.figures.canvas import Subject
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.sections.tree.figures import grown_as_drawn, pruned_as_drawn
from mkreport.sections.tree.record import Pruning, PruningStep

_SMALLEST_STEPS = 6
_MOST_RULES = 8
_ROUNDING_ERROR = 1e-9


class TreeView:
    def __init__(self, results: Results, words: Vocabulary) -> None:
        pruning, subject = results.pruning, Subject(results, words)
        assert pruning is not None
        self.grown, self.pruned = grown_as_drawn(subject), pruned_as_drawn(subject)
        # The grown tree's figure may already show the pruned one.
        is_smaller = pruning.selected_leaves < pruning.grown_leaves
        self.draws_pruned = is_smaller or self.grown.folded_leaves > 0
        # The drawing has the same rules, so a long list is only for a tree that is put to use.
        is_listed = pruning.selected_leaves <= _MOST_RULES or pruning.model == results.examined
        self.rules = self.pruned if is_listed or not self.draws_pruned else None
        self.labelled_by = _labelled_by(results)
        standing = results.comparison.deciding.place_of(pruning.model)
        self.is_beaten = pruning.model in results.rivals and standing == "worse"
        self.rows_to_split = max(pruning.min_samples_split, 2 * pruning.min_samples_leaf)
        self.smaller_tree_does = _smaller_tree_does(pruning)
        self.on_holdout = _on_holdout(pruning, results)
        self.steps = _steps(pruning)
        self.alphas = numbers.aligned(step.alpha for step in self.steps)
        self.error_place = numbers.common_place((step.cv_error for step in self.steps), 4)


def _labelled_by(results: Results) -> Literal["commonest", "threshold", "capacity"]:
    """What sets a leaf's class."""
    if results.decision is None or results.pruning is None:
        return "commonest"
    cut = results.pruning.flags_from
    is_threshold = cut is not None and cut == results.decision.settings.least_score
    return "threshold" if is_threshold else "capacity"


def _smaller_tree_does(pruning: Pruning) -> Literal["better", "equally well"] | None:
    """How the tree of lowest error does against a larger one that was asked for."""
    if pruning.min_leaves >= pruning.selected_leaves:
        return None
    errors = {step.leaves: step.cv_error for step in pruning.path}
    chosen, lowest = errors[pruning.selected_leaves], errors[pruning.min_leaves]
    return "equally well" if chosen - lowest <= _ROUNDING_ERROR * chosen else "better"


def _on_holdout(pruning: Pruning, results: Results) -> tuple[float, float] | None:
    """The scores of the grown tree and of the pruned one."""
    after = results.score(pruning.model, results.kind.tree_metric, "test")
    before = pruning.grown_test_score
    if before is None or after is None or pruning.selected_leaves == pruning.grown_leaves:
        return None
    settings = results.decision.settings if results.decision else None
    if settings and (settings.capacity_rows or settings.capacity_share):
        return None  # the pruned tree then fills the capacity, and the grown one keeps to a cut
    return before, after.value


def _steps(pruning: Pruning) -> list[PruningStep]:
    """The smallest subtrees, and the notable ones."""
    notable = (
        *(pruning.selected_leaves, pruning.min_leaves),
        *(pruning.one_se_leaves, pruning.grown_leaves),
    )
    return [s for i, s in enumerate(pruning.path) if i < _SMALLEST_STEPS or s.leaves in notable]
