"""Parallel edges, with and without ids, against the model."""

import csv
import io
import json
import random

import edgepack
import logs
import pytest
from model import Column, Model, Multigraph
from tables import as_json_lines

TIME = Column("time", "int64", "max")
PLAIN = [TIME, Column("x", "float64"), Column("word", "string"), Column("n", "int64", "count")]
RULED = [
    TIME,
    Column("total", "float64", "sum"),
    Column("opening", "string", "first"),
    Column("least", "string", "min"),
    Column("closing", "int16"),
    Column("n", "int64", "count"),
]
PARALLEL = ["--parallel", "--count", "n", "--order", "given", "--type", "x=float64", "--type", "word=string"]


def timed_events(seed, count, columns, vertices=5):
    return logs.with_times(logs.random_events(seed, count, columns, vertices=vertices, strings=seed % 2))


def events_with_ids(seed, count, columns=RULED, strings=False, names=40):
    """Ids come again with the same ends, the same reversed or others. Deletes name unknown ids and any ends."""
    rng, ends, events = random.Random(seed), {}, []
    pool = [*logs.AWKWARD_IDS, *(f"k{k}" for k in range(names))] if strings else [*logs.EXTREME_IDS[2:], *range(names)]
    for inserts, src, dst, values in timed_events(seed, count, columns):
        name = rng.choice(pool)
        if name in ends and rng.random() < 0.6:
            src, dst = ends[name][:: rng.choice([1, 1, -1])]
        ends[name] = src, dst
        events.append((inserts, src, dst, (values[0], name, *values[1:])))
    return [columns[0], Column("id", "string" if strings else "int64"), *columns[1:]], events


def id_flags(columns):
    return [*logs.flags([column for column in columns if column.name != "id"]), "--edge-id", "id"]


DIVISIONS = [(1, 1, False, None), (1, 10**6, True, 15), (2, 7, True, None), (3, 50, False, 15), (4, 10**6, False, None)]


@pytest.mark.parametrize("ranks, batch, undirected, span", DIVISIONS)
@pytest.mark.parametrize("by_id", [False, True])
def test_any_rank_count_and_batch_size(ep, by_id, ranks, batch, undirected, span):
    count = 150 if batch < 10 else 900
    columns, events = (
        events_with_ids(ranks, count, strings=undirected) if by_id else (PLAIN, timed_events(ranks, count, PLAIN))
    )
    options = id_flags(columns) if by_id else PARALLEL
    options = [
        *options,
        "--batch",
        batch,
        *["--undirected"] * undirected,
        *["--expire", span, "--late", "drop"] * bool(span),
    ]
    graph = ep.ingest_text(logs.as_text(events, columns), *options, ranks=ranks, slice_bytes=8192)
    model = Multigraph(columns, undirected, by_id, span).apply(events)
    model.check(graph)
    assert model.moves > 3 if by_id else any(place for _, _, place in graph.edges)


@pytest.mark.parametrize("by_id, undirected, span", [(False, False, None), (True, True, None), (True, False, 40)])
def test_split_runs_at_other_rank_counts(ep, by_id, undirected, span):
    columns, events = (
        events_with_ids(8, 900, strings=undirected, names=200) if by_id else (PLAIN, timed_events(8, 900, PLAIN, 3))
    )
    first = [*(id_flags(columns) if by_id else PARALLEL), *["--undirected"] * undirected]
    first += ["--expire", span, "--late", "drop"] * bool(span)
    model = Multigraph(columns, undirected, by_id, span)
    for day, ranks in enumerate([1, 3, 2]):
        part = events[300 * day : 300 * day + 300]
        options = ["--from", "graph"] if day else first
        model.apply(part).check(ep.ingest_text(logs.as_text(part, columns), *options, out="graph", ranks=ranks))
    assert model.digest() in ep.run("verify", "graph").stdout.decode()
    assert (ep.info("graph")["parallel"], ep.info("graph")["edge_id"]) == (True, "id" if by_id else None)


