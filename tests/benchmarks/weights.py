"""How often intervals cover the truth, and checks fire in error, under very unequal weights.

Each trial draws a population, and samples it with chances that differ a hundredfold. The truth is
how the model that was fitted to the sample does on that whole population, with no weights.
"""

import argparse
import warnings
from collections import defaultdict

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr
from sklearn.metrics import roc_auc_score

import mkreport
from mkreport.evaluation.workers import local_workers
from mkreport.record import Score
from mkreport.sections.decision.compute import decision_of
from mkreport.spec.schema import DecisionSpec
from tests.benchmarks import page
from tests.benchmarks.checks import MOST_FALSE_ALARMS, after, outcomes, results_of
from tests.support import contest

POPULATION, ROWS = 20_000, 500
LEAST_COVERAGE, RANGES_HOLD = 0.91, (0.87, 0.93)
FEATURES = ["a", "b", "c"]
DECISION = {"cost": 1, "benefit": 3}
# Each row's weight, from 1 to 100. Rows with a high outcome, or with a case, are oversampled.
DESIGNS = {
    "at random": lambda people: 100 ** ndtr(people.lot),
    "two strata": lambda people: np.where(people.lot > -1.3, 100, 1),
    "by a feature": lambda people: 100 ** ndtr(people.a),
    "by the outcome": lambda people: 100 ** (1 - ndtr(0.7 * people.noise + 0.7 * people.lot)),
}
ON_THE_PAGE = {
    "intervals": "Intervals cover",
    "checks": "False alarms",
    "noise": "A model is recommended on noise",
    "ranges": "90% ranges hold",
}
# These are true of a sample that tells only as much as 60 to 130 rows of equal weight.
TRUE_OF_WEIGHTS = ("concentrated_errors", "few_rows", "no_better_than_baseline")


def survey(generator, design, has_classes, rows=ROWS):
    """The population, and a sample of it with the weights in `w`."""
    a, b, c, lot, noise = generator.normal(size=(5, POPULATION))
    people = pd.DataFrame({"a": a, "b": b, "c": c, "lot": lot, "noise": noise})
    people["y"] = 20 + a - 0.6 * b + 0.3 * c + noise
    people["risk"] = expit(a - 0.6 * b + 0.3 * c - 1)
    if has_classes:
        people["y"] = (ndtr(-noise) < people.risk) * 1
    people["w"], people["side"] = DESIGNS[design](people), generator.integers(2, size=POPULATION)
    sample = people.sample(rows, weights=1 / people.w, random_state=generator, replace=True)
    # A row that is drawn twice would be taken for a copy.
    sample[FEATURES] += generator.normal(0, 1e-6, (rows, len(FEATURES)))
    return people, sample[[*FEATURES, "side", "risk", "w", "y"]].reset_index(drop=True)


def options_for(has_classes, **more):
    model = "logistic" if has_classes else "ols"
    return {"models": [model], "weight": "w", "features": FEATURES, "split": "random", **more}


def covered(generator, design, has_classes):
    """For each figure, in the folds and on a holdout, whether its interval holds the truth."""
    people, sample = survey(generator, design, has_classes, 2 * ROWS)
    options = options_for(has_classes, holdout=0.5, decision=DECISION if has_classes else {})
    found, key = contest(sample, **options), options["models"][0]
    truths, outcome = truths_of(found.fits[key].final.model, people, has_classes), {}
    for stage in ("cv", "test"):
        assessed = found.assessed[key][stage]
        scores = {name: estimate.score for name, estimate in assessed.estimates.items()}
        if has_classes:
            rows, spec = assessed.sample.rows[0], DecisionSpec(**DECISION)
            net = decision_of(spec, found.plan.dataset.rule, key, assessed.scored[0]).net
            scores["net gain"] = Score(**{end: total / len(rows) for end, total in net})
        for name, truth in truths.items():
            score = scores[name]
            outcome[stage, name] = score.value is not None and score.low <= truth <= score.high
    return outcome


