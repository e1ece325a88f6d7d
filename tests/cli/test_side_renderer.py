import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from jinja2 import Environment

from mkreport.cli.side_renderer import SideRenderer, _prepare
from mkreport.progress import Progress
from mkreport.render.environment import _shared_environment
from mkreport.results.storage import to_json
from tests.support import numbers, quick

pytestmark = pytest.mark.slow


def test_rendering_compiles_no_template_that_the_warm_up_has_compiled(monkeypatch):
    report = quick(numbers(60))
    compiled, compile_source = [], Environment.compile

    def counted(self, source, name=None, *arguments):
        compiled.append(name)
        return compile_source(self, source, name, *arguments)

    monkeypatch.setattr(Environment, "compile", counted)
    _shared_environment.cache_clear()
    _prepare()
    assert "report.html" in compiled
    compiled.clear()
    report.to_html()
    assert compiled == []


def test_the_first_process_renders_if_the_second_dies():
    results = quick(numbers(60), repeats=1).results
    with closing(SideRenderer()) as renderer:
        renderer.warm_up(["html"])
        (worker,) = renderer._workers
        worker.kill()
        assert renderer.render(results, ["json"], Progress()) == {"json": to_json(results)}


def test_files_named_like_standard_modules_and_a_notebooks_backend_do_no_harm(sales):
    for module in ("random", "signal", "select"):
        Path(f"{module}.py").write_text("open('imported', 'w')")
    command = [Path(sys.executable).with_name("mkreport"), sales, "-t", "y", "-m", "ols"]
    done = subprocess.run(
        [*command, "-f", "html", "-q", "-j", "2"],
        capture_output=True,
        check=False,
        env={**os.environ, "MPLBACKEND": "module://matplotlib_inline.backend_inline"},
    )
    assert (done.returncode, done.stderr, Path("imported").exists()) == (0, b"", False)
