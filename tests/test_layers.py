"""Imports point one way. Those inside functions and under TYPE_CHECKING count too."""

import ast
from graphlib import TopologicalSorter

import pytest

from tests.support.skills import ROOT

# A module may import from its own package, and from the rows above it.
LAYERS = [
    {"__init__", "errors", "escape", "reporter"},
    {"interrupts", "limits", "parallel", "settings"},
    {"content"},
    {"net", "git"},
    {"patches", "sources"},
    {"formats"},
    {"workspace", "policy"},
    {"store"},
    {"resolve"},
    {"install"},
    {"review", "library"},
    {"emulator"},
    {"commands"},
    {"cli"},
    {"__main__"},
]
DEPTH = {package: depth for depth, row in enumerate(LAYERS) for package in row}


def module_name(file):
    parts = file.relative_to(ROOT).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


MODULES = {
    module_name(file): ast.parse(file.read_bytes()) for file in ROOT.glob("skillsync/**/*.py")
}
# The public names are a list of lazy imports from the top, which no module uses.
del MODULES["skillsync"]


def imports_of(module):
    found = set()
    for node in ast.walk(MODULES[module]):
        if isinstance(node, ast.Import):
            found.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{module} has a relative import"
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                found.add(submodule if submodule in MODULES else node.module)
    return found & MODULES.keys()


def package_of(module):
    return module.split(".")[1]


@pytest.mark.parametrize("package", sorted(set(map(package_of, MODULES))))
def test_a_package_imports_only_from_the_layers_below_it(package):
    upward = [
        f"{module} imports {imported}"
        for module in MODULES
        if package_of(module) == package
        for imported in imports_of(module)
        if package_of(imported) != package and DEPTH[package_of(imported)] >= DEPTH[package]
    ]
    assert package in DEPTH
    assert not upward


def test_no_module_imports_itself_through_others():
    graph = {module: imports_of(module) for module in MODULES}
    assert len(list(TopologicalSorter(graph).static_order())) == len(MODULES)


def test_nothing_outside_sources_asks_which_kind_a_source_is():
    statements = [node for tree in MODULES.values() for node in tree.body]
    kinds = {
        node.name
        for node in statements
        if isinstance(node, ast.ClassDef) and "Source" in map(ast.unparse, node.bases)
    }
    assert len(kinds) >= 3

    def asks(node):
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "isinstance":
            return any(kind in ast.unparse(node.args[1]) for kind in kinds)
        if isinstance(node, ast.MatchClass):
            return ast.unparse(node.cls) in kinds
        return isinstance(node, ast.Attribute) and ast.unparse(node).endswith("source.kind")

    outside = [module for module in MODULES if package_of(module) != "sources"]
    assert not [module for module in outside if any(map(asks, ast.walk(MODULES[module])))]
