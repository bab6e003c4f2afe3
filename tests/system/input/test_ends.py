"""Ends that only their position names are checked against the rows."""

import random

import pytest

RANDOM = random.Random(5)
PAIRS = list(dict.fromkeys((RANDOM.randrange(1, 60), RANDOM.randrange(1, 60)) for _ in range(300)))
NAMES = [(f"n{u}", f"n{v}") for u, v in PAIRS]


def lines(rows, delimiter=" "):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


# The text, the words for the doubt, and the columns that hold the ends.
ELSEWHERE = {
    "date first": (lines((f"2021-05-{k % 28 + 1:02}", *p) for k, p in enumerate(PAIRS)), "dates", (2, 3)),
    "clock first": (lines((f"10:{k % 60:02}:07", *p) for k, p in enumerate(PAIRS)), "text", (2, 3)),
    "epoch first": (lines((1600000000123 - 977 * k, *p) for k, p in enumerate(PAIRS)), "since 1970", (2, 3)),
    "seconds first": (lines((5000 + k // 3 * 20, *p) for k, p in enumerate(PAIRS)), "share no id", (2, 3)),
    "weight first": (lines((k / 8, *p) for k, p in enumerate(PAIRS)), "fractions", (2, 3)),
    "weight between": (lines((u, k / 8, v) for k, (u, v) in enumerate(PAIRS)), "fractions", (1, 3)),
    "row numbers": (lines(((k, *p) for k, p in enumerate(PAIRS)), ","), "counts the rows", (2, 3)),
    "keys": (lines(((k + 7001, *p) for k, p in enumerate(PAIRS)), "\t"), "columns 2 and 3", (2, 3)),
    "filtered row numbers": (lines((3 * k + k % 2, *p) for k, p in enumerate(PAIRS)), "few ids", (2, 3)),
    "shuffled row numbers": (lines((k * 7 % 1009, *p) for k, p in enumerate(PAIRS)), "few ids", (2, 3)),
    "seconds from the start": (lines((k // 2 * 5, *p) for k, p in enumerate(PAIRS)), "few ids", (2, 3)),
    "row numbers of a path": ("0 0 1\n1 0 2\n2 1 2\n3 2 3\n4 3 4\n", "counts the rows", (2, 3)),
    "names in an earlier comment": (
        "# step src dst\n# by me\n" + lines((k % 7, *p) for k, p in enumerate(PAIRS)),
        "src",
        (2, 3),
    ),
    "row numbers of a ring": ("1 1 2\n2 2 3\n3 3 1\n", "counts the rows", (2, 3)),
    "named keys": (lines((f"e{k}", *p) for k, p in enumerate(NAMES)), "share no id", (2, 3)),
    "a graph's number": (lines((3, *p) for p in PAIRS), "never changes", (2, 3)),
    "a letter": (lines(("e", *p) for p in PAIRS), "text", (2, 3)),
    "an arrow": (lines((u, "=>", v) for u, v in NAMES), "no letter or digit", (1, 3)),
    "relations": (lines((u, ["owns", "pays"][k % 2], v) for k, (u, v) in enumerate(NAMES)), "share no id", (1, 3)),
    "one relation": (lines((f"a{k}", "cites", f"b{k}") for k in range(9)), "never changes", (1, 3)),
    "names": ("ToNode,FromNode\n" + lines(PAIRS, ","), "'FromNode' as src", (2, 1)),
    "other names": ("receiver;sender\n" + lines(PAIRS, ";"), "'sender' as src", (2, 1)),
    "names in a comment": ("# step src_id dst_id\n" + lines((k % 7, *p) for k, p in enumerate(PAIRS)), "src", (2, 3)),
}


@pytest.mark.parametrize("name", ELSEWHERE)
def test_other_columns_hold_the_ends(ep, name):
    text, doubt, (src, dst) = ELSEWHERE[name]
    flags = ["--no-header"] * ("names" not in name)
    message = ep.refuse_text(text, *flags, status=2)
    assert doubt in message and "--src and --dst" in message
    rows = [
        line.replace(",", " ").replace(";", " ").split() for line in text.splitlines()[not flags :] if line[0] != "#"
    ]
    graph = ep.ingest_text(text, *flags, "--src", src, "--dst", dst)
    assert {tuple(map(str, edge)) for edge in graph.edges} == {(row[src - 1], row[dst - 1]) for row in rows}


NO_EDGES = {
    "points": ("x,y\n0.5,1.25\n2,3.5\n", "fractions"),
    "a series": ("day,visits\n2024-01-01,5\n2024-01-02,8\n", "dates"),
    "sizes of a matrix": (f"59 59 {len(PAIRS)}\n" + lines((*p, 2) for p in PAIRS), "--skip-lines 1"),
    "sizes of a graph": (f"% made by hand\n59 {len(PAIRS)}\n" + lines(PAIRS), "--skip-lines 2"),
    "sizes the other way round": (f"{len(PAIRS)} 59\n" + lines(PAIRS), "--skip-lines 1"),
    "lists of neighbours": ("1: 2\n2: 3\n", "marks"),
    "a sentence above": ("# Edges from to\n1 2 50\n2 3 70\n", "--no-header if it is a sentence"),
    "numbered columns over fractions": ("0,1,2\n5,6,0.5\n6,7,1.5\n", "--header"),
    "a tag above numbers": ("#rain,1,5\n7,2,6\n8,3,6\n", "--comment none"),
    "neighbours": ("4 6 0\n2 3 4\n1 3 4\n1 2 4\n1 2 3\n", "adjacency"),
    "nearest neighbours": (lines((k, (k + 1) % 40, (k + 2) % 40, (k + 7) % 40) for k in range(40)), "counts the rows"),
    "two rows": (lines(zip(*PAIRS)), "transposed"),
    "two short rows": ("0,1,1,2\n1,0,2,1\n", "transposed"),
    "distances": ("0 4 9\n4 0 2\n9 2 0\n", "matrix"),
    "a large matrix": (lines([RANDOM.randrange(9) for _ in range(200)] for _ in range(200)), "matrix"),
    "incidence": ("1 0 0 1\n0 1 1 0\n1 1 0 0\n0 0 1 1\n1 0 1 0\n", "matrix"),
    "tuples": ("(1, 2, 5)\n(2, 3, 6)\n", "brackets"),
    "numbered columns": ("0,1\nash,elm\nelm,oak\n", "--header"),
}


@pytest.mark.parametrize("name", NO_EDGES)
def test_what_is_no_list_of_edges(ep, name):
    text, doubt = NO_EDGES[name]
    assert doubt in ep.refuse_text(text, "--combine", "last", status=2)


ORDINARY = {
    "a ring": [(1, 2, 5), (2, 3, 6), (3, 1, 7)],
    "a long path": [(k, k + 1, k % 3) for k in range(200)],
    "a tree": [(k, k // 2, 10 + k % 5) for k in range(2, 200)],
    "a star": [(1, k) for k in range(2, 50)],
    "a small star": [(1, 2, 3), (1, 3, 4), (1, 4, 5)],
    "a star with fractions": [(1, k, k / 8) for k in range(2, 50)],
    "one pair": [(1, 2, k * 7 % 11) for k in range(30)],
    "ratings": [(1 + k // 20, 100 + k * 37 % 91, 1 + k % 5, 978300000 + k) for k in range(300)],
    "names and numbers": [("ann", 7), ("bob", 7), ("cy", 9)],
    "names, numbers and scores": [("ann", 7, 0.5), ("bob", 7, 1.5), ("cy", 9, 2.0)],
    "reviews": [(f"A{k % 40:X}Z", 100000 + k * 7 % 90, 1 + k % 5, 1400000000 + k) for k in range(200)],
    "clicks": [(f"u{k % 40}", k * 7 % 90, ["view", "buy"][k % 2]) for k in range(200)],
    "accounts and shops": [(1000000000 + k * 7919 % 100 * 10**7, 100 + k % 70, k % 5) for k in range(200)],
    "distances of all pairs": [(u, v, 1 + u * v % 59) for u in range(1, 60) for v in range(1, 60)],
    "two kinds of name": [(f"u{k % 9}", f"film{k % 14}", ["likes", "saw"][k % 2]) for k in range(60)],
    "large ids": [(1500000000 + k * 91 % 17, 1500000000 + k % 5, k) for k in range(40)],
    "addresses": [(f"10.0.0.{k}", f"10.0.1.{k % 3}", 80) for k in range(9)],
    "codes with a point": [("0704.0001", "0704.0002"), ("0704.0002", "0801.1234")],
    "whole floats": [("1.0", "2.0"), ("2.0", "3.0")],
    "a hub first": [(0, k, k % 9) for k in range(1, 6000)] + [(5, 1, 1)],
    "a count that breaks off": [(k, 9000 + k * 7 % 50, 9000 + k % 9) for k in range(5000)] + [(9001, 1, 1)],
}


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_edges_raise_no_doubt(ep, name):
    rows = ORDINARY[name]
    graph = ep.ingest_text(lines(rows), "--no-header", "--combine", "last", slice_bytes=4096)
    assert {tuple(map(str, edge)) for edge in graph.edges} == {(str(row[0]), str(row[1])) for row in rows}


@pytest.mark.parametrize(
    "text, edge",
    [
        ("# Data source: SNAP\n1 2 7\n", (1, 2)),
        ("paper,data_source\n1,2\n", (1, 2)),
        ("citing,cited\n1001.0234,1002.1111\n1003.5,1001.0234\n", ("1001.0234", "1002.1111")),
        ("#node1\tnode2\tscore\nash\telm\t0.5\nelm\toak\t0.7\n", ("ash", "elm")),
        ("# time src dst\n50 1 2\n60 2 3\n", (1, 2)),
    ],
)
def test_ordinary_names_raise_no_doubt(ep, text, edge):
    assert edge in ep.ingest_text(text, *["--header"] * text.startswith("citing")).edges


@pytest.mark.parametrize("name", ["row numbers", "a graph's number"])
def test_a_whole_file_is_judged_alike_however_it_is_divided(ep, name):
    text, doubt, _ = ELSEWHERE[name]
    assert doubt in ep.stop(ep.write("\n\n".join(text.splitlines()[:40]) + "\n"))


@pytest.mark.parametrize("flags", [["--src", 1, "--dst", 2], ["--columns", "a,b,c"], ["--type", "c3=int32"]])
def test_flags_are_believed(ep, flags):
    assert len(ep.ingest_text(ELSEWHERE["row numbers"][0], *flags).edges) == len(PAIRS)


def test_a_later_file_may_be_a_star_but_not_start_with_dates(ep):
    first = ep.write(lines((*p, 1) for p in PAIRS), "first.txt")
    star = ep.write(lines((99, k, k % 4) for k in range(9)), "star.txt")
    folder = ep.ingest(first).folder
    assert ep.ingest(star, "--from", folder).digest == ep.ingest(first, star).digest
    dated = ep.write(ELSEWHERE["date first"][0])
    assert "dates" in ep.error("ingest", first, dated, "-o", "no", status=2)
    assert "dates" in ep.error("ingest", dated, "--from", folder, "-o", "no", status=2)
