"""Times each algorithm within `analyze`, on payments, R-MAT, a hub, a path and a grid, and prints what it finds.

Usage: python3 jobs/time_algorithms.py [--events N] [--program PATH] [--folder DIR] [--backend NAME]
A time is one run in a fresh process, with its allocations, and without loading and writing the snapshot.
The memory is the job's peak beyond the graph itself. The sizes of all graphs follow N.
"""

import json
import math
import random
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

from timing import Bench, make_parser, memory_of, working

ALGORITHMS = ["pagerank --iterations 20", "wcc", "scc", "core", "triangles", "lcc", "cdlp", "louvain"]


def time_each(bench: Bench, graph: str, algorithms: list[str]) -> None:
    for algorithm in algorithms:
        said = bench.run("analyze", graph, "--run", *algorithm.split(), "--report", "report.json").splitlines()[1]
        report = json.loads(Path("report.json").read_text())
        extra = memory_of(report, "peak") - memory_of(report, "graph")
        print(f"{graph:10}{report['phases']['analyze'] * 1000:8.1f} ms{extra / 1e9:6.1f} GB  {said[:110]}", flush=True)


def make_graph(bench: Bench, name: str, header: str, rows: Iterable[str], *flags: str) -> str:
    Path("log.csv").write_text("\n".join([header, *rows, ""]))
    bench.run("ingest", "log.csv", "--ids", "index", *flags, "-o", name)
    return name


def time_large_graphs(bench: Bench) -> None:
    log = bench.generate("log.csv")
    with log.open() as file:
        root = next(line for line in file if line.startswith("insert")).split(",")[1]
    bench.run("ingest", log, "-o", "payments")
    time_each(bench, "payments", [*ALGORITHMS, f"bfs --root {root}", f"sssp --root {root} --weight amount"])
    scale = (bench.events // 16).bit_length() - 1
    bench.run("generate", "rmat", "--scale", scale, "--events", 16 << scale, "-o", log)
    bench.run("ingest", log, "--ids", "index", "-o", "rmat")
    time_each(bench, "rmat", [*ALGORITHMS, "bfs --root 0"])


def time_awkward_graphs(bench: Bench) -> None:
    rng, length = random.Random(1), bench.events // 100
    spokes = (f"0,{v}" for v in range(1, 10 * length + 1))
    time_each(bench, make_graph(bench, "hub", "src,dst", spokes), ALGORITHMS)
    steps = (f"{u},{v}" for u, v in pairwise(rng.sample(range(length), length)))
    time_each(bench, make_graph(bench, "path", "src,dst", steps), ALGORITHMS)
    side = math.isqrt(length)
    pairs = [(v, v + 1) for v in range(side**2) if (v + 1) % side] + [(v, v + side) for v in range(side**2 - side)]
    roads = (f"{u},{v},{rng.random():.4f}" for u, v in pairs)
    grid = make_graph(bench, "grid", "src,dst,length", roads, "--undirected")
    time_each(bench, grid, ["bfs --root 0", "sssp --root 0 --weight length"])


def main() -> None:
    with working(make_parser(__doc__).parse_args()) as bench:
        time_large_graphs(bench)
        time_awkward_graphs(bench)


if __name__ == "__main__":
    main()
