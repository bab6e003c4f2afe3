"""The CPU back end gives one result on any number of threads, even if they share the smallest step."""

import h5graph
import pytest

ALGORITHMS = [
    "--run",
    "degree,wcc,pagerank,bfs,sssp,scc,core,lcc,cdlp,louvain",
    "--root",
    0,
    "--weight",
    "amount",
    "--iterations",
    3,
]
TIMED = ["--expire", 150, "--combine", "amount=sum", "--combine", "kind=max", "--every", 9000]


def chunks_of(graph):
    return {place: chunk for place, chunk in h5graph.raw_chunks(graph.folder).items() if "history/seconds" not in place}


@pytest.mark.parametrize(
    "shape, options, ranks",
    [
        (["--uuids"], ["--combine", "amount=min", "--count", "n", "--undirected"], 2),
        ([], [*TIMED, "--run", "wcc,pagerank", "--active", "--trace"], 1),
        ([], ["--parallel", "--codec", "smallest"], 1),
        (["--edge-ids"], ["--edge-id", "id", "--expire", 150], 2),
    ],
)
def test_threads_change_no_result(ep, shape, options, ranks):
    if ep.backend != "cpu":
        pytest.skip("a GPU has no such threads")
    ep.run("generate", "payments", "--events", 30_000, *shape, "-o", "log.csv", threads=1)
    shared = {"threads": 4, "eager_threads": 1, "slice_bytes": 200_000, "ranks": ranks}
    assert (
        ep.run("generate", "payments", "--events", 30_000, *shape, **shared).stdout
        == (ep.folder / "log.csv").read_bytes()
    )
    alone, together = (
        ep.ingest("log.csv", *options, **shared | {"threads": 1}),
        ep.ingest("log.csv", *options, **shared),
    )
    assert chunks_of(alone) == chunks_of(together)
    assert ep.run("export", alone.folder, threads=1).stdout == ep.run("export", together.folder, **shared).stdout


def test_threads_change_no_algorithm(ep):
    if ep.backend != "cpu":
        pytest.skip("a GPU has no such threads")
    ep.write("src,dst,amount\n" + "".join(f"{k * k % 997},{k % 1013},{k % 7}\n" for k in range(20_000)))
    graphs = [ep.ingest("log.csv", "--combine", "min", *ALGORITHMS, threads=n, eager_threads=1) for n in (1, 4)]
    assert chunks_of(graphs[0]) == chunks_of(graphs[1])


@pytest.mark.parametrize("most", [0, 3])
def test_a_job_makes_do_with_the_threads_that_it_gets(ep, meddler, most):
    if ep.backend != "cpu":
        pytest.skip("CUDA needs threads of its own")
    ep.run("generate", "payments", "--events", 400_000, "--uuids", "-o", "log.csv")
    digest = ep.run("ingest", "log.csv", "-o", "free").stdout.split(b"digest")[1].split()[0]
    few = {"threads": 8, "lookahead_bytes": 2**32, "slice_bytes": 2**23, "env": meddler(threads=most)}
    assert digest in ep.run("ingest", "log.csv", "-o", "graph", **few).stdout
    assert digest in ep.run("verify", "graph", **few).stdout
    ep.run("export", "graph", "-o", "edges.parquet", **few)
    ep.run("ingest", "edges.parquet", "-o", "copy", **few)
    assert ep.info("copy")["edges"] == ep.info("free")["edges"]
