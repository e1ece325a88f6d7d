"""A stored run that parses, but whose parts do not agree, is treated like any damaged file."""

import json
import shutil
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest

from mkreport import MkreportError
from mkreport.publish.history import read_history, read_reference
from tests.support import ROOT, cli

FIXTURE = ROOT / "tests" / "fixtures" / "format-2"
LAST = Path("reports/history/campaign/000002-2026-12-26.json")
# What a comparison with the run reads.
COMPARED = {
    "profile.distributions.a.cuts": lambda cuts: cuts[:-1],
    "profile.distributions.b.cuts": lambda cuts: cuts[::-1],
    "profile.distributions.a.share_up_to_cut": lambda shares: [*shares[:-1], 1.5],
    "profile.distributions.a.rows": lambda rows: 0,
    "profile.distributions.b.rows": lambda rows: 1,
    "profile.distributions.c.rows": lambda rows: rows + 1,
    "profile.distributions.a.missing": lambda missing: -1,
    "profile.distributions.region.missing": lambda missing: 50,
    "profile.distributions.region.level_counts": lambda counts: dict.fromkeys(counts, -1),
    "score_distribution.share_below_cut": lambda shares: [],
    "data.rows_used": lambda rows: 0,
    "models": lambda models: {"baseline": models["baseline"]},
    "comparison.used.model": lambda model: "other",
    "scores.additive.cv.brier.high": lambda high: None,
}
# What only the index reads.
LISTED = {"decision.rows": lambda rows: 0, "data.class_counts": lambda counts: counts[:1]}


def spoil(place):
    shutil.copytree(FIXTURE, ".", dirs_exist_ok=True)
    stored, (*way, key) = json.loads(LAST.read_bytes()), place.split(".")
    part = reduce(getitem, way, stored)
    part[key] = (COMPARED | LISTED)[place](part[key])
    LAST.write_text(json.dumps(stored))


@pytest.mark.parametrize("place", COMPARED | LISTED)
def test_it_is_skipped_in_a_history(place):
    spoil(place)
    history = read_history(Path("reports"), "campaign")
    assert (list(history.damaged), len(history.recent)) == ([LAST], 1)
    assert "damaged" in history.damaged[LAST]


@pytest.mark.parametrize("place", COMPARED)
def test_it_is_refused_as_a_reference(place):
    spoil(place)
    with pytest.raises(MkreportError, match=f"the reference .*{LAST.name}.* damaged"):
        read_reference(LAST)


@pytest.mark.parametrize("place", ["profile.distributions.a.cuts", "decision.rows"])
def test_the_next_run_names_it_and_is_built(place):
    spoil(place)
    done = cli("campaign.toml", "-f", "json")
    changes = json.loads(Path("reports/campaign.json").read_bytes())["changes"]
    # Its gates cannot be judged without the last run.
    assert (done.exit_code, changes["damaged_files"]) == (3, [LAST.name])
    assert f"{LAST.name}' was skipped" in done.stderr
