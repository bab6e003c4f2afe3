"""Edges expire as the model says, event by event, however the work is divided."""

import json

import logs
import pytest
from model import Column, ExpiringModel

VALUES = [
    Column("total", "int64", "sum"),
    Column("x", "float64", "sum"),
    Column("opening", "string", "first"),
    Column("least", "string", "min"),
    Column("closing", "float32"),
    Column("times", "int64", "count"),
]
# The time column's type, a step of the log's clock in it, and a span of 15 steps as an option and as a value.
CLOCKS = [
    ("int64", 1, "15", 15),
    ("int32", 1, "14.2", 15),
    ("float64", 0.25, "3.75", 3.75),
    ("decimal(2)", 5, "0.75", 75),
    ("timestamp", 2 * 60 * 10**6, "30m", 30 * 60 * 10**6),
    ("date", 1, "348h", 15),
]


def expiring_log(seed, count, kind="int64", step=1):
    columns = [Column("time", kind, "max"), *VALUES]
    return columns, logs.with_times(logs.random_events(seed, count, columns, vertices=7), step)


@pytest.mark.parametrize("ranks, batch", [(1, 1), (1, 7), (1, 10**6), (2, 3), (3, 50), (5, 10**6)])
@pytest.mark.parametrize("undirected", [False, True])
def test_any_rank_count_and_batch_size(ep, ranks, batch, undirected):
    columns, events = expiring_log(batch, 150 if batch < 5 else 700)
    options = ["--expire", 15, "--late", "drop", "--batch", batch, *["--undirected"] * undirected]
    graph = ep.ingest_text(logs.as_text(events, columns), *logs.flags(columns), *options, ranks=ranks, slice_bytes=4096)
    model = ExpiringModel(columns, 15, undirected).apply(events)
    model.check(graph)
    info = ep.info(graph.folder)
    assert model.late > 3 and (info["late"], info["watermark"]) == (model.late, model.watermark)
    assert f"dropped {model.late} late" in graph.log


@pytest.mark.parametrize("kind, step, option, span", CLOCKS)
def test_every_kind_of_time_over_several_runs(ep, kind, step, option, span):
    columns, events = expiring_log(5, 360, kind, step)
    model = ExpiringModel(columns, span)
    for day, ranks in enumerate([1, 2, 1]):
        part = events[120 * day : 120 * day + 120]
        options = ["--from", "graph"] if day else [*logs.flags(columns), "--expire", option, "--late", "drop"]
        model.apply(part).check(ep.ingest_text(logs.as_text(part, columns), *options, out="graph", ranks=ranks))
    assert ep.info("graph")["late"] == model.late > 0


@pytest.mark.parametrize("batch", [1, 2, 100])
def test_an_edge_that_expires_and_returns_starts_afresh(ep, batch):
    text = "op,src,dst,time,n\ni,a,b,0,1\ni,a,b,9,2\ni,a,b,19,4\ni,c,d,19,1\nd,c,d,,\n"
    text += "i,c,d,12,8\ni,a,b,11,16\ni,c,d,22,32\n"
    graph = ep.ingest_text(
        text, "--expire", 10, "--combine", "n=sum", "--count", "times", "--batch", batch, "--order=given"
    )
    assert graph.edges == {("a", "b"): (19, 20, 2), ("c", "d"): (22, 32, 1)}


def test_the_watermark_outlives_the_edge_that_set_it_and_widens_with_its_column(ep):
    ep.ingest_text("op,src,dst,time\ni,1,2,95\nd,8,9,100\n", "--expire", 10, "--order", "given", out="graph")
    assert "'90' is late" in ep.refuse_text("op,src,dst,time\ni,3,4,90\n", "--from", "graph")
    text = "op,src,dst,time\ni,3,4,90\ni,3,4,90.5\n"
    graph = ep.ingest_text(text, "--from", "graph", "--type", "time=float64", "--late", "drop", "--expire", "1e1")
    assert graph.edges == {(1, 2): (95.0,), (3, 4): (90.5,)}


@pytest.mark.parametrize("kind, least", [("uint64", 0), ("int64", -(2**63))])
def test_the_least_integer_is_a_watermark_too(ep, kind, least):
    def watermark(rows, *options):
        return ep.info(ep.ingest_text("op,src,dst,time\n" + rows, f"--type=time={kind}", *options).folder)["watermark"]

    assert watermark("i,1,2,\n") is None and watermark("d,1,2,\n", "--expire", 10) is None
    assert watermark(f"i,1,2,{least}\n") == watermark(f"i,1,2,{least}\nd,1,2,\n", "--expire", 10) == least
    assert f"watermark {least}\n" in ep.run("info", "graph4").stdout.decode()
    assert "is late" in ep.refuse_text("src,dst,time\n1,2,-1e19\n", "--from", "graph4", "--type", "time=float64")


