"""Times whole edgepack jobs beside DuckDB doing the same work, and checks that the two agree.

Usage: python3 jobs/compare_duckdb.py [--events N] [--log FILE] [--program PATH] [--folder DIR] [--backend NAME]
It needs `pip install duckdb`, and about 25 GB in the folder for the default of 10^8 events.
"""

import json
import math
import os
import sys
from dataclasses import replace
from pathlib import Path

from timing import DUCKDB_JOB, Bench, duckdb, make_parser, memory_of, run, show_report, timed, working

DUCKDB_TOTALS = "SELECT (SELECT count(*) FROM 'ids.parquet'), count(*), sum(amount) FROM 'edges.parquet'"
WITHOUT_CHECKS = ["--order", "given", "--reapply", "--ids", "int", "--quote", '"', "--comment", "none"]


def ingest(label: str, bench: Bench, *arguments: object, ranks: int = 1) -> None:
    seconds, report = bench.ingest(*arguments, ranks=ranks)
    sizes = f"{report['edges']:,} edges, {bench.info('graph')['bytes'] / 1e6:.0f} MB"
    memory = (
        f"{memory_of(report, 'graph') / report['edges']:.0f} B an edge, peak {memory_of(report, 'peak') / 1e9:.1f} GB"
    )
    show_report(label, seconds, report, f"{sizes}; {memory}")


def compare(bench: Bench, log: Path) -> None:
    seconds = timed(*duckdb(DUCKDB_JOB.format(source=f"read_csv('{log}')")))
    size = sum(path.stat().st_size for path in Path().glob("*.parquet"))
    vertices, edges, amount = json.loads(run(*duckdb(DUCKDB_TOTALS)))
    print(f"{log.stat().st_size / 1e9:.1f} GB log: {vertices:,} vertices, {edges:,} edges, amounts {amount:,.2f}")
    print(f"{'DuckDB':28}{seconds:7.2f} s  {size / 1e6:.0f} MB")
    for backend, ranks in ((bench.backend, 1), ("cpu", 1), ("cpu", os.cpu_count() or 1)):
        ingest(f"edgepack, {backend}, {ranks} rank(s)", replace(bench, backend=backend), log, ranks=ranks)
        info = bench.info("graph")
        same_sum = math.isclose(info["statistics"]["amount"]["sum"], amount, rel_tol=1e-11)
        if (info["vertices"], info["edges"]) != (vertices, edges) or not same_sum:
            sys.exit(f"edgepack and DuckDB disagree: {info}")


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--log", type=Path, help="a payments log to use instead of generated ones")
    options = parser.parse_args()
    given = options.log and options.log.resolve()
    with working(options) as bench:
        log = given or bench.generate("log.csv")
        compare(bench, log)
        ingest("without the checks", bench, log, *WITHOUT_CHECKS)
        for flag in ("--single-file", "--parallel"):
            ingest(flag, bench, log, flag)
        if not given:
            ingest("--edge-id", bench, bench.generate("log.csv", "--edge-ids"), "--edge-id", "id")
            ingest("UUID ids", bench, bench.generate("log.csv", "--uuids"))


if __name__ == "__main__":
    main()
