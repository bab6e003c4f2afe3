"""What only large jobs meet, brought within reach: memory that runs out, large dictionaries, and separate nodes."""

import json
import re

import edgepack
import h5py
import logs
import pytest
from model import Column, Model


def test_a_graph_that_does_not_fit_says_how_many_ranks_would_do(ep):
    ep.run("generate", "uniform", "--events", 600_000, "--scale", 17, "-o", "log.csv")
    limits = {"memory_bytes": 28 << 20, "slice_bytes": 200_000}
    expected = ep.run("ingest", "log.csv", "-o", "whole").stdout.split()[6]
    message = ep.error("ingest", "log.csv", "-o", "graph", **limits)
    ranks = int(re.search(r"a rank needed .*, and had .*; the whole job needs about .*, which (\d+) ranks", message)[1])
    assert 1 < ranks <= 5 and not (ep.folder / "graph").exists()
    assert ep.run("ingest", "log.csv", "-o", "graph", ranks=ranks, **limits).stdout.split()[6] == expected


def test_batches_shrink_to_the_memory_that_is_free(ep):
    ep.run("generate", "uniform", "--events", 300_000, "--scale", 8, "-o", "log.csv")
    reports = []
    for memory in (1 << 40, 32 << 20):
        ep.run(
            "ingest",
            "log.csv",
            "-o",
            "graph",
            "--force",
            "--report",
            "report.json",
            memory_bytes=memory,
            slice_bytes=4 << 20,
        )
        reports.append(json.loads((ep.folder / "report.json").read_text()))
    assert reports[0]["batches"] == 1 < reports[1]["batches"] and reports[0]["edges"] == reports[1]["edges"]
    assert reports[1]["shards"][0]["peak_memory_bytes"] <= 32 << 20 < reports[0]["shards"][0]["peak_memory_bytes"]


@pytest.mark.parametrize("options", [[], ["--single-file"]])
def test_a_large_dictionary_is_spread_over_the_shards_and_read_in_windows(ep, options):
    columns = [Column("word", "string"), Column("x", "float64"), Column("n", "int16")]
    events = logs.random_events(1, 1500, columns, vertices=200)
    model, large = Model(columns).apply(events), {"small_dictionary": 7}
    rules = [*logs.flags(columns), "--dictionary", "x", "--dictionary", "n"]
    small = ep.ingest_text(logs.as_text(events, columns), *rules, ranks=2)
    graph = ep.ingest("log.csv", *rules, *options, ranks=3, **large)
    model.check(graph)
    with h5py.File(graph.folder / "graph.h5") as f:
        starts = f["shards/pieces/edges/columns/x/categories/values/starts"][:]
        assert options or max(starts[1:] - starts[:-1]) < starts[-1] / 2
    ep.run("verify", graph.folder, ranks=2, **large)
    model.check(ep.ingest("--from", graph.folder, ranks=2, **large))
    assert (
        json.loads(ep.run("info", graph.folder, "--json", **large).stdout)["dictionaries"]
        == ep.info(small.folder)["dictionaries"]
    )
    for command, *more in (
        ["export", "--raw", "--where", "word > prefix-word2"],
        ["aggregate", "--raw", "--by", "word,n", "--sum", "n"],
    ):
        assert (
            ep.run(command, graph.folder, *more, ranks=2, **large).stdout == ep.run(command, small.folder, *more).stdout
        )
    assert edgepack.open(graph.folder).to_pandas()["word"].equals(edgepack.open(small.folder).to_pandas()["word"])
