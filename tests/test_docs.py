"""The manual's examples run, and it names everything that is public."""

import email
import email.policy
import inspect
import os
import re
import shlex
import socket
import subprocess
import sys
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from aiosmtpd.controller import Controller

import mkreport
from mkreport.catalog import BUILT_INS
from mkreport.cli.options import GROUPS
from mkreport.metrics import METRICS
from mkreport.results.report import Results
from mkreport.sections import Section
from mkreport.sections.checks import all_checks
from mkreport.spec import schema
from tests.reading.savers import csv_of, folder_of, sqlite_of
from tests.support import ROOT, cli, numbers, process

pytestmark = pytest.mark.slow

PAGES = {path.name: path for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
FENCED = re.compile(r"^```(\w+)\n(.*?)^```", re.M | re.S)
FILE_NAME = re.compile(r"(?:#|/\*|\{#) ([\w./-]+\.\w+)(?: \*/| #\})?\n")
TABLES = {
    "Top level": schema.Spec,
    "`[data]`": schema.DataSpec,
    "`[columns.NAME]`": schema.ColumnSpec,
    "`[evaluation]`": schema.EvaluationSpec,
    "`[models.NAME]`": schema.ModelSpec,
    "`[decision]`": schema.DecisionSpec,
    "`[pruning]`": schema.PruningSpec,
    "`[gates]`": schema.GatesSpec,
    "`[history]`": schema.HistorySpec,
    "`[style]`": schema.StyleSpec,
}


def text_of(page):
    return PAGES[page].read_text(encoding="utf-8")


def first_column(page, heading):
    section = text_of(page).partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    cells = re.findall(r"^\| (`.*?) \|", section, re.M)
    return [name for cell in cells for name in re.findall("`(.*?)`", cell)]


@pytest.fixture
def users_files():
    """The files that the manual speaks of."""
    frame, rows = numbers(120), np.arange(120)
    old, new = frame.y + 2 * frame.c, frame.y + frame.c[::-1].to_numpy() / 2
    frame[["a", "region"]].assign(actual=frame.y, old=old, new=new).to_csv("scored.csv")
    sales = frame.rename(columns={"a": "price", "b": "visitors", "y": "revenue"})
    weeks = pd.date_range("2026-01-05", periods=30, freq="7D").repeat(4)
    sales.assign(week=weeks, store=rows % 4, invoice_total=frame.y + frame.c).to_csv("sales.csv")
    folder_of({"2026-01.csv": csv_of(sales[:60]), "2026-02.csv": csv_of(sales[60:])})
    sqlite_of("shop.db", sales=sales.assign(id=rows))
    later = sales.assign(week="2026-08-03", store=0, invoice_total=20)
    later.drop(columns="revenue").head(8).to_csv("next_week.csv")
    loans = numbers(300)
    risk = 1 / (1 + np.exp(-loans.a))
    loans = pd.DataFrame({"income": loans.b, "debt": loans.a, "defaulted": (loans.y > 21) * 1})
    loans.assign(age=20 + np.arange(300) % 50, risk=risk, points=700 - 200 * risk).to_csv(
        "loans.csv"
    )
    plans = ["basic", "plus", "pro"]
    chances = pd.DataFrame(0.1 + 0.7 * np.eye(3)[rows % 3], columns=plans).add_prefix("guess_")
    chances.assign(plan=np.array(plans)[(rows + (rows % 5 == 0)) % 3]).to_csv("plans.csv")
    Path("logo.svg").write_bytes((ROOT / "tests/fixtures/format-1/logo.svg").read_bytes())


def save_named_blocks(page):
    """Return the other blocks, and the specs that were saved."""
    rest, specs = [], []
    for language, code in FENCED.findall(text_of(page)):
        if named := FILE_NAME.match(code):
            Path(named[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(named[1]).write_text(code, encoding="utf-8")
            specs += [named[1]] * (language == "toml")
        else:
            assert language != "toml", "start each spec with its file's name"
            rest.append((language, code))
    return rest, specs


def run_command(line):
    command, _, redirected = line.partition(" > ")
    words = shlex.split(command, comments=True)[1:]
    # A PDF is most of a build's time, so one is made only where the example is about it.
    is_plain = not {"-f", "--brief", "--print-spec"} & set(words)
    done = cli(*words, *["-f", "html", "-f", "json"] * is_plain)
    assert done.exit_code == 0, f"{line}\n{done.output}"
    if redirected:
        Path(redirected).write_bytes(done.stdout_bytes)


@pytest.mark.parametrize("page", PAGES)
def test_a_pages_examples_run(page, users_files):
    blocks, specs = save_named_blocks(page)
    names, commands = {}, []
    for language, code in blocks:
        if language == "python":
            exec(code, names)
        # The tests of the workers start a cluster of their own.
        for line in re.findall(r"^mkreport (?!.*--scheduler).*", code, re.M):
            commands.append(line)
            run_command(line)
    for spec in specs:
        if not any(spec in line for line in commands):
            run_command(f"mkreport {spec} -f json")


def test_the_weekly_recipe_emails_the_pdf_and_reports_a_failed_gate(users_files):
    save_named_blocks("scheduling.md")
    spec = Path("weekly.toml")
    spec.write_text(spec.read_text().replace("r2 >= 0.4", "r2 >= 0.99"))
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


@pytest.mark.parametrize("heading", TABLES)
def test_every_spec_key_is_documented(heading):
    tables = {name.strip("`[]").partition(".")[0] for name in TABLES}
    assert set(first_column("spec.md", heading)) == set(TABLES[heading].model_fields) - tables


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
    assert first_column("methods.md", "Checks") == list(all_checks())
    assert first_column("methods.md", "Models") == list(BUILT_INS)
    assert all(f"`{key}`" in text_of("methods.md") for key in METRICS)
    assert first_column("styling.md", "Sections") == list(get_args(Section))
    assert set(first_column("results.md", "Fields")) == set(Results.model_fields)
    templates = "".join(path.read_text("utf-8") for path in ROOT.glob("templates/**/*.html"))
    for block in re.findall(r"{% block (\w+)", templates):
        assert f"`{block}`" in text_of("styling.md").partition("## Templates")[2]


def test_analyze_takes_the_options_that_its_page_lists():
    listed = set(first_column("python.md", "`analyze(source, **options)`"))
    keys = {*schema.DataSpec.model_fields, *schema.EvaluationSpec.model_fields} - {"path"}
    assert set(inspect.signature(mkreport.analyze).parameters) == {"source", *listed, *keys}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    links = re.findall(r'(?:\]\(|src="|href=")(?!https:)([^)"]+)', text_of(page))
    for file, _, anchor in (link.partition("#") for link in links):
        target = PAGES[page].parent / file if file else PAGES[page]
        assert target.is_file(), file
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
