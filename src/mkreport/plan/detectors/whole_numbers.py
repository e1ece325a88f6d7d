"""The task that a target's values call for.

Counts, and amounts with many zeros, are the task `count`. A few other whole numbers are a number
where their order helps, and else classes.
"""

from dataclasses import replace

import numpy as np
from scipy.special import softmax
from scipy.stats import skew

from mkreport.catalog import BUILT_INS
from mkreport.dataset.dataset import Dataset
from mkreport.plan.draft import Draft
from mkreport.plan.pilot import standardised
from mkreport.plan.validation import Validation
from mkreport.spec.gates import parse_gate
from mkreport.spec.schema import Spec
from mkreport.stats.resamples import Array
from mkreport.tasks.count import Count
from mkreport.tasks.regression import Regression
from mkreport.text import match_key

RANK = 0
_MOST_ROWS = 5_000
_PENALTY, _FOLDS = 1.0, 5
# The order must keep this share of the gain over guessing. Three classes often lie in their order
# by chance, so then it must lose nothing.
_GAIN_KEPT, _GAIN_KEPT_BY_THREE = 0.95, 1.0
_STANDARD_ERRORS = 2.0
# A count tails off, to a highest value that few rows have.
_FEWEST_COUNTS, _TAIL_SHARE = 4, 0.01
# Past this mean, a count is as well served by the wider choice of models for a number.
_LARGEST_MEAN = 20
# Of the skewness of Poisson counts with that mean. Marks and ratings seldom lean this way.
_LEAST_SKEW = 0.5
_MANY_ZEROS = 1 / 3


def act(draft: Draft) -> Draft:
    """Nothing is recorded, as the results state the task."""
    dataset, spec = draft.dataset, draft.spec
    classes = dataset.class_values
    are_whole = len(classes) > 2 and all(type(value) is int for value in classes)
    kinds = [kind for kind in (Count, Regression) if _is_open(spec, dataset, kind)]
    if not (kinds and (are_whole or dataset.task.name == Regression.name)):
        return draft
    rows = draft.one_of_each_group(~draft.set_apart)
    values = np.array(classes, dtype=float)[dataset.target] if classes else dataset.target
    falls = are_whole and _falls_from_zero(values[rows])
    if are_whole and not (falls or _order_helps(dataset, rows, values, spec.evaluation.seed)):
        return draft
    is_count = values.min() == 0 and (falls or _is_count_or_amount(values[rows]))
    kind = kinds[0] if is_count else Regression
    if kind not in kinds or kind.name == dataset.task.name:
        return draft
    return replace(draft, spec=draft.spec_with("data", task=kind.name)).assembled()


def _is_open(spec: Spec, dataset: Dataset, kind: type[Regression]) -> bool:
    """Whether all that the user gave suits that task."""
    target = match_key(dataset.summary.target)
    has_kind = any(match_key(name) == target and c.kind for name, c in spec.columns.items())
    if spec.data.task or spec.data.predictions or spec.data.exposure or has_kind:
        return False
    evaluation, gated = spec.evaluation, (parse_gate(gate).metric for gate in spec.gates.require)
    metrics = {evaluation.metric, *evaluation.extra_metrics, *gated} - {None, ""}
    models = {m.kind or key if m.estimator is None else "" for key, m in spec.models.items()}
    models |= {evaluation.use} & BUILT_INS.keys()  # type: ignore[arg-type]
    return metrics <= {*kind.metrics} and models <= kind.estimators.keys()


def _is_count_or_amount(values: Array) -> bool:
    """Whether values from zero up are small counts with a tail, or amounts with many zeros."""
    positive, average = values[values > 0], values.mean()
    if len(np.unique(positive)) < 2:
        return False
    if np.mean(values == 0) >= _MANY_ZEROS and positive.mean() > np.median(positive):
        return True
    tails_off = np.sum(values == values.max()) <= max(_TAIL_SHARE * len(values), 1)
    leans = skew(values) * np.sqrt(average) >= _LEAST_SKEW
    return bool(np.all(values % 1 == 0) and average <= _LARGEST_MEAN and tails_off and leans)


def _falls_from_zero(values: Array) -> bool:
    distinct, counts = np.unique(values, return_counts=True)
    if distinct[0] != 0 or len(distinct) < _FEWEST_COUNTS:
        return False
    falls = np.all(np.diff(counts[counts.argmax() :][:_FEWEST_COUNTS]) < 0)
    return bool(falls and counts[-1] <= _TAIL_SHARE * len(values) and counts.argmax() < 2)


def _order_helps(dataset: Dataset, rows: Array, values: Array, seed: int) -> bool:
    """Linear discriminant analysis, with the class means free, and with them along the numbers."""
    rows = np.random.default_rng(seed).permutation(rows)[:_MOST_ROWS]
    matrix = standardised(dataset.features, rows)
    numbers, classes = np.unique(values[rows], return_inverse=True)
    members = np.eye(len(numbers))[classes]
    losses = np.zeros((3, len(rows)))
    for fitted, scored in Validation(rows=len(rows), seed=seed).folds(_FOLDS):
        shares = (members[fitted].sum(axis=0) + 0.5) / (len(fitted) + len(numbers) / 2)
        free, ordered = np.eye(len(numbers)), np.vander(numbers - numbers.mean(), 2)
        each = (_posterior(matrix, classes, d, shares, fitted, scored) for d in (free, ordered))
        for loss, probabilities in zip(losses, (*each, shares), strict=True):
            loss[scored] = ((members[scored] - probabilities) ** 2).sum(axis=1)
    unordered, in_order = losses[2] - losses[:2]
    kept = _GAIN_KEPT if len(numbers) > 3 else _GAIN_KEPT_BY_THREE
    noise = _STANDARD_ERRORS * in_order.std(ddof=1) / np.sqrt(len(rows))
    return bool(in_order.mean() > max(noise, kept * unordered.mean()))


def _posterior(
    matrix: Array, classes: Array, design: Array, shares: Array, fitted: Array, scored: Array
) -> Array:
    """`design` has a line for each class, of which the class's mean is a linear function."""
    means = design @ np.linalg.lstsq(design[classes[fitted]], matrix[fitted])[0]
    within = matrix[fitted] - means[classes[fitted]]
    covariance = (within.T @ within + _PENALTY * np.eye(matrix.shape[1])) / len(fitted)
    slopes = np.linalg.solve(covariance, means.T)
    offsets = np.log(shares) - np.einsum("ij,ji->i", means, slopes) / 2
    probabilities: Array = softmax(matrix[scored] @ slopes + offsets, axis=1)
    return probabilities