def test_the_newest_update_says_where_an_edge_is(ep):
    columns, events = events_with_ids(
        2, 400, [TIME, Column("total", "int64", "sum"), Column("word", "string")], names=9
    )
    events = [event for event in events if event[0]]
    graph = ep.agree(ep.write(logs.as_text(events, columns)), *id_flags(columns)[2:], "--order", "time")
    Multigraph(columns, by_id=True, newest=True).apply(events).check(graph)


def test_resuming(ep):
    columns, events = events_with_ids(4, 600)
    text = logs.as_text(events[:400], columns) + "oops\n" + logs.as_text(events[400:], columns).split("\n", 1)[1]
    arguments = [ep.write(text), *id_flags(columns)]
    ep.error("ingest", *arguments, "--checkpoint-every", "0s", "-o", "graph", slice_bytes=8192, ranks=2)
    graph = ep.ingest(*arguments, "--on-error", "skip", "--resume", out="graph", ranks=3)
    assert "resuming after" in graph.log
    Multigraph(columns, by_id=True).apply(events).check(graph)


@pytest.mark.parametrize("flags", [["--parallel"], ["--edge-id", "id"]], ids=["parallel", "ids"])
def test_a_pair_of_many_edges_stays_together(ep, flags):
    count = 40000
    rows = [f"i,{k % 50 * (k % 9 == 0)},1,{k}" for k in range(count)]
    first = ep.ingest_text(
        "\n".join(["op,src,dst,id", *rows]), *flags, "--batch", 9000, ranks=3, out="graph", memory_bytes=2**27
    )
    hot = [k for k in range(count) if k % 50 * (k % 9 == 0) == 0]
    assert [values[0] for (src, _, _), values in first.edges.items() if src == 0] == hot
    assert first.digest in ep.run("verify", "graph", memory_bytes=2**23).stdout.decode()
    second = ep.ingest_text(f"op,src,dst,id\nd,0,1,{hot[20000]}\ni,0,1,-1\n", "--from", "graph", ranks=2)
    left = [] if flags == ["--parallel"] else hot[:20000] + hot[20001:]
    assert [values[0] for (src, _, _), values in second.edges.items() if src == 0] == [*left, -1]


def test_memory_follows_the_window(ep):
    def graph_bytes(count):
        rows = (f"{k % 7},{k % 5},{k},payment-{k:030}\n" for k in range(count))
        ep.ingest_text(
            "src,dst,time,id\n" + "".join(rows),
            "--edge-id",
            "id",
            "--expire",
            500,
            "--batch",
            500,
            "--report",
            "r.json",
        )
        return json.loads((ep.folder / "r.json").read_text())["shards"][0]["graph_memory_bytes"]

    assert graph_bytes(60000) < 1.3 * graph_bytes(12000)


def test_the_digest_knows_which_edge_has_which_values(ep):
    texts = ["1,2,5,6\n1,2,7,8\n", "1,2,7,8\n1,2,5,6\n", "1,2,5,8\n1,2,7,6\n"]
    assert len({ep.ingest_text("src,dst,a,b\n" + text, "--parallel").digest for text in texts}) == 3


def test_a_delete_needs_only_the_id(ep):
    inserts = ep.write("op,payer,payee,txn,n\ni,1,2,a,5\ni,1,2,b,6\ni,2,3,c,7\ni,2,3,d,8\nd,,,a,\nd,NULL,x,zz,\n")
    deletes, flags = (
        ep.write("txn,op\nc,delete\n", "deletes.csv"),
        ["--src", "payer", "--dst", "payee", "--edge-id", "txn"],
    )
    graph = ep.agree(inserts, deletes, *flags)
    assert graph.ids == [1, 2, 3] and graph.edges == {(1, 2, 0): ("b", 6), (2, 3, 0): ("d", 8)}
    assert ep.ingest(deletes, inserts, *flags, "--keep", "n").column("txn") == ["b", "c", "d"]
    mixed = ep.write("txn,op\n" + "".join(f"k{k},d\n" for k in range(5000)) + "e,insert\n", "mixed.csv")
    assert "line 5002: this is an insert, and the input lacks" in ep.error(
        "ingest", mixed, "--from", graph.folder, "-o", "g", status=2
    )
    assert "lacks the column 'txn'" in ep.refuse_text("op,payer,payee,n\nd,1,2,\n", "--from", graph.folder, status=2)


