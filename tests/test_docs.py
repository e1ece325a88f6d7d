"""The manual's examples run, what it generates is current, and it names all that is public."""

import email
import email.policy
import inspect
import os
import re
import shutil
import socket
import subprocess
import sys
from difflib import SequenceMatcher
from pathlib import Path
from typing import get_args

import pytest
from aiosmtpd.controller import Controller

import mkreport
from mkreport.catalog import BUILT_INS
from mkreport.cli.options import GROUPS
from mkreport.metrics import METRICS
from mkreport.results.report import Results
from mkreport.sections import Section
from mkreport.spec import schema
from scripts.manual import FENCED, KEYS, PAGES, TABLES, UNWRITTEN, rows_under, with_output
from tests.benchmarks import page as simulation_page
from tests.support import ROOT, process

pytestmark = pytest.mark.slow


def text_of(page):
    return PAGES[page].read_text(encoding="utf-8")


def first_column(page, heading):
    rows = rows_under(heading, text_of(page))
    return [name for row in rows if row[0][0] == "`" for name in re.findall("`(.*?)`", row[0])]


def outputs_in(text):
    return [code.split() for _, mark, code in FENCED.findall(text) if mark]


@pytest.mark.parametrize("page", PAGES)
def test_a_pages_examples_run_and_print_what_it_shows(page):
    text = text_of(page)
    for shown, printed in zip(outputs_in(text), outputs_in(with_output(text)), strict=True):
        # The date differs, and under other library versions so may a figure or a close choice.
        words = ([word for word in each if not re.search(r"\d", word)] for each in (shown, printed))
        likeness = SequenceMatcher(None, *words, autojunk=False).ratio()
        assert likeness >= 0.75, f"run `make manual`; it now prints: {' '.join(printed)}"
    for spec in Path().glob("*.toml"):
        assert re.search(f"^mkreport {spec}", text, re.M), f"{spec} is never built"


def test_the_readme_quotes_the_honest_figure_and_the_naive_one():
    results = mkreport.analyze(ROOT / "data/visits.csv", target="score", models=["ols"]).results
    honest, naive = results.score("ols", "r2").value, results.plan.without.value
    quoted = re.findall(r"\*\*(\d+)%\*\*", text_of("README.md"))
    assert [int(each) / 100 for each in quoted] == pytest.approx([naive, honest], abs=0.01)


@pytest.mark.parametrize("page", TABLES)
def test_the_generated_tables_are_current(page):
    assert TABLES[page](text_of(page)) == text_of(page), "run `make manual`"
    assert UNWRITTEN not in text_of(page)


def test_a_new_check_or_flag_outdates_its_table():
    for page, name in (("warnings.md", "`tie`"), ("spec.md", "`--accept`")):
        without = re.sub(rf"^\| {name} .*\n", "", text_of(page), flags=re.M)
        assert f"| {name} |" not in without and f"| {name} |" in TABLES[page](without)


def test_each_simulation_has_its_table_and_only_a_full_run_writes_it(monkeypatch):
    code = "".join(path.read_text("utf-8") for path in ROOT.glob("tests/benchmarks/*.py"))
    headings = re.findall("^## (.*)", text_of("simulation.md"), re.M)
    assert sorted(re.findall(r'page\.write\(\s*"(.*?)"', code)) == sorted(headings)
    before = {heading: rows_under(heading, text_of("simulation.md")) for heading in headings}
    assert all(before.values())
    monkeypatch.setitem(PAGES, "simulation.md", Path(shutil.copy(PAGES["simulation.md"], ".")))
    for options, changed in ((["--trials=2"], {}), ([], {"Drift": [["Steady", "1%"]]})):
        monkeypatch.setattr(sys, "argv", ["drift", *options])
        simulation_page.write("Drift", [("Steady", "1%")])
        assert {h: rows_under(h, text_of("simulation.md")) for h in headings} == before | changed


def test_the_weekly_recipe_emails_the_pdf_and_reports_a_failed_gate():
    shutil.copytree(ROOT / "docs/recipes", ".", dirs_exist_ok=True)
    spec = Path("weekly.toml")
    spec.write_text(spec.read_text().replace(">= 0.4", ">= 0.99").replace("../..", str(ROOT)))
    received = []

    class Inbox:
        async def handle_DATA(self, server, session, envelope):
            received.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = Controller(Inbox(), hostname="127.0.0.1", port=port)
    environment = {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
        "MAIL_FROM": "reports@example.com",
        "MAIL_TO": "team@example.com",
        "SMTP_HOST": "127.0.0.1",
        "SMTP_PORT": str(port),
        "SMTP_USER": "",
        "SMTP_PASSWORD": "",
    }
    server.start()
    try:
        done = subprocess.run(
            ["sh", "weekly.sh"], env=environment, capture_output=True, text=True, check=False
        )
    finally:
        server.stop()
    assert (done.returncode, done.stdout) == (3, ""), done.stderr
    assert "r2 >= 0.99" in done.stderr
    (message,) = received
    (attachment,) = message.iter_attachments()
    assert "a gate failed" in message["Subject"]
    assert message["Date"].datetime.tzinfo and message["Message-ID"].endswith("@example.com>")
    assert attachment.get_content() == Path("reports/weekly.pdf").read_bytes()


@pytest.mark.parametrize("heading", KEYS)
def test_every_spec_key_is_documented(heading):
    tables = {name.strip("`[]").partition(".")[0] for name in KEYS} | {"commentary"}
    keys = {name for name in first_column("spec.md", heading) if name[0] != "-"}
    assert keys == set(KEYS[heading].model_fields) - tables


def test_every_flag_is_documented_and_no_other():
    flags = {flag for options in GROUPS.values() for option in options for flag in option.opts}
    assert set(re.findall(r"`(--?[a-z][a-z-]*)`", text_of("spec.md"))) == flags
    for page in PAGES:
        assert set(re.findall(r"`(--[a-z-]+)", text_of(page))) <= flags


def test_help_gives_each_option_one_line_of_a_narrow_terminal():
    lines = process("--help", env={"COLUMNS": "80"}).stdout.splitlines()
    assert max(map(len, lines)) <= 80
    for option in (option for options in GROUPS.values() for option in options):
        assert any(option.opts[-1] in line and option.help in line for line in lines), option.name


def test_the_catalogs_are_documented():
    assert first_column("methods.md", "Models") == list(BUILT_INS)
    assert all(f"`{key}`" in text_of("methods.md") for key in METRICS)
    assert first_column("styling.md", "Sections") == list(get_args(Section))
    assert set(first_column("results.md", "Fields")) == set(Results.model_fields)
    templates = "".join(path.read_text("utf-8") for path in ROOT.glob("templates/**/*.html"))
    for block in re.findall(r"{% block (\w+)", templates):
        assert f"`{block}`" in text_of("styling.md").partition("## Templates")[2]


def test_the_python_page_lists_the_options_and_the_members():
    listed = set(first_column("python.md", "`analyze(source, **options)`"))
    keys = {*schema.DataSpec.model_fields, *schema.EvaluationSpec.model_fields} - {"path"}
    assert set(inspect.signature(mkreport.analyze).parameters) == {"source", *listed, *keys}
    members = {name.partition("(")[0] for name in first_column("python.md", "`Report`")}
    assert members == {name for name in vars(mkreport.Report) if name[0] != "_"}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    links = re.findall(r'(?:\]\(|src="|href=")(?!https:)([^)"]+)', text_of(page))
    for file, _, anchor in (link.partition("#") for link in links):
        target = PAGES[page].parent / file if file else PAGES[page]
        assert target.exists(), file
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
