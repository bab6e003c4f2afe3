"""Awkward inputs cost in proportion to their size, and memory is used as far as it is there."""

import json
import re
import resource

import pytest


def peak(ep):
    return max(shard["peak_memory_bytes"] for shard in json.loads((ep.folder / "report.json").read_text())["shards"])


@pytest.mark.parametrize("ranks, files", [(1, 30), (2, 30), (1, 1)])
def test_many_late_widenings_take_two_restarts(ep, ranks, files):
    header = "src,dst," + ",".join(f"c{c}" for c in range(30)) + "\n"
    rows = [f"{k},0," + ",".join("07" if c == k else "7" for c in range(30)) + "\n" for k in range(30)]
    logs = [ep.write(header + "".join(rows[k::files]), f"{k}.csv") for k in range(files)]
    graph = ep.ingest(*logs, ranks=ranks, slice_bytes=64)
    assert graph.log.count("starting again") == 2
    assert graph.edges == {(k, 0): tuple("07" if c == k else "7" for c in range(30)) for k in range(30)}


def test_a_hot_key_sinks_no_rank(ep):
    log, ranks = ep.write("0,1\n" * 1_500_000), 6
    graph = ep.ingest(log, "--count", "n", ranks=ranks, memory_bytes=64 << 20)
    assert graph.edges == {(0, 1): (1_500_000,)}


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_wide_header_over_short_rows(ep, ranks):
    header = "src,dst,time," + ",".join(f"c{c}" for c in range(997)) + "\n"
    good = [f"{k},{k},{k}" + f",{k}" * 997 + "\n" for k in range(3)]
    small = {"ranks": ranks, "memory_bytes": 256 << 20}
    assert "line 3" in ep.refuse_text(header + good[0] + "1,2\n" * 1_000_000, **small)
    log = header + good[0] + ",\n" * 100_000 + good[1] + "1,2,3,4\n" * 5000 + good[2] + "1,2,3,4\n"
    graph = ep.ingest_text(log, "--on-error", "skip", "--max-errors", 10_000, "--expire", 2, **small)
    assert graph.edges == {(k, k): (k,) * 998 for k in (1, 2)}


def test_long_strings(ep):
    log = "src,dst,text\n" + "".join(f"{k},0,{k:x>50000}\n" for k in range(600))
    ep.run("ingest", ep.write(log), "-o", "graph", "--report", "report.json", slice_bytes=1 << 20)
    assert peak(ep) < 4 * len(log)


def test_the_dry_run_counts_the_batch(ep):
    log = ep.write("".join(f"{k % 1000},{k % 999}\n" for k in range(500_000)))
    number, unit = re.search(r"up to ([\d.]+) (\w+)", ep.run("ingest", log, "--dry-run").stdout.decode()).groups()
    ep.run("ingest", log, "-o", "graph", "--report", "report.json")
    assert peak(ep) <= float(number) * {"MB": 1e6, "GB": 1e9}[unit] < 4 * peak(ep)


@pytest.mark.parametrize("limit", [resource.RLIMIT_AS, resource.RLIMIT_DATA])
def test_batches_fit_a_ulimit(ep, limit):
    def confine():
        resource.setrlimit(limit, (400 << 20, 400 << 20))

    if ep.backend != "cpu" or ep.run("--version", before=confine, status=None).returncode:
        pytest.skip("a GPU's driver and a sanitizer need more addresses")
    assert ep.ingest_text("0,1\n" * 5_000_000, "--count", "n", before=confine).edges == {(0, 1): (5_000_000,)}
