"""Times the Python reader, and checks the edges that it looks up against the whole table.

Usage: python3 jobs/time_reader.py [--events N] [--program PATH] [--folder DIR] [--backend NAME]
It needs `pip install './io/python[arrow]'`.
"""

import sys
import time

import edgepack
import numpy as np
from timing import make_parser, working

CALLS, IDS = 8, 1000


def time_graph(folder: str) -> None:
    with edgepack.open(folder) as graph:
        started = time.perf_counter()
        table = graph.to_pandas()
        print(f"{graph.edges:,} edges: to_pandas {time.perf_counter() - started:.2f} s")
    with edgepack.open(folder) as graph:
        ids, rng, times = graph.ids(), np.random.default_rng(1), []
        for _ in range(CALLS):
            chosen = rng.choice(ids, min(IDS, len(ids)), replace=False)
            started = time.perf_counter()
            found = graph.out_edges(chosen)
            times.append(f"{(time.perf_counter() - started) * 1000:.0f}")
        if sorted(found.dst) != sorted(table.dst[table.src.isin(chosen)]):
            sys.exit("out_edges and to_pandas disagree")
        print(f"out_edges of {IDS:,} ids, call by call: {', '.join(times)} ms", flush=True)


def main() -> None:
    with working(make_parser(__doc__).parse_args()) as bench:
        for share in (1, 0.04):
            bench.run("ingest", bench.generate("log.csv", share=share), "-o", f"graph{share}")
            time_graph(f"graph{share}")


if __name__ == "__main__":
    main()
