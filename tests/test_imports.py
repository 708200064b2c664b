"""Imports run one way, those inside functions included."""

import ast
from graphlib import TopologicalSorter

from support import ROOT

LAYERS = {
    "paralimr": set(),
    "paralimr_training": {"paralimr"},
    "paralimr_cli": {"paralimr", "paralimr_training"},
    "gnuradio": {"paralimr"},
}


def imports():
    """For each of our modules, those of ours that it names."""
    files = {
        ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__"): path
        for root in (ROOT / "gr-paralimr", ROOT / "python_training")
        for path in root.glob("*/**/*.py")
    }
    found = {name: set() for name in files}
    for name, path in files.items():
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                found[name] |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                inner = (f"{node.module}.{alias.name}" for alias in node.names)
                found[name] |= {each if each in files else node.module for each in inner}
    return {name: named & files.keys() for name, named in found.items()}


def test_no_module_is_in_a_cycle():
    graph = imports()
    assert "paralimr_training.loop.stage" in graph["paralimr_training.runs.run"]
    TopologicalSorter(graph).prepare()


def test_no_folder_of_the_toolkit_is_in_a_cycle():
    def folder(name):
        return ".".join(name.split(".")[:2])

    graph = {}
    for name, named in imports().items():
        if name.startswith("paralimr_training"):
            graph.setdefault(folder(name), set()).update({*map(folder, named)} - {folder(name)})
    TopologicalSorter(graph).prepare()


def test_packages_import_only_those_below_them():
    for name, named in imports().items():
        own = name.partition(".")[0]
        assert {each.partition(".")[0] for each in named} <= {own, *LAYERS[own]}, name
