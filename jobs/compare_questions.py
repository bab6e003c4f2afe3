"""Times aggregate, subgraph and diff beside DuckDB on the same graphs as Parquet, and checks that the two agree.

Usage: python3 jobs/compare_questions.py [--events N] [--program PATH] [--folder DIR] [--backend NAME]
It needs `pip install duckdb`, and about 10 GB in the folder for the default of 10^8 events.
"""

import json
import math
import sys

from timing import Bench, duckdb, make_parser, run, show, timed, working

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


def compare_aggregate(bench: Bench) -> None:
    seconds = bench.time("aggregate", "a", "--by", "src", "--sum", "amount", output="sums.parquet")
    show("aggregate by src", seconds, time_saving(BY_SRC))
    totals = "SELECT count(*), sum(count * (src % 999)), sum(sum_amount * (src % 999)) FROM '{}'"
    require_same(ask(totals.format("sums.parquet")), ask(totals.format("peer.parquet")))


def compare_subgraph(bench: Bench) -> None:
    (busiest,) = ask("SELECT src FROM 'sums.parquet' ORDER BY count DESC, src LIMIT 1")
    seconds = bench.time("subgraph", "a", "--around", busiest, "--hops", 2, output="ring")
    info = bench.info("ring")
    show(f"2 hops, {info['edges']:,} edges", seconds, time_saving(TWO_HOPS.format(seed=busiest)))
    totals = [info["edges"], info["statistics"]["amount"]["sum"]]
    require_same(totals, ask("SELECT count(*), sum(amount) FROM 'peer.parquet'"))


def compare_diff(bench: Bench) -> None:
    counts = json.loads(bench.run("diff", "a", "b", "--json"))
    show("diff", bench.time("diff", "a", "b", output="changes.parquet"), timed(*duckdb(DIFFERENCES)))
    require_same([counts[key] for key in ("added", "removed", "changed")], ask(DIFFERENCES))
    print(counts)


def main() -> None:
    with working(make_parser(__doc__).parse_args()) as bench:
        log = bench.generate("log.csv")
        early, late = (bench.generate(f"{seed}.csv", "--seed", seed, share=0.01) for seed in (2, 3))
        bench.run("ingest", log, "-o", "a")
        # With other events first, the vertices get other numbers.
        bench.run("ingest", early, log, late, "--order", "given", "-o", "b")
        for name in "ab":
            bench.run("export", name, "-o", f"{name}.parquet")
        compare_aggregate(bench)
        compare_subgraph(bench)
        compare_diff(bench)


if __name__ == "__main__":
    main()
