"""Seeded tables, and short ways through the product, for the tests."""

import os
import re
import subprocess
import sys
from contextlib import closing
from functools import cache
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pypdfium2
from click.testing import CliRunner
from sklearn.linear_model import LogisticRegression

import mkreport
from mkreport.cli import main
from mkreport.dataset.loading import assembler
from mkreport.evaluation.evaluate import compare_models
from mkreport.plan.plan import plan_for
from mkreport.progress import Progress
from mkreport.spec.sources import job_for, job_for_frame, nested
from mkreport.tasks import task_for

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "mkreport"]


def numbers(rows=200, seed=0, noise=1.0):
    """y = 20 + 2a - b, and 1.5 more in the north; c is noise."""
    generator = np.random.default_rng(seed)
    a, b, c, errors = generator.normal(size=(4, rows)).round(4)
    region = generator.choice(["north", "south", "west"], rows)
    y = 20 + 2 * a - b + 1.5 * (region == "north") + noise * errors
    return pd.DataFrame({"a": a, "b": b, "c": c, "region": region, "y": y.round(4)})


def classes(rows=200, seed=0, labels=("no", "yes"), cuts=(20.5,), noise=1.0):
    frame = numbers(rows, seed, noise)
    return frame.assign(y=np.array(list(labels))[np.searchsorted(cuts, frame["y"])])


def counts(rows=600, seed=0, rate=1.0, frailty=0.5):
    """Overdispersed counts over `years`, whose `rate` rises with a and is double in the north."""
    generator, frame = np.random.default_rng([seed, 1]), numbers(rows, seed)
    frame["years"] = generator.uniform(0.1, 2, rows).round(2)
    frame["rate"] = rate * np.exp(0.4 * frame.a) * np.where(frame.region == "north", 2, 1)
    luck = generator.gamma(1 / frailty, frailty, rows)
    return frame.assign(y=generator.poisson(frame.rate * frame.years * luck))


def logistic_regression(penalty, **settings):
    """scikit-learn takes the penalty's strength from 1.10 on, and its inverse before."""
    if hasattr(LogisticRegression(), "alpha"):
        return LogisticRegression(alpha=penalty, **settings)
    return LogisticRegression(C=1 / penalty if penalty else np.inf, **settings)


def job_of(source, **options):
    overrides = nested({"target": "y", **options})
    if isinstance(source, pd.DataFrame):
        return job_for_frame(source, overrides)
    return job_for(str(source), overrides)


def read(source, **options):
    job = job_of(source, **options)
    return assembler(job, Progress())(job.spec, {})


def planned(source, **options):
    job = job_of(source, **options)
    assemble = assembler(job, Progress())
    return plan_for(job.spec, assemble(job.spec, {}), assemble)


def contest(source, **options):
    job = job_of(source, **options)
    return compare_models(job.spec, planned(source, **options), Progress())


def quick(frame, **options):
    """A report on the linear model alone, unless the options say otherwise."""
    target = options.setdefault("target", "y")
    if "predictions" not in options:
        is_number = frame[target].dtype.kind == "f" or frame[target].nunique() > 25
        options.setdefault("models", ["ols" if is_number else "logistic"])
    return mkreport.analyze(frame, **options)


@cache
def example(name):
    return mkreport.analyze(name)


def finding(report, code):
    return next((found for found in report.results.findings if found.code == code), None)


def cli(*arguments):
    """The command, within this process and with no second one."""
    words = ["--jobs", "1", *map(str, arguments)]
    return CliRunner().invoke(main, words, catch_exceptions=False)


def process(*arguments, env=None, **settings):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        text=True,
        check=False,
        env={key: value for key, value in {**os.environ, **(env or {})}.items() if value},
        **settings,
    )


def visible_text(html):
    """What a reader sees, outside the drawings."""
    html = re.sub(r"<(style|svg|title)\b.*?</\1>", " ", html, flags=re.S)
    html = re.sub(r"</?(?:a|b|i|code|sub|span)\b[^>]*>", "", html)
    return " ".join(unescape(re.sub(r"<[^>]+>", " ", html)).split())


def printed_text(pdf):
    """That of each page. PDFium marks a hyphen at the end of a line with U+FFFE."""
    with closing(pypdfium2.PdfDocument(pdf)) as pages:
        return [page.get_textpage().get_text_range().replace("\ufffe", "-") for page in pages]


def restyled(report, **changes):
    """The same results in another style, with no fitting."""
    style = report.results.style.model_copy(update=changes)
    return mkreport.Report(report.results.model_copy(update={"style": style}))


def task_of(class_count=0):
    name = "classification" if class_count else "regression"
    return task_for(name, "abcdefgh"[:class_count], 1 if class_count == 2 else None)


def unreviewed(results):
    """As if the supplied column were one of several, so that page one is not a validation's."""
    judgements = results.judgements.model_copy(update={"review": {}})
    return results.model_copy(update={"judgements": judgements})