@pytest.mark.parametrize(
    "row, words",
    [
        ("d,1,2,", "column 4 (id): the id is empty"),
        ("i,,2,7", "column 2 (src): the id is empty"),
        ("i,1,2,NULL", "looks like a missing one; correct the row, or pass --type id=string"),
        ("i,1,2,7.0", "or pass --type id=string"),
    ],
)
def test_bad_ids(ep, row, words):
    assert words in ep.refuse_text(f"op,src,dst,id\ni,1,2,7\ni,1,2,8\ni,1,3,9\n{row}\n", "--edge-id", "id", status=None)


def test_a_file_of_nothing_but_missing_ids(ep):
    first = ep.write("src,dst,id\n1,2,1\n", "first.csv")
    assert "(id): among ids" in ep.stop(
        first, ep.write("src,dst,id\n3,4,NULL\n5,6,NULL\n"), "--edge-id", "id", status=1
    )
    assert "(src): among ids" in ep.error("ingest", first, ep.write("src,dst,id\nNULL,4,2\n"), "-o", "graph")


def test_a_night_without_rows_leaves_the_ids_type_open(ep):
    ep.ingest_text("src,dst,id\n", "--edge-id", "id", out="graph")
    assert ep.ingest_text("src,dst,id\n1,2,e1\n", "--from", "graph").column("id") == ["e1"]


def test_edge_ids_are_opaque(ep):
    text = "src,dst,id\n" + "".join(f"1,2,{k}\n" for k in range(300))
    assert ep.ingest_text(text + "1,2,007\n", "--edge-id", 3, slice_bytes=512).column("id") == [
        *map(str, range(300)),
        "007",
    ]
    ep.ingest_text(text, "--edge-id", "id", out="graph")
    later = "src,dst,id\n5,6,x\n5,6,7\n"
    assert "pass --type id=string" in ep.refuse_text(later, "--from", "graph")
    assert ep.ingest_text(later, "--from", "graph", "--type", "id=string", ranks=2).column("id")[-3:] == [
        "299",
        "x",
        "7",
    ]


def test_other_formats(ep):
    columns, events = events_with_ids(6, 300, [TIME, Column("word", "string")])
    model = Multigraph(columns, by_id=True).apply(events)
    model.check(ep.ingest(ep.write(as_json_lines(events, columns, random.Random(1))), *id_flags(columns), out="graph"))
    ep.run("export", "graph", "-o", "edges.parquet")
    copy = ep.ingest("edges.parquet", "--edge-id", "id")
    assert copy.edges == model.edges


def test_debezium_names_an_edge_by_its_key(ep):
    def row(key, src):
        return {"id": key, "src": src, "dst": 9, "n": 1}

    records = [("c", None, row(1, 1)), ("c", None, row(2, 1)), ("c", None, row(3, 1)), ("u", row(1, 1), row(1, 5))]
    records += [
        ("u", None, row(1, 6)),
        ("d", {"id": 2, "src": None, "dst": None, "n": None}, None),
        ("u", {"id": 3}, row(4, 1)),
    ]
    text = "".join(json.dumps({"op": op, "before": before, "after": after}) + "\n" for op, before, after in records)
    graph = ep.agree(ep.write(text), "--debezium", "--edge-id", "id", "--combine", "n=sum")
    assert graph.edges == {(1, 9, 0): (4, 1), (6, 9, 0): (1, 3)}


