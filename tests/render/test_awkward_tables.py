"""Users' text stays text, and no table gets past with anything but a report or a message."""

import json
import re
from html import escape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mkreport
from mkreport.results.report import FORMAT
from mkreport.results.storage import to_json
from tests.prose import without_drawings
from tests.support import classes, cli, printed_text, quick, visible_text

NAMES = [
    "cost $5 to $10",
    "_x",
    "R&D",
    "<b>bold</b>",
    "{{ 1 }}",
    "q\"uo'te",
    "价格",
    "מחיר",
    "ok ✅",
    "a\x1b[31m\x07b",
    "url(#a)",
    "\\alpha",
]


def awkward_table(seed):
    generator = np.random.default_rng(seed)
    rows = int(generator.choice([20, 23, 40, 90]))
    kinds = [
        lambda: generator.normal(size=rows) * 10.0 ** generator.choice([-9, 0, 0, 12]),
        lambda: generator.integers(generator.choice([2, 3, 15]), size=rows),
        lambda: np.exp(4 * generator.normal(size=rows)),
        lambda: 1e9 + generator.normal(size=rows),
        lambda: np.where(np.arange(rows) == generator.integers(rows), 1.5, 0.0),
        lambda: generator.choice(NAMES[:4], rows, p=[0.8, 0.14, 0.04, 0.02]),
        lambda: generator.choice(NAMES[4:7], rows),
    ]
    names = generator.choice(NAMES, generator.integers(2, 6), replace=False)
    frame = pd.DataFrame({name: kinds[generator.integers(len(kinds))]() for name in names})
    if generator.random() < 0.4:
        frame["copy"] = frame[names[0]]
    frame[names[1:]] = frame[names[1:]].mask(
        generator.random((rows, len(names) - 1)) < generator.choice([0, 0.2, 0.95])
    )
    frame["when"] = np.arange(rows) // 3
    extras = [
        {},
        {},
        {"holdout": 0.3},
        {"group": "when"},
        {"time": "when"},
        {"time": "when", "holdout": 0.25},
        {"segments": [names[1]]},
        {"predictions": [names[1]]},
    ]
    return frame, {"target": names[0], **extras[generator.integers(len(extras))]}


def report_or_message(seed, draw):
    frame, options = awkward_table(seed)
    try:
        report = mkreport.analyze(frame, repeats=1, folds=3, pruning={"folds": 3}, **options)
    except mkreport.MkreportError:
        return
    assert not [model.failure for model in report.results.models.values() if model.failure]
    assert json.loads(to_json(report.results))["format"] == FORMAT
    html = report.to_html() if draw else without_drawings(report)
    assert not re.search(r"\b(nan|inf)\b|\x1b", visible_text(html))
    assert "<b>bold</b>" not in html


@pytest.mark.slow
@settings(max_examples=30)
@given(st.integers(0, 10**6))
def test_an_awkward_table_gives_a_report_or_a_message(seed):
    report_or_message(seed, draw=seed % 3 == 0)


@pytest.mark.slow
def test_users_text_is_printed_as_typed():
    frame = classes(labels=("<=50K", "$$"), cuts=(20,)).rename(
        columns={"a": "cost $5 to $10", "b": "_x", "c": "R&D"}
    )
    title, footer = "</style><script>{{ 1 }}", '"} body { display: none }'
    options = {
        "title": title,
        "style": {"footer": footer, "sections": ["summary", "drivers", "tree"]},
    }
    report = quick(frame, models=["logistic", "tree"], repeats=1, **options)
    html = report.to_html()
    drawings = "".join(re.findall(r"<svg.*?</svg>", html, flags=re.S))
    printed = "".join("".join(printed_text(report.to_pdf())).split())
    assert "<script>" not in html
    for text in ("cost $5 to $10", "_x", "R&D", "<=50K", "$$"):
        assert f">{escape(text)}<" in drawings
    for text in ("cost $5 to $10", "_x", "R&D", "<=50K", "$$", title, footer):
        assert "".join(text.split()) in printed


def test_a_script_with_no_font_gives_one_notice_and_every_figure():
    plain = classes()
    plain.to_csv("plain.csv", index=False)
    plain.rename(columns={"a": "价格 \U00010d00", "b": "מחיר"}).to_csv("odd.csv", index=False)
    outcome = cli("plain.csv", "odd.csv", "-t", "y", "-m", "logistic", "-f", "html")
    assert outcome.exit_code == 0
    assert len(outcome.stderr.splitlines()) <= 1
    counts = [
        Path(f"reports/{name}.html").read_text("utf-8").count("<svg") for name in ("plain", "odd")
    ]
    assert counts[0] == counts[1]


def test_a_class_with_one_row_is_pointed_out():
    frame = classes(61).assign(y=["a"] * 30 + ["b"] * 30 + ["c"])
    report = mkreport.analyze(frame, target="y", repeats=1)
    assert "“rare class 1” has 1 row." in visible_text(without_drawings(report))
    assert not any(model.failure for model in report.results.models.values())
