"""aggregate, --where and --only-src against pandas and a full scan."""

import csv
import io
import math
import operator
import random
import re
from decimal import Decimal

import pandas as pd
import pytest

OPERATORS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
LONG = "a-long-shared-prefix-"
GROUP = 2**14


def make_table():
    """Five stretches of a row group each, so that statistics differ: plain, zeros, NaN, null and huge."""
    rng = random.Random(11)
    rows = []
    for k in range(5 * GROUP):
        part = k // GROUP
        x = [round(rng.uniform(1, 9), 2), rng.choice([0.0, -0.0]), rng.choice([math.nan, 5.0]), None, -math.inf][part]
        n = [rng.randint(-5, 5), 7, rng.choice([None, 8]), None, 2**63 - 1 - rng.randrange(3)][part]
        s = [LONG + rng.choice("abc"), LONG + "m", rng.choice(["", "é", None]), None, "a-long"][part]
        price = None if k % 11 == 0 else Decimal(rng.randint(-500, 500)) / 100
        rows.append((k // 40, k % 40, x, n, s, price, f"2024-01-0{1 + part}", rng.choice([0, 1, 2, None])))
    return pd.DataFrame(rows, columns=["src", "dst", "x", "n", "s", "unit price", "day", "level"], dtype=object)


TABLE = make_table()


def spell(value):
    return "" if value is None else f'"{value}"' if isinstance(value, str) else str(value)


def snapshot(ep, ranks):
    rows = [TABLE.columns, *TABLE.itertuples(index=False)]
    options = ["--ids", "index", "--type", "unit price=decimal(2)", "--dictionary", "level"]
    ep.run(
        "ingest", ep.write("".join(",".join(map(spell, row)) + "\n" for row in rows)), "-o", "g", *options, ranks=ranks
    )
    return "g"


def matching(conditions):
    table = TABLE
    for column, symbol, value in conditions:
        if value is None:
            table = table[[(cell is None) == (symbol == "is") for cell in table[column]]]
        else:
            table = table[[cell is not None and OPERATORS[symbol](cell, value) for cell in table[column]]]
    return table


def where(conditions):
    return [
        f"--where={column} {symbol} {'null' if value is None else spell(value)}" for column, symbol, value in conditions
    ]


def read_csv(result):
    return list(csv.reader(io.StringIO(result.stdout.decode(), newline="")))


# Each with the row groups that one rank must skip.
CONDITIONS = [
    ([("x", "=", 0.0)], 4),
    ([("x", "<", 0.0)], 4),
    ([("x", ">=", -0.0)], 2),
    ([("x", "!=", 5.0)], 1),
    ([("x", "!=", math.nan)], 1),
    ([("x", "=", math.nan)], 5),
    ([("x", "is", None)], 4),
    ([("n", "is not", None), ("n", "<=", -4.5)], 4),
    ([("n", ">", 2**63 - 2)], 4),
    ([("n", "<", 10**30), ("n", ">", -(10**30)), ("n", "!=", 7)], 2),
    ([("n", "=", 2.5)], 5),
    ([("s", ">", LONG + "b")], 2),
    ([("s", "!=", LONG + "m")], 1),
    ([("s", "=", "")], 4),
    ([("unit price", ">=", Decimal("4.995")), ("day", "<", "2024-01-02 12:00")], 3),
]


@pytest.mark.parametrize("ranks", [1, 3])
def test_skipping_never_changes_an_answer(ep, ranks):
    folder = snapshot(ep, ranks)
    for conditions, skipped in CONDITIONS:
        result = ep.run("export", folder, *where(conditions), ranks=ranks)
        expected = matching(conditions)
        assert [(int(row[0]), int(row[1])) for row in read_csv(result)[1:]] == list(zip(expected.src, expected.dst)), (
            conditions
        )
        said = re.search(rf"skipped (\d) of {ranks} shards and (\d) of \d row groups", result.stderr)
        assert said and (ranks > 1 or int(said[2]) == skipped), conditions
    assert "skipped 2 of 3 shards" in ep.run("export", folder, "--where", "n>100").stderr or ranks == 1


def label(value):
    """pandas would take NaN for null, and can't order what is left."""
    if value is None or value != value:
        return (2 if value is None else 1, 0, "" if value is None else "nan")
    return (0, value.encode(), value) if isinstance(value, str) else (0, value, value)


@pytest.mark.parametrize("ranks", [1, 3])
def test_aggregates_agree_with_pandas(ep, ranks):
    folder = snapshot(ep, 2)
    sums = ["n", "unit price", "level", "x"] * 3
    for keys, conditions in [
        (["s"], []),
        (["s", "level"], [("x", "!=", 5.0)]),
        (["x"], []),
        (["n", "s"], []),
        (["day", "unit price"], [("level", ">", 0)]),
        (["s"], [("n", "=", 6)]),
    ]:
        options = ["--by", ",".join(keys), *(f"--sum={name}" for name in sums), *where(conditions)]
        header, *rows = read_csv(ep.run("aggregate", folder, *options, ranks=ranks, slice_bytes=64))
        assert header == [*keys, "count", *(f"sum_{name}" for name in sums)]
        table = matching(conditions)
        labels = [tuple(map(label, values)) for values in table[keys].itertuples(index=False)]
        order = {key: position for position, key in enumerate(sorted(set(labels)))}
        groups = table[list(set(sums))].groupby([order[key] for key in labels])
        totals, sizes = groups.sum(numeric_only=False).to_dict("records"), groups.size().tolist()
        assert len(rows) == len(order)
        for row, key, total, size in zip(rows, order, totals, sizes, strict=True):
            for text, (_, _, value) in zip(row, key):
                assert text == value if isinstance(value, str) else type(value)(text) == value
            assert int(row[len(keys)]) == size
            for text, name in zip(row[len(keys) + 1 :], sums):
                assert float(text) == pytest.approx(total[name]) if name == "x" else Decimal(text) == total[name]


def test_an_undirected_edge_counts_once(ep):
    folder = ep.ingest_text("src,dst,k,n\n1,2,a,5\n3,3,a,1\n3,1,,2\n", "--undirected", ranks=2).folder
    assert ep.run("aggregate", folder, "--by", "k", "--sum", "n").stdout == b"k,count,sum_n\na,2,6\n,1,2\n"


@pytest.mark.parametrize("ranks", [1, 3])
def test_only_src(ep, ranks):
    folder = snapshot(ep, 2)
    result = ep.run(
        "export", folder, "--only-src", ep.write("2000 3\t409\r\n\n99999 3\n", "ids"), "--where=level=1", ranks=ranks
    )
    expected = matching([("level", "=", 1)]).query("src in (3, 409, 2000)")
    assert [(int(row[0]), int(row[1])) for row in read_csv(result)[1:]] == list(zip(expected.src, expected.dst))
    assert "1 of the 4 listed ids" in result.stderr and " 3 of 6 row groups" in result.stderr
    assert "line 2: 'x'" in ep.error("export", folder, "--only-src", ep.write("1\nx\n", "ids"))
    folder = ep.ingest_text('src,dst\na b,c\nc,"d""e"\n"d""e",a b\n').folder
    listed = ep.run("export", folder, "--only-src", "-", stdin=b'"a b" "d""e"', ranks=ranks)
    assert read_csv(listed)[1:] == [["a b", "c"], ['d"e', "a b"]]


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["export", "--where", "y > 1"], "no attribute column 'y'"),
        (["export", "--where", "x"], "COL OP VALUE"),
        (["export", "--where", "x > 1 and x < 2"], "one --where for each"),
        (["export", "--where", "s = a and x > 0"], "one --where for each"),
        (["export", "--where", "s = 'a' or s = 'b'"], "one --where for each"),
        (["export", "--where", "s => a"], "put it in quotes"),
        (["export", "--where", "s = NULL"], "`is null`"),
        (["aggregate", "--by", "x", "--sum", "s"], "needs numbers"),
    ],
)
def test_wrong_queries(ep, arguments, cause):
    assert cause in ep.error(*arguments, ep.ingest_text("src,dst,x,s\n1,2,3,a\n").folder, status=2)


