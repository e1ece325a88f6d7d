"""How often `rows_in_both_tables` fires, on tables from continuous to so coarse that rows recur."""

import numpy as np
import pandas as pd

from tests.support import finding, quick

# Columns, and the values in each; 0 is continuous.
SHAPES = ((3, 0), (4, 3), (6, 4), (12, 2), (25, 2))


def trial(generator, copied=0.0):
    """`copied` is the share of the test rows that are taken from the first table."""
    columns, values = SHAPES[generator.integers(len(SHAPES))]
    x = generator.normal(size=(450, columns)) + generator.normal(size=(450, 1))
    frame = pd.DataFrame(np.clip(np.floor(x + values / 2), 0, values - 1) if values else x)
    frame = frame.add_prefix("x").assign(y=1 * (x[:, 0] + generator.normal(size=450) > 0))
    count = int(150 * copied)
    first, second = frame[:300], pd.concat([frame[:count], frame[300 + count :]])
    report = quick(first, test=second, folds=2, repeats=1)
    return finding(report, "rows_in_both_tables") is not None
