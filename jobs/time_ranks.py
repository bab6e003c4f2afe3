"""Times ingest and PageRank on several ranks, less their start, and checks that all give one digest.

Usage: python3 jobs/time_ranks.py [--events N] [--program PATH] [--folder DIR] [--backend NAME]
"""

import sys

from timing import make_parser, show_report, working


def main() -> None:
    with working(make_parser(__doc__).parse_args()) as bench:
        log, digests = bench.generate("log.csv"), set()
        for ranks, transport in [(1, "auto"), (2, "auto"), (4, "auto"), (8, "auto"), (4, "mpi")]:
            _, report = bench.ingest(log, "--combine", "amount=sum", "--transport", transport, ranks=ranks)
            traffic = (
                f"{report['bytes_exchanged'] / report['events']:.0f} B an event, {report['collectives']} collectives"
            )
            show_report(f"{ranks} rank(s), {transport}", report["seconds"] - report["phases"]["start"], report, traffic)
            digests.add(report["digest"])
        if len(digests) > 1:
            sys.exit("the ranks give different digests")
        for ranks in (1, 4):
            _, report = bench.report("analyze", "graph", "--run", "pagerank", "--iterations", 20, ranks=ranks)
            print(f"{f'PageRank, {ranks} rank(s)':28}{report['phases']['analyze'] * 1000:7.1f} ms")


if __name__ == "__main__":
    main()
