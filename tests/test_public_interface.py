"""The packages under plugins/, and the plugin pages of the docs, use only what outsiders may rely on."""

import ast
import importlib
import re
from pathlib import Path

import pytest

from lutbench import registry

ROOT = Path(__file__).parents[1]
PUBLIC = {base.partition(":")[0] for base in registry.KINDS.values()} | {
    f"lutbench.{name}" for name in ("cli", "errors", "lut", "media", "models", "ops", "testing")
}
# Modules that have no `__all__`.
EXPORTS = {
    "lutbench.cli": ["main"],
    "lutbench.errors": ["LutbenchError", "unknown"],
    "lutbench.inference.tuning": ["Tuner"],
}
SOURCES = [
    *(path for part in ("src", "tests") for path in sorted(ROOT.glob(f"plugins/*/{part}/**/*.py"))),
    ROOT / "docs/write-a-plugin.md",
    *sorted(ROOT.glob("docs/plugins/*.md")),
]


def used_names(code):
    """Each dotted name under lutbench that the code imports, or reaches through an imported module."""
    nodes, bound = list(ast.walk(ast.parse(code))), {}
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                name = f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
                bound[alias.asname or alias.name] = name
                yield name
    for node in nodes:
        if isinstance(node, ast.Attribute) and bound.get(ast.unparse(node.value)) in PUBLIC:
            yield f"{bound[ast.unparse(node.value)]}.{node.attr}"


def is_public(name):
    module, _, attribute = name.rpartition(".")
    return name in PUBLIC or (
        module in PUBLIC and attribute in (EXPORTS.get(module) or importlib.import_module(module).__all__)
    )


def private_names(code):
    return [name for name in used_names(code) if name.split(".")[0] == "lutbench" and not is_public(name)]


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: str(path.relative_to(ROOT)))
def test_only_the_public_interface_is_used(path):
    code = path.read_text("utf-8")
    if path.suffix == ".md":
        code = "\n".join(re.findall(r"```python\n(.*?)```", code, re.DOTALL))
    assert private_names(code) == []


@pytest.mark.parametrize(
    "code",
    [
        "import lutbench.spec",
        "from lutbench.losses.pixel import MSE",
        "from lutbench.losses import pixel",
        "from lutbench import ops as o\no.launch",
    ],
)
def test_a_private_import_is_noticed(code):
    assert private_names(code)
