"""The rules of docs/architecture.md that import-linter cannot state."""

import ast
from pathlib import Path

import facegraph

SOURCE = Path(facegraph.__file__).parent
SERVICES = SOURCE / "services"


def imports(file):
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)


def test_only_a_packages_own_modules_import_its_modules():
    """`offline` is left out: each of its modules loads so much that a command imports only the one that it needs."""
    modules = {(file.parent.name, file.stem) for file in SERVICES.glob("*/*.py") if file.parent.name != "offline"}
    modules.remove(("runs", "first"))  # it loads numba, which a web process that only asks for runs is spared
    crossing = [
        (file.name, *name[2:4])
        for file in SOURCE.rglob("*.py")
        for name in imports(file)
        if name[:2] == ["facegraph", "services"] and tuple(name[2:4]) in modules and file.parent != SERVICES / name[2]
    ]
    assert len(modules) > 50 and crossing == []


def test_each_package_says_what_it_owns():
    packages = list(SERVICES.glob("*/__init__.py"))
    assert len(packages) > 20
    assert [file.parent.name for file in packages if not ast.get_docstring(ast.parse(file.read_text("utf-8")))] == []
