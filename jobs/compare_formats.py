"""Times ingest and export in each format beside DuckDB, and checks that all formats give one digest.

Usage: python3 jobs/compare_formats.py [--events N] [--program PATH] [--folder DIR] [--backend NAME]
It needs `pip install duckdb`, and about 30 GB in the folder for the default of 10^8 events.
"""

import gzip
import itertools
import os
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from compare_duckdb import DUCKDB_JOB, REPEATS, duckdb, generate, make_parser, run, timed


def split(log: Path, folder: Path, count: int, ending: str, level: int = 6) -> Path:
    """Cuts the log at line ends into files of about one size, each with the header."""
    with log.open("rb") as file:
        header, size = file.readline(), log.stat().st_size
        cuts = [len(header)]
        for part in range(1, count):
            file.seek(size * part // count)
            cuts.append(file.tell() + len(file.readline()))

        def write(part: int, start: int, end: int) -> None:
            text = header + os.pread(file.fileno(), end - start, start)
            (folder / f"part-{part}{ending}").write_bytes(gzip.compress(text, level) if ending == ".csv.gz" else text)

        folder.mkdir()
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(write, itertools.count(), cuts, [*cuts[1:], size]))
    return folder


def convert(log: Path, name: str, options: str) -> Path:
    run(*duckdb(f"COPY (FROM '{log}') TO '{name}' ({options})"))
    return Path(name)


def show(label: str, seconds: float, peer: float, remark: str = "") -> None:
    print(f"{label:28}{seconds:7.2f} s   {remark or 'DuckDB'} {peer:6.2f} s{peer / seconds:7.2f}x", flush=True)


class Runs:
    def __init__(self, program: Path, backend: str) -> None:
        self.program, self.backend = program, backend
        self.digests: set[str] = set()

    def time(self, *arguments: object, output: Path) -> float:
        def once() -> float:
            shutil.rmtree(output) if output.is_dir() else output.unlink(missing_ok=True)
            return timed(self.program, *arguments, "-o", output, "--backend", self.backend)

        return statistics.median(once() for _ in range(REPEATS))

    def ingest(self, log: Path) -> float:
        seconds = self.time("ingest", log, output=Path("graph"))
        self.digests.add(run(self.program, "info", "graph", "--backend", "cpu").split("digest")[1].split()[0])
        if len(self.digests) > 1:
            sys.exit(f"{log} gives another digest")
        return seconds


def compare_inputs(runs: Runs, log: Path) -> None:
    parts = [f"gz/part-{part}.csv.gz" for part in range(100)]
    formats: list[tuple[str, str, Callable[[], Path]]] = [
        ("One CSV", f"read_csv('{log}')", lambda: log),
        ("Parquet, zstd", "'log.parquet'", lambda: convert(log, "log.parquet", "COMPRESSION zstd")),
        ("100 csv.gz", f"read_csv({parts})", lambda: split(log, Path("gz"), len(parts), ".csv.gz")),
        ("JSON Lines", "read_json('log.jsonl')", lambda: convert(log, "log.jsonl", "FORMAT json")),
    ]
    for label, source, make in formats:
        made = make()
        show(label, runs.ingest(made), timed(*duckdb(DUCKDB_JOB.format(source=source))))
        if made.is_dir():
            shutil.rmtree(made)
        elif made != log:
            made.unlink()


def compare_exports(runs: Runs) -> None:
    for label, name in [("Export as Parquet", "out.parquet"), ("Export as CSV", "out.csv")]:
        seconds = runs.time("export", "graph", output=Path(name))
        options = "COMPRESSION zstd" if name == "out.parquet" else "HEADER"
        show(label, seconds, timed(*duckdb(f"COPY (FROM 'out.parquet') TO 'peer-{name}' ({options})")))


def main() -> None:
    options = make_parser(__doc__).parse_args()
    runs = Runs(options.program.resolve(), options.backend)
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        os.chdir(folder)
        log = generate(runs.program, Path("log.csv"), options.events)
        compare_inputs(runs, log)
        compare_exports(runs)
        runs.digests.clear()
        generate(runs.program, log, options.events / 10)
        show("A tenth, in 1,000 files", runs.ingest(split(log, Path("many"), 1000, ".csv")), runs.ingest(log), "in one")


if __name__ == "__main__":
    main()