def test_order_is_checked(ep):
    text = "op,src,dst,time,id\ni,1,2,5,1\ni,1,2,9,2\ni,1,2,7,3\n"
    assert len(ep.ingest_text(text + "d,1,3,1,4\n", "--parallel").edges) == 3
    assert "line 5: 'd,1,2,8,3' is older than its edge, whose time is 9" in ep.stop(
        ep.write(text + "d,1,2,8,3\n"), "--parallel"
    )
    assert "line 6: 'i,3,4,8,2' is older" in ep.stop(ep.write(text + "d,1,2,8,3\ni,3,4,8,2\n"), "--edge-id", "id")


def test_a_grown_log_would_add_its_rows_twice(ep):
    ep.ingest_text("src,dst\n1,2\n", "--parallel", out="graph")
    assert "add up twice" in ep.refuse_text("src,dst\n1,2\n3,4\n", "--from", "graph")


@pytest.mark.parametrize(
    "first, flags, words",
    [
        (None, ["--parallel", "--edge-id", "id"], "give one of them"),
        (None, ["--parallel", "--debezium"], "with --edge-id instead"),
        (None, ["--debezium", "--until", "5"], "when it was deleted"),
        (None, ["--parallel", "--combine", "n=sum"], "has nothing to merge"),
        (None, ["--edge-id", "id", "--combine", "id=max"], "never change"),
        (None, ["--edge-id", "id", "--type", "id=float64"], "pass int64 or string"),
        (None, ["--edge-id", "src"], "--src and --dst"),
        (None, ["--edge-id", "key"], "no such column"),
        ([], ["--parallel"], "one edge for each pair"),
        (["--parallel"], ["--edge-id", "id"], "every insert is an edge"),
        (["--edge-id", "id"], ["--edge-id", "n"], "whose edge-id column is 'id'"),
        (None, ["--combine", "n=sum(id)"], "another column of that name"),
        (None, ["--combine", "m=sum(k)"], "no attribute column 'k'"),
        (None, ["--combine", "m=sum(n)", "--type", "m=int8"], "has the type of 'n'"),
    ],
)
def test_options_that_dont_go_together(ep, first, flags, words):
    if first is not None:
        flags = [*flags, "--from", ep.ingest_text("src,dst,id,n\n5,6,7,8\n", *first).folder]
    assert words in ep.refuse_text("src,dst,id,n\n1,2,3,4\n", *flags, status=2)


def test_what_reads_such_a_graph(ep):
    text = "src,dst,w,kind,day\n" + "".join(
        f"{row},2024-01-31\n" for row in ["a,b,5,x", "b,a,2,x", "a,c,1,y", "c,c,4,x", "c,c,3,y"]
    )
    flags = ["--parallel", "--undirected", "--run", "degree,sssp", "--root", "a", "--weight", "w"]
    ep.ingest_text(text, *flags, out="graph", ranks=2)
    rows = list(csv.reader(io.StringIO(ep.run("export", "graph").stdout.decode())))[1:]
    assert ["".join(row[:3]) for row in rows] == ["ab5", "ab2", "ac1", "cc4", "cc3"]
    assert ep.run("aggregate", "graph", "--by", "kind", "--sum", "w").stdout == b"kind,count,sum_w\nx,3,11\ny,2,4\n"
    assert (ep.info("graph")["edges"], ep.info("graph")["statistics"]["w"]["sum"]) == (5, 15)
    for name, more in ("m.mtx", []), ("m.h5", ["--format", "binsparse"]), ("m", ["--format", "ds2i"]):
        assert "parallel edges" in ep.error("export", "graph", "-o", name, *more, status=2, ranks=2)
    assert not list(ep.folder.glob("m*"))
    ep.run("export", "graph", "-o", "m.mtx", "--where", "kind = y")
    with edgepack.open(ep.folder / "graph") as g:
        assert g.parallel and list(g.to_pandas().w) == [5, 2, 1, 4, 3]
        assert g.to_scipy("w").toarray().tolist() == [[0, 7, 1], [7, 0, 0], [1, 0, 7]] and g.to_scipy().max() == 2
        assert list(g.vertex_table().out_degree) == [3, 2, 3] and list(g.vertex_table().sssp) == [0, 2, 1]
        with pytest.raises(TypeError, match="would add up"):
            g.to_scipy("day")
    large = ep.ingest_text("src,dst,n\n" + f"1,2,{2**62}\n" * 2, "--parallel")
    with edgepack.open(large.folder) as g, pytest.raises(OverflowError):
        g.to_scipy("n")


