"""The benchmarks check their own results, so at small sizes they are tests too."""

import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import MPI_SETTINGS, PROGRAM

JOBS = Path(__file__).parents[3] / "jobs"


@pytest.mark.parametrize(
    "suite, variant",
    [
        ("algorithms", "packed CSR"),
        ("updates", "edgepack"),
        ("statistics", "copy"),
        ("aggregate", "copy"),
        ("parse", "edgepack"),
    ],
)
def test_a_suite_passes_its_checks_and_writes_its_table(ep, suite, variant):
    printed = ep.run("bench", suite, "--shrink", 14, "--repeats", 2, "-o", "table.csv").stdout.decode()
    with open(ep.folder / "table.csv") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) + 1 == len(printed.splitlines()) and variant in {row["variant"] for row in rows}
    assert all(float(row[name]) >= 0 for row in rows for name in ("mean", "median", "deviation"))


def test_the_plots_find_every_curve_in_the_tables(ep):
    pytest.importorskip("matplotlib")
    suites = ["updates", "cuckoo", "codecs"]
    for suite in suites:
        ep.run("bench", suite, "--shrink", 16, "--repeats", 1, "-o", f"{suite}.csv")
    plot = [sys.executable, JOBS / "plot_benchmarks.py", ep.folder, ep.folder, "--shrink", "16"]
    subprocess.run(plot, check=True)  # it fails on a curve that is missing
    assert all((ep.folder / f"{suite}.png").read_bytes().startswith(b"\x89PNG") for suite in suites)


@pytest.mark.skipif("EDGEPACK_THOROUGH" not in os.environ, reason="EDGEPACK_THOROUGH is not set")
@pytest.mark.parametrize("script", sorted(path.name for path in JOBS.glob("*.py") if "--events N" in path.read_text()))
def test_a_script_of_whole_jobs_passes_its_checks(ep, script):
    options = ["--events", "2e4", "--program", PROGRAM, "--folder", ep.folder, "--backend", ep.backend]
    environment = {**MPI_SETTINGS, **os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    printed = subprocess.check_output([sys.executable, JOBS / script, *options], env=environment, text=True)
    assert re.search(r"\d m?s", printed)
