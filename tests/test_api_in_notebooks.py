import doctest
import inspect
import os
import re
import subprocess
import sys

import pytest

import mkreport

pytestmark = pytest.mark.slow


def test_an_editor_can_show_what_every_option_does():
    arguments = inspect.getdoc(mkreport.analyze).partition("Args:")[2].partition("Raises:")[0]
    explained = re.findall(r"^    (\w+): \S", arguments, re.M)
    assert sorted(explained) == sorted(inspect.signature(mkreport.analyze).parameters)
    (example,) = doctest.DocTestFinder().find(mkreport.analyze)
    assert doctest.DocTestRunner().run(example).failed == 0


@pytest.mark.parametrize(("backend", "kept"), [("not_installed", None), ("pdf", "pdf")])
def test_figures_load_whatever_backend_is_named_and_leave_it_to_the_caller(backend, kept):
    code = "import os, mkreport.render.figures.canvas, matplotlib as m"
    code += "; print(os.environ['MPLBACKEND'], m.get_backend(auto_select=False))"
    environment = {**os.environ, "MPLBACKEND": backend}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed == f"{backend} {kept}\n"