@pytest.mark.parametrize("kind", ["payments", "uniform"])
def test_generated_logs(ep, kind):
    ep.run("generate", kind, "--events", 1500, "--edge-ids", "--deletes", 10, "--scale", 4, "-o", "log.csv")
    with (ep.folder / "log.csv").open() as file:
        events = [(r["op"] == "insert", int(r["src"]), int(r["dst"]), (int(r["id"]),)) for r in csv.DictReader(file)]
    model = Multigraph([Column("id", "int64")], by_id=True).apply(events)
    model.check(ep.ingest("log.csv", "--edge-id", "id", "--keep", ""))
    assert model.moves > 10


FOLDS = {"first_seen": ("min", 0), "opening": ("first", 2), "total": ("sum", 3), "top": ("max", 2)}


@pytest.mark.parametrize("by_id", [False, True])
def test_a_column_folded_by_several_rules(ep, by_id):
    given, events = events_with_ids(2, 400, [TIME, Column("word", "string"), Column("x", "float64")])
    folds = [Column(name, given[source].type, rule) for name, (rule, source) in FOLDS.items()]
    flags = [f"--combine={name}={rule}({given[source].name})" for name, (rule, source) in FOLDS.items()]
    flags += ["--order", "given", "--combine", "time=max", *["--edge-id", "id"] * by_id]
    ep.ingest_text(logs.as_text(events[:200], given), *flags, out="graph", ranks=3, slice_bytes=1024)
    graph = ep.ingest_text(logs.as_text(events[200:], given), "--from", "graph", *flags)
    events = [(*event, (*v, *(v[source] for _, source in FOLDS.values()))) for *event, v in events]
    (Multigraph(given + folds, by_id=True) if by_id else Model(given + folds)).apply(events).check(graph)


def test_a_folded_column_follows_its_source(ep):
    text = "src,dst,n\n" + "".join(f"1,2,{k}\n" for k in range(200))
    assert ep.agree(ep.write(text + "1,2,0.5\n"), "--combine", "all=sum(n)").edges == {(1, 2): (0.5, 19900.5)}
    assert "have been merged into 'n'" in ep.error(
        "ingest",
        "--from",
        ep.ingest_text(text, "--combine", "last").folder,
        "--combine",
        "m=min(n)",
        "-o",
        "g",
        status=2,
    )
    ep.ingest_text("src,dst,n\n1,2,3\n", out="graph")
    assert ep.ingest_text("src,dst,n\n1,2,9\n", "--from", "graph", "--combine", "m=min(n)").edges == {(1, 2): (9, 3)}
    filled = ep.ingest_text("src,dst,n\n1,2,\n1,2,5\n").folder
    for rule in "m=first(n)", "n=first":
        assert "have been merged" in ep.refuse_text("src,dst,n\n1,2,7\n", "--from", filled, "--combine", rule, status=2)
    ep.ingest_text("", "--combine", "m=sum(n)", out="empty")
    assert ep.ingest_text("src,dst,n\n1,2,3\n1,2,4\n", "--from", "empty").edges == {(1, 2): (4, 7)}
    assert "needs numbers" in ep.refuse_text("src,dst,n\n1,2,x\n", "--combine", "m=sum(n)", status=2)
