import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from jinja2 import FileSystemLoader

from mkreport.cli.side_renderer import SideRenderer, _prepare
from mkreport.progress import Progress
from mkreport.render.environment import _shared_environment
from mkreport.results.storage import to_json
from tests.support import numbers, quick

pytestmark = pytest.mark.slow


def test_rendering_loads_no_template_that_the_warm_up_has_loaded(monkeypatch):
    report = quick(numbers(60))
    loaded, get_source = [], FileSystemLoader.get_source

    def counted(self, environment, name):
        loaded.append(name)
        return get_source(self, environment, name)

    monkeypatch.setattr(FileSystemLoader, "get_source", counted)
    _shared_environment.cache_clear()
    _prepare()
    assert "report.html" in loaded
    loaded.clear()
    report.to_html()
    assert loaded == []


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_build_leaves_no_temporary_file(sales, tmp_path, jobs):
    (temporary := tmp_path / "temporary").mkdir()
    command = [sys.executable, "-m", "mkreport", sales, "-t", "y", "-m", "ols", "--brief"]
    environment = {**os.environ, "TMPDIR": str(temporary)}
    subprocess.run([*command, "-f", "pdf", "-q", "-j", jobs], check=True, env=environment)
    assert Path("reports/sales.pdf").exists() and not list(temporary.iterdir())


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
