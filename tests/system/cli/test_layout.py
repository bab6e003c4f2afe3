"""The sources keep to the layout that docs/architecture.md draws."""

import graphlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
LAYERS = ["jobs", "src", "io", "kernels"]
SOURCES = {
    path.relative_to(ROOT): path.read_text()
    for layer in LAYERS
    for path in (ROOT / layer).rglob("*")
    if path.suffix in (".c", ".h", ".cu", ".cuh")
}
INCLUDES = [(path, Path(name)) for path, text in SOURCES.items() for name in re.findall(r'#include "(.*)"', text)]


def test_includes_point_down_the_layers():
    assert len(INCLUDES) > len(SOURCES) > 0
    assert [(a, b) for a, b in INCLUDES if LAYERS.index(a.parts[0]) > LAYERS.index(b.parts[0])] == []


@pytest.mark.parametrize("unit", [lambda path: path.parent, lambda path: path.with_suffix("")], ids=["rooms", "files"])
def test_no_circles(unit):
    """A source file and its header count as one."""
    graph = graphlib.TopologicalSorter()
    for a, b in INCLUDES:
        if unit(a) != unit(b):
            graph.add(unit(a), unit(b))
    graph.prepare()


@pytest.mark.parametrize(
    "call, layer", [(r"\bMPI_[A-Z][a-z]", "src"), (r"\bH5[A-Z]+[a-z_]\w*\(", "io"), (r"\bcuda[A-Z]", "kernels")]
)
def test_one_layer_calls_each_library(call, layer):
    code = {path: re.sub(r"//.*", "", text) for path, text in SOURCES.items()}
    assert {path.parts[0] for path, text in code.items() if re.search(call, text)} == {layer}


def test_the_map_lists_each_room():
    rooms = {str(path.parent) for path in SOURCES}
    assert set(re.findall(r"^\| `(\S+)/` \|", (ROOT / "docs/architecture.md").read_text(), re.M)) - set(LAYERS) >= rooms
