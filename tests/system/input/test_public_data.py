"""Published graphs give their published counts. EDGEPACK_DATA names the folder that holds them."""

import os
from pathlib import Path

import edgepack
import pytest
from test_formats import matrix_edges

DATA = Path(os.environ.get("EDGEPACK_DATA", "")).absolute()
pytestmark = [
    pytest.mark.skipif("EDGEPACK_DATA" not in os.environ, reason="EDGEPACK_DATA is not set"),
    pytest.mark.parametrize("ranks", [1, 3]),
]
STATIONS = ["--src", "start station id", "--dst", "end station id"]


@pytest.mark.parametrize(
    "name, options, vertices, events, pairs",
    [
        ("snap/CollegeMsg.txt", [], 1899, 59835, 20296),
        ("snap/soc-sign-bitcoinotc.csv.gz", ["--time", 4, "--time-unit", "s"], 5881, 35592, 35592),
        ("snap/wiki-Vote.txt", [], 7115, 103689, 103689),
        ("snap/CA-GrQc.txt", [], 5242, 28980, 28980),
        ("openflights/routes.dat", ["--src", 3, "--dst", 5], 3425, 67663, 37595),
        ("konect/out.sociopatterns-infectious", ["--undirected"], 410, 17298, 2765),
        ("sociopatterns/SFHH_tij.dat.gz", ["--columns", "time,src,dst", "--undirected"], 403, 70261, 9565),
        ("citibike/JC-202004-citibike-tripdata.csv", STATIONS, 52, 9268, None),
        (
            "graphalytics/example/example-directed.e",
            ["--vertices", DATA / "graphalytics/example/example-directed.v"],
            10,
            17,
            17,
        ),
    ],
)
def test_edge_lists(ep, ranks, name, options, vertices, events, pairs):
    graph = ep.ingest(DATA / name, *options, "--count", "events", ranks=ranks)
    counts = {edge if graph.directed else frozenset(edge): values[-1] for edge, values in graph.edges.items()}
    assert (len(graph.ids), sum(counts.values())) == (vertices, events)
    assert pairs is None or len(counts) == pairs
    assert graph.types.get("starttime", "timestamp") == "timestamp"


@pytest.mark.parametrize("name", ["empty", "karate", "lp_afiro", "skew_int32", "west0067"])
def test_matrices(ep, ranks, name):
    edges, vertices = matrix_edges(DATA / f"mtx/{name}.mtx")
    graph = ep.ingest(DATA / f"mtx/{name}.mtx", ranks=ranks)
    assert {edge: values[0] if values else 1 for edge, values in graph.edges.items()} == edges
    assert len(graph.ids) == vertices


def test_matrices_that_scipy_cannot_compare(ep, ranks):
    assert "complex" in ep.error("ingest", DATA / "mtx/complex.mtx", "-o", "graph", ranks=ranks)
    lines = [line.split() for line in (DATA / "mtx/matrix_uint64.mtx").read_text().splitlines() if line[0] != "%"]
    expected = {(int(row) - 1, int(column) - 1): (int(value),) for row, column, value in lines[1:]}
    assert ep.ingest(DATA / "mtx/matrix_uint64.mtx", ranks=ranks).edges == expected


@pytest.mark.parametrize("kind, root", [("directed", 1), ("undirected", 2)])
def test_graphalytics_reference_outputs(ep, ranks, kind, root):
    stem = DATA / f"graphalytics/example/example-{kind}"
    options = ["--vertices", f"{stem}.v", "--columns", "src,dst,weight", *["--undirected"] * (kind == "undirected")]
    algorithms = ["--run", "bfs,wcc,pagerank,lcc,cdlp", "--root", root, "--iterations", 2]
    folder = ep.ingest(f"{stem}.e", *options, *algorithms, ranks=ranks).folder
    ep.run("analyze", folder, "--run", "sssp", "--root", root, "--weight", "weight", ranks=ranks)
    table = edgepack.open(folder).vertex_table()
    for column in ("wcc", "cdlp"):
        table[column] = table["id"].to_numpy()[table[column].to_numpy(int)]
    table["bfs"] = table["bfs"].replace(-1, 2**63 - 1)
    for column in ("bfs", "sssp", "wcc", "pagerank", "lcc", "cdlp"):
        suffix = "PR" if column == "pagerank" else column.upper()
        lines = map(str.split, Path(f"{stem}-{suffix}").read_text().splitlines())
        expected = {int(vertex): float(value) for vertex, value in lines}
        assert dict(zip(table["id"], table[column].astype(float))) == pytest.approx(expected, rel=1e-14)


@pytest.mark.parametrize(
    "name, components, largest",
    [
        ("CollegeMsg.txt", 4, 1893),
        ("soc-sign-bitcoinotc.csv.gz", 4, 5875),
        ("wiki-Vote.txt", 24, 7066),
        ("CA-GrQc.txt", 355, 4158),
    ],
)
def test_published_components_and_networkx_pagerank(ep, ranks, name, components, largest):
    graph = ep.ingest(DATA / "snap" / name, "--combine", "last", "--run", "wcc,pagerank", ranks=ranks)
    assert ep.info(graph.folder)["results"]["wcc"] == {"wcc_components": components, "wcc_largest": largest}
    networkx = pytest.importorskip("networkx")
    expected = networkx.pagerank(networkx.DiGraph(list(graph.edges)), tol=1e-15, max_iter=500)
    found = edgepack.open(graph.folder).vertex_table()["pagerank"]
    assert sum(abs(rank - expected[vertex]) for vertex, rank in zip(graph.ids, found)) < 1e-8
