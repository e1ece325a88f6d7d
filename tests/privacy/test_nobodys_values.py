"""Values are planted in generated tables, and then looked for in everything that is written."""

import json
import os
import re
import zipfile
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin

import mkreport
from mkreport.dataset.identities import StandIns
from mkreport.reading.sources.statements import masked
from tests.reading.savers import sqlite_of
from tests.support import classes, cli, finding, numbers, printed_text, quick, read, visible_text

ROWS = 144
TASKS = ("regression", "binary", "multiclass")


def planted(task, seed):
    """A table, and by kind the values that only one person in it has."""
    generator = np.random.default_rng(seed)

    def word():
        return "".join(generator.choice(list("bcdfghklmnpqrstvwz"), 9)).capitalize()

    names = [f"{word()} {word()}" for _ in range(8)]
    person, years = generator.integers(8, size=ROWS), generator.uniform(1, 30, ROWS).round(5)
    title = generator.choice(["clerk", "analyst", "engineer"], ROWS).astype(object)
    pay = 30_000 + 1_500 * years + 4_000 * person + generator.normal(0, 2_000, ROWS)
    pay = 10 * pay.round() + generator.integers(1, 10, ROWS)
    pay[0], title[0] = pay[0] + 900_000, word()
    absent = generator.integers(0, 40, ROWS).astype(str).astype(object)
    absent[7] = f"call {word()}"
    secrets = {
        "name": [part for name in names for part in name.split()],
        "level": [title[0]],
        "cell": [absent[7].split()[1]],
        "literal": [word(), "918273645"],
        "number": [f"{value:.5f}" for value in years if round(value, 4) != value],
    }
    y = pay
    if task == "regression":
        secrets["target"] = [f"{value:.0f}" for value in pay]
    else:
        labels = ["low", "high"] if task == "binary" else ["low", "middle", "high"]
        y = pd.qcut(pay, len(labels), labels).to_numpy(object)
    if task == "multiclass":
        y[[1, 50, 90]] = word()
        secrets["target"] = [y[1]]
    columns = {"years": years, "title": title, "absent": absent, "y": y}
    return pd.DataFrame({"handled_by": np.array(names)[person], **columns}), secrets


def text_of(path):
    content = path.read_bytes()
    if path.suffix == ".pdf":
        return " ".join(printed_text(content))
    if path.suffix == ".docx":
        with zipfile.ZipFile(path) as package:
            parts = [name for name in package.namelist() if name.endswith((".xml", ".svg"))]
            return " ".join(package.read(name).decode() for name in parts)
    return unescape(
        re.sub(r"base64,[^\"')]*| (?:d|transform|x|y)=\"[^\"]*\"", "", content.decode())
    )


def kinds_found(path, secrets):
    text = re.sub(r"(?<=\d),(?=\d{3})", "", text_of(path))
    words = {word.removesuffix(".0") for word in re.findall(r"\d+(?:\.\d+)?|[A-Za-z]+", text)}
    return {kind for kind, values in secrets.items() if words.intersection(values)}


def two_weeks(task, seed, formats, show_rows=False):
    """The second week has other people and longer service, so that its drift is stored too."""
    secrets, output = {}, Path("reports")
    model = "ols" if task == "regression" else "logistic"
    Path("staff.toml").write_text(
        f'[data]\ndatabase = "sqlite:///t.db"\ntarget = "y"\nsegments = ["handled_by", "title"]\n'
        f"[evaluation]\nrepeats = 1\n[models.{model}]\n[models.tree]\n[history]\n"
        f"[style]\nshow_rows = {str(show_rows).lower()}\n"
    )
    for week in (0, 1):
        frame, new = planted(task, 2 * seed + week)
        sqlite_of(staff=frame[frame["years"] > 12 * week])
        text, number = new["literal"]
        query = f"SELECT * FROM staff WHERE title <> '{text}' AND years < {number} -- not {text}"
        flags = [f"-f{kind}" for kind in (formats if week else ["json"])]
        done = cli("staff.toml", "--query", query, *flags)
        assert done.exit_code == 0, done.output
        assert new["cell"][0] in done.output
        secrets = {kind: [*values, *secrets.get(kind, ())] for kind, values in new.items()}
    files = [path for path in output.rglob("*.*") if not path.name.startswith(".")]
    found = {path.relative_to(output).as_posix(): kinds_found(path, secrets) for path in files}
    return found, set(secrets)


