import contextlib
import json
import os
import pty
import shlex
import subprocess
from pathlib import Path

import pytest

import mkreport
from tests.support import COMMAND, classes, cli, numbers, process

QUICK = ("-t", "y", "-m", "ols", "-f", "json")


def saved(name="sales"):
    return json.loads(Path(f"reports/{name}.json").read_bytes())


@pytest.mark.slow
def test_a_bare_environment_and_a_second_build_give_the_same_bytes():
    numbers().rename(columns={"y": "größe"}).to_csv("sales.csv", index=False)
    Path("s.toml").write_text(
        '[data]\npath = "sales.csv"\ntarget = "größe"\n[models.ols]\n'
        '[style]\nsections = ["summary", "fit"]',
        encoding="utf-8",
    )
    epoch = {"SOURCE_DATE_EPOCH": "1700000000"}
    bare = {"HOME": None, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    quiet = process(
        "s.toml", "-q", "-o", "one", "-j", 2, env=epoch | bare, stdin=subprocess.DEVNULL
    )
    assert (quiet.returncode, quiet.stdout, quiet.stderr) == (0, "", "")
    spoken = process("s.toml", "-o", "two", "-j", 1, env=epoch | {"PYTHONIOENCODING": "ascii"})
    assert (spoken.returncode, spoken.stderr) == (0, "")
    assert spoken.stdout.startswith("Use linear regression.") and "Wrote two/s.pdf" in spoken.stdout
    for name in ("s.html", "s.pdf", "s.json"):
        assert Path("one", name).read_bytes() == Path("two", name).read_bytes()
    assert str(Path.cwd()) not in Path("one/s.json").read_text("utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("flag", ["--help", "--version", "--no-such-flag"])
def test_information_imports_no_scientific_library(flag):
    done = process(flag, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "pandas", "scipy", "sklearn", "matplotlib", "weasyprint"}


def test_help_and_list():
    text = cli("--help").stdout
    assert text.index("mkreport diabetes") < text.index("What to predict:") < text.index("Reading:")
    lines = {line.split()[0]: line for line in cli("--list").stdout.splitlines() if line}
    assert {"penguins-species", "mape_centered"} <= set(lines)
    assert "only by name" in lines["forest"]
    assert "added by --time" in lines["last_value"]


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (("diabetis",), 1, "Did you mean 'diabetes'"),
        (("none.csv", "-t", "y"), 1, "none.csv: there is no such file"),
        (("sales.csv",), 1, "--target"),
        (("sales.csv", "-t", "regoin"), 1, "Did you mean 'region'"),
        (("sales.csv", "-t", "y", "-m", "laso"), 1, "Did you mean 'lasso'"),
        (("sales.csv", *QUICK, "-o", "sales.csv/out"), 1, "cannot write to 'sales.csv/out'"),
        ((), 2, "Name a SOURCE"),
        (("sales.csv", "--folds", "1"), 2, "--folds"),
        (("sales.csv", "--gate", "r2 is big"), 2, "cannot read the gate"),
        (("sales.csv", "./sales.csv", "-t", "y"), 2, "would both be named 'sales'"),
        (("old.json", "--seed", "1"), 2, "--seed does not apply to saved results"),
    ],
)
def test_bad_input_gets_one_message(sales, arguments, code, message):
    outcome = cli(*arguments)
    assert (outcome.exit_code, outcome.stdout) == (code, "")
    assert message in outcome.stderr
    assert code == 2 or len(outcome.stderr.splitlines()) == 1
    assert not Path("reports").exists()


def test_one_failure_does_not_stop_the_rest_and_outranks_a_gate(sales):
    outcome = cli("none.csv", sales, *QUICK, "--gate", "r2 > 0.99")
    assert outcome.exit_code == 1
    assert saved()["gates"][0].items() >= {"expression": "r2 > 0.99", "passed": False}.items()


def test_users_text_cannot_steer_the_terminal():
    classes().rename(columns={"y": "[red]y\x1b[2J\x07"}).to_csv("t.csv", index=False)
    outcome = cli("t.csv", "-t", "[red]y\x1b[2J", "-m", "logistic", "-f", "json")
    assert "[red]y" in outcome.stdout
    assert not {"\x1b", "\x07"} & set(outcome.output)


@pytest.mark.slow
def test_without_pango_the_other_formats_are_still_written(sales):
    Path("stand_in").mkdir()
    Path("stand_in/weasyprint.py").write_text("print('banner')\nraise OSError('no pango')")
    done = process(sales, "-t", "y", "-m", "ols", "-v", env={"PYTHONPATH": "stand_in"})
    assert (done.returncode, "banner" in done.stdout) == (1, False)
    assert done.stderr.index("Pango was not found") < done.stderr.index("Fitting models")
    assert "pango" in done.stderr.splitlines()[-1].partition("Install it with: ")[2]
    assert sorted(path.suffix for path in Path("reports").glob("[!.]*")) == [".html", ".json"]


@pytest.mark.slow
def test_a_terminal_sees_the_stages(sales):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(
        [*COMMAND, sales, *QUICK], stderr=theirs, stdout=subprocess.DEVNULL, env=environment
    ):
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert b"sales.csv: Fitting models" in shown


def test_a_printed_spec_and_the_stated_command_rebuild_the_same_report(sales, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    flags = (
        *QUICK,
        "--exclude",
        "c",
        "--holdout",
        0.25,
        "--na=-1",
        "--title",
        'A "b"',
        "--gate",
        "r2 > 0",
    )
    printed = cli(sales, *flags, "--print-spec").stdout
    assert "# folds = 5  # Cross-validation folds" in printed and not Path("reports").exists()
    Path("sales.toml").write_text(printed, encoding="utf-8")
    cli(sales, *flags)
    direct = saved()
    assert cli("sales.toml", "-f", "json").exit_code == 0
    assert {**saved(), "command": None} == {**direct, "command": None}
    assert cli(*shlex.split(direct["command"])[1:], "-f", "json").exit_code == 0
    assert saved() == direct


def test_the_api_and_the_command_agree(sales):
    cli(sales, *QUICK, "-m", "tree", "--repeats", 1, "--segment", "region")
    for source in (sales, numbers()):
        report = mkreport.analyze(
            source, target="y", models=["ols", "tree"], repeats=1, segments=["region"]
        )
        ours = report.results.model_dump(mode="json")
        for key in ("scores", "comparison", "pruning", "findings", "drivers", "segments", "fit"):
            assert ours[key] == saved()[key]