@pytest.mark.parametrize("ranks", [1, 3])
def test_late_rows_and_rows_without_a_time_are_bad_rows(ep, ranks):
    text = "src,dst,time\n1,2,50.5\n" + "2,3,45\n" * 30 + "7,8,40.5\n5,6,\n5,6,nan\n5,6,inf\n"
    message = ep.refuse_text(text, "--expire", 10, ranks=ranks, slice_bytes=64)
    assert "line 33" in message and "watermark, 50.5" in message and "--late drop" in message
    assert "line 34" in ep.refuse_text(text, "--expire", 10, "--late", "drop", ranks=ranks)
    graph = ep.ingest_text(text, "--expire", 10, "--on-error", "skip", ranks=ranks, slice_bytes=64)
    assert graph.ids == [1, 2, 3] and len(graph.edges) == 2
    assert [row.split(",")[1] for row in (graph.folder / "rejected.csv").read_text().splitlines()[1:]] == [
        "33",
        "34",
        "35",
        "36",
    ]


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_dropped_row_still_counts_in_inference(ep, ranks):
    text = "src,dst,time,n\n" + "1,2,100,1\n" * 30 + "1,x,5,0.5\n"
    graph = ep.ingest_text(text, "--expire", 10, "--late", "drop", ranks=ranks, slice_bytes=64)
    assert graph.ids == ["1", "2"] and graph.types["n"] == "float64"


@pytest.mark.parametrize("ranks, batch", [(1, 1000), (3, 7)])
def test_a_time_in_the_wrong_unit_is_named_by_its_line(ep, ranks, batch):
    rows = [f"{k},{k + 1},{1700000000 + k}\n" for k in range(60)]
    options = ["--time-unit", "s", "--expire", "45s", "--batch", batch]
    rows[50] = "50,51,17000000500\n"
    text = "src,dst,time\n\n" + "".join(rows)
    assert "line 53, column 3 (time): the time '17000000500' is too far" in ep.refuse_text(text, *options, ranks=ranks)
    assert "check line 53" in ep.refuse_text(text, *options, "--max-leap", "999999d", ranks=ranks)


def test_memory_follows_the_live_graph(ep):
    def memory(count):
        rows = (f"{k % 997},{k // 997},{k},note-{k}\n" for k in range(count))
        ep.ingest_text(
            "src,dst,time,note\n" + "".join(rows), "--expire", 2000, "--batch", 500, "--report", "report.json"
        )
        return json.loads((ep.folder / "report.json").read_text())["shards"][0]["graph_memory_bytes"]

    assert memory(200_000) < 1.5 * memory(20_000)


@pytest.mark.parametrize(
    "text, options, words",
    [
        ("src,dst\n1,2\n", ["--expire", 5], "--time"),
        ("src,dst,time\n1,2,3\n", ["--expire", "7d"], "--time-unit"),
        ("src,dst,time\n1,2,2024-01-01\n", ["--expire", 7], "a unit"),
        ("src,dst,time\n1,2,2024-01-01\n1,2,soon\n", ["--expire", "7d"], "line 3"),
        ("src,dst,time\n1,2,03/04/2024\n", ["--expire", "7d"], "--time-format"),
        ("src,dst,time\n1,2,3\n", ["--expire", 5, "--type", "time=string"], "must hold numbers"),
        ("src,dst,time\n1,2,3\n", ["--expire", 5, "--combine", "time=first"], "contradicts --expire"),
        ("src,dst,time\n1,2,3\n", ["--late", "drop"], "needs --expire"),
        *[("src,dst,time\n1,2,3\n", [f"--expire={span}"], "a span") for span in ["0", "-1", "7x", "d", "1e999"]],
    ],
)
def test_wrong_usage(ep, text, options, words):
    assert words in ep.refuse_text(text, *options, status=2)


def test_the_span_is_a_rule_of_the_snapshot(ep):
    text = "src,dst,time\n1,2,2024-01-01\n"
    ep.ingest_text(text, out="lasting")
    ep.ingest_text(text, "--expire", "7d", out="weekly")
    ep.run("ingest", "--from", "weekly", "-o", "weekly", "--expire", "168h")
    for folder in ("lasting", "weekly"):
        assert "contradicts the snapshot" in ep.refuse_text(text, "--from", folder, "--expire", "8d", status=2)


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_late_row_names_the_last_leap_before_it(ep, ranks):
    rows = ["0,1,0", *(f"{k},1,{9000 + k}" for k in range(50)), "1,1,9999", "2,2,9000", "3,3,15000"]
    for size in (64, 4096):
        message = ep.refuse_text("src,dst,time\n" + "\n".join(rows), "--expire", 100, ranks=ranks, slice_bytes=size)
        assert "line 54" in message and "check line 53, which moved the watermark from 9049 to 9999" in message
