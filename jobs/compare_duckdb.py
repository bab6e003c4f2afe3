"""Times whole edgepack jobs beside DuckDB doing the same work, and checks that the two agree.

Usage: python3 jobs/compare_duckdb.py [--events N] [--log FILE] [--program PATH] [--folder DIR] [--backend NAME]
It needs `pip install duckdb`, and about 25 GB in the folder for the default of 10^8 events.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

# The last event of each edge decides, vertices are numbered by first insert, and edges are sorted by those numbers.
DUCKDB_JOB = """
CREATE TEMP TABLE events AS SELECT * FROM {source};
CREATE TEMP TABLE numbers AS
  WITH mentions AS (SELECT unnest([src, dst]) AS id, unnest([2 * rowid, 2 * rowid + 1]) AS place
                    FROM events WHERE op = 'insert')
  SELECT id, CAST(rank() OVER (ORDER BY min(place)) - 1 AS UINTEGER) AS n FROM mentions GROUP BY id;
COPY (SELECT id FROM numbers ORDER BY n) TO 'ids.parquet' (COMPRESSION zstd, PARQUET_VERSION v2);
COPY (SELECT u.n AS src, v.n AS dst, e.time, e.amount, e.kind
      FROM events e SEMI JOIN (SELECT max(rowid) AS last FROM events GROUP BY src, dst) l ON e.rowid = l.last
      JOIN numbers u ON u.id = e.src JOIN numbers v ON v.id = e.dst
      WHERE e.op = 'insert' ORDER BY u.n, v.n) TO 'edges.parquet' (COMPRESSION zstd, PARQUET_VERSION v2);
"""
DUCKDB_TOTALS = "SELECT (SELECT count(*) FROM 'ids.parquet'), count(*), sum(amount) FROM 'edges.parquet'"
REPEATS = 3


def run(*command: object) -> str:
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(result.stderr)
    return result.stdout


def timed(*command: object) -> float:
    started = time.perf_counter()
    run(*command)
    return time.perf_counter() - started


def duckdb(sql: str) -> list[str]:
    code = "import duckdb, json, sys; print(json.dumps(duckdb.connect().execute(sys.argv[1]).fetchone()))"
    return [sys.executable, "-c", code, "SET enable_progress_bar = false;" + sql]


def launcher(ranks: int) -> list[str]:
    return ["mpirun", "--oversubscribe", "-np", str(ranks)] if ranks > 1 else []


def generate(program: Path, log: Path, events: float, *flags: str) -> Path:
    run(program, "generate", "payments", "--events", int(events), *flags, "-o", log)
    return log


def ingest(label: str, program: Path, log: Path, ranks: int, backend: str) -> dict[str, Any]:
    """Prints the median run's times, and returns what `info` says of its snapshot."""
    runs = []
    for _ in range(1 if backend == "cpu" else REPEATS):
        flags = ["-o", "graph", "--force", "--report", "report.json", "--backend", backend]
        seconds = timed(*launcher(ranks), program, "ingest", log, *flags)
        runs.append((seconds, json.loads(Path("report.json").read_text())))
    median = statistics.median_low(seconds for seconds, _ in runs)
    report = next(report for seconds, report in runs if seconds == median)
    info: dict[str, Any] = json.loads(run(program, "info", "graph", "--json"))
    phases = ", ".join(f"{name} {seconds:.2f}" for name, seconds in report["phases"].items() if seconds)
    memory = [sum(shard[key] for shard in report["shards"]) for key in ("graph_memory_bytes", "peak_memory_bytes")]
    print(f"{label:28}{median:7.2f} s{info['bytes'] / 1e6:7.0f} MB  ({phases})")
    print(f"{'':46}graph {memory[0] / info['edges']:.0f} B an edge, peak {memory[1] / 1e9:.1f} GB", flush=True)
    return info


def compare(program: Path, log: Path, backend: str) -> None:
    seconds = timed(*duckdb(DUCKDB_JOB.format(source=f"read_csv('{log}')")))
    size = sum(path.stat().st_size for path in Path().glob("*.parquet"))
    vertices, edges, amount = json.loads(run(*duckdb(DUCKDB_TOTALS)))
    print(f"{log.stat().st_size / 1e9:.1f} GB log: {vertices:,} vertices, {edges:,} edges, amounts {amount:,.2f}")
    print(f"{'DuckDB':28}{seconds:7.2f} s{size / 1e6:7.0f} MB")
    for ranks, where in ((1, backend), (4, backend), (os.cpu_count() or 1, "cpu")):
        info = ingest(f"edgepack, {where}, {ranks} rank(s)", program, log, ranks, where)
        same_sum = math.isclose(info["statistics"]["amount"]["sum"], amount, rel_tol=1e-11)
        if (info["vertices"], info["edges"]) != (vertices, edges) or not same_sum:
            sys.exit(f"edgepack and DuckDB disagree: {info}")


def make_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--events", type=float, default=1e8)
    parser.add_argument("--program", type=Path, default=Path(__file__).parents[1] / "build" / "edgepack")
    parser.add_argument("--folder", default="/dev/shm")
    parser.add_argument("--backend", default="cuda")
    return parser


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--log", type=Path, help="a payments log to use instead of generated ones")
    options = parser.parse_args()
    program, given = options.program.resolve(), options.log and options.log.resolve()
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        os.chdir(folder)
        log = Path("log.csv")
        compare(program, given or generate(program, log, options.events), options.backend)
        if not given:
            ingest("a tenth of the log", program, generate(program, log, options.events / 10), 1, options.backend)
            ingest("UUID ids", program, generate(program, log, options.events, "--uuids"), 1, options.backend)
            generate(program, log, options.events / 10, "--uuids")
            ingest("UUID ids, a tenth", program, log, 1, options.backend)


if __name__ == "__main__":
    main()