@pytest.mark.parametrize(("seed", "task"), list(enumerate(TASKS)))
def test_no_planted_value_is_in_any_output(seed, task):
    found, _ = two_weeks(task, seed, ["html", "pdf", "docx", "json"])
    assert len(found) == 7  # with the index, and two runs in the history
    assert not any(found.values()), found


def test_the_search_finds_them_with_show_rows():
    found, kinds = two_weeks("regression", 0, ["html", "pdf", "docx", "json"], show_rows=True)
    assert found["staff.json"] == kinds
    for page in ("staff.html", "staff.pdf", "staff.docx"):
        assert found[page] >= {"name", "cell", "literal", "target"}


@pytest.mark.parametrize("task", TASKS)
def test_show_rows_changes_no_score_verdict_or_prediction(task):
    frame, secrets = planted(task, 9)
    options = {"segments": ["handled_by"], "protected": ["title"], "holdout": 0.25, "repeats": 1}
    options |= {"decision": {"capacity": 9}, "positive": "high"} if task == "binary" else {}
    safe, shown = (quick(frame, show_rows=flag, **options) for flag in (False, True))
    for part in ("scores", "comparison", "verdict", "judgements", "checks"):
        assert getattr(safe.results, part) == getattr(shown.results, part)
    pd.testing.assert_frame_equal(safe.rows, shown.rows)
    pd.testing.assert_frame_equal(safe.predict(frame), shown.predict(frame))
    if task == "multiclass":
        assert secrets["target"][0] in shown.results.data.classes
        assert "rare class 1" in safe.results.data.classes


