"""Random logs give the model's graph, bit for bit, however the work is divided."""

import h5graph
import h5py
import logs
import pytest
import scipy.sparse
from model import Column, Model

BASIC = [Column("n", "int64"), Column("x", "float64"), Column("s", "string")]
INTEGERS = ["int8", "int16", "int32", "int64", "uint64"]
TYPES = ["bool", *INTEGERS, "float32", "float64", "date", "timestamp", "decimal(3)", "string"]
UNSUMMABLE = {"bool", "date", "timestamp", "string"}
EVERYTHING = [
    Column(f"{rule}_{position}", kind, rule)
    for position, kind in enumerate(TYPES)
    for rule in ["last", "first", "sum", "min", "max"]
    if rule != "sum" or kind not in UNSUMMABLE
] + [Column("times", "int64", "count")]


@pytest.mark.parametrize("ranks", [1, 2, 3, 5])
@pytest.mark.parametrize("batch, count", [(1, 60), (2, 60), (7, 150), (64, 900), (None, 3000)])
def test_any_rank_count_and_batch_size(ep, ranks, batch, count):
    events = logs.random_events(count, count, BASIC, vertices=8 + count // 15)
    graph = ep.ingest_text(logs.as_text(events, BASIC), *(["--batch", batch] if batch else []), ranks=ranks)
    Model(BASIC).apply(events).check(graph)


@pytest.mark.parametrize(
    "ranks, batch, strings, undirected",
    [(1, 1000, False, False), (1, 9, True, True), (3, 150, True, False), (2, 1000, False, True)],
)
def test_every_type_under_every_rule(ep, ranks, batch, strings, undirected):
    events = logs.random_events(ranks + batch, 400, EVERYTHING, vertices=24, strings=strings)
    options = [*logs.flags(EVERYTHING), "--batch", batch, *["--undirected"] * undirected]
    graph = ep.ingest_text(logs.as_text(events, EVERYTHING), *options, ranks=ranks)
    Model(EVERYTHING, undirected).apply(events).check(graph)
    assert b": ok" in ep.run("verify", graph.folder).stdout


@pytest.mark.parametrize("ranks, slice_bytes", [(1, 64), (3, 64), (2, 192), (5, 640)])
@pytest.mark.parametrize("delimiter, newline", [(",", "\r\n"), (" ", "\n"), ("\t", "\r")])
def test_slices_may_end_inside_quotes_and_among_blank_lines(ep, ranks, slice_bytes, delimiter, newline):
    events = logs.random_events(slice_bytes, 50, BASIC, vertices=24, strings=True)
    text = logs.as_text(events, BASIC, delimiter, newline, blank_lines=True)
    Model(BASIC).apply(events).check(ep.ingest_text(text, ranks=ranks, slice_bytes=slice_bytes))


def test_exchanges_in_many_rounds(ep):
    events = logs.random_events(1, 300, BASIC, vertices=60, strings=True)
    Model(BASIC).apply(events).check(ep.ingest_text(logs.as_text(events, BASIC), ranks=3, round_bytes=101))


@pytest.mark.parametrize("ranks", [1, 3])
def test_ids_whose_hashes_collide_stay_apart(ep, ranks):
    events = logs.random_events(2, 2500, BASIC, vertices=600, strings=True)
    graph = ep.ingest_text(logs.as_text(events, BASIC), "--batch", 500, ranks=ranks, hash_bits=8)
    assert len(graph.ids) > 2**8
    Model(BASIC).apply(events).check(graph)


@pytest.mark.parametrize("ranks", [1, 5])
@pytest.mark.parametrize(
    "text, ids, edges",
    [
        ("", [], {}),
        ("src,dst\n", [], {}),
        ("5 6", [5, 6], {(5, 6): ()}),
        ("op,src,dst\nd,1,2\n", [], {}),
        ("op,src,dst,time\ni,1,2,9\nd,1,2,9\nd,2,1,9\ni,2,1,9\n", [1, 2], {(2, 1): (9,)}),
        ("op,src,dst\ni,1,2\nd,1,2\n", [1, 2], {}),
    ],
)
def test_more_ranks_than_edges(ep, ranks, text, ids, edges):
    graph = ep.ingest_text(text, ranks=ranks)
    assert (graph.ids, graph.edges) == (ids, edges)
    ep.run("verify", graph.folder)


@pytest.mark.parametrize("rank_counts", [(1, 1, 1), (3, 1, 2), (2, 5, 3)])
def test_a_log_split_over_runs(ep, rank_counts):
    events = logs.random_events(3, 450, EVERYTHING, vertices=30, strings=rank_counts[0] > 1)
    model = Model(EVERYTHING, undirected=True)
    for day, ranks in enumerate(rank_counts):
        part = events[150 * day : 150 * day + 150]
        options = ["--from", "graph"] if day else [*logs.flags(EVERYTHING), "--undirected"]
        model.apply(part).check(ep.ingest_text(logs.as_text(part, EVERYTHING), *options, out="graph", ranks=ranks))


def test_a_graph_of_many_chunks_through_every_command(ep):
    events = logs.random_events(4, 150_000, BASIC, vertices=150_000)
    model = Model(BASIC).apply(events)
    assert len(model.numbers) > 4 * 2**14
    graph = ep.ingest_text(logs.as_text(events, BASIC), ranks=2, slice_bytes=500_000)
    model.check(graph)
    ep.run("verify", graph.folder, ranks=3, slice_bytes=64)
    model.check(ep.ingest("--from", graph.folder, slice_bytes=64))
    ep.run("export", graph.folder, "--raw", "-o", "edges.csv", ranks=3, slice_bytes=64)
    assert repr(sorted(ep.ingest("edges.csv").edges.items())) == repr(sorted(graph.edges.items()))

    with h5py.File(graph.folder / "graph.h5") as f:
        arrays = (f["edges/columns/n/values"][:], f["edges/indices"][:], f["edges/indptr"][:])
        matrix = scipy.sparse.csr_array(arrays, shape=(f.attrs["vertices"],) * 2)
    assert matrix.has_canonical_format and matrix.nnz == len(model.edges)


@pytest.mark.parametrize("ranks, codec", [(1, "portable"), (3, "portable"), (1, "smallest"), (1, "vbyte"), (2, "bp")])
def test_both_back_ends_write_the_same_chunks(ep, ranks, codec):
    if ep.backend == "cpu":
        pytest.skip("compares the GPU's chunks with the CPU's")
    columns = [column for column in EVERYTHING if column.rule in ("last", "count")] + [Column("x", "float64", "sum")]
    events = logs.random_events(5, 50_000, columns, vertices=3000, strings=True)
    log = ep.write(logs.as_text(events, columns))
    chunks = []
    for backend in ("cuda", "cpu"):
        ep.run(
            "ingest",
            log,
            *logs.flags(columns),
            "--codec",
            codec,
            "-o",
            backend,
            ranks=ranks,
            backend=backend,
            slice_bytes=2**20,
        )
        chunks.append(h5graph.raw_chunks(ep.folder / backend))
    assert len(chunks[0]) > 40 and chunks[0] == chunks[1]
