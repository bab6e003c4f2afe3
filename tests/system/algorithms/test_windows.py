"""Steps in time, periods, active vertices and the trace, against networkx."""

import io
import os
import random
from pathlib import Path

import edgepack
import logs
import pandas as pd
import pytest

nx = pytest.importorskip("networkx")
HOUR, DAY, MONDAY = 3600, 86400, 4 * 86400
RUN = ["--run", "degree,wcc,pagerank,bfs"]


def messages(seed, count, start=-9 * DAY):
    """Times rise, with ties, gaps of several steps, and events right at a step."""
    rng, now, rows = random.Random(seed), start, []
    for k in range(count):
        now += rng.choice([0, 0, 1, HOUR, 5 * HOUR, -now % (12 * HOUR), 9 * DAY if rng.random() < 0.05 else 0])
        rows.append((rng.randrange(k // 4, k // 4 + 9), rng.randrange(k // 4, k // 4 + 9), now))
    return rows


def as_text(rows):
    return "src,dst,time\n" + "".join(f"{src},{dst},{time}\n" for src, dst, time in rows)


def steps_of(rows, span):
    return [b for b in range(MONDAY + (rows[0][2] - MONDAY) // span * span, rows[-1][2] + 1, span) if b > rows[0][2]]


def window(rows, start, end, kind=None):
    graph = (kind or nx.MultiDiGraph)()
    graph.add_edges_from((src, dst) for src, dst, time in rows if start <= time < end)
    return graph


def check_results(table, graph, numbers, root=None):
    """`table` has a row for each vertex of the graph, by id."""
    assert sorted(table.index, key=numbers.get) == list(table.index) and set(table.index) == set(graph)
    labels = {v: min(map(numbers.get, part)) for part in nx.weakly_connected_components(graph) for v in part}
    assert table.wcc.to_dict() == labels
    ranks = nx.pagerank(graph, tol=1e-13, max_iter=999) if graph else {}
    assert table.pagerank.to_dict() == pytest.approx(ranks, abs=1e-8)
    if root is not None:
        hops = nx.single_source_shortest_path_length(graph, root) if root in graph else {}
        assert table.bfs.to_dict() == {v: hops.get(v, -1) for v in graph}
        assert table.in_degree.to_dict() == dict(graph.in_degree)


def check_trace(folder, rows, span, life, kind=None, root=None):
    with edgepack.open(folder) as g:
        history, trace, numbers = g.history(), g.trace(), {name: k for k, name in enumerate(g.ids())}
        final = g.vertex_table().set_index("id")
    steps = steps_of(rows, span)
    assert [time.timestamp() for time in history.step_time] == steps and trace.step.is_monotonic_increasing
    for k, step in enumerate(steps):
        graph = window(rows, step - life, step, kind)
        check_results(trace[trace.step == k].set_index("id"), graph, numbers, root)
        assert history.events[k] == sum(time < step for _, _, time in rows)
        assert (history.edges[k], history.active[k]) == (graph.number_of_edges(), len(graph))
        assert history.wcc_components[k] == nx.number_weakly_connected_components(graph)
        if graph:
            assert history.pagerank_top1[k] == trace.id[trace[trace.step == k].pagerank.astype(float).idxmax()]
    check_results(final.dropna(how="all"), window(rows, rows[-1][2] - life + 1, float("inf"), kind), numbers, root)
    return history, trace


@pytest.mark.parametrize(
    "ranks, flags", [(1, ["--parallel"]), (3, ["--parallel", "--batch", 9]), (2, ["--combine", "last"])]
)
def test_each_step_holds_its_window(ep, ranks, flags):
    rows = messages(ranks, 160)
    options = [
        "--time-unit",
        "s",
        "--expire",
        "3d",
        "--every",
        "36h",
        "--active",
        "--trace",
        *RUN,
        "--root",
        rows[60][0],
    ]
    folder = ep.ingest_text(as_text(rows), *flags, *options, ranks=ranks, slice_bytes=1024).folder
    kind = nx.MultiDiGraph if "--parallel" in flags else nx.DiGraph
    history, trace = check_trace(folder, rows, 36 * HOUR, 3 * DAY, kind, rows[60][0])
    assert (history.edges == 0).any()
    exported = pd.read_csv(
        io.BytesIO(ep.run("export", folder, "--table", "trace", ranks=2).stdout), float_precision="round_trip"
    )
    assert list(exported) == ["step", "id", "out_degree", "in_degree", "wcc", "pagerank", "bfs"]
    assert exported.values.tolist() == trace.values.tolist()


def test_steps_and_the_trace_go_on_over_runs(ep):
    rows = messages(7, 200)
    steps = ["--every", "1w", "--active", "--trace", "--run", "wcc,pagerank"]
    ep.ingest_text(as_text(rows[:70]), "--time-unit", "s", "--parallel", "--expire", "1w", *steps, out="graph", ranks=2)
    text = as_text(rows[70:150]) + "oops\n" + as_text(rows[150:]).split("\n", 1)[1]
    arguments = [ep.write(text), "--from", "graph", *steps]
    ep.error("ingest", *arguments, "-o", "graph", "--checkpoint-every", "0s", slice_bytes=512)
    assert "resuming after" in ep.ingest(*arguments, "--resume", "--on-error", "skip", out="graph", ranks=3).log
    ep.ingest("--from", "graph", "--single-file", "--codec", "smallest", out="graph", ranks=2)
    _, trace = check_trace(ep.folder / "graph", rows, 7 * DAY, 7 * DAY)
    ep.run("verify", "graph", ranks=2)
    assert ep.info("graph")["trace_rows"] == len(trace)
    ep.ingest_text(
        as_text([(1, 2, rows[-1][2])]), "--from", "graph", "--every", 1, "--run", "degree", "--trace", out="graph"
    )
    with edgepack.open(ep.folder / "graph") as g:
        longer = g.trace()
        assert g.history().step_time.isna().sum() == 1
    assert longer.out_degree.isna().sum() == longer.wcc.count() == len(trace) < len(longer)


def test_an_edge_id_that_a_step_has_expired_is_new_again(ep):
    text = f"src,dst,time,id,n\n1,2,{MONDAY + 5},7,1\n3,4,{MONDAY + 3 * DAY},7,1\n"
    flags = ["--edge-id", "id", "--time-unit", "s", "--expire", "1d", "--every", "1d", "--combine", "n=sum"]
    assert ep.agree(ep.write(text), *flags).edges == {(3, 4, 0): ((MONDAY + 3 * DAY) * 10**6, 7, 1)}


@pytest.mark.parametrize("every, life", [(DAY, 2 * DAY), (9 * HOUR, 40 * HOUR)])
def test_steps_among_dates(ep, every, life):
    days = [-3, -3, -2, 0, 1, 1, 2, 7, 8]
    text = "src,dst,time\n" + "".join(f"1,2,{logs.spell('date', day)}\n" for day in days)
    with edgepack.open(ep.ingest_text(text, "--parallel", "--every", f"{every}s", "--expire", f"{life}s").folder) as g:
        rows = [(1, 2, day * DAY) for day in days]
        assert list(g.history().edges) == [window(rows, b - life, b).number_of_edges() for b in steps_of(rows, every)]


def test_without_active_the_trace_has_the_whole_graphs_results(ep):
    folder = ep.ingest_text(
        "op,src,dst\ni,a,b\ni,c,d\nd,a,b\n", "--every", 3, "--run", "pagerank,wcc", "--trace"
    ).folder
    with edgepack.open(folder) as g:
        assert g.trace().drop(columns="step").values.tolist() == g.vertex_table()[2:].values.tolist()
    printed = ep.run(
        "analyze", folder, "--run", "wcc,sssp", "--root", "a", "--weight", "w", "--active", status=2
    ).stderr
    assert "no attribute column 'w'" in printed
    assert (
        "among 2 active vertices, 1 component" in ep.run("analyze", folder, "--run", "wcc", "--active").stdout.decode()
    )
    assert [row.split(",")[1] for row in ep.run("export", folder, "--table", "vertices").stdout.decode().split()] == [
        "wcc",
        "",
        "",
        "2",
        "2",
    ]


def test_too_many_steps_at_one_event(ep):
    message = ep.stop(
        ep.write(as_text([(1, 2, 0), (1, 3, 1), (1, 4, 100002), (1, 5, 100003)])), "--time-unit", "s", "--every", "1s"
    )
    assert "line 4: '1,4,100002' lies 100,001 steps" in message


@pytest.mark.parametrize(
    "text, flags, words",
    [
        ("src,dst,time\n1,2,3\n", ["--every", "1d"], "--time-unit"),
        ("src,dst\n1,2\n", ["--every", "1d"], "needs a time column"),
        ("src,dst\n1,2\n", ["--every", "0d"], "--every takes"),
        ("src,dst\n1,2\n", ["--trace", "--run", "wcc"], "needs --every and --run"),
        ("src,dst\n1,2\n", ["--active"], "name them with --run"),
        ("src,dst\n1,2\n", ["--since", "5"], "needs a time column"),
        ("src,dst,time\n1,2,3\n", ["--until", "2024-01-31"], "give a number"),
        ("src,dst,time\n1,2,3\n", ["--until", "nan"], "give a number"),
        ("src,dst,time\n1,2,2024-01-31\n", ["--since", "monday"], "give a date"),
        ("src,dst,time\n1,2,noon\n", ["--since", "5"], "is string"),
        ("src,dst,time\n1,2,3\n", ["--since", "5", "--until", "4"], "an earlier --since"),
    ],
)
def test_wrong_usage(ep, text, flags, words):
    assert words in ep.refuse_text(text, *flags, status=2)


def test_the_graph_as_it_stood(ep):
    rng = random.Random(3)
    rows = [f"{rng.choice('iid')},{rng.randrange(4)},{rng.randrange(4)},{k // 3},{k}\n" for k in range(150)]
    header, flags = "op,src,dst,time,n\n", ["--combine", "n=sum", "--expire", 12]
    log = ep.write(header + "".join(rows), "all.csv")
    middle = ep.agree(log, *flags, "--since", 9.5, "--until", 30)
    assert middle.digest == ep.ingest_text(header + "".join(rows[30:90]), *flags).digest
    assert "left out 90 event(s)" in middle.log and ep.info(middle.folder)["left_out"] == 90
    ep.ingest(log, *flags, "--until", 30, out="graph")
    for overlap in [], ["--since", 29], ["--until", 31]:
        assert "from 0 to 29 have been applied already" in ep.error(
            "ingest", log, "--from", "graph", "-o", "graph", "--late", "drop", *overlap
        )
    whole = ep.ingest(log, "--from", "graph", "--since", 30, ranks=2)
    assert whole.digest == ep.ingest(log, *flags).digest
    grown = header + "".join(rows) + "i,8,9,50,1\n"
    assert (8, 9) in ep.ingest_text(grown, "--from", whole.folder, "--since", 50).edges


def test_periods_of_timestamps_over_many_files(ep):
    for day in range(9):
        ep.write(as_text([(day, k, day * DAY + k * HOUR) for k in range(3)]), f"days/{day}.csv")
    for since, until in ("1970-01-03", "1970-01-06T01:00Z"), (2 * DAY, 5 * DAY + HOUR):
        graph = ep.ingest("days", "--time-unit", "s", "--since", since, "--until", until, ranks=2)
        assert set(graph.edges) == {(day, k) for day in (2, 3, 4) for k in range(3)} | {(5, 0)}
    assert "line 3, column 4 (time): '' is no time" in ep.refuse_text(
        "op,src,dst,time\ni,1,2,3\nd,1,2,\n", "--until", 9
    )


@pytest.mark.skipif("EDGEPACK_DATA" not in os.environ, reason="EDGEPACK_DATA is not set")
def test_college_messages_week_by_week(ep):
    path = Path(os.environ["EDGEPACK_DATA"]).absolute() / "snap/CollegeMsg.txt"
    flags = ["--parallel", "--expire", "30d", "--every", "1w", "--active", "--run", "wcc,pagerank", "--trace"]
    graph = ep.ingest(path, "--columns", "src,dst,time", "--time-unit", "s", *flags, ranks=3)
    check_trace(
        graph.folder, [tuple(map(int, line.split())) for line in path.read_text().splitlines()], 7 * DAY, 30 * DAY
    )
    wcc = ep.info(graph.folder)["results"]["wcc"]
    assert (len(graph.edges), wcc["active"], wcc["wcc_components"]) == (1119, 296, 19)
    by_pair = ep.run("ingest", path, "--columns", "src,dst,time", "--time-unit", "s", *flags[1:], "-o", "pairs")
    assert "top '1624' 0.02877" in by_pair.stdout.decode()