class Fussy(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        raise ValueError("cannot read 'Olga Dunne'")

    def predict(self, X):
        return np.zeros(len(X))


def test_an_estimators_message_is_for_the_terminal(sales):
    Path("s.toml").write_text(
        f'[data]\npath = "{sales}"\ntarget = "y"\n[models.ols]\n'
        f'[models.mine]\nestimator = "{__name__}:Fussy"\n'
    )
    done = cli("s.toml", "-f", "json", "-f", "html")
    assert "Olga Dunne" in done.output
    assert not any("Olga" in path.read_text() for path in Path("reports").glob("s.*"))
    assert finding(mkreport.load("reports/s.json"), "model_failed").reason == "ValueError"


def test_cells_are_given_by_their_lines_and_stay_out_of_the_command():
    frame = numbers().astype({"a": object, "b": object})
    frame.loc[3, "a"], frame.loc[5, "b"], frame.loc[9, "region"] = "ask Zoë", "ask Renée", "NORTH"
    frame.to_csv("t.csv", index=False, encoding="cp1252")
    done = cli(
        "t.csv", "-t", "y", "-m", "ols", "--na", "ask Renée", "--na=-999", "-fhtml", "-fjson"
    )
    assert "Zoë" in done.output
    page, stored = (Path(f"reports/t.{kind}").read_text("utf-8") for kind in ("html", "json"))
    assert not re.search("Zoë|Renée|NORTH", page + stored)
    for said in ("count as gaps. See line 5.", "See line 11.", "The encoding was a guess."):
        assert said in visible_text(page)
    assert "--na '?' --na=-999" in json.loads(stored)["command"]


@pytest.mark.parametrize(
    ("database", "query", "shown"),
    [
        (
            "sqlite",
            "SELECT a1 FROM t2 WHERE n='O''Neil' OR p>1.5e3",
            "SELECT a1 FROM t2 WHERE n=? OR p>?",
        ),
        (
            "sqlite",
            'SELECT "a b" FROM [t 1] WHERE n = "Olga"',
            'SELECT "a b" FROM [t 1] WHERE n = ?',
        ),
        ("sqlite", "SELECT * -- Olga's\nFROM t /* Pavel */ LIMIT 5", "SELECT * FROM t LIMIT ?"),
        (
            "postgresql",
            'SELECT * FROM "T" WHERE n IN ($x$Olga$x$)',
            'SELECT * FROM "T" WHERE n IN (?)',
        ),
        (
            "mysql",
            "SELECT * FROM `t 1` WHERE n = 'O\\'Neil' # Olga",
            "SELECT * FROM `t 1` WHERE n = ?",
        ),
        (
            "mssql",
            "SELECT * FROM t WHERE n = N'Olga' OR k = 0x4F",
            "SELECT * FROM t WHERE n = N? OR k = ?",
        ),
    ],
)
def test_a_querys_literals_are_masked(database, query, shown):
    assert masked(query, database, ["a b"]) == shown


@pytest.mark.parametrize(
    ("heading", "levels", "is_identifier"),
    [
        ("Line manager", ["Smith", "Jones", "Lee"], True),
        ("approvedBy", ["ab", "cd", "ef"], True),
        ("patient_name", ["Olga Dunne", "Dunne, P."], True),
        ("x", ["Olga Dunne", "Jan van Dijk", "É. Zola", "Ann O'Neil", "Li Na"], True),
        ("x", ["a@b.example", "c@b.example"], True),
        ("x", [f"k{n}" for n in range(40)], True),
        ("member", ["yes", "no"], False),
        ("product name", ["tea", "rice", "salt"], False),
        ("ProductName", ["tea", "rice", "salt"], False),
        ("customer type", ["new", "old", "trade"], False),
        ("city", ["New York", "San Jose", "Los Angeles", "El Paso", "Las Vegas"], False),
        ("hobby", ["chess", "golf", "judo"], False),
    ],
)
def test_which_columns_name_people(heading, levels, is_identifier):
    frame = numbers(240).assign(**{heading: np.resize(levels, 240)})
    assert (heading in StandIns.of(read(frame)).identifiers) == is_identifier


def test_a_supplied_score_shows_no_rows_own():
    frame = classes(300)
    frame["points"] = (600 + 40 * frame["a"] + frame["c"] / 7).round(6)
    results = quick(frame, predictions=["points"], decision={"capacity": 30}).results
    stored = set(re.findall(r"[\d.]+", results.model_dump_json()))
    assert stored.isdisjoint(map(str, frame["points"]))
    assert (frame["points"] >= results.decision.threshold).sum() == results.decision.flagged == 30
    given = results.models["points"].supplied
    assert given.lowest <= frame["points"].min() and frame["points"].max() <= given.highest


@pytest.mark.skipif(os.name != "posix", reason="file modes")
@pytest.mark.parametrize(("source", "expected"), [(0o600, 0o600), (0o440, 0o640), (0o666, 0o644)])
def test_new_csv_files_are_no_more_open_than_their_source(sales, source, expected):
    numbers(20, seed=1).drop(columns="y").to_csv("new.csv", index=False)
    Path("new.csv").chmod(0o666)
    Path(sales).chmod(source)
    usual = os.umask(0o022)
    try:
        cli(sales, "-t", "y", "-m", "ols", "-f", "json", "--rows", "--predict", "new.csv")
    finally:
        os.umask(usual)
    modes = {path.name: path.stat().st_mode & 0o777 for path in Path("reports").glob("sales*")}
    tables = dict.fromkeys(("sales-rows.csv", "sales-predictions.csv"), expected)
    assert modes == {"sales.json": 0o644, **tables}
