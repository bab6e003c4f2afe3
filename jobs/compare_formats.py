"""Times ingest and export in each format beside DuckDB, and checks that all formats give one digest.

Usage: python3 jobs/compare_formats.py [--events N] [--program PATH] [--folder DIR] [--backend NAME]
It needs `pip install duckdb`, ISA-L's igzip, and about 30 GB in the folder for the default of 10^8 events.
"""

import gzip
import itertools
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from timing import DUCKDB_JOB, Bench, duckdb, make_parser, remove, run, show, timed, working


def split(log: Path, folder: Path, count: int, ending: str) -> Path:
    """Cuts the log at line ends into files of about one size, each with the header."""
    with log.open("rb") as file:
        header, size = file.readline(), log.stat().st_size
        cuts = [len(header)]
        for part in range(1, count):
            file.seek(size * part // count)
            cuts.append(file.tell() + len(file.readline()))

        def write(part: int, start: int, end: int) -> None:
            text = header + os.pread(file.fileno(), end - start, start)
            (folder / f"part-{part}{ending}").write_bytes(gzip.compress(text, 1) if ending == ".csv.gz" else text)

        folder.mkdir()
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(write, itertools.count(), cuts, [*cuts[1:], size]))
    return folder


def convert(log: Path, name: str, options: str) -> Path:
    run(*duckdb(f"COPY (FROM '{log}') TO '{name}' ({options})"))
    return Path(name)


def compress(log: Path) -> Path:
    run("igzip", "-1", "-T", os.cpu_count(), log)
    return Path(f"{log}.gz")


def ingest_again(bench: Bench, log: Path, digest: str) -> float:
    seconds, report = bench.ingest(log)
    if report["digest"] != digest:
        sys.exit(f"{log} gives another digest")
    return seconds


def compare_inputs(bench: Bench, log: Path) -> None:
    digest = bench.ingest(log)[1]["digest"]
    parts = [f"gz/part-{part}.csv.gz" for part in range(100)]
    formats: list[tuple[str, str, Callable[[], Path]]] = [
        ("Parquet, zstd", "'log.parquet'", lambda: convert(log, "log.parquet", "COMPRESSION zstd")),
        ("100 csv.gz", f"read_csv({parts})", lambda: split(log, Path("gz"), len(parts), ".csv.gz")),
        ("JSON Lines", "read_json('log.jsonl')", lambda: convert(log, "log.jsonl", "FORMAT json")),
    ]
    for label, source, make in formats:
        made = make()
        show(label, ingest_again(bench, made, digest), timed(*duckdb(DUCKDB_JOB.format(source=source))))
        remove(made)
    made = compress(log)
    show("One csv.gz", ingest_again(bench, made, digest), timed("igzip", "--test", made), "igzip")


def compare_exports(bench: Bench) -> None:
    for label, name in [("Export as Parquet", "out.parquet"), ("Export as CSV", "out.csv")]:
        seconds = bench.time("export", "graph", output=name)
        options = "COMPRESSION zstd" if name == "out.parquet" else "HEADER"
        show(label, seconds, timed(*duckdb(f"COPY (FROM 'out.parquet') TO 'peer-{name}' ({options})")))


def compare_many_files(bench: Bench, log: Path) -> None:
    in_one, report = bench.ingest(log)
    in_many = ingest_again(bench, split(log, Path("many"), 1000, ".csv"), report["digest"])
    show("A tenth, in 1,000 files", in_many, in_one, "in one")


def main() -> None:
    with working(make_parser(__doc__).parse_args()) as bench:
        compare_inputs(bench, bench.generate("log.csv"))
        compare_exports(bench)
        compare_many_files(bench, bench.generate("log.csv", share=0.1))


if __name__ == "__main__":
    main()
