"""The Python reader with Arrow, DuckDB, polars, networkx, igraph and worker processes."""

import math
import multiprocessing
import pickle
import random
import subprocess
import sys
from decimal import Decimal

import edgepack
import logs
import numpy as np
import pytest
import tables
from model import exactly
from test_codecs import COLUMNS

LOG = "op,src,dst,price,kind\ni,a,b,1.25,card\ni,b,c,,\ni,c,c,-7.00,cash\ni,a,b,2.00,card\ni,x,a,1.00,wire\n"
TABLE = "op,id,age\ni,x,1\ni,a,30\ni,lone,\n"


def shop(ep, *options):
    """The vertex x is erased."""
    first = ep.ingest_text(LOG, "--vertices", ep.write(TABLE, "t.csv"), "--type", "price=decimal(2)", *options).folder
    erasing = ["--vertices", ep.write("op,id\nd,x\n", "t.csv"), "--from", first]
    return edgepack.open(ep.ingest(*erasing, "--run", "wcc", ranks=2).folder)


@pytest.mark.parametrize("options", [[], ["--undirected", *(f"--dictionary={column.name}" for column in COLUMNS)]])
def test_every_type_reaches_arrow(ep, options, monkeypatch):
    monkeypatch.setattr("edgepack._graph.BATCH_EDGES", 100)
    events = logs.random_events(7, 900, COLUMNS, vertices=90, strings=bool(options))
    expected = ep.ingest_text(logs.as_text(events, COLUMNS), *logs.flags(COLUMNS), *options, ranks=2)
    g, number = edgepack.open(expected.folder), expected.ids.index
    edges = {(u, v): values for (u, v), values in expected.edges.items() if g.directed or number(u) <= number(v)}
    for table in (g.to_arrow(), tables.pa.table(g)):
        table.validate(full=True)
        columns = [tables.model_values(column) for column in table.columns]
        assert exactly({row[:2]: row[2:] for row in zip(*columns)}) == exactly(edges) and table["src"].num_chunks > 2
    assert g.to_arrow([], original_ids=False)["dst"].to_pylist() == [number(v) for _, v in edges]
    assert g.rows(0, 0).to_arrow().schema == g.to_arrow().schema


def test_duckdb_and_polars_read_a_graph_and_its_frame(ep):
    duckdb, polars = pytest.importorskip("duckdb"), pytest.importorskip("polars")
    g = shop(ep)
    expected = [("a", "b", Decimal("2.00"), "card"), ("b", "c", None, None), ("c", "c", Decimal("-7.00"), "cash")]
    assert duckdb.sql("FROM g").fetchall() == polars.DataFrame(g).rows() == expected
    frame = g.to_pandas()
    assert str(frame.price.dtype) == "decimal128(19, 2)[pyarrow]"
    assert duckdb.sql("SELECT sum(price) FROM frame").fetchall() == [(Decimal("-5.00"),)]


@pytest.mark.parametrize(
    "options, kind", [([], "DiGraph"), (["--undirected"], "Graph"), (["--parallel"], "MultiDiGraph")]
)
def test_networkx_and_igraph(ep, options, kind):
    g = shop(ep, *options)
    edges = [("a", "b", {"price": Decimal(price), "kind": "card"}) for price in ["1.25"] * g.parallel + ["2"]]
    edges += [("b", "c", {}), ("c", "c", {"price": -7, "kind": "cash"})]
    graph = g.to_networkx()
    assert type(graph).__name__ == kind and list(graph.edges(data=True)) == edges
    assert dict(graph.nodes) == {"a": {"age": 30, "wcc": 1}, "lone": {"wcc": 2}, "b": {"wcc": 1}, "c": {"wcc": 1}}
    assert type(graph.nodes["a"]["age"]) is int
    pytest.importorskip("igraph")
    other = g.to_igraph()
    assert other.is_directed() == g.directed and other.vs["age"] == [30, None, None, None]
    found = [(e.source_vertex["name"], e.target_vertex["id"], e["price"]) for e in other.es]
    assert found == [(u, v, values.get("price")) for u, v, values in edges]


def test_a_nan_is_no_null(ep):
    graph = edgepack.open(ep.ingest_text("src,dst,x\n1,2,nan\n2,3,\n").folder).to_networkx()
    assert math.isnan(graph[1][2]["x"]) and graph[2][3] == {}


