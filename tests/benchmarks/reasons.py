"""How often the shortened search of a very long list finds the same reasons as the full one."""

from unittest.mock import patch

import mkreport
from tests.benchmarks.speed import large_table

LEARNT_ROWS, NEW_ROWS = 10_000, 2_000


def reason_columns(report, new):
    reasons = report.predict(new).filter(regex=r"^reason_\d$")
    return reasons.map(lambda reason: reason.partition(" ")[0]).to_numpy()


def main():
    frame = large_table(LEARNT_ROWS + NEW_ROWS)
    report = mkreport.analyze(frame[:LEARNT_ROWS], target="y", models=["boosting"])
    full = reason_columns(report, frame[LEARNT_ROWS:])
    with patch("mkreport.predict.reasons._MOST_PREDICTIONS", 0):
        shortened = reason_columns(report, frame[LEARNT_ROWS:])
    for place, share in enumerate((full == shortened).mean(axis=0), 1):
        print(f"reason {place} is that of the full search in {share:.0%} of {NEW_ROWS:,} rows")


if __name__ == "__main__":
    main()
