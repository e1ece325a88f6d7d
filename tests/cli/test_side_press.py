from jinja2 import Environment

from mkreport.cli.side_press import _preparations
from mkreport.render.environment import _shared_environment
from tests.support import numbers, quick


def test_rendering_compiles_no_template_that_the_warm_up_has_compiled(monkeypatch):
    report = quick(numbers(60))
    compiled, compile_source = [], Environment.compile

    def counted(self, source, name=None, *arguments):
        compiled.append(name)
        return compile_source(self, source, name, *arguments)

    monkeypatch.setattr(Environment, "compile", counted)
    _shared_environment.cache_clear()
    list(_preparations("regression"))
    assert "report.html" in compiled
    compiled.clear()
    report.to_html()
    assert compiled == []
