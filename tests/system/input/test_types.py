"""Ids and types: inference over the whole input, widening, and the way back through export."""

import math

import logs
import pandas as pd
import pytest
from model import Column, Model, exactly
from test_replay import TYPES

INFERRED = [
    (["true", "FALSE", "NA"], "bool", [1, 0, None]),
    (["0", "1", "+5"], "int64", [0, 1, 5]),
    (["-9223372036854775808", "N/A", "NULL"], "int64", [-(2**63), None, None]),
    (["1", "9223372036854775808", "\\N"], "uint64", [1, 2**63, None]),
    (["-1", "9223372036854775808", "1"], "float64", [-1.0, 2.0**63, 1.0]),
    (["1", "1e3", "-inf"], "float64", [1.0, 1000.0, -math.inf]),
    (["1", "007", "2"], "string", ["1", "007", "2"]),
    (["1.50", "NA", "x"], "string", ["1.50", "NA", "x"]),
    (["NA", "", "x"], "string", ["NA", None, "x"]),
    (["", "", "7"], "int64", [None, None, 7]),
    (["true", "1", '""'], "string", ["true", "1", ""]),
    (["1969-12-31", "2024-02-29", ""], "date", [-1, 19782, None]),
    (["2023-02-28", "2023-02-29", ""], "string", ["2023-02-28", "2023-02-29", None]),
    (["1970-01-02", "1970-01-01 1:00:00.5 PM", "1970-01-01T02:00+0130"], "timestamp", [86400e6, 46800.5e6, 1800e6]),
]


@pytest.mark.parametrize("ranks, slice_bytes", [(1, 4096), (1, 64), (2, 64)])
def test_inference_holds_for_the_whole_input(ep, ranks, slice_bytes):
    header = "src,dst," + ",".join(f"c{k}" for k in range(len(INFERRED)))
    rows = [f"0,{row}," + ",".join(case[0][row] for case in INFERRED) + "\n" * 200 for row in range(3)]
    graph = ep.ingest_text(header + "\n" + "".join(rows), ranks=ranks, slice_bytes=slice_bytes)
    assert [(kind, graph.column(name)) for name, kind in graph.types.items()] == [case[1:] for case in INFERRED]


@pytest.mark.parametrize(
    "ids, expected",
    [
        (["4294967296", "-1", "9007199254740993", "9007199254740992"], [2**32, -1, 2**53 + 1, 2**53]),
        (["1", "9223372036854775808"], None),
        (["1", "001", "+1", "1.5", "-0", "0"], None),
        (["NA", "null", "nan", "N/A"], None),
        (["https://example.org/" + "x" * 70_000 + end for end in "ab"], None),
    ],
    ids=range(5),
)
def test_ids_are_opaque(ep, ids, expected):
    assert ep.ingest_text("src,dst\n" + "".join(f"{name},{name}\n" for name in ids)).ids == (expected or ids)


LATE = "src,dst,x\n" + "".join(f"{k},{k + 1},{k}\n" for k in range(2000)) + "7,seven,0.5\n"


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_late_value_widens_a_file_but_stops_a_pipe(ep, ranks):
    options = {"ranks": ranks, "slice_bytes": 2048}
    graph = ep.ingest_text(LATE, **options)
    assert graph.ids == [*map(str, range(2001)), "seven"] and graph.edges["7", "seven"] == (0.5,)
    piped = ["ingest", "-", "-o", "piped", "--on-error", "skip"]
    message = ep.error(*piped, stdin=LATE.encode(), **options)
    assert "stdin, line 2002, column 2 (dst)" in message and "--ids string" in message
    assert "--type x=float64" in ep.error(*piped, "--ids", "string", stdin=LATE.encode(), **options)
    assert (
        ep.ingest("-", "--ids", "string", "--type", "x=float64", stdin=LATE.encode(), **options).digest == graph.digest
    )


def test_inherited_types_widen_only_when_asked(ep):
    first = ep.write("src,dst,x,s,day,later\n1,2,3,4,2024-01-01,\n", "first.csv")
    second = ep.write("src,dst,x,s,day,later\n1,b,0.5,04,2024-01-01 10:00,new\n", "second.csv")
    options = ["--from", ep.ingest(first).folder, "--on-error", "skip"]
    for cure in ["--ids string", "--type x=float64", "--type s=string", "--type day=timestamp"]:
        assert cure in ep.error("ingest", second, *options, "-o", "next")
        options += cure.split()
    graph = ep.ingest(second, *options, ranks=2)
    assert graph.digest == ep.ingest(first, second).digest
    assert graph.encodings == {"x": "plain", "s": "plain", "day": "plain", "later": "dictionary"}


def test_widening_never_changes_a_value(ep):
    folder = ep.ingest_text("src,dst,n,d\n1,2,9007199254740993,1.25\n", "--type", "d=decimal(2)").folder
    assert "9007199254740993" in ep.error("ingest", "--from", folder, "--type", "n=float64", "-o", "x", status=2)
    assert "contradicts" in ep.error("ingest", "--from", folder, "--type", "n=int32", "-o", "x", status=2)
    graph = ep.ingest("--from", folder, "--type", "n=uint64", "--type", "d=decimal(4)")
    assert graph.edges == {(1, 2): (2**53 + 1, 12500)}


