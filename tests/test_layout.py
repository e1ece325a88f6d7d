"""What import-linter does not see."""

import ast
from collections import Counter
from graphlib import TopologicalSorter

from tests.support import ROOT

PATHS = {
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "src").rglob("*.py")
}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            for name in node.names:
                module = f"{node.module}.{name.name}"
                yield module if module in PATHS else node.module


def test_no_modules_import_each_other_in_a_circle():
    graph = {module: set(imported_by(path)) & PATHS.keys() for module, path in PATHS.items()}
    assert set(TopologicalSorter(graph).static_order()) == set(PATHS)


def test_a_folder_can_be_taken_in_at_a_glance():
    modules = Counter(path.parent for path in PATHS.values() if path.name != "__init__.py")
    assert max(modules.values()) <= 16
