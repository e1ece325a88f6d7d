"""How often a count's 95% intervals, and its 90% ranges, hold the truth under overdispersion."""

import argparse
from collections import defaultdict

import numpy as np
import pandas as pd
from sklearn.metrics import d2_tweedie_score, mean_poisson_deviance

import mkreport
from tests.benchmarks import page

AREAS = {"a": (0.5, 1.0), "b": (0.3, 1.5), "c": (0.15, 0.6), "d": (0.05, 2.0)}
RELATIVITIES = {name: relativity for name, (_, relativity) in AREAS.items()}
SLOPE = 0.3
# The rows, the mean exposure, and the variance of the frailty that multiplies each row's rate.
KINDS = {
    "poisson": (2_000, 1, 0.0),
    "rare": (4_000, 0.4, 2.0),
    "frequent": (600, 10, 1.0),
    "totals": (150, 300, 0.1),
    "amounts": (4_000, 0.4, 0.0),
    "weighted": (2_000, 2, 1.0),
}
LEAST_COVERAGE, MOST_FALSE = 0.91, 0.05
NOT_INTERVALS = {"90% ranges", "false alarms", "gain found", "false gain"}
NEW_ROWS = 50_000


def table(generator, rows, kind):
    _, exposure, frailty = KINDS[kind]
    area = generator.choice(list(AREAS), rows, p=[share for share, _ in AREAS.values()])
    frame = pd.DataFrame({"area": area, "young": generator.integers(0, 2, rows)})
    frame["years"] = generator.gamma(3, exposure / 3, rows)
    frame["rate"] = 0.2 * frame.area.map(RELATIVITIES) * np.exp(SLOPE * frame.young)
    luck = generator.gamma(1 / frailty, frailty, rows) if frailty else 1
    frame["y"] = generator.poisson(frame.rate * frame.years * luck)
    if kind == "amounts":  # each event costs 1,000 on average, with a long tail
        costs = generator.lognormal(np.log(1_000) - 0.5, 1, frame.y.sum())
        frame["y"] = np.bincount(np.arange(rows).repeat(frame.y), costs, rows).round(2)
        frame["rate"] *= 1_000
    frame["w"] = 100 ** generator.random(rows) if kind == "weighted" else 1.0
    return frame


def analysed(frame, kind):
    return mkreport.analyze(
        frame,
        target="y",
        exposure="years",
        weight="w" if kind == "weighted" else None,
        features=["area", "young"],
        models=["poisson"],
        split="random",
        repeats=1,
        jobs=1,
    )


def holds(interval, truth):
    return interval.low <= truth <= interval.high


def trial(generator, kind):
    """Each kind of interval, with whether each of its intervals holds the truth."""
    frame, new = table(generator, KINDS[kind][0], kind), table(generator, NEW_ROWS, kind)
    report = analysed(frame, kind)
    results, found = report.results, defaultdict(list)
    truths = RELATIVITIES | {"0": 1.0, "1": np.exp(SLOPE)}
    references = {r.column: r.level.label for r in results.drivers.relativities if r.is_reference}
    for each in results.drivers.relativities:
        if not each.is_reference:
            truth = truths[each.level.label] / truths[references[each.column]]
            found["relativities"].append(holds(each, truth))
    for term in results.drivers.coefficients.terms if results.drivers.coefficients else ():
        ratio = term.level and truths[term.level.label] / truths[term.reference.label]
        if term.low is not None:
            found["coefficients"].append(holds(term, np.log(ratio) if ratio else SLOPE))
    for part in (part for part in results.fit.levels if part.column == "area"):
        own = frame[frame.area == part.level.label]
        mean = (own.rate * own.years * own.w).sum() / frame.w.mean()
        found["by level"].append(holds(part.ratio, mean / part.expected))
    rates = report.model.predict(new)
    scored = {"y_true": new.y / new.years, "y_pred": rates, "sample_weight": new.years}
    truths = {
        "poisson_deviance": mean_poisson_deviance(**scored),
        "d2": d2_tweedie_score(**scored, power=1),
        "observed_expected": new.y.sum() / (rates @ new.years),
    }
    for key, truth in truths.items():
        found[key].append(holds(results.score("poisson", key), truth))
    ranges = report.predict(new := new[:2_000])
    found["90% ranges"].append(((ranges.low <= new.y) & (new.y <= ranges.high)).mean())
    found["false alarms"].append(any(f.code == "rates_off" for f in results.findings))
    found["gain found"].append(results.comparison.beats_baseline)
    noise = frame.assign(
        area=generator.permutation(frame.area), young=generator.permutation(frame.young)
    )
    found["false gain"].append(analysed(noise, kind).results.comparison.beats_baseline)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--kinds", nargs="+", default=list(KINDS))
    arguments = parser.parse_args()
    rates = defaultdict(list)
    for kind in arguments.kinds:
        generator, outcomes = np.random.default_rng(0), defaultdict(list)
        for _ in range(arguments.trials):
            for name, found in trial(generator, kind).items():
                outcomes[name] += found
        shares = ", ".join(f"{name} {np.mean(found):.1%}" for name, found in outcomes.items())
        print(f"{kind}: {shares}", flush=True)
        for name, found in outcomes.items():
            rates[name].append(np.mean(found))
    page.write("Counts", [(name, page.span(each)) for name, each in rates.items()])
    covers = min(min(rates[name]) for name in rates.keys() - NOT_INTERVALS) >= LEAST_COVERAGE
    is_cautious = max(*rates["false alarms"], *rates["false gain"]) <= MOST_FALSE
    raise SystemExit(not (covers and is_cautious))


if __name__ == "__main__":
    main()
