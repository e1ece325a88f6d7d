"""What a release wrote must open in every later one. Never rebuild the fixtures."""

import json
import shutil
import tomllib
from functools import cache
from html import unescape
from pathlib import Path

import jsonschema
import pandas as pd
import pytest

import mkreport
from mkreport.document.context import plain_summary
from mkreport.results.report import FORMAT, Results
from mkreport.results.storage import to_json
from mkreport.sections.summary import verdict
from tests.prose import without_drawings
from tests.support import ROOT, classes, cli, example, quick

FIXTURES = ROOT / "tests" / "fixtures"
STORED = sorted(FIXTURES.glob("format-*/reports/**/*.json"))


@cache
def schema():
    return json.loads((ROOT / "docs" / "results.schema.json").read_bytes())


def leaves(value, path=()):
    if not isinstance(value, dict | list):
        return {path: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {p: v for key, part in parts for p, v in leaves(part, (*path, key)).items()}


def test_every_format_has_a_fixture():
    assert {json.loads(path.read_bytes())["format"] for path in STORED} == {*range(1, FORMAT + 1)}


@pytest.mark.slow
@pytest.mark.parametrize("path", STORED, ids=lambda path: path.name)
def test_stored_results_open_whole_and_render(path):
    stored, report = json.loads(path.read_bytes()), mkreport.load(path)
    opened = leaves(json.loads(to_json(report.results))) | {("format",): stored["format"]}
    assert leaves(stored).items() <= opened.items()
    assert (stored["title"] or stored["data"]["target"]) in unescape(report.to_html())


# As the release that wrote each file gave it.
HEADLINES = {
    "classes.json": "Use logistic regression. It predicts large correctly 83% of the time.",
    "000001-2026-12-18.json": "Use linear regression. It explains nearly all of the differences",
    "000002-2026-12-25.json": "Use linear regression. It explains about four fifths of the",
    "000001-2026-12-19.json": "Act on the 40 rows that the additive model ranks highest: 90% of",
    "000002-2026-12-26.json": "Act on the 40 rows that the additive model ranks highest: 90% of",
    "prices.json": "Use the log-linear model. It explains about four fifths of the differences",
    "review.json": "Use “points” to rank the rows. The top tenth holds 30% of the “yes” cases.",
    "000001-2026-12-21.json": "Use linear regression. It explains about four fifths of the",
    "000002-2026-12-28.json": "Use linear regression. It explains about four fifths of the",
    "churn.json": "Act on the 400 customers that logistic regression flags in the new list of",
    "claims.json": "Use Poisson regression. The rate of Claims is 4.3 times as high in its highest",
    "pumps.json": "Use logistic regression. It predicts Failure within two years correctly 68% of",
    "shops.json": "Use the kernel model. Predicting 3 months ahead, it is off by €2,400 on",
    "stated.json": "Use linear regression. It explains about four fifths of the differences",
}


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.name)
def test_stored_results_keep_their_verdict_whatever_the_thresholds_become(path, monkeypatch):
    monkeypatch.setattr(verdict, "POOR_BELOW", dict.fromkeys(verdict.POOR_BELOW, 2))
    monkeypatch.setattr(verdict, "POOR_ROC_AUC", 2)
    monkeypatch.setattr(verdict, "POOR_LIFT", 99)
    monkeypatch.setattr(verdict, "POOR_RATE_RATIO", 99)
    monkeypatch.setattr(verdict, "LITTLE_BELOW", 2)
    results = mkreport.load(path).results
    assert plain_summary(results)["headline"][0].startswith(HEADLINES[path.name])
    assert verdict.with_verdict(results).verdict.outcome == "poor"


LEAK = {"evidence": "near_perfect", "model": None, "columns": [], "score": 1}
CODE = {"value": -9, "columns": ["y"], "most_rows": 9}
LAST = {"model": "log_linear", "score": 1, "last_value_score": 1, "is_behind": True}
HOLDOUT = {"cv_score": 1, "test_score": 2, "baseline_test_score": 2, "beats_baseline": False}


@pytest.mark.parametrize(
    ("code", "figures", "reason"),
    [
        ("suspected_leakage", LEAK, "leak"),
        ("missing_value_code", CODE, "distorted"),
        ("missing_value_code", CODE | {"columns": ["a"]}, None),
        ("score_reversed", {"model": "log_linear", "roc_auc": 0.2}, "misread"),
        ("no_better_than_last_value", LAST, "no_better_than_last_value"),
        ("holdout_disagrees", HOLDOUT, "unconfirmed"),
    ],
)
def test_a_finding_that_withheld_an_old_verdict_still_does(code, figures, reason):
    stored = json.loads((FIXTURES / "format-2/reports/prices.json").read_bytes())
    stored["findings"] = [{"code": code, "severity": "warning", **figures}]
    Path("old.json").write_text(json.dumps(stored))
    found = mkreport.load("old.json").results.verdict
    assert (found.outcome, found.reason) == ("withheld" if reason else "use", reason)


