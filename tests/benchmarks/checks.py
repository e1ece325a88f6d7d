"""How often each check fires on clean tables, and on tables that have its fault."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

import mkreport
from mkreport.sections.changes.history import changes_since
from mkreport.sections.checks import with_findings
from tests.benchmarks import tables
from tests.benchmarks.faults import BRIEFLY, FAULTS, OLS

MOST_FALSE_ALARMS, LEAST_FOUND = 0.05, 0.8


class Clean(NamedTuple):
    make: Callable
    # What is true of this kind of table, and so no false alarm.
    has: tuple[str, ...] = ()
    # A costly kind runs this many times fewer trials.
    cost: int = 1


# Some of the default models do tie, and the flexible ones do fit their own rows better.
_OF_DEFAULTS = ("tie", "overfitting")
CLEAN = {
    "normal errors": Clean(tables.normal),
    "a skewed target": Clean(tables.skewed_target),
    "lognormal errors": Clean(tables.skewed_errors, ("concentrated_errors",)),
    "20 groups": Clean(tables.grouped),
    "time order": Clean(tables.in_time_order),
    "numbers sorted by the target": Clean(tables.sorted_numbers),
    "a holdout": Clean(tables.with_holdout),
    "two classes": Clean(tables.two_classes),
    "classes sorted by the target": Clean(tables.sorted_classes),
    "three classes": Clean(tables.three_classes),
    # Each table has other columns, and with 25 of them the model is truly too sure of itself.
    "coarse columns and `--test`": Clean(
        tables.two_tables, ("changed_since_last", "data_changed", "poor_calibration", "overfitting")
    ),
    # Sixty events cannot always tell the rival from the right model, which is all that a tie says.
    "2% events": Clean(tables.rare_events, ("imbalance", "tie")),
    "true risks": Clean(
        partial(tables.supplied_risks, rows=1000, base=-0.3), ("unverified_predictions",)
    ),
    "true risks of 2% events": Clean(
        tables.supplied_risks, ("imbalance", "unverified_predictions")
    ),
    "supplied labels": Clean(tables.supplied_labels, ("unverified_predictions",)),
    "default models, numbers": Clean(tables.with_default_models(tables.normal), _OF_DEFAULTS, 5),
    "default models, classes": Clean(
        tables.with_default_models(tables.two_classes), _OF_DEFAULTS, 5
    ),
    "default models, 2% events": Clean(
        tables.with_default_models(tables.rare_events), ("imbalance", *_OF_DEFAULTS), 2
    ),
}


def results_of(frame, options):
    """Importance and effects take a fifth of the time, and decide no check."""
    with patch(
        "mkreport.sections.drivers.compute._importance_and_effects", return_value=(None, ())
    ):
        return mkreport.analyze(frame, target="y", **options).results


def after(earlier, results):
    """The results of a run that follows another."""
    changes = changes_since(earlier, results, [])
    return with_findings(results.model_copy(update={"changes": changes}))


def outcomes(results):
    """Whether each check that applies was raised."""
    return {c.code: c.outcome == "raised" for c in results.checks if c.outcome != "not_applicable"}


def clean_trials(kind, seeds):
    """Each table but the first is also compared with the one before it, as a week's report is."""
    earlier = None
    for seed in seeds:
        generator = np.random.default_rng([seed, *kind.encode()])
        results = results_of(*CLEAN[kind].make(generator))
        found = outcomes(after(earlier, results) if earlier else results)
        yield {code: raised for code, raised in found.items() if code not in CLEAN[kind].has}
        earlier = results


def is_raised(code, make, generator):
    frame, options = make(generator)
    # The plan would remove these faults. Their checks are for those who overrule it.
    if code in ("related_neighbours", "rows_in_both_tables", "groups_ignored", "duplicate_rows"):
        options = {**options, "split": "random"}
    elif code == "suspected_leakage":
        options = {**options, "features": list(frame.columns.drop("y"))}
    elif code == "missing_value_code":
        options = {**options, "models": tables.FOR_NUMBERS["models"]}
    return outcomes(results_of(frame, options)).get(code, False)


def worse_week_found(generator):
    weeks = (results_of(tables.normal(generator, noise=noise)[0], OLS) for noise in (1, 1.3))
    return outcomes(after(*weeks))["changed_since_last"]


def lost_column_found(generator):
    frames = tables.normal(generator)[0], tables.normal(generator)[0].drop(columns="b")
    return outcomes(after(*(results_of(frame, OLS | BRIEFLY) for frame in frames)))["data_changed"]


def worse_saved_model_found(generator):
    first, later = (tables.normal(generator, noise=noise)[0] for noise in (1, 1.3))
    with TemporaryDirectory() as folder:
        mkreport.analyze(first, target="y", **OLS).save_model(path := Path(folder, "a.model"))
        return outcomes(mkreport.analyze(path, test=later).results)["worse_than_saved"]


# By the check's code and the fault. Each takes a generator, and says whether the check fired.
DETECTIONS = {
    **{
        (code, fault): partial(is_raised, code, make)
        for code, faults in FAULTS.items()
        for fault, make in faults.items()
    },
    ("changed_since_last", "errors grow by 30%"): worse_week_found,
    ("data_changed", "a feature is gone"): lost_column_found,
    ("worse_than_saved", "errors grow by 30%"): worse_saved_model_found,
}
