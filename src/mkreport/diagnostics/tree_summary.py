"""A pruned tree and its curve as plain results, in the data's own names and units."""

import heapq
from typing import Literal

import numpy as np

from mkreport.catalog import measures
from mkreport.catalog.resamples import Array, Resamples
from mkreport.models.encoding import CategoryCoding, Coding, NumberCoding
from mkreport.models.tree.pruning import Curve, Pruner
from mkreport.results.trees import Node, Pruning, PruningStep, Question

_SMALLEST_TREES_KEPT = 20
_FURTHER_TREES_KEPT = 60
_GROWN_LEAVES_KEPT = 16
_PRUNED_LEAVES_KEPT = 32


def summarise_tree(model: str, pruner: Pruner, curve: Curve, chosen: int, test: Array) -> Pruning:
    tree, leaves = pruner.tree, pruner.leaves
    spaced = np.geomspace(1, len(leaves), _FURTHER_TREES_KEPT).round().astype(int)
    smallest = np.arange(1, min(_SMALLEST_TREES_KEPT, len(leaves)) + 1)
    kept = {*(len(leaves) - np.append(spaced, smallest)).tolist(), chosen}
    class_count = pruner.training.dataset.class_count
    # A node's Gini impurity is its Brier score on the training rows, before any halving.
    train_errors = tree.sum_over_leaves(tree.risk, pruner.alphas) / (2 if class_count == 2 else 1)
    path = tuple(
        PruningStep(
            alpha=pruner.alphas[step] * pruner.unit,
            leaves=int(leaves[step]),
            train_error=train_errors[step] * pruner.unit,
            cv_error=curve.mean[step] * pruner.unit,
            cv_se=curve.standard_error[step] * pruner.unit,
            cv_error_rate=curve.error_rates[:, step].mean() if class_count else None,
        )
        for step in sorted(kept | {curve.minimum, curve.one_se}, reverse=True)
    )
    grown = _top(pruner, 0.0, _GROWN_LEAVES_KEPT)
    pruned = _top(pruner, pruner.alphas[chosen], _PRUNED_LEAVES_KEPT)
    asked = {node.question.column for node in (*grown, *pruned) if node.question}
    return Pruning(
        model=model,
        rows=len(pruner.training.rows),
        folds=len(curve.errors),
        min_samples_split=pruner.settings["min_samples_split"],
        min_samples_leaf=pruner.settings["min_samples_leaf"],
        min_deviance=pruner.training.pruning.min_deviance,
        select=pruner.selection,
        subtrees=len(leaves),
        path=path,
        grown_leaves=int(leaves[0]),
        selected_leaves=int(leaves[chosen]),
        min_leaves=int(leaves[curve.minimum]),
        one_se_leaves=int(leaves[curve.one_se]),
        grown_test_score=_grown_score(pruner, test) if len(test) else None,
        levels={
            coding.column.name: coding.levels
            for coding in pruner.encoding.codings
            if isinstance(coding, CategoryCoding) and coding.column.name in asked
        },
        grown=grown,
        pruned=pruned,
    )


def _grown_score(pruner: Pruner, test: Array) -> float:
    dataset, tree = pruner.training.dataset, pruner.tree
    reached = tree.estimator.apply(pruner.encoding.matrix(test))
    scored = dataset.scored(test, pruner.node_predictions(tree).take(reached))
    measure = measures.accuracy if dataset.class_count else measures.mse
    return float(measure(scored, Resamples.whole(len(test)))[0])


def _top(pruner: Pruner, alpha: float, most_leaves: int) -> tuple[Node, ...]:
    """The splits that survive pruning longest, until there are that many leaves."""
    tree = pruner.tree
    left, right = tree.nodes.children_left, tree.nodes.children_right
    is_leaf = tree.is_leaf(alpha)
    order = [0]
    questions: dict[int, Question] = {}
    waiting = [] if is_leaf[0] else [(0.0, 0)]
    while waiting and len(questions) + 1 < most_leaves:
        _, node = heapq.heappop(waiting)
        questions[node] = _question(pruner, node, len(order))
        for child in (int(left[node]), int(right[node])):
            order.append(child)
            if not is_leaf[child]:
                heapq.heappush(waiting, (-tree.collapse_at[child], child))
    classes = pruner.training.dataset.summary.classes
    predictions = pruner.node_predictions(tree).values

    def leaves_below(node: int) -> int:
        last = node
        while right[last] >= 0:
            last = right[last]
        return int(is_leaf[node : last + 1].sum())

    return tuple(
        Node(
            rows=int(tree.nodes.n_node_samples[node]),
            leaves=leaves_below(node),
            prediction=classes[predictions[node]] if classes else float(predictions[node]),
            purity=tree.values[node, predictions[node]] if classes else None,
            question=questions.get(node),
        )
        for node in order
    )


def _coding_of(pruner: Pruner, feature: int) -> tuple[Coding, int]:
    pairs = zip(pruner.encoding.codings, pruner.encoding.blocks, strict=True)
    return next((coding, feature - block.start) for coding, block in pairs if feature < block.stop)


def _question(pruner: Pruner, node: int, first_child: int) -> Question:
    coding, offset = _coding_of(pruner, pruner.tree.nodes.feature[node])
    name, left, right = coding.column.name, first_child, first_child + 1
    if isinstance(coding, CategoryCoding):
        level = coding.levels[coding.first + offset]
        return Question(column=name, level=level, left=left, right=right)
    cut = pruner.tree.nodes.threshold[node]
    threshold = _shortest_equivalent(coding, cut, pruner.training.rows)
    side: Literal["left", "right"] = "left" if coding.fill <= threshold else "right"
    gaps = side if coding.column.gaps.any() else None
    return Question(column=name, threshold=threshold, gaps=gaps, left=left, right=right)


def _shortest_equivalent(coding: NumberCoding, cut: float, rows: Array) -> float:
    """The threshold in the data's units, in as few digits as still divide the rows the same way."""
    values = coding.filled(rows)
    goes_left = coding.encode(rows)[:, 0].astype(np.float32) <= cut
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
