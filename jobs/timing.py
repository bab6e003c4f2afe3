"""What the scripts of jobs/benchmark share."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

REPEATS = 3
LONG_SECONDS = 4  # such a run is not repeated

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


def show(label: str, seconds: float, peer: float, peer_name: str = "DuckDB") -> None:
    print(f"{label:28}{seconds:7.2f} s   {peer_name} {peer:6.2f} s{peer / seconds:7.2f}x", flush=True)


def show_report(label: str, seconds: float, report: dict[str, Any], remark: str = "") -> None:
    phases = ", ".join(f"{name} {taken:.2f}" for name, taken in report["phases"].items() if taken)
    print(f"{label:28}{seconds:7.2f} s  {remark}\n{'':39}({phases})", flush=True)


def memory_of(report: dict[str, Any], kind: str) -> int:
    return sum(int(shard[f"{kind}_memory_bytes"]) for shard in report["shards"])


def remove(path: Path) -> None:
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


@dataclass(frozen=True)
class Bench:
    program: Path
    backend: str
    events: int

    def command(self, *arguments: object, ranks: int = 1) -> list[object]:
        launcher = ["mpirun", "--oversubscribe", "-np", ranks] if ranks > 1 else []
        return [*launcher, self.program, *arguments, "--backend", self.backend]

    def run(self, *arguments: object) -> str:
        return run(*self.command(*arguments))

    def generate(self, name: str, *flags: object, share: float = 1) -> Path:
        self.run("generate", "payments", "--events", int(self.events * share), *flags, "-o", name)
        return Path(name)

    def info(self, folder: str) -> dict[str, Any]:
        return dict(json.loads(run(self.program, "info", folder, "--json", "--backend", "cpu")))

    def report(self, *arguments: object, ranks: int = 1) -> tuple[float, dict[str, Any]]:
        """The time of one whole process, and its report."""
        seconds = timed(*self.command(*arguments, "--report", "report.json", ranks=ranks))
        return seconds, json.loads(Path("report.json").read_text())

    def ingest(self, *arguments: object, ranks: int = 1) -> tuple[float, dict[str, Any]]:
        """Into `graph`: the run of the median time."""
        runs: list[tuple[float, dict[str, Any]]] = []
        while len(runs) < REPEATS and not (runs and runs[0][0] > LONG_SECONDS):
            remove(Path("graph"))
            runs.append(self.report("ingest", *arguments, "-o", "graph", ranks=ranks))
        return sorted(runs, key=lambda timed_run: timed_run[0])[len(runs) // 2]

    def time(self, *arguments: object, output: str) -> float:
        def once() -> float:
            remove(Path(output))
            return timed(*self.command(*arguments, "-o", output))

        return statistics.median(once() for _ in range(REPEATS))


def make_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--events", type=float, default=1e8)
    parser.add_argument("--program", type=Path, default=Path(__file__).parents[1] / "build" / "edgepack")
    parser.add_argument("--folder", default="/dev/shm")
    parser.add_argument("--backend", default="cuda")
    return parser


@contextmanager
def working(options: argparse.Namespace) -> Iterator[Bench]:
    """In a folder that is removed afterwards."""
    bench = Bench(options.program.resolve(), options.backend, int(options.events))
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        os.chdir(folder)
        yield bench
