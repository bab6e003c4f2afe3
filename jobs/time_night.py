"""Times a day's events onto a large snapshot, beside replaying the log that made it.

Usage: python3 jobs/time_night.py [--events N] [--program PATH] [--folder DIR] [--backend NAME]
The log has ten times N events, and the day a hundredth. It needs 62 GB in the folder for the default of 10^8.
"""

import sys

from timing import make_parser, show_report, working


def main() -> None:
    with working(make_parser(__doc__).parse_args()) as bench:
        log = bench.generate("log.csv", share=10)
        day = bench.generate("day.csv", "--scale", (10 * bench.events // 12).bit_length(), share=0.01)
        seconds, report = bench.report("ingest", log, "-o", "big")
        show_report("The log", seconds, report, f"{report['edges']:,} edges, {bench.info('big')['bytes'] / 1e9:.1f} GB")
        log.unlink()
        seconds, copied = bench.ingest(day, "--order", "given", "--from", "big")
        show_report("The day, with --from", seconds, copied)
        seconds, appended = bench.report("ingest", day, "--order", "given", "--append", "-o", "big")
        show_report("The day, with --append", seconds, appended)
        if copied["digest"] != appended["digest"]:
            sys.exit("--from and --append give different digests")


if __name__ == "__main__":
    main()
