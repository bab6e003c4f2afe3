"""Times each algorithm within `analyze`, on the graph of payments and on R-MAT, and prints what it finds.

Usage: python3 jobs/time_algorithms.py [--events N] [--program PATH] [--folder DIR] [--backend NAME]
A time is one run in a fresh process, with its allocations, and without loading and writing the snapshot.
"""

import json
import os
import tempfile
from pathlib import Path

from compare_duckdb import generate, make_parser, run

ALGORITHMS = ["pagerank --iterations 20", "wcc", "scc", "core", "triangles", "lcc", "cdlp", "louvain"]
RMAT_SCALE = 22


def time_each(program: Path, graph: str, backend: str) -> None:
    for algorithm in ALGORITHMS:
        flags = ["--run", *algorithm.split(), "--report", "report.json", "--backend", backend]
        said = run(program, "analyze", graph, *flags).splitlines()[1]
        seconds = json.loads(Path("report.json").read_text())["phases"]["analyze"]
        print(f"{graph:10}{seconds * 1000:8.1f} ms  {said[:110]}", flush=True)


def main() -> None:
    options = make_parser(__doc__).parse_args()
    program, log = options.program.resolve(), Path("log.csv")
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        os.chdir(folder)
        run(program, "ingest", generate(program, log, options.events), "-o", "payments", "--backend", options.backend)
        time_each(program, "payments", options.backend)
        run(program, "generate", "rmat", "--scale", RMAT_SCALE, "--events", 16 << RMAT_SCALE, "-o", log)
        run(program, "ingest", log, "--ids", "index", "-o", "rmat", "--backend", options.backend)
        time_each(program, "rmat", options.backend)


if __name__ == "__main__":
    main()
