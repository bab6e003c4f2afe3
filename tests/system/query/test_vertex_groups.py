"""aggregate by the edges' ends, its extremes and means, and export --only-dst."""

import os
import random
from collections import defaultdict
from decimal import Decimal
from fractions import Fraction

import pytest
from test_queries import read_csv

pytestmark = pytest.mark.parametrize("ranks", [1, 3])


def payments(strings):
    """One account receives a third of them."""
    rng = random.Random(5)
    names = [f"account-number-{k}é" if strings else rng.randint(-(2**62), 2**62) for k in range(300)]
    pairs = {(rng.choice(names), rng.choice([names[0], *rng.sample(names, 2)])) for _ in range(1500)}
    words = [None, "a-long-shared-prefix-a", "a-long-shared-prefix-b", "a-long", "z"]
    return [
        {
            "src": src,
            "dst": dst,
            "big": rng.choice([None, 2**63 - 1 - rng.randrange(9), rng.randint(-99, 99)]),
            "price": rng.choice([None, Decimal(rng.randint(-999, 999)).scaleb(-2)]),
            "x": rng.choice([None, rng.uniform(-9, 9)]),
            "word": rng.choice(words),
        }
        for src, dst in sorted(pairs, key=lambda pair: rng.random())
    ]


def as_csv(rows):
    lines = [rows[0], *(["" if value is None else str(value) for value in row.values()] for row in rows)]
    return "".join(",".join(line) + "\n" for line in lines)


@pytest.mark.parametrize("strings", [False, True])
def test_measures_by_either_end(ep, ranks, strings):
    rows = payments(strings)
    folder = ep.ingest_text(as_csv(rows), "--type", "price=decimal(2)", "--type", "big=int64", ranks=2).folder
    measures = [(m, c) for c in ("big", "price", "x", "word") for m in ("max", "min", "mean")][:-1] + [("sum", "big")]
    for keys in (["src"], ["dst"], ["dst", "src"]):
        options = ["--by", ",".join(keys), *(f"--{measure}={column}" for measure, column in measures)]
        header, *found = read_csv(ep.run("aggregate", folder, *options, ranks=ranks, slice_bytes=4096))
        groups = defaultdict(list)
        for row in rows:
            groups[tuple(row[key] for key in keys)].append(row)
        assert header == [*keys, "count", *(f"{measure}_{column}" for measure, column in measures)]
        assert [row[: len(keys) + 1] for row in found] == [[*map(str, k), str(len(groups[k]))] for k in sorted(groups)]
        for row, key in zip(found, sorted(groups)):
            for text, (measure, column) in zip(row[len(keys) + 1 :], measures):
                values = [edge[column] for edge in groups[key] if edge[column] is not None]
                if measure == "sum":
                    assert int(text) == sum(values)
                elif not values:
                    assert text == ""
                elif measure == "mean":
                    assert float(text) == pytest.approx(float(sum(map(Fraction, values)) / len(values)), rel=1e-12)
                else:
                    assert type(values[0])(text) == {"min": min, "max": max}[measure](values)


def test_an_undirected_edge_counts_at_both_its_ends(ep, ranks):
    folder = ep.ingest_text("src,dst,n\n9,2,5\n3,3,1\n3,9,2\n", "--undirected").folder
    for end in ("src", "dst"):
        found = read_csv(ep.run("aggregate", folder, "--by", end, "--sum", "n", ranks=ranks))
        assert found[1:] == [["2", "1", "5"], ["3", "2", "3"], ["9", "2", "7"]]
    assert len(read_csv(ep.run("aggregate", folder, "--by", "src,dst", ranks=ranks))) == 1 + 3


def test_only_dst(ep, ranks):
    rows = payments(True)
    folder = ep.ingest_text(as_csv(rows), "--keep", "word").folder
    targets, sources = {row["dst"] for row in rows[:9]}, {row["src"] for row in rows[:200]}
    ep.write("\n".join([*targets, "nobody"]), "to")
    ep.write("\n".join(sources), "from")
    for options, wanted in [([], {row["src"] for row in rows}), (["--only-src", "from"], sources)]:
        found = read_csv(ep.run("export", folder, "--only-dst", "to", *options, ranks=ranks))
        expected = [(row["src"], row["dst"]) for row in rows if row["dst"] in targets and row["src"] in wanted]
        assert sorted((src, dst) for src, dst, _ in found[1:]) == sorted(expected)


@pytest.mark.skipif("EDGEPACK_DATA" not in os.environ, reason="EDGEPACK_DATA is not set")
def test_the_ratings_that_a_trader_received(ep, ranks):
    log = os.path.abspath(os.environ["EDGEPACK_DATA"] + "/snap/soc-sign-bitcoinotc.csv.gz")
    ep.run("ingest", log, "--columns", "src,dst,rating,time", "--time-unit", "s", "-o", "trust", ranks=ranks)
    _, *rows = read_csv(ep.run("aggregate", "trust", "--by", "dst", "--sum", "rating", ranks=ranks))
    assert {row[0]: row[2] for row in rows}["3744"] == "-675"


def test_no_name_stands_twice_in_parquet(ep, ranks):
    folder = ep.ingest_text("src,dst\n1,2\n1,2\n2,3\n3,4\n", "--count", "count").folder
    ep.run("aggregate", folder, "--by", "count", "-o", "counts.parquet", ranks=ranks)
    table = pytest.importorskip("pyarrow.parquet").read_table(ep.folder / "counts.parquet")
    assert table.to_pydict() == {"count": [1, 2], "count_1": [2, 1]}
