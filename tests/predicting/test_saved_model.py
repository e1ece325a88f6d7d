"""A saved model: what it predicts, what its file holds, and files that are not what they claim."""

import json
import os
import pickle
import re
import stat
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import mkreport
from mkreport import MkreportError, model_file
from mkreport.catalog import BASELINES
from mkreport.models.forms import LEAF, Trees
from mkreport.predict.saving import _KINDS, read_model
from mkreport.tasks import TASKS
from tests.saved_tables import TARGETS, messy, series
from tests.support import ROOT, classes, cli, numbers, quick

FORMAT_1 = ROOT / "tests" / "fixtures" / "model-format-1"
QUICK = {"folds": 2, "repeats": 1, "split": "random", "jobs": 1}
SMALL = {"forest": {"params": {"n_estimators": 5}}, "boosting": {"params": {"max_iter": 15}}}
COMPARE = """
import pathlib, sys
import mkreport, pandas as pd
for path in sorted(pathlib.Path(sys.argv[1]).glob("*.model")):
    found = mkreport.load_model(path).predict(path.with_suffix(".csv"))
    expected = pd.read_pickle(path.with_suffix(".expected"))
    pd.testing.assert_frame_equal(found, expected, rtol=1e-9, atol=1e-12, obj=path.stem)
    print(path.stem)
"""


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewritten(path, **changes):
    """A copy in which those JSON members have been through their functions."""
    members = members_of(path)
    for name, change in changes.items():
        members[f"{name}.json"] = change(members[f"{name}.json"].decode()).encode()
    with zipfile.ZipFile(copy := path.with_name("changed.model"), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return copy


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    report = quick(classes(), models=["tree"], **QUICK)
    return report.save_model(tmp_path_factory.mktemp("saved") / "tree.model")


@pytest.mark.slow
def test_every_task_and_built_in_predicts_the_same_in_a_new_process(tmp_path):
    def keep(name, report, new):
        new.to_csv(tmp_path / f"{name}.csv", index=False)
        report.predict(tmp_path / f"{name}.csv").to_pickle(tmp_path / f"{name}.expected")
        return report.save_model(tmp_path / f"{name}.model").stem

    names, kinds = [], set()
    for target, options in TARGETS.items():
        table, new = messy(target), messy(target, rows=30, seed=1, has_novelties=True)
        first = "poisson" if target == "count" else "ols" if target == "number" else "logistic"
        report = quick(table, models=[first], **options, **QUICK)
        names.append(keep(f"{target}-{first}", report, new))
        kinds.add(type(kind := report.results.kind))
        for key in () if "duration" in options else set(kind.estimators) - {*BASELINES, first}:
            # The other encodings are those of a tree and of an ensemble.
            has_all = key in ("tree", "boosting") and target in ("number", "three")
            few = {"features": None if has_all else ["a", "b", "region"]}
            report = quick(table, models={key: SMALL.get(key, {})}, **few, **options, **QUICK)
            names.append(keep(f"{target}-{key}", report, new))
    for walks in (False, True):
        table = series(walks)
        past, new = table[table["week"] < 40], table[table["week"] == 40].drop(columns="y")
        report = quick(past, series="shop", time="week", models=["ols"], jobs=1)
        names.append(keep(f"series-{walks}", report, new))
    assert kinds == set(TASKS)
    done = subprocess.run(
        [sys.executable, "-c", COMPARE, tmp_path], capture_output=True, text=True, check=False
    )
    assert sorted(done.stdout.split()) == sorted(names), done.stderr


USUAL, EXTREME = (0.7318264, -0.4192837, 21.837461), (9.731826, -8.419283, 61.837461)


@pytest.mark.parametrize(
    ("key", "planted"),
    [("kernel", USUAL), ("forest", USUAL), ("additive", EXTREME), ("blend", EXTREME)],
)
def test_a_planted_row_is_not_in_the_file(tmp_path, key, planted):
    table = messy("number")[["a", "b", "remark", "y"]].assign(
        id=lambda t: [f"C{n:05}" for n in t.index]
    )
    table.loc[0, ["a", "b", "y", "remark", "id"]] = [
        *planted,
        "my xylophone came late again",
        "Q99731",
    ]
    models = {key: SMALL.get(key, {})}
    report = mkreport.analyze(table, target="y", models=models, show_rows=True, **QUICK)
    members = members_of(report.save_model(tmp_path / "m.model"))
    text = b"".join(content for name, content in members.items() if name.endswith(".json")).decode()
    assert "xylophone" not in text and "Q99731" not in text
    assert not any(remark in text for remark in table["remark"].dropna())
    assert sum(str(abs(value))[:7] in text for value in planted) <= 1
    # Nor as the model saw it: no stored line of numbers is that of any training row.
    model = report.model.model_
    inputs = model.encoder_.transform(table)
    basis = getattr(model.estimator_, "basis_", None)
    inputs = inputs.clip(-5, 5) * basis.stretch if key == "kernel" else inputs
    for content in (c for name, c in members.items() if name.startswith("arrays")):
        for dtype in ("<f8", "<f4"):
            assert not any(
                row[:2].astype(dtype).tobytes() in content for row in inputs if row[:2].all()
            )


def test_no_leaf_of_a_blend_gives_a_rows_target_away(tmp_path):
    table = numbers()
    report = quick(table, models=["blend"], time="c", folds=2, jobs=1)
    form = read_model(
        report.save_model(tmp_path / "a.model")
    ).fitted.estimator.model_.estimator_.form
    trees = form.members[1]
    leaves = trees.form.values * trees.scale * len(trees.form.sizes) + trees.shift
    assert np.abs(leaves.mean() - table["y"].mean()) < 1
    # The mean of two rows may happen to equal a third.
    assert np.isin(table["y"].round(8), leaves.round(8)).mean() < 0.5


@pytest.mark.parametrize("name", sorted(path.stem for path in FORMAT_1.glob("*.model")))
def test_a_model_of_format_1_predicts_what_it_did(name):
    new = FORMAT_1 / ("new-weeks.csv" if name == "series" else "new.csv")
    expected = pd.read_csv(FORMAT_1 / f"{name}-expected.csv")
    found = mkreport.load_model(FORMAT_1 / f"{name}.model").predict(new)
    pd.testing.assert_frame_equal(found[expected.columns], expected, rtol=1e-6, check_dtype=False)


def test_a_model_of_format_1_is_tested_and_knows_its_training_rows():
    path = FORMAT_1 / "two-boosting.model"
    assert mkreport.analyze(path, test=FORMAT_1 / "later.csv").results.verdict.is_endorsed
    with pytest.raises(MkreportError, match="learnt from"):
        mkreport.analyze(path, test=FORMAT_1 / "seen.csv")


def test_the_models_of_format_1_hold_every_type_that_a_file_can():
    texts = "".join(members_of(path)["model.json"].decode() for path in FORMAT_1.glob("*.model"))
    assert set(re.findall(r'"type": "(\w+)"', texts)) == {k.__name__.lstrip("_") for k in _KINDS}


def test_it_is_no_more_open_than_its_table(tmp_path):
    table = tmp_path / "private.csv"
    numbers().to_csv(table, index=False)
    table.chmod(0o600)
    assert (
        cli(table, "-t", "y", "-m", "ols", "-f", "json", "-o", tmp_path, "--save-model").exit_code
        == 0
    )
    copy = mkreport.analyze(table, target="y", models=["ols"]).save_model(tmp_path / "b.model")
    assert {stat.S_IMODE(p.stat().st_mode) for p in (tmp_path / "private.model", copy)} == {0o600}


def test_saving_replaces_only_a_model_that_mkreport_wrote(tmp_path):
    report, theirs = quick(numbers()), tmp_path / "word2vec.model"
    theirs.write_text("mine")
    with pytest.raises(MkreportError, match="did not write it"):
        report.save_model(theirs)
    assert theirs.read_text() == "mine"
    first = report.save_model(tmp_path / "a.model").read_bytes()
    assert report.save_model(tmp_path / "a.model").read_bytes() == first
    with pytest.raises(MkreportError, match=r"must end in \.model"):
        report.save_model(tmp_path / "a.pkl")


def test_an_estimator_of_ones_own_is_refused(tmp_path):
    with pytest.raises(MkreportError, match=r"only a built-in.*'mine'.*fitted = true"):
        quick(numbers(), models={"mine": LinearRegression()}).save_model(tmp_path / "a.model")
    assert not (tmp_path / "a.model").exists()


def test_nothing_that_the_file_names_is_imported_or_read(saved, tmp_path, monkeypatch):
    (tmp_path / "named_in_file.py").write_text("class Trees: pass")
    monkeypatch.syspath_prepend(tmp_path)
    renamed = rewritten(saved, model=lambda text: text.replace('"Trees"', '"named_in_file.Trees"'))
    with pytest.raises(MkreportError, match="damaged"):
        mkreport.load_model(renamed)

    def with_names(text):
        header = json.loads(text)
        header["spec"]["models"] = {"m": {"estimator": "named_in_file:Trees"}}
        header["spec"]["style"] = {"templates": "nowhere", "css": "nowhere.css"}
        header["spec"]["data"] |= {"predict": "nowhere.csv", "test": "nowhere.csv"}
        return json.dumps(header)

    classes(seed=1).to_csv(new := tmp_path / "new.csv", index=False)
    done = cli(
        rewritten(saved, mkreport=with_names), "--predict", new, "-o", tmp_path, "-f", "json"
    )
    assert done.exit_code == 0, done.output
    assert "named_in_file" not in sys.modules
    as_objects = rewritten(saved, model=lambda text: text.replace('"<f8"', '"|O"'))
    with pytest.raises(MkreportError, match="damaged"):
        mkreport.load_model(as_objects)


def test_foreign_newer_and_missing_files_get_a_message(saved, tmp_path):
    (pickled := tmp_path / "pickled.model").write_bytes(pickle.dumps(LinearRegression()))
    with zipfile.ZipFile(other := tmp_path / "other.model", "w") as archive:
        archive.writestr("weights.json", "{}")
    newer = rewritten(saved, mkreport=lambda text: text.replace('"format": 1', '"format": 2'))
    for path, message in [
        (pickled, "not a model that mkreport saved"),
        (other, "not a model that mkreport saved"),
        (newer, "model format 2, from a newer mkreport"),
        (tmp_path / "absent.model", "cannot read it"),
    ]:
        with pytest.raises(MkreportError, match=message):
            mkreport.load_model(path)


def test_a_cut_or_corrupted_file_is_refused_or_predicts_the_same(saved, tmp_path):
    content, path, new = saved.read_bytes(), tmp_path / "copy.model", classes(20, seed=1)
    expected, generator, refusals = (
        mkreport.load_model(saved).predict(new),
        np.random.default_rng(0),
        0,
    )
    for at in generator.integers(4, len(content) - 200, 40):
        path.write_bytes(content[:at])
        with pytest.raises(MkreportError, match="damaged"):
            mkreport.load_model(path)
        path.write_bytes(content[:at] + bytes([content[at] ^ 16]) + content[at + 1 :])
        try:
            pd.testing.assert_frame_equal(mkreport.load_model(path).predict(new), expected)
        except MkreportError:
            refusals += 1
    assert refusals > 20


@pytest.mark.parametrize(
    "damage",
    [
        {"left": [0, LEAF, LEAF]},
        {"right": [3, LEAF, LEAF]},
        {"right": [LEAF, LEAF, LEAF]},
        {"left": [1, 0, LEAF], "right": [2, 2, LEAF]},
        {"feature": [-5, 0, 0]},
        {"feature": [2, 0, 0]},
        {"feature": [0.5, 0, 0]},
        {"sizes": [2, 1]},
        {"sizes": [4, -1]},
        {"threshold": [0.0]},
    ],
)
def test_a_damaged_tree_is_never_walked(damage):
    def scores(**changes):
        parts = {"sizes": [3], "feature": [1, 0, 0], "threshold": [0.5, 0, 0]}
        parts |= {"left": [1, LEAF, LEAF], "right": [2, LEAF, LEAF], "values": [[0], [10], [20]]}
        arrays = {name: np.array(part) for name, part in (parts | changes).items()}
        return Trees(**arrays, outputs=1).scores(np.array([[9, 0.5], [0, 0.6]]))

    assert scores().tolist() == [[10], [20]]
    with pytest.raises(ValueError, match="tree"):
        scores(**damage)


def test_an_oversized_file_is_refused_unread(saved, tmp_path, monkeypatch):
    (huge := tmp_path / "huge.model").write_bytes(saved.read_bytes())
    os.truncate(huge, 2_000_000_000)
    with pytest.raises(MkreportError, match=r"too large.*2,000 MB.*1,000 MB"):
        mkreport.load_model(huge)
    monkeypatch.setattr(model_file, "_MOST_BYTES", saved.stat().st_size + 1)
    monkeypatch.setattr(zipfile.ZipFile, "open", None)
    with pytest.raises(MkreportError, match="too large"):
        mkreport.load_model(saved)