@pytest.mark.parametrize(
    "unit, text, micros",
    [("s", "1289241911.72836", 1289241911728360), ("ms", "-1", -1000), ("us", "1e3", 1000), ("ns", "-1500", -2)],
)
def test_time_units(ep, unit, text, micros):
    graph = ep.ingest_text(f"src,dst,Timestamp\n1,2,{text}\n", "--time-unit", unit)
    assert graph.types == {"Timestamp": "timestamp"} and graph.edges == {(1, 2): (micros,)}


@pytest.mark.parametrize("zeros, unit", [(3, "ms"), (6, "us"), (9, "ns")])
def test_a_time_in_a_finer_unit_is_named_as_one(ep, zeros, unit):
    text = f"src,dst,time\n1,2,{1700000000 * 10**zeros}\n"
    message = ep.refuse_text(text, "--time-unit", "s")
    assert f"in {unit} it is 2023-11-14T22:13:20" in message and "--time-unit" in message and "--type" not in message


@pytest.mark.parametrize(
    "value, options",
    [
        ("1700000000000", "--time-unit s"),
        ("soon", "--time-unit s"),
        ("soon", "--type time=int64 --expire 5"),
        ("soon", "--type time=int64 --combine time=sum"),
    ],
)
def test_the_cure_is_never_a_type_that_the_rules_refuse(ep, value, options):
    folder = ep.ingest_text("src,dst,time\n1,2,3\n", *options.split()).folder
    text = f"src,dst,time\n1,2,{value}\n"
    inherited = ep.refuse_text(text, "--from", folder)
    assert "=string" not in inherited + ep.refuse_text(text, *options.split())
    cure = inherited.partition("skip such rows with ")[2].split()
    assert "skipped 1 bad row" in ep.ingest_text(text, "--from", folder, *cure).log


@pytest.mark.parametrize("value, rule", [("01/02/2024", "--expire=7d"), ('"1,234"', "--combine=time=sum")])
def test_an_unclear_column_may_be_text_unless_a_rule_forbids_it(ep, value, rule):
    text = f"src,dst,time\n1,2,{value}\n"
    assert ep.refuse_text(text, status=2).endswith(" or --type time=string")
    assert "=string" not in ep.refuse_text(text, rule, status=2)


def test_declared_types_read_more_spellings(ep):
    types = ["--type=a=int8", "--type=b=bool", "--type=c=decimal(1)", "--type=d=float32"]
    graph = ep.ingest_text('src,dst,a,b,c,d\n1,2,007,1,2.500,0.1\n2,3,5.0,no,1e2,""\n', *types)
    assert graph.edges == {(1, 2): (7, 1, 25, 0.10000000149011612), (2, 3): (5, 0, 1000, None)}


@pytest.mark.parametrize("batch", [1, 100])
def test_an_overflowing_sum_stops_the_job(ep, batch):
    text = f"op,src,dst,n\ni,1,2,{2**62}\ni,1,2,{2**62}\nd,1,2,\n"
    assert "'n' overflows int64" in ep.refuse_text(text, "--combine", "n=sum", "--batch", batch)
    graph = ep.ingest_text(text + "i,1,2,0.5\n", "--combine", "n=sum", "--batch", batch, slice_bytes=64)
    assert graph.edges == {(1, 2): (0.5,)}


@pytest.mark.parametrize("ranks", [1, 3])
def test_index_ids_and_listed_vertices(ep, ranks):
    graph = ep.ingest_text("op,src,dst\ni,5,2\nd,9,9\n", "--ids", "index", ranks=ranks)
    assert graph.ids == list(range(6)) and graph.edges == {(5, 2): ()}
    listed = ep.write("# people\n30\n10\n\n 20 \n10\n", "people.txt")
    assert ep.ingest_text("10,40\n", "--vertices", listed, ranks=ranks).ids == [30, 10, 20, 40]
    listed = ep.write("Smith, Ann\nb c\n", "people.txt")
    assert ep.ingest_text("1,2\n", "--vertices", listed, ranks=ranks).ids == ["Smith, Ann", "b c", "1", "2"]


@pytest.mark.parametrize("ranks", [1, 3])
def test_dictionaries_of_any_type(ep, ranks):
    columns = [Column(f"c{k}", kind) for k, kind in enumerate(TYPES)]
    events = logs.random_events(6, 600, columns, vertices=40)
    options = [*logs.flags(columns), *(f"--dictionary={column.name}" for column in columns)]
    graph = ep.ingest_text(logs.as_text(events[:300], columns), *options, ranks=ranks)
    graph = ep.ingest_text(logs.as_text(events[300:], columns), "--from", graph.folder, ranks=2)
    assert set(graph.encodings.values()) == {"dictionary"}
    Model(columns).apply(events).check(graph)


