"""A pruned tree and its curve as plain results, in the data's own names and units."""

import heapq
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from mkreport.dataset.dataset import Dataset
from mkreport.metrics import METRICS
from mkreport.models.encoder import CategoryCoding, Coding, Encoder, NumberCoding
from mkreport.models.estimators.tree import PrunedTree
from mkreport.models.features import FeatureRows
from mkreport.models.scores import ScoreCoding, telling_terms
from mkreport.models.table_model import TableModel
from mkreport.plan.plan import Split
from mkreport.reading.column import Column
from mkreport.record import Level
from mkreport.sections.study import Study
from mkreport.sections.tree.record import Node, Pruning, PruningStep, Question
from mkreport.stats.resamples import Array
from mkreport.stats.rounding import to_digits
from mkreport.stats.summaries import with_mean_one
from mkreport.tasks.decision_rule import DecisionRule
from mkreport.tasks.task import Output, Task

_SMALLEST_TREES_KEPT = 20
_FURTHER_TREES_KEPT = 60
_GROWN_LEAVES_KEPT = 16
_EXAMPLES, _MOST_TEXTS = 2, 5_000
_PRUNED_LEAVES_KEPT = 32


def compute(study: Study) -> dict[str, Any]:
    """Of several trees, the examined one is shown."""
    evaluation = study.evaluation
    for key in (study.examined, *evaluation.assessed):
        model = evaluation.fits[key].final.model
        if model and evaluation.candidates[key].kind == "tree":
            return {"pruning": summarise_tree(key, model, study.dataset, study.plan.final)}
    return {"pruning": None}


@dataclass(frozen=True, eq=False)
class _Grown:
    """A fitted tree, with what it takes to name its nodes."""

    estimator: PrunedTree
    encoder: Encoder
    training: FeatureRows
    task: Task
    # What each node of the grown tree gives.
    output: Output
    # The leaf of the grown tree that each training row reaches.
    reached: Array
    shows_rows: bool

    def last_below(self, node: int) -> int:
        """A subtree's nodes are numbered in one run, from its root to this one."""
        right = self.estimator.tree_.nodes.children_right
        while right[node] >= 0:
            node = int(right[node])
        return node

    def rows_in(self, node: int) -> Array:
        return np.flatnonzero((node <= self.reached) & (self.reached <= self.last_below(node)))


def summarise_tree(key: str, model: TableModel, dataset: Dataset, split: Split) -> Pruning:
    """`model` was fitted on the split's training rows, with its full curve."""
    estimator, encoder, task = model.estimator_, model.encoder_, dataset.task
    assert encoder is not None
    training = FeatureRows.of_dataset(dataset, split.train)
    tree, leaves, alphas = estimator.tree_, estimator.leaves_, estimator.alphas_
    rule, flags_from = dataset.rule, None
    predictions = estimator.node_predictions(tree)
    if rule.is_asked:
        probabilities = estimator.predict_proba(encoder.transform(training))[:, task.positive]
        flags_from = rule.cut(probabilities, with_mean_one(dataset.weights[split.train]))
        cut = DecisionRule(np.inf if flags_from is None else flags_from)
        predictions = task.decide(tree.values, cut)
    reached = tree.estimator.apply(encoder.transform(training))
    output = estimator.node_output(predictions)
    fitted = _Grown(estimator, encoder, training, task, output, reached, dataset.shows_rows)
    curve, chosen, unit = estimator.curve_, estimator.step_, estimator.unit_
    spaced = np.geomspace(1, len(leaves), _FURTHER_TREES_KEPT).round().astype(int)
    smallest = np.arange(1, min(_SMALLEST_TREES_KEPT, len(leaves)) + 1)
    kept = {*(len(leaves) - np.append(spaced, smallest)).tolist(), chosen}
    # Under a capacity, each subtree would flag from a probability of its own.
    has_error_rates = fitted.output.probabilities is not None and not rule.has_capacity
    # A node's Gini impurity is its Brier score on the training rows, before any halving.
    train_errors = tree.sum_over_leaves(tree.risk, alphas) * task.loss_scale
    path = tuple(
        PruningStep(
            alpha=alphas[step] * unit,
            leaves=int(leaves[step]),
            train_error=train_errors[step] * unit,
            cv_error=curve.mean[step] * unit,
            cv_se=curve.standard_error[step] * unit,
            cv_error_rate=curve.error_rates[:, step].mean() if has_error_rates else None,
        )
        for step in sorted(kept | {curve.minimum, curve.one_se}, reverse=True)
    )
    grown = _top(fitted, 0.0, _GROWN_LEAVES_KEPT)
    pruned = _top(fitted, alphas[chosen], _PRUNED_LEAVES_KEPT)
    asked = {node.question.column for node in (*grown, *pruned) if node.question}
    return Pruning(
        model=key,
        rows=model.rows_,
        folds=len(curve.errors),
        min_samples_split=estimator.min_samples_split,
        min_samples_leaf=estimator.min_samples_leaf,
        min_deviance=estimator.min_deviance,
        select=estimator.selection,
        subtrees=len(leaves),
        path=path,
        grown_leaves=int(leaves[0]),
        selected_leaves=int(leaves[chosen]),
        min_leaves=int(leaves[curve.minimum]),
        one_se_leaves=int(leaves[curve.one_se]),
        grown_test_score=_grown_score(fitted, dataset, split.test) if len(split.test) else None,
        levels={
            coding.name: coding.levels
            for coding in encoder.codings_
            if isinstance(coding, CategoryCoding) and coding.name in asked
        },
        flags_from=flags_from,
        grown=grown,
        pruned=pruned,
    )


