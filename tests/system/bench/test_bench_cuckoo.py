"""The cuckoo benchmark checks every table that it fills, so at small sizes it tests crowded tables too."""

import csv

import pytest


def rows_of(ep, *options):
    ep.run("bench", "cuckoo", "--repeats", 2, "-o", "table.csv", *options)
    with open(ep.folder / "table.csv") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("shrink", [12, 16])
def test_every_experiment_passes_its_checks(ep, shrink):
    rows = rows_of(ep, "--shrink", shrink)
    assert {row["case"].split()[1] for row in rows} == {"insert", "find", "size", "bound", "load"}
    assert {"2 functions", "3 functions", "4 functions rehashes", "hit", "miss"} <= {row["variant"] for row in rows}
    assert all(None not in row and float(row["median"]) >= 0 for row in rows)


def test_only_an_overfull_table_rehashes(ep):
    rows = rows_of(ep, "--shrink", 8, "--only", "device size")
    assert all(row["case"].startswith("device size") for row in rows)
    rehashes = {row["case"].split()[2]: float(row["mean"]) for row in rows if row["variant"] == "2 functions rehashes"}
    assert rehashes["1.40x"] == 0 and rehashes["1.01x"] > 0
