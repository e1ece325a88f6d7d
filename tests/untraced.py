"""A pytest plugin that pauses coverage inside the libraries that tracing slows most."""

import pkgutil
import sys
from contextlib import contextmanager

import pytest

SLOW_CALLS = (
    "jinja2:Environment.compile",
    "matplotlib.figure:Figure.savefig",
    "weasyprint:HTML.render",
    "weasyprint:Document.write_pdf",
    "fontTools.ttLib:TTFont.save",
    "sklearn.ensemble:HistGradientBoostingClassifier.fit",
    "sklearn.ensemble:HistGradientBoostingRegressor.fit",
)


@contextmanager
def untraced():
    tracer = sys.gettrace()
    sys.settrace(None)
    try:
        yield
    finally:
        sys.settrace(tracer)


@pytest.fixture(autouse=True, scope="session")
def slow_calls_untraced():
    with pytest.MonkeyPatch.context() as patch:
        with untraced():
            for name in SLOW_CALLS:
                owner, _, method = name.rpartition(".")
                patch.setattr(
                    pkgutil.resolve_name(owner), method, untraced()(pkgutil.resolve_name(name))
                )
        yield