def truths_of(model, people, has_classes):
    y = people.y.to_numpy()
    if not has_classes:
        errors = y - model.predict(people[FEATURES])
        squared = np.mean(errors**2)
        return {"rmse": squared**0.5, "mae": np.abs(errors).mean(), "r2": 1 - squared / y.var()}
    risks = model.predict_proba(people[FEATURES])[:, 1]
    flags = risks >= DECISION["cost"] / DECISION["benefit"]
    return {
        "accuracy": np.mean(flags == y),
        "recall": flags[y == 1].mean(),
        "precision": y[flags].mean(),
        "roc_auc": roc_auc_score(y, risks),
        "brier": np.mean((risks - y) ** 2),
        "net gain": np.mean(flags * (y * DECISION["benefit"] - DECISION["cost"])),
    }


def false_alarms(design, has_classes, trials):
    """Each sample but the first is also compared with the one before it.

    Classes are scored by their true risks, as a fit to so few effective rows is truly too sure.
    """
    fired, earlier = defaultdict(list), None
    options = {"predictions": ["risk"]} if has_classes else options_for(False, use="ols")
    options |= {"weight": "w", "segments": ["side"], "protected": ["side"]}
    for seed in range(trials):
        results = results_of(survey(np.random.default_rng(seed), design, has_classes)[1], options)
        for code, raised in outcomes(after(earlier, results) if earlier else results).items():
            fired[code].append(raised)
        earlier = results
    true = (*TRUE_OF_WEIGHTS, "unverified_predictions")
    return {code: np.mean(found) for code, found in fired.items() if code not in true}


def recommended_on_noise(generator, design):
    sample = survey(generator, design, False)[1]
    found = contest(
        sample.assign(y=sample.y - sample[FEATURES] @ [1, -0.6, 0.3]), **options_for(False)
    )
    return found.comparison.recommended != "baseline"


def range_holds(generator, design):
    people, sample = survey(generator, design, False)
    report = mkreport.analyze(sample, target="y", jobs=1, **options_for(False, repeats=1))
    ranges = report.predict(people[FEATURES][:2_000])
    return np.mean((ranges.low <= people.y[:2_000]) & (people.y[:2_000] <= ranges.high))


def _line(name, rates, is_met):
    shown = (
        f"{key} {rate:.1%}{'' if is_met(rate) else ' (missed)'}" for key, rate in rates.items()
    )
    print(f"{name:40}{', '.join(shown) or 'none'}", flush=True)
    return all(map(is_met, rates.values())), [*rates.values()] or [0]


def intervals(trials):
    for design in DESIGNS:
        for has_classes in (False, True):
            generators = (np.random.default_rng([n, *design.encode()]) for n in range(trials))
            found = [covered(generator, design, has_classes) for generator in generators]
            for stage, name in (("cv", "folds"), ("test", "holdout")):
                rates = {k[1]: np.mean([f[k] for f in found]) for k in found[0] if k[0] == stage}
                yield _line(f"{design}, {name}", rates, lambda rate: rate >= LEAST_COVERAGE)


def checks(trials):
    for design in DESIGNS:
        for has_classes, kind in enumerate(("numbers", "classes")):
            rates = false_alarms(design, has_classes, trials // 4)
            raised = {code: rate for code, rate in rates.items() if rate}
            yield _line(f"false alarms, {design}, {kind}", raised, lambda r: r <= MOST_FALSE_ALARMS)


def noise(trials):
    seeds = range(trials // 4)
    rates = {
        d: np.mean([recommended_on_noise(np.random.default_rng(s), d) for s in seeds])
        for d in DESIGNS
    }
    yield _line("a model recommended on noise", rates, lambda rate: rate <= MOST_FALSE_ALARMS)


def ranges(trials):
    seeds = range(max(trials // 20, 1))
    rates = {d: np.mean([range_holds(np.random.default_rng(s), d) for s in seeds]) for d in DESIGNS}
    yield _line("90% ranges hold", rates, lambda rate: RANGES_HOLD[0] <= rate <= RANGES_HOLD[1])


def main():
    parts = {part.__name__: part for part in (intervals, checks, noise, ranges)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400)
    parser.add_argument("--part", choices=parts, action="append", help="default: all")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    with local_workers(1):
        found = {name: [*parts[name](arguments.trials)] for name in arguments.part or parts}
    rates = {name: [rate for _, each in lines for rate in each] for name, lines in found.items()}
    page.write("Weights", [(ON_THE_PAGE[name], page.span(each)) for name, each in rates.items()])
    raise SystemExit(not all(is_met for lines in found.values() for is_met, _ in lines))


if __name__ == "__main__":
    main()