def test_format_1_learns_which_models_flagged_from_a_half():
    stored = json.loads((FIXTURES / "format-1/reports/classes.json").read_bytes())
    stored["models"]["tree"]["kind"] = "estimator"
    for key in ("chances", "labels"):
        stored["models"][key] = stored["models"]["logistic"] | {"kind": "supplied"}
    stored["scores"]["chances"] = stored["scores"]["logistic"]
    stored["scores"]["labels"] = {"test": {"brier": {"value": None, "reason": "no_probabilities"}}}
    Path("old.json").write_text(json.dumps(stored))
    results = mkreport.load("old.json").results
    assert results.format == FORMAT
    assert {key: model.threshold for key, model in results.models.items()} == {
        **dict.fromkeys(("baseline", "logistic", "boosting", "chances"), 0.5),
        **dict.fromkeys(("tree", "labels")),
    }
    regression = mkreport.load(STORED[1]).results
    assert {model.threshold for model in regression.models.values()} == {None}


@pytest.mark.slow
def test_stored_specs_build_and_continue_their_history():
    shutil.copytree(FIXTURES / "format-1", ".", dirs_exist_ok=True)
    done = cli("every-key.toml", "other-keys.toml", "-f", "html", "-f", "json")
    assert done.exit_code in (0, 3), done.output
    changes = mkreport.load("reports/weekly.json").results.changes
    assert (len(changes.trend), changes.damaged_files, changes.same_data) == (3, (), True)
    assert changes.scores[0].direction == "noise"
    page = Path("reports/weekly.html").read_text(encoding="utf-8")
    assert page.count("<!-- own ") == 10  # one for each public block
    protocol = mkreport.load("reports/classes.json").results.protocol
    given = tomllib.loads(Path("other-keys.toml").read_text())["evaluation"]
    assert (protocol.group, protocol.holdout_column) == (given["group"], given["holdout"]["column"])


def test_specs_of_format_2_build_and_continue_their_history():
    shutil.copytree(FIXTURES / "format-2", ".", dirs_exist_ok=True)
    done = cli("campaign.toml", "review.toml", "prices.toml", "-f", "json")
    assert done.exit_code == 0, done.output
    results = mkreport.load("reports/campaign.json").results
    assert (len(results.changes.trend), results.changes.same_data) == (3, True)
    assert (results.examined, results.decision.flagged) == ("additive", 40)


def test_specs_of_format_3_build_and_keep_their_plan_and_their_red_gate():
    shutil.copytree(FIXTURES / "format-3", ".", dirs_exist_ok=True)
    assert [cli(spec, "-f", "json").exit_code for spec in ("stated.toml", "visits.toml")] == [0, 3]
    results = mkreport.load("reports/visits.json").results
    codes = [action.code for action in results.plan.actions]
    assert codes == ["grouped", "code_as_missing", "leak_left_out"]
    (failure,) = plain_summary(results)["failed_gates"]
    assert "failing since 28 December 2026" in failure


def test_every_section_of_the_first_release_can_still_be_included_and_added_to():
    sections = ("changes", "data", "comparison", "fit", "drivers", "tree", "metrics", "method")
    stored = json.loads(max(FIXTURES.glob("format-1/reports/history/*/*")).read_bytes())
    own = '{%% include "builtin/sections/%s.html" %%}<p>Ours: {{ results.data.source }}</p>'
    templates = {f"sections/{key}.html": own % key for key in sections}
    stored["style"] |= {"templates": templates, "sections": None}
    Path("old.json").write_text(json.dumps(stored))
    assert without_drawings(mkreport.load("old.json")).count("Ours: sales.csv") == len(sections)


def test_drift_is_measured_against_format_1():
    reference = max(FIXTURES.glob("format-1/reports/history/*/*"))
    earlier = mkreport.load(reference).results
    frame = pd.read_csv(FIXTURES / "format-1/sales.csv")
    column = next(f.name for f in earlier.data.features if f.kind == "number")
    frame[column] += 3 * frame[column].std()
    results = quick(frame, target=earlier.data.target, reference=reference, repeats=1).results
    assert [found.name for found in results.stability.moved] == [column]
    assert len(results.stability.columns) > 1


def test_the_published_schema_has_the_results_fields():
    def fields(found):
        types = {"": found, **found["$defs"]}
        return {name: (set(t["properties"]), set(t["required"])) for name, t in types.items()}

    assert fields(schema()) == fields(Results.model_json_schema(mode="serialization"))


@pytest.mark.slow
def test_results_meet_the_schema():
    reports = (example("penguins"), quick(classes(labels="abc", cuts=(19, 22))))
    files = [*(path.read_bytes() for path in STORED), *(to_json(r.results) for r in reports)]
    validator = jsonschema.Draft202012Validator(schema())
    validator.check_schema(schema())
    for stored in map(json.loads, files):
        if stored["format"] == FORMAT:
            validator.validate(stored)
    stored["scores"]["baseline"]["cv"]["brier"] = {"value": None}
    assert not validator.is_valid(stored)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": FORMAT + 1, "new_field": 1}, "from a newer mkreport.*Upgrade"),
        ({"format": None}, "not a mkreport results file"),
        ({"format": 0}, "not a mkreport results file"),
        ({"scores": {}}, "damaged"),
        ({"data": None}, "damaged"),
        ({"created": "last week"}, "damaged at created"),
    ],
)
def test_a_file_that_cannot_be_opened_says_why(change, message):
    Path("old.json").write_text(json.dumps(json.loads(STORED[0].read_bytes()) | change))
    with pytest.raises(mkreport.MkreportError, match=message):
        mkreport.load("old.json")
