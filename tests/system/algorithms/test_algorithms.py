"""Vertex columns and the history agree with SciPy on the model's graph."""

import csv
import io
import json
import random

import edgepack
import h5graph
import h5py
import logs
import numpy as np
import pandas as pd
import pytest
import reference
from model import Column, ExpiringModel, Model

ALL = ["--run", "degree,wcc,pagerank,bfs,sssp", "--weight", "length"]
COLUMNS = [Column("time", "int64", "max"), Column("length", "float64")]


def random_log(seed, count, vertices, strings=False, deletes=True):
    rng = random.Random(seed)
    events = logs.random_events(seed, count, COLUMNS, vertices, strings)
    lengths = [(inserts or not deletes, u, v, (0, rng.choice([0.0, rng.random(), 1.0]))) for inserts, u, v, _ in events]
    return logs.with_times(lengths)


def exported(ep, folder, table, **options):
    return list(
        csv.DictReader(io.StringIO(ep.run("export", folder, "--table", table, **options).stdout.decode(), newline=""))
    )


def check_columns(folder, expected, tolerance=1e-8):
    with h5py.File(folder / "graph.h5") as f:
        found = {name: h5graph.read_plain(group) for name, group in f["vertices/columns"].items()}
    assert set(found) == set(expected)
    for name, values in expected.items():
        if name == "pagerank":
            assert np.abs(found[name] - values).sum() < tolerance
        else:
            assert found[name] == values.tolist(), name


def check_row(row, model, root):
    columns, ids = reference.vertex_columns(model, root, 1), [str(name) for name in model.numbers]
    reached, sizes = columns["bfs"] >= 0, np.bincount(columns["wcc"])
    expected = {
        "vertices": len(ids),
        "edges": len(model.edges),
        "watermark": model.watermark,
        "max_out_degree": columns["out_degree"].max(),
        "max_in_degree": columns["in_degree"].max(),
        "wcc_components": np.count_nonzero(sizes),
        "wcc_largest": sizes.max(),
        "bfs_reached": reached.sum(),
        "sssp_reached": reached.sum(),
        "bfs_root": root if reached.any() else "",
        "bfs_depth": columns["bfs"].max() if reached.any() else "",
        "sssp_distance": float(columns["sssp"][reached].max()) if reached.any() else "",
    }
    assert {name: row[name] for name in expected} == {name: str(value) for name, value in expected.items()}
    assert float(row["pagerank_residual"]) <= 1e-9 and int(row["pagerank_iterations"]) > 0
    best = np.sort(columns["pagerank"])[::-1][:5]
    top = [row[f"pagerank_top{place + 1}"] for place in range(len(best))]
    assert len(set(top)) == len(top)
    assert [columns["pagerank"][ids.index(name)] for name in top] == pytest.approx(best, abs=1e-8)
    assert [float(row[f"pagerank_top{place + 1}_rank"]) for place in range(len(best))] == pytest.approx(best, abs=1e-8)


@pytest.mark.parametrize(
    "rank_counts, span, strings, undirected, deletes",
    [
        ([1], 60, False, False, True),
        ([3], 60, True, False, True),
        ([2, 1, 3], 90, False, True, True),
        ([1], 10**6, True, False, False),
        ([5], 10**6, False, False, False),
    ],
)
def test_every_row_of_the_history(ep, rank_counts, span, strings, undirected, deletes):
    events = random_log(span + len(rank_counts), 900, 150, strings, deletes)
    root = [src for inserts, src, _, _ in events[:400] if inserts][-1]
    if len(rank_counts) > 1:
        root = next(src for inserts, src, _, _ in events if inserts)
    options = [*ALL, f"--root={root}", "--order", "given", "--every", 37, "--batch", 100, "--report", "report.json"]
    first, size = ["--expire", span, "--late", "drop", *["--undirected"] * undirected], 900 // len(rank_counts)
    for day, ranks in enumerate(rank_counts):
        text = logs.as_text(events[day * size : day * size + size], COLUMNS)
        graph = ep.ingest_text(text, *options, *(["--from", "graph"] if day else first), out="graph", ranks=ranks)

    model, rows = ExpiringModel(COLUMNS, span, undirected), exported(ep, "graph", "history", ranks=rank_counts[-1])
    checked = 0
    for event in events:
        if model.apply([event]).events == 37 * (checked + 1):
            assert int(rows[checked]["events"]) == model.events
            check_row(rows[checked], model, root)
            checked += 1
    assert checked == len(rows) > 20
    model.check(graph)
    check_columns(graph.folder, reference.vertex_columns(model, root, 1))
    ep.run("verify", "graph")
    if not deletes:
        assert json.loads((ep.folder / "report.json").read_text())["incremental_wcc_runs"] == len(rows)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_hub_whose_row_spans_ranks_and_a_long_path(ep, ranks):
    rng = random.Random(1)
    pairs = [(0, v) for v in range(1, 5000)] + [(v, v + 1) for v in range(4999, 5200)] + [(6000, 6001), (6002, 6002)]
    pairs += [(rng.randrange(5000), rng.randrange(5000)) for _ in range(500)]
    events = [(True, u, v, (0, rng.random())) for u, v in pairs]
    graph = ep.ingest_text(
        logs.as_text(events, COLUMNS),
        *ALL,
        "--root",
        0,
        "--iterations",
        7,
        "--damping",
        0.5,
        ranks=ranks,
        round_bytes=9999,
    )
    check_columns(graph.folder, reference.vertex_columns(Model(COLUMNS).apply(events), 0, 1, 0.5, 7), 1e-13)
    with h5py.File(graph.folder / "graph.h5") as f:
        assert ranks == 1 or 0 < f["shards/first_key"][1] < 2**32
        pagerank, sssp = f["vertices/columns/pagerank"].attrs, f["vertices/columns/sssp"].attrs
        assert (pagerank["damping"], pagerank["iterations"], sssp["root"], sssp["weight"]) == (0.5, 7, "0", "length")


