"""Prints each codec's bits per edge and time to load in Python, beside Parquet with zstd, as a Markdown table.

Usage: python3 jobs/compare_codecs.py [--program PATH] 'INPUT [INGEST OPTIONS]'...
It needs `pip install duckdb ./io/python`. Parquet gets the same two tables: edges by vertex number, and ids.
"""

import argparse
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import duckdb
import edgepack
import pandas as pd

CODECS = ["portable", "bp", "vbyte", "smallest"]


def cell(size: int, edges: int, started: float) -> str:
    return f"{8 * size / edges:.1f} ({time.perf_counter() - started:.2f} s)"


def parquet_cell(tables: list[pd.DataFrame], folder: Path) -> str:
    paths = [folder / f"{k}.parquet" for k in range(len(tables))]
    duckdb.execute("SET enable_progress_bar = false")
    for table, path in zip(tables, paths):
        duckdb.register("loaded", table)
        duckdb.execute(f"COPY loaded TO '{path}' (COMPRESSION zstd, PARQUET_VERSION v2)")
    started = time.perf_counter()
    for path in paths:
        duckdb.read_parquet(str(path)).df()
    return cell(sum(path.stat().st_size for path in paths), len(tables[0]), started)


def compare(program: Path, arguments: list[str], folder: Path) -> str:
    cells, snapshot = [], folder / "graph"
    for codec in CODECS:
        command = [str(program), "ingest", *arguments, "-o", str(snapshot), "--codec", codec]
        shutil.rmtree(snapshot, ignore_errors=True)
        subprocess.run(command, check=True, capture_output=True)
        started = time.perf_counter()
        with edgepack.open(snapshot) as graph:
            tables = [graph.to_pandas(original_ids=False, both_directions=True), graph.vertex_table()]
        cells.append(cell(sum(path.stat().st_size for path in snapshot.glob("*.h5")), graph.edges, started))
    return " | ".join([Path(arguments[0]).name, f"{graph.edges:,}", *cells, parquet_cell(tables, folder)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+")
    parser.add_argument("--program", type=Path, default=Path(__file__).parents[1] / "build" / "edgepack")
    options = parser.parse_args()
    print("| Graph | Edges |", *(f"`{codec}` |" for codec in CODECS), "Parquet |\n" + "|---" * 7 + "|")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        for arguments in options.inputs:
            print("|", compare(options.program.resolve(), shlex.split(arguments), Path(folder)), "|", flush=True)


if __name__ == "__main__":
    main()
