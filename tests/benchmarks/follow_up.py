"""With half of the rows censored, whether the claimed scores are those of the uncensored truth."""

import argparse
import sys

import numpy as np
import pandas as pd
from sklearn.metrics import brier_score_loss, roc_auc_score

from mkreport.evaluation.workers import local_workers
from mkreport.models.features import FeatureRows
from tests.benchmarks import page
from tests.support import contest

HORIZON, NEW_ROWS = 10.0, 20_000
TRUTHS = {"brier": brier_score_loss, "roc_auc": roc_auc_score}
LEAST_COVERED, MOST_BIAS = 0.91, 0.01


def cohort(generator, rows, watched=10.0):
    """The table, and who truly has the event by the horizon. Half are censored before that."""
    a, b, c = generator.normal(size=(3, rows)).round(4)
    life = 14 * (generator.exponential(size=rows) / np.exp(0.8 * a - 0.5 * b)) ** (1 / 1.5)
    lost = generator.exponential(watched, rows)
    table = {
        "a": a,
        "b": b,
        "c": c,
        "time": np.minimum(life, lost).round(3),
        "y": 1 * (life <= lost),
    }
    return pd.DataFrame(table), life <= HORIZON


def trial(generator, rows):
    """The censored share and, for each metric: its claim, the same predictions' score on the true
    outcomes, and that of the final model, which has learnt from more rows, on new ones."""
    table, truth = cohort(generator, rows)
    found = contest(table, duration="time", horizon=HORIZON, models=["logistic"])
    held_out = found.held_out("logistic")
    same = truth[held_out.sample.rows[0]], held_out.scored[0].probabilities[:, 1]
    new, outcomes = cohort(generator, NEW_ROWS)
    risks = found.fits["logistic"].final.model.predict_proba(FeatureRows.of_frame(new))[:, 1]
    scores = {
        key: (held_out.estimates[key].score, measure(*same), measure(outcomes, risks))
        for key, measure in TRUTHS.items()
    }
    return found.plan.dataset.summary.follow_up.censored / rows, scores


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=300)
    trials, holds, lines = parser.parse_args().trials, [], []
    print("rows  censored  metric   claimed  uncensored  new rows  covered")
    for rows in (400, 2_000):
        found = [trial(np.random.default_rng(seed), rows) for seed in range(trials)]
        censored = np.mean([share for share, _ in found])
        for key in TRUTHS:
            each = [scores[key] for _, scores in found]
            claimed, same, new = np.mean([(claim.value, *rest) for claim, *rest in each], axis=0)
            covered = np.mean([claim.low <= true <= claim.high for claim, _, true in each])
            figures = f"{claimed:7.4f} {same:11.4f} {new:9.4f} {covered:8.1%}"
            print(f"{rows:4} {censored:9.0%}  {key:8} {figures}", flush=True)
            lines.append(
                (f"`{key}`, {rows:,} rows", f"{claimed:.4f}", f"{same:.4f}", f"{covered:.1%}")
            )
            holds.append(covered >= LEAST_COVERED and abs(claimed - same) <= MOST_BIAS)
    page.write("Follow-up", lines)
    sys.exit(not all(holds))


if __name__ == "__main__":
    with local_workers(1):
        main()