@pytest.mark.parametrize("options", [[], ["--uuids"]])
def test_the_edges_of_some_accounts(ep, options, monkeypatch):
    monkeypatch.setattr("edgepack._arrays.CACHE_BYTES", 50_000)
    ep.run("generate", "payments", "--events", 90_000, "--edge-ids", *options, "-o", "log.csv")
    ep.run("ingest", "log.csv", "-o", "graph", *["--codec", "smallest", "--type", "id=string"] * bool(options), ranks=2)
    g, rng = edgepack.open(ep.folder / "graph"), random.Random(1)
    ids, table = g.ids().tolist(), g.to_pandas()
    rows = table.groupby("src").indices
    assert g.out_edges([]).shape == (0, table.shape[1])
    for count in (3, 9, 200):
        numbers = rng.choices(range(g.vertices), k=count) + [0, 0]
        wanted = [ids[number] for number in numbers]
        expected = table.iloc[[k for name in wanted for k in rows.get(name, [])]].reset_index(drop=True)
        assert g.numbers(wanted).tolist() == numbers and g.out_edges(wanted).equals(expected)
    assert sum(len(g.part(k, 3).out_edges(wanted, [])) for k in range(3)) == len(expected)
    assert len(g.out_edges(ids[0])) == len(rows[ids[0]])


def test_unknown_ids(ep):
    named, numbered = shop(ep), edgepack.open(ep.ingest_text(f"src,dst\n0,{2**53}\n").folder)
    for g, unknown in [
        (named, "x"),
        (named, ""),
        (named, 1),
        (numbered, "0"),
        (numbered, 2**53 + 1),
        (numbered, 2.0**53),
    ]:
        with pytest.raises(KeyError):
            g.out_edges([unknown])


INHERITED = []


def total(part):
    return int(part.edge_index().sum()), int(INHERITED[0].edge_index().sum())


def test_parts_go_to_workers(ep):
    ep.run("generate", "uniform", "--events", 200_000, "-o", "log.csv")
    ep.run("ingest", "log.csv", "-o", "graph")
    INHERITED[:] = [g := edgepack.open(ep.folder / "graph")]
    parts, whole = [g.part(k, 8) for k in range(8)], int(g.edge_index().sum())
    assert max(abs(part.edges - g.edges / 8) for part in parts) < 50
    assert all(a.edge_index()[0, -1] < b.edge_index()[0, 0] for a, b in zip(parts, parts[1:]))
    with multiprocessing.get_context("fork").Pool(4) as pool:
        own, inherited = np.transpose(pool.map(total, parts))
    assert own.sum() == whole and set(inherited) == {whole}

    pickled, night = pickle.dumps(parts[3]), ["--from", "graph", "-o", "graph"]
    ep.run("ingest", ep.write("src,dst\n-1,-2\n", "1.csv"), *night)
    assert np.array_equal(pickle.loads(pickled).edge_index(), parts[3].edge_index())
    ep.run("ingest", ep.write("src,dst\n-1,-3\n", "2.csv"), *night)
    with pytest.raises(edgepack.SnapshotError, match="no longer holds"):
        pickle.loads(pickled)


def test_a_notebook_shows_users_text_as_text(ep):
    html = edgepack.open(ep.ingest_text("src,dst,<b>,day\n1,2,<script>,2025-03-04\n").folder)._repr_html_()
    assert "2 vertices, 1 edges; directed" in html and "<td>2025-03-04</td>" in html
    assert "<td>&lt;b&gt;</td>" in html and "&lt;script&gt;" in html and "<script" not in html


def test_a_closed_graph_says_so(ep):
    with edgepack.open(ep.ingest_text("src,dst\n1,2\n", "--run", "scc", "--every", 1, "--trace").folder) as g:
        assert len(g.trace()) == 2
    for member in (g.trace, g.history, g.to_pandas, g.to_arrow):
        with pytest.raises(ValueError, match="has been closed"):
            member()


@pytest.mark.parametrize("query", ["duckdb.sql('FROM g LIMIT 1').fetchall()", "duckdb.execute('FROM g').fetchone()"])
def test_python_exits_after_a_query_that_reads_only_some(ep, query):
    pytest.importorskip("duckdb")
    ep.run("generate", "uniform", "--events", 500_000, "-o", "log.csv")
    ep.run("ingest", "log.csv", "-o", "graph")
    code = f"import sys; sys.path[:] = {sys.path}; import duckdb, edgepack; edgepack._graph.BATCH_EDGES = 5000"
    command = [sys.executable, "-c", f"{code}; g = edgepack.open('graph'); assert {query}"]
    subprocess.run(command, cwd=ep.folder, timeout=60, check=True)
