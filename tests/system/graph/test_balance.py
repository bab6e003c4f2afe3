"""Key ranges move, so that no shard ends above 1.25 times the mean, and the graph stays the model's."""

import json
import random

import h5py
import logs
import pytest
from model import Column, Model

COUNT = 12_000
COLUMNS = [Column("time", "int64", "max"), Column("note", "string", "first"), Column("times", "int64", "count")]
SHAPES = {
    "sorted": lambda k, rng: (k // 8, k % 8),
    "descending": lambda k, rng: (COUNT - k, 0),
    "ever new": lambda k, rng: (2 * k, 2 * k + 1),
    "hub": lambda k, rng: (0 if k % 2 else rng.randrange(3000), k // 2),
    "late hub": lambda k, rng: (7 if 2 * k > COUNT else rng.randrange(3000), k),
    "sliding": lambda k, rng: (k // 3, k // 3 + rng.randrange(9)),
}


def shard_sizes(graph):
    with h5py.File(graph.folder / "graph.h5") as f:
        return f["shards/edges"][:]


@pytest.mark.parametrize("ranks, batch", [(2, 700), (5, 250)])
@pytest.mark.parametrize("shape", SHAPES)
def test_skewed_logs(ep, shape, ranks, batch):
    rng = random.Random(1)
    events = [(True, *SHAPES[shape](k, rng), (k, f"n{k % 700}" if k % 9 else None, 1)) for k in range(COUNT)]
    options = [
        *logs.flags(COLUMNS),
        "--batch",
        batch,
        "--report",
        "report.json",
        *["--expire", 3000] * (shape == "sliding"),
    ]
    graph = ep.ingest_text(logs.as_text(events, COLUMNS), *options, ranks=ranks, slice_bytes=8192)
    model = Model(COLUMNS).apply(events)
    if shape == "sliding":  # no edge returns after it has expired
        model.expire(0, COUNT - 1 - 3000)
    model.check(graph)
    sizes, report = shard_sizes(graph), json.loads((ep.folder / "report.json").read_text())
    assert sizes.max() <= 1.25 * sizes.mean() and report["moves"] > 0
    assert report["moved_edges"] <= COUNT / 4 + 2 * len(graph.edges)
    ep.run("verify", graph.folder)


def test_indices_that_descend_and_a_mass_delete(ep):
    text = "op,src,dst\n" + "".join(f"i,{40_000 - k},{k % 5}\n" for k in range(40_000))
    text += "".join(f"d,{40_000 - k},{k % 5}\n" for k in range(36_000))
    graph = ep.ingest_text(text, "--ids", "index", "--run", "degree", "--batch", 30_000, ranks=3, slice_bytes=40_000)
    assert set(graph.edges) == {(40_000 - k, k % 5) for k in range(36_000, 40_000)}
    assert shard_sizes(graph).max() <= 1.25 * 4000 / 3
    assert ep.info(graph.folder)["results"]["degree"] == {"max_out_degree": 1, "max_in_degree": 800}


def test_moves_of_several_rounds(ep):
    rows = [f"{k // 4} {k % 4}\n" for k in range(200_000)]
    ep.ingest_text("".join(rows[:3]), "--ids", "index", out="graph")
    graph = ep.ingest_text("".join(rows[3:]), "--from", "graph", ranks=2, slice_bytes=30_000)
    assert list(graph.edges) == [(k // 4, k % 4) for k in range(200_000)]
    assert shard_sizes(graph).max() <= 125_000
