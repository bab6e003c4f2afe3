"""A rank with many edges writes several shards at once, and any number of threads writes and reads the same bytes."""

import json
import resource

import edgepack
import h5graph
import h5py
import logs
import numpy as np
import pytest
from conftest import contents
from model import Model
from test_replay import BASIC

EVENTS = logs.random_events(5, 3000, BASIC, vertices=90, strings=True)
LOG = logs.as_text(EVENTS, BASIC)


def check_pieces(folder):
    """Each file has the edges of its range of keys, with their values."""
    with h5py.File(folder / "graph.h5") as f:
        indptr, indices = f["edges/indptr"][:], f["edges/indices"][:]
        keys = np.repeat(np.arange(len(indptr) - 1), np.diff(indptr)) << 32 | indices
        starts = np.searchsorted(keys, f["shards/first_key"][:].astype(np.int64)).tolist()
        for k, (name, start, end) in enumerate(zip(f["shards/file"].asstr(), starts, [*starts[1:], len(keys)])):
            with h5py.File(folder / name) as shard:
                assert f["shards/edges"][k] == end - start and f["shards/vertices"][k] == len(shard["vertices/id/mask"])
                assert np.array_equal(shard["edges/indices"], indices[start:end])
                for column in shard.get("edges/columns", {}).values():
                    assert len(column["codes" if "codes" in column else "mask"]) == end - start


@pytest.mark.parametrize(
    "ranks, options, tunables, shards",
    [
        (1, [], {}, 8),
        (1, ["--undirected", "--codec", "smallest", "--run", "wcc"], {"small_dictionary": 4}, 8),
        (3, ["--dictionary", "n"], {"shard_files": 7}, 6),
        (2, ["--parallel"], {}, 16),
    ],
)
def test_several_shards_of_a_rank_hold_the_same_graph(ep, ranks, options, tunables, shards):
    whole = ep.ingest_text(LOG, *options)
    graph = ep.ingest("log.csv", *options, "--report", "report.json", ranks=ranks, shard_edges=20, **tunables)
    assert graph.digest == whole.digest and graph.ids == whole.ids and list(graph.edges) == list(whole.edges)
    assert len(list(graph.folder.glob("shard-*"))) == shards
    assert f"{shards} shard(s)".encode() in ep.run("verify", graph.folder).stdout
    check_pieces(graph.folder)
    report = json.loads((ep.folder / "report.json").read_text())
    assert len(report["shards"]) == ranks and sum(rank["edges"] for rank in report["shards"]) == len(graph.edges)
    exports = [ep.run("export", g.folder, "--raw", "--where", "n > 0").stdout for g in (graph, whole)]
    assert exports[0] == exports[1] and exports[0].count(b"\n") > 100
    with edgepack.open(graph.folder) as parted, edgepack.open(whole.folder) as plain:
        assert parted.to_pandas().equals(plain.to_pandas())
    assert ep.ingest("--from", graph.folder, ranks=4 - ranks).digest == whole.digest


def test_a_pair_stays_in_one_shard(ep):
    graph = ep.ingest_text("src,dst\n1,1\n" + "1,2\n" * 500 + "2,1\n", "--parallel", shard_edges=10)
    assert sorted(shard["edges"] for shard in ep.info(graph.folder)["shards"]) == [0] * 6 + [1, 501]
    check_pieces(graph.folder)
    assert ep.ingest("--from", graph.folder, ranks=3, shard_edges=10).digest == graph.digest


def test_single_file_keeps_everything_in_one(ep):
    graph = ep.ingest_text(LOG, "--single-file", shard_edges=20)
    assert [path.name for path in graph.folder.iterdir()] == ["graph.h5"]
    Model(BASIC).apply(EVENTS).check(graph)


@pytest.fixture
def large(ep):
    """A column of several megabytes in each of two shards, so that threads carry it, in several rounds."""
    values = np.random.default_rng(1).integers(-(2**63), 2**63 - 1, 1_200_000)
    with h5py.File(ep.folder / "table.h5", "w") as f:
        f.update(src=np.arange(len(values)) // 1000, dst=np.arange(len(values)) % 1000, n=values)
    return values


ROUNDS = {"shard_edges": 500_000, "slice_bytes": 2**23}


def test_threads_change_no_byte(ep, large):
    ep.run("ingest", "table.h5", "--ids", "index", "-o", "one", threads=1, **ROUNDS)
    ep.run("ingest", "--from", "one", "-o", "many", threads=5, **ROUNDS)
    assert h5graph.raw_chunks(ep.folder / "one") == h5graph.raw_chunks(ep.folder / "many")
    with h5py.File(ep.folder / "many/graph.h5") as f:
        assert np.array_equal(f["edges/columns/n/values"], large)


def test_a_thread_that_fails_fails_the_job(ep, large):
    ep.run("ingest", "table.h5", "--ids", "index", "-o", "graph", **ROUNDS)
    before, again = contents(ep.folder), ["ingest", "--from", "graph", "-o", "graph"]
    limit = (4_500_000, 4_500_000)
    message = ep.error(*again, threads=5, before=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit), **ROUNDS)
    assert "shard-" in message and "File too large" in message and contents(ep.folder) == before
    with max((ep.folder / "graph").glob("shard-*")).open("r+b") as shard:
        shard.seek(3_000_000)
        shard.write(b"damage")
    assert "/edges/columns/n/values" in ep.error(*again, threads=5, **ROUNDS)