def test_odd_strings_in_queries(ep):
    folder = ep.ingest_text('src,dst,s,"a,b"\n"#a",b,null,1\nb,c,this and that,2\n').folder
    assert (
        len(read_csv(ep.run("export", folder, "--only-src", ep.write("# tags\n#a\n", "ids"), "--where", "s='null'")))
        == 2
    )
    summed = ep.run("aggregate", folder, "--by", "s", "--sum", "a,b", "--where", "s = this and that")
    assert read_csv(summed) == [["s", "count", "sum_a,b"], ["this and that", "1", "2"]]


def test_two_conditions_are_not_taken_for_one_value(ep):
    graph = ep.ingest_text("src,dst,kind,w\n1,2,a,1\n2,3,a&b,5\n").folder
    for condition in ["kind != a && w > 3", "kind = a || b", "kind=b, w>3", "kind == 'b' & w is null"]:
        assert "one --where for each" in ep.error("export", graph, "--where", condition, status=2)
    assert ep.run("export", graph, "--where", "kind = a&b").stdout.split()[1:] == [b"2,3,a&b,5"]


def test_a_list_of_ids_loses_none(ep):
    graph = ep.ingest_text("src,dst\n# a,b\nc,d\n", "--comment", "none").folder
    assert "or a comment" in ep.error("export", graph, "--only-src", "-", stdin=b"# a\nc\n", status=2)
    assert ep.run("export", graph, "--only-src", "-", stdin=b"# b\nc\n").stdout.split()[1:] == [b"c,d"]
    assert "only once" in ep.error("export", graph, "--only-src", "-", "--only-dst", "-", status=2)
