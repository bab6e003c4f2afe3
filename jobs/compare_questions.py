"""Times aggregate, subgraph and diff beside DuckDB on the same graphs as Parquet, and checks that the two agree.

Usage: python3 jobs/compare_questions.py [--events N] [--program PATH] [--folder DIR] [--backend NAME]
It needs `pip install duckdb`, and about 10 GB in the folder for the default of 10^8 events.
"""

import json
import math
import os
import sys
import tempfile
from pathlib import Path

from compare_duckdb import duckdb, generate, make_parser, run, timed
from compare_formats import Runs, show

BY_SRC = "SELECT src, count(*) AS count, sum(amount) AS sum_amount FROM 'a.parquet' GROUP BY src ORDER BY src"
TWO_HOPS = """
WITH near AS (SELECT {seed} AS id UNION SELECT dst FROM 'a.parquet' WHERE src = {seed}),
     reached AS (FROM near UNION SELECT dst FROM 'a.parquet' SEMI JOIN near ON src = id)
FROM 'a.parquet' WHERE src IN (FROM reached) AND dst IN (FROM reached)
"""
DIFFERENCES = """
SELECT count(*) FILTER (a.src IS NULL), count(*) FILTER (b.src IS NULL),
       count(*) FILTER (a.src = b.src AND (a.time, a.amount, a.kind) IS DISTINCT FROM (b.time, b.amount, b.kind))
FROM 'a.parquet' a FULL JOIN 'b.parquet' b ON a.src = b.src AND a.dst = b.dst
"""


def ask(query: str) -> list[float]:
    return list(json.loads(run(*duckdb(query))))


def time_saving(query: str) -> float:
    return timed(*duckdb(f"COPY ({query}) TO 'peer.parquet' (COMPRESSION zstd)"))


def require_same(ours: list[float], theirs: list[float]) -> None:
    if not all(math.isclose(a, b, rel_tol=1e-11) for a, b in zip(ours, theirs, strict=True)):
        sys.exit(f"edgepack and DuckDB disagree: {ours} and {theirs}")


def compare_aggregate(runs: Runs) -> None:
    seconds = runs.time("aggregate", "a", "--by", "src", "--sum", "amount", output=Path("sums.parquet"))
    show("aggregate by src", seconds, time_saving(BY_SRC))
    totals = "SELECT count(*), sum(count * (src % 999)), sum(sum_amount * (src % 999)) FROM '{}'"
    require_same(ask(totals.format("sums.parquet")), ask(totals.format("peer.parquet")))


def compare_subgraph(runs: Runs) -> None:
    (busiest,) = ask("SELECT src FROM 'sums.parquet' ORDER BY count DESC, src LIMIT 1")
    seconds = runs.time("subgraph", "a", "--around", busiest, "--hops", 2, output=Path("ring"))
    info = json.loads(run(runs.program, "info", "ring", "--json", "--backend", "cpu"))
    show(f"2 hops, {info['edges']:,} edges", seconds, time_saving(TWO_HOPS.format(seed=busiest)))
    totals = [info["edges"], info["statistics"]["amount"]["sum"]]
    require_same(totals, ask("SELECT count(*), sum(amount) FROM 'peer.parquet'"))


def compare_diff(runs: Runs) -> None:
    command = [runs.program, "diff", "a", "b", "--json", "--backend", runs.backend]
    counts = json.loads(run(*command))
    show("diff", runs.time("diff", "a", "b", output=Path("changes.parquet")), timed(*duckdb(DIFFERENCES)))
    require_same([counts[key] for key in ("added", "removed", "changed")], ask(DIFFERENCES))
    print(counts)


def main() -> None:
    options = make_parser(__doc__).parse_args()
    runs = Runs(options.program.resolve(), options.backend)
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        os.chdir(folder)
        log = generate(runs.program, Path("log.csv"), options.events)
        print(f"{'ingest':28}{runs.time('ingest', log, output=Path('a')):7.2f} s")
        early, late = (generate(runs.program, Path(f"{k}.csv"), options.events / 100, "--seed", k) for k in "23")
        # With other events first, the vertices get other numbers.
        run(runs.program, "ingest", early, log, late, "--order", "given", "-o", "b", "--backend", runs.backend)
        for name in "ab":
            run(runs.program, "export", name, "-o", f"{name}.parquet", "--backend", runs.backend)
        compare_aggregate(runs)
        compare_subgraph(runs)
        compare_diff(runs)


if __name__ == "__main__":
    main()
