"""`bench codecs` checks its own results, so at small sizes it is a test too."""

import csv

import pytest
from test_formats import write_lists

LISTS = [[0, 4], [], list(range(0, 140_000, 2)), [3], list(range(5, 900, 7))]


def table(ep, *options):
    ep.run("bench", "codecs", "--repeats", 1, "-o", "table.csv", *options)
    with open(ep.folder / "table.csv") as file:
        return {(row["case"], row["variant"]): float(row["median"]) for row in csv.DictReader(file)}


def test_lists_of_every_size_come_back(ep):
    rows = table(ep, "--shrink", 16)
    assert {case for case, _ in rows} == {f"{shape} 2^{k}" for shape in ("uniform", "clustered") for k in range(10)}
    assert all(figure > 0 for figure in rows.values())


def test_gaps_are_smaller_than_offsets(ep):
    rows = table(ep, "--only", "2^17")
    assert {case for case, _ in rows} == {"uniform 2^17", "clustered 2^17"}
    assert rows["clustered 2^17", "bp:128 size"] < rows["uniform 2^17", "bp:128 size"] < 16
    assert rows["uniform 2^17", "portable size"] > 26


@pytest.mark.parametrize("name", ["c", "c.docs"])
def test_queries_name_lists_of_a_collection(ep, name):
    write_lists(ep.folder / "c.docs", [[150_000], *LISTS])
    rows = table(ep, "--only", "queried", "--collection", name, "--queries", ep.write("4\t2\n1 2\n4", "queries"))
    assert rows["queried lists", "lists"] == 3
    assert rows["queried lists", "values"] == len(LISTS[2]) + len(LISTS[4])
    assert rows["queried lists", "bp:128 size"] < 4


@pytest.mark.parametrize(
    "first, cut, queries, cause",
    [
        ([9], 0, "5", "term numbers below 5"),
        ([9], 0, "2 word", "term numbers below 5"),
        ([9], 0, "1", "no term that has documents"),
        ([9], 4, "0", "cut off"),
        ([9, 9], 0, "0", "not a ds2i collection"),
    ],
)
def test_wrong_collections_and_queries(ep, first, cut, queries, cause):
    write_lists(ep.folder / "c.docs", [first, *LISTS])
    data = (ep.folder / "c.docs").read_bytes()
    ep.write(data[: len(data) - cut], "c.docs")
    assert cause in ep.error("bench", "codecs", "--collection", "c", "--queries", ep.write(queries, "queries"))