def test_results_are_the_same_bits_on_any_rank_count_and_back_end(ep):
    log = ep.write(logs.as_text(random_log(3, 20_000, 3000), COLUMNS))
    root = ep.ingest(log, "--order", "given").ids[0]
    tables = set()
    for ranks, backend in [(1, None), (3, None), (2, "cpu")]:
        folder = ep.ingest(log, "--order=given", *ALL, f"--root={root}", ranks=ranks, backend=backend).folder
        tables.add(ep.run("export", folder, "--table", "vertices").stdout)
    assert len(tables) == 1 and tables.pop().startswith(b"id,out_degree,in_degree,wcc,pagerank,bfs,sssp\n")


def test_pagerank_starts_from_the_last_step_only_when_it_runs_to_a_tolerance(ep):
    text = "src,dst\n" + "1,2\n2,3\n3,1\n1,3\n" * 2
    warm = exported(ep, ep.ingest_text(text, "--run", "pagerank", "--every", 4).folder, "history")
    assert int(warm[0]["pagerank_iterations"]) > 10 and warm[1]["pagerank_iterations"] == "1"
    once = ep.ingest_text(text, "--run", "pagerank", "--every", 8).folder
    assert ep.info(once)["results"]["pagerank"]["pagerank_iterations"] == int(warm[0]["pagerank_iterations"])
    fixed = exported(ep, ep.ingest_text(text, "--run", "pagerank", "--every", 4, "--iterations", 2).folder, "history")
    assert fixed[0]["pagerank_top1_rank"] == fixed[1]["pagerank_top1_rank"] != warm[1]["pagerank_top1_rank"]


def test_a_split_log_changes_pagerank_only_within_its_tolerance(ep):
    events = random_log(4, 300, 40, deletes=False)

    def difference(*rule):
        options = ["--order", "given", "--run", "pagerank", "--every", 100, *rule]
        whole = ep.ingest_text(logs.as_text(events, COLUMNS), *options).folder
        first = ep.ingest_text(logs.as_text(events[:200], COLUMNS), *options).folder
        split = ep.ingest_text(logs.as_text(events[200:], COLUMNS), *options, "--from", first).folder
        a, b = (edgepack.open(folder).vertex_table()["pagerank"] for folder in (whole, split))
        return (a - b).abs().sum()

    assert difference("--iterations", 9) == 0 < difference("--tolerance", 1e-6) <= 2 * 1e-6 * 0.85 / 0.15