def _grown_score(fitted: _Grown, dataset: Dataset, test: Array) -> float:
    tree = fitted.estimator.tree_
    reached = tree.estimator.apply(fitted.encoder.transform(FeatureRows.of_dataset(dataset, test)))
    scored = dataset.scored(test, fitted.output.take(reached))
    return METRICS[dataset.task.tree_metric].value(scored)


def _top(fitted: _Grown, alpha: float, most_leaves: int) -> tuple[Node, ...]:
    """The splits that survive pruning longest, until there are that many leaves."""
    tree = fitted.estimator.tree_
    left, right = tree.nodes.children_left, tree.nodes.children_right
    is_leaf = tree.is_leaf(alpha)
    order = [0]
    questions: dict[int, Question] = {}
    waiting = [] if is_leaf[0] else [(0.0, 0)]
    while waiting and len(questions) + 1 < most_leaves:
        _, node = heapq.heappop(waiting)
        questions[node] = _question(fitted, node, len(order))
        for child in (int(left[node]), int(right[node])):
            order.append(child)
            if not is_leaf[child]:
                heapq.heappush(waiting, (-tree.collapse_at[child], child))
    predictions, shares = fitted.output.values, fitted.output.probabilities

    weights = tree.nodes.weighted_n_node_samples
    is_weighted = not np.allclose(weights, tree.nodes.n_node_samples)
    return tuple(
        Node(
            rows=int(tree.nodes.n_node_samples[node]),
            share=weights[node] / weights[0] if is_weighted else None,
            leaves=int(is_leaf[node : fitted.last_below(node) + 1].sum()),
            prediction=fitted.task.value_of(predictions[node]),
            purity=None if shares is None else shares[node, predictions[node]],
            question=questions.get(node),
        )
        for node in order
    )


def _coding_of(fitted: _Grown, feature: int) -> tuple[Coding, int]:
    pairs = zip(fitted.encoder.codings_, fitted.encoder.blocks_, strict=True)
    return next((coding, feature - block.start) for coding, block in pairs if feature < block.stop)


def _question(fitted: _Grown, node: int, first_child: int) -> Question:
    coding, offset = _coding_of(fitted, fitted.estimator.tree_.nodes.feature[node])
    name, left, right = coding.name, first_child, first_child + 1
    if isinstance(coding, CategoryCoding):
        level = coding.levels[coding.first + offset]
        return Question(column=name, level=level, left=left, right=right)
    if isinstance(coding, ScoreCoding):
        examples = _examples(fitted, node, coding, offset)
        return Question(column=name, examples=examples, left=left, right=right)
    if offset:
        return Question(column=name, level=Level(kind="gap"), left=left, right=right)
    cut = fitted.estimator.tree_.nodes.threshold[node]
    # The threshold need suit only its own node's rows, unless single rows' values may be shown.
    rows = fitted.training if fitted.shows_rows else fitted.training.take(fitted.rows_in(node))
    threshold = _shortest_equivalent(coding, cut, rows[name])
    is_left = coding.encode(Column(name, np.array([np.nan])))[0, 0].astype(np.float32) <= cut
    side: Literal["left", "right"] = "left" if is_left else "right"
    gaps = side if fitted.training.columns[name].gaps.any() else None
    return Question(column=name, threshold=threshold, gaps=gaps, left=left, right=right)


def _examples(
    fitted: _Grown, node: int, coding: ScoreCoding, offset: int
) -> tuple[tuple[Level, ...], tuple[Level, ...]]:
    if (column := fitted.training[coding.name]).is_text:
        column = replace(column, values=column.values[:: 1 + len(column.values) // _MOST_TEXTS])
        words = [*telling_terms(column, coding.encode(column)[:, offset], 2 * _EXAMPLES)]
        return (), tuple(Level(kind="word", label=word) for word in words[:_EXAMPLES])

    def commonest(child: int) -> tuple[Level, ...]:
        codes, counts = np.unique(column.values[fitted.rows_in(child)], return_counts=True)
        common = np.argsort(-counts, kind="stable")[:_EXAMPLES]
        return tuple(map(column.level, codes[common].tolist()))

    nodes = fitted.estimator.tree_.nodes
    return commonest(nodes.children_left[node]), commonest(nodes.children_right[node])


def _shortest_equivalent(coding: NumberCoding, cut: float, column: Column) -> float:
    """The threshold in the data's units, in as few digits as still divide the rows the same way."""
    values = coding.filled(column)
    goes_left = coding.encode(column)[:, 0].astype(np.float32) <= cut
    if goes_left.all() or not goes_left.any():  # the tree grew on cross-fitted scores
        return to_digits(cut * coding.scale + coding.shift, 3)
    highest_left, lowest_right = values[goes_left].max(), values[~goes_left].min()
    exact = cut * coding.scale + coding.shift
    # A tenth of the room between the neighbours keeps a midpoint such as 16.5 as it is.
    room = max((lowest_right - highest_left) / 10, abs(exact - coding.shift) * 2e-7)
    if lowest_right - exact < room:  # a row of another branch lies on the cut, and goes right
        exact = (highest_left + lowest_right) / 2
    for digits in range(1, 18):
        short = float(f"{exact:.{digits}g}")
        if highest_left <= short < lowest_right and abs(short - exact) <= room:
            return short
    return float(highest_left)
