"""Reads the imports of the project's own source."""

import ast
import importlib.util
from xml.etree import ElementTree

import pytest


def _imports(module, source):
    """Absolute names of all that a module imports, also inside functions and by ``import_module("name")``."""
    package = module.rpartition(".")[0]
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("import_module") and node.args:
            name = node.args[0]
            if isinstance(name, ast.Constant):
                yield importlib.util.resolve_name(name.value, package)


@pytest.fixture(scope="session")
def imports_of():
    return lambda module, source: set(_imports(module, source))


@pytest.fixture(scope="session")
def source_imports(repository, imports_of):
    """Maps each source module to its imports. A folder's own module is named ``folder.__init__``."""
    modules = {
        ".".join(path.relative_to(repository).with_suffix("").parts): path
        for package in ("carla_sensor_sim", "carla_aeb_braking")
        for path in sorted((repository / package).rglob("*.py"))
    }
    return {module: imports_of(module, path.read_text("utf-8")) for module, path in modules.items()}


@pytest.fixture(scope="session")
def manifest(repository):
    return ElementTree.parse(repository / "package.xml")
