import pytest
from jinja2 import Environment

from mkreport.render import environment


@pytest.fixture
def rendered(tmp_path, monkeypatch):
    """Renders a template as a new process would, and says whether it had to be compiled."""
    compiled, compile_source = [], Environment.compile

    def counted(self, *arguments):
        compiled.append(True)
        return compile_source(self, *arguments)

    def render(**overrides):
        compiled.clear()
        fresh = environment._shared_environment.__wrapped__(tuple(overrides.items()))
        return fresh.get_template("page").render(name="<a>"), bool(compiled)

    monkeypatch.setattr(Environment, "compile", counted)
    monkeypatch.setattr(environment, "TEMPLATES", str(tmp_path))
    (tmp_path / "page").write_text("One {{ name }}")
    return render


def test_a_template_is_compiled_again_only_after_a_change(rendered, tmp_path, monkeypatch):
    assert [rendered(), rendered()] == [("One &lt;a&gt;", True), ("One &lt;a&gt;", False)]
    (tmp_path / "page").write_text("Two")
    assert [rendered(), rendered()] == [("Two", True), ("Two", False)]
    monkeypatch.setattr("jinja2.__version__", "9")
    assert rendered() == ("Two", True)


def test_a_users_template_is_never_kept(rendered, tmp_path):
    assert rendered(page="Secret") == ("Secret", True)
    assert not (tmp_path / "__pycache__").exists()


def test_an_installation_that_cannot_be_written_to_renders_all_the_same(rendered, tmp_path):
    (tmp_path / "__pycache__").symlink_to(tmp_path / "nowhere" / "at all")
    assert [rendered(), rendered()] == [("One &lt;a&gt;", True)] * 2