def test_analyze_adds_results_and_new_events_drop_them(ep):
    before = ep.ingest_text(
        "src,dst,cost\na,b,1.50\nb,c,0.25\nd,d,7\n", "--type", "cost=decimal(2)", "--every", 2, out="graph"
    )
    assert b"wcc: 2 component(s), the largest of 3" in ep.run("analyze", "graph", "--run", "wcc", ranks=2).stdout
    assert {path.name for path in before.folder.iterdir()} == {"graph.h5", "versions"}
    ep.run("analyze", "graph", "--run", "sssp", "--root", "a", "--weight", "cost", "-o", "copy")
    assert list(ep.info("graph")["results"]) == ["wcc"]
    assert "--force" in ep.error("analyze", "graph", "--run", "wcc", "-o", "copy", status=2)
    assert ep.ingest("--from", "copy", "--codec", "bp", out="copy", ranks=3).digest == before.digest
    assert (
        ep.run("export", "copy", "--table", "vertices").stdout == b"id,wcc,sssp\na,0,0.0\nb,0,1.5\nc,0,1.75\nd,3,inf\n"
    )
    assert ep.info("copy")["results"]["sssp"] == {
        "root": "a",
        "weight": "cost",
        "sssp_reached": 3,
        "sssp_distance": 1.75,
    }

    log = ep.ingest_text("src,dst,cost\nc,d,1\n", "--from", "copy", "--run", "wcc", "--every", 2, out="copy").log
    assert "sssp are out of date" in log
    assert exported(ep, "copy", "vertices") == [{"id": name, "wcc": "0"} for name in "abcd"]
    assert [(row["events"], row["wcc_components"], row["watermark"]) for row in exported(ep, "copy", "history")] == [
        ("2", "", ""),
        ("4", "1", ""),
    ]


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("weight, shown", [("-0.5", "-0.5"), ("", "null"), ("nan", "nan")])
def test_a_bad_weight_is_named_with_its_edge(ep, ranks, weight, shown):
    text = f"op,src,dst,length\ni,a,b,-1\nd,a,b,\ni,a,c,1\ni,far,away,{weight}\n"
    assert f"is {shown} on the edge from 'far' to 'away'" in ep.refuse_text(text, *ALL, "--root", "a", ranks=ranks)


@pytest.mark.parametrize(
    "ids, root", [("auto", "3"), ("auto", "x"), ("auto", "01"), ("string", "3"), ("index", "3"), ("index", "-1")]
)
def test_an_unknown_root(ep, ids, root):
    assert f"--root {root}: no vertex" in ep.refuse_text(
        "1 2\n", "--ids", ids, "--run", "bfs", f"--root={root}", ranks=1 + (ids == "string")
    )


@pytest.mark.parametrize(
    "options, words",
    [
        (["--run", "bfs"], "--root"),
        (["--run", "sssp", "--root", 1], "--weight"),
        (["--run", "sssp", "--root", 1, "--weight", "none"], "no attribute column"),
        (["--run", "sssp", "--root", 1, "--weight", "word"], "needs numbers"),
        (["--run", "wcc,cliques"], "not 'cliques'"),
        (["--run", "core,lcc", "--weight", "word"], "only for pagerank, sssp and louvain"),
        (["--run", "louvain", "--weight", "word"], "needs numbers"),
        (["--run", "louvain", "--resolution", -1], "--resolution"),
        (["--run", "wcc", "--seeds", "log.csv"], "only for pagerank"),
        (["--run", "pagerank", "--damping", 1.5], "from 0 to 1"),
        (["--run", "pagerank", "--damping", 1], "--iterations"),
        (["--root", 1], "--run"),
        (["--every", 0], "--every"),
    ],
)
def test_wrong_usage(ep, options, words):
    assert words in ep.refuse_text("src,dst,word\n1,2,x\n", *options, status=2)


@pytest.mark.parametrize("text", ["", "op,src,dst\nd,1,2\n"])
def test_a_graph_without_vertices(ep, text):
    folder = ep.ingest_text(text, "--run", "degree,wcc,pagerank", "--every", 1, ranks=2).folder
    assert exported(ep, folder, "vertices") == [] and ep.info(folder)["results"]["wcc"]["wcc_components"] == 0
    assert [row["pagerank_top1"] for row in exported(ep, folder, "history")] == [""] * bool(text)
    assert len(edgepack.open(folder).history()) == bool(text)


def test_the_python_reader_gives_and_plots_the_history(ep):
    text = "src,dst,time\n" + "".join(f"v{k // 2},v{k},2024-01-{k + 1:02}\n" for k in range(9))
    folder = ep.ingest_text(
        text, "--run", "wcc,bfs,degree", "--root", "v4", "--every", 3, "--expire", "5d", ranks=2
    ).folder
    g = edgepack.open(folder)
    history = g.history()
    assert list(history) == list(exported(ep, folder, "history")[0])
    assert history["watermark"].tolist() == list(pd.to_datetime(["2024-01-03", "2024-01-06", "2024-01-09"]))
    assert history["bfs_root"].fillna("").tolist() == ["", "v4", "v4"] and history["bfs_depth"].isna().tolist() == [
        True,
        False,
        False,
    ]
    assert list(g.vertex_table()) == ["id", "out_degree", "in_degree", "wcc", "bfs"]

    pytest.importorskip("matplotlib").use("agg")
    panels = g.plot_history().axes
    assert [panel.get_ylabel() for panel in panels] == ["edges", "wcc_components", "wcc_largest", "bfs_reached"]
    assert list(panels[0].lines[0].get_ydata()) == [3, 5, 5]
    assert [line.get_xydata().tolist() for line in g.plot_degrees().axes[0].lines] == [[[1, 1], [2, 2]], [[1, 5]]]
