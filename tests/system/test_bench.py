"""The benchmarks check their own results, so at small sizes they are tests too."""

import csv

import pytest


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
