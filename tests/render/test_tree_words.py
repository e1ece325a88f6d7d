import re

import numpy as np
import pytest

from mkreport.render.vocabulary import Vocabulary
from mkreport.sections.tree.rules import branches
from tests.support import numbers, quick


def meets(column, text):
    """Read a condition back from its words, as a person would."""
    if column.dtype.kind != "f":
        named = column.fillna("missing").isin(re.split(", | or ", re.sub("^is (not )?", "", text)))
        return ~named if text.startswith("is not") else named
    text = text.replace("−", "-").replace(",", "")
    over, at_most = (re.search(rf"{words} (\S+)", text) for words in ("over", "at most"))
    inside = (column > (float(over[1]) if over else -np.inf)) & (
        column <= (float(at_most[1]) if at_most else np.inf)
    )
    return inside | (column.isna() & text.endswith("or missing"))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_the_rules_in_words_divide_the_rows_as_the_tree_does(seed):
    frame = numbers(400, seed)
    frame["shop"] = np.random.default_rng(seed).choice(list("PQRSTU"), 400)
    frame["y"] += 3 * frame.shop.isin(["P", "T"]) + 3 * (frame.c > 1)
    frame = frame.assign(a=frame.a.mask(frame.c < -1) * 1e4, region=frame.region.mask(frame.c > 1))
    results = quick(frame, models=["tree"], pruning={"select": 24}, repeats=1).results
    tree = branches(results.pruning, results.pruning.pruned, Vocabulary(results), 32)
    assert len(tree.ends) == results.pruning.selected_leaves > 15
    covered = np.zeros(400, dtype=int)
    for end in tree.ends:
        assert len({condition.column for condition in end.rule}) == len(end.rule)
        rows = np.all([meets(frame[c.column], c.text) for c in end.rule], axis=0)
        assert (rows.sum(), frame.y[rows].mean()) == pytest.approx(
            (end.node.rows, end.node.prediction)
        )
        covered += rows
    assert (covered == 1).all()