def test_the_first_snapshot_fixes_the_encoding(ep):
    rows = "".join(f"{k},0,few{k % 65536},many{k}\n" for k in range(65537))
    graph = ep.ingest_text("src,dst,few,many\n" + rows, ranks=2)
    assert graph.encodings == {"few": "dictionary", "many": "plain"}
    graph = ep.ingest_text("src,dst,few,many\n0,0,new,many1\n", "--from", graph.folder, "--combine", "last")
    assert graph.encodings == {"few": "dictionary", "many": "plain"} and len(set(graph.column("few"))) == 65537


@pytest.mark.parametrize("ranks, undirected", [(1, False), (3, True)])
def test_export_reads_back(ep, ranks, undirected):
    columns = [Column(f"c{k}", kind) for k, kind in enumerate(TYPES)]
    events = logs.random_events(7, 1500, columns, vertices=80, strings=True)
    direction = ["--undirected"] * undirected
    graph = ep.ingest_text(logs.as_text(events, columns), *logs.flags(columns), *direction)
    exported = ep.write(ep.run("export", graph.folder, "--raw", ranks=ranks).stdout, "edges.csv")
    assert exactly(ep.ingest(exported, *logs.flags(columns), *direction).edges) == exactly(graph.edges)

    inferred = ep.ingest(exported, *direction)
    for name, kind in graph.types.items():
        if kind in ("bool", "int64", "uint64", "float64", "date", "timestamp", "string"):
            assert inferred.types[name] == kind
            assert sorted(map(repr, inferred.column(name))) == sorted(map(repr, graph.column(name)))

    table = pd.read_csv(ep.folder / exported, dtype=str, keep_default_na=False)
    number = graph.ids.index
    assert list(zip(table.src, table.dst)) == [
        (u, v) for u, v in graph.edges if not undirected or number(u) <= number(v)
    ]
    ep.run("export", graph.folder, "--table", "vertices", "-o", "vertices.csv", ranks=ranks)
    assert list(pd.read_csv(ep.folder / "vertices.csv", keep_default_na=False)["id"]) == graph.ids


@pytest.mark.parametrize("ranks, slice_bytes", [(1, 2**20), (1, 256), (3, 256)])
def test_a_column_is_judged_on_the_whole_input(ep, ranks, slice_bytes):
    options = {"ranks": ranks, "slice_bytes": slice_bytes}
    text = "src,dst,n,day\n" + "1,2,5,\n" * 100 + "1,2,5,01/02/2020\n" * 100
    assert "line 102, column 4 (day): '01/02/2020'" in ep.refuse_text(text, status=2, **options)
    assert "--time-format" in ep.error("ingest", "-", "-o", "x", stdin=text.encode(), status=2, **options)
    assert ep.ingest_text(text + "1,3,5,unknown\n", **options).types["day"] == "string"
    message = ep.refuse_text(text + "1,2,oops,\n", "--combine", "n=sum", status=2, **options)
    assert "line 202, column 3 (n): 'oops'" in message


def test_a_time_format_is_neither_ignored_nor_mixed_with_another(ep):
    assert "fits no column" in ep.refuse_text("src,dst,time\n1,2,20240131\n", "--time-format", "%Y-%m-%d", status=2)
    log = "src,dst,day\n1,2,2024-03-02\n2,3,2024-03-13\n"
    assert "line 3" in ep.refuse_text(log, "--time-format", "%Y-%d-%m", "--type", "day=date")
    ep.write("src,dst,time,born\n1,2,1970-20-01,Jan 3 1970\n", "logs/day=1970-01-15/a.csv")
    assert ep.ingest("logs", "--time-format", "%Y-%d-%m", "--since", "1970-01-15").edges == {(1, 2): (19, 2, 14)}
    padded = ep.ingest_text("src,dst,day\n1,2,Jan  2 1970\n", "--time-format", "%b %e %Y")
    assert padded.edges == {(1, 2): (1,)}


@pytest.mark.parametrize(
    "first, second, options, cause",
    [
        ("src,dst,v\n3,4,unknown\n", "src,dst,v\n1,2,9\n1,2,10\n", ["--combine", "v=max"], "10 comes before 9"),
        ("op,src,dst,time\ni,1,2,soon\n", "op,src,dst,time\ni,7,8,30\nd,7,8,20\n", [], "no order in time"),
    ],
)
def test_numbers_in_a_snapshot_s_column_of_text_stop_as_in_one_run(ep, first, second, options, cause):
    earlier = ep.ingest_text(first, *options).folder
    message = ep.refuse_text(second, "--from", earlier, status=2)
    assert cause in message
    declared = ep.ingest_text(second, "--from", earlier, *message.split()[message.split().index("pass") + 1 :][:2])
    ep.ingest_text(second.replace("0", "1"), "--from", declared.folder)


def test_a_column_may_be_named_by_a_dash(ep):
    assert ep.ingest_text("src,dst,+,-\n1,2,3,4\n").edges == {(1, 2): (3, 4)}
