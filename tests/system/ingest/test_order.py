"""Events out of order, repeated pairs and leaps in time stop the job, unless an option says what they mean."""

import random
import re

import logs
import pytest
import scipy.io
from model import Column, Model

STATUS = "src,dst,time,status\na,b,2024-03-01,closed\na,b,2024-01-01,open\n"
MARCH, JANUARY = 19783, 19723


def test_an_older_event_stops_and_both_cures_work(ep):
    log = ep.write(STATUS)
    message = ep.stop(log)
    assert "line 3: 'a,b,2024-01-01,open' is older than its edge, whose time is 2024-03-01" in message
    assert "--order time" in message and "--order given" in message
    assert ep.agree(log, "--order", "time").edges == {("a", "b"): (MARCH, "closed")}
    assert ep.agree(log, "--order", "given").edges == {("a", "b"): (JANUARY, "open")}


def test_order_matters_only_with_deletes_or_a_last_or_first_value(ep):
    rows = "op,src,dst,time,n\ni,a,b,5,1\ni,a,b,3,2\n" + "i,c,d,6,0\n" * 30
    assert ep.agree(ep.write(rows), "--combine", "n=sum").edges["a", "b"] == (5, 3)
    assert "--order time" not in ep.stop("log.csv", "--combine", "n=first")
    message = ep.stop(ep.write(rows + "bad\nd,e,f,7,\n"), "--combine", "n=sum")
    assert "line 3:" in message and "--order time" not in message


def test_the_order_is_stored_and_may_change(ep):
    first, second = ep.write("src,dst,time,s\na,b,5,x\n", "1.csv"), ep.write("src,dst,time,s\na,b,3,y\nc,d,9,z\n")
    base = ep.ingest(first).folder
    assert "line 2" in ep.stop(second, "--from", base)
    by_time = ep.ingest(second, "--from", base, "--order", "time")
    assert by_time.edges["a", "b"] == (5, "x") and ep.info(by_time.folder)["order"] == "time"
    third = ep.write("src,dst,time,s\na,b,4,w\n", "3.csv")
    assert ep.ingest(third, "--from", by_time.folder).edges["a", "b"] == (5, "x")
    assert ep.ingest(third, "--from", by_time.folder, "--order", "given").edges["a", "b"] == (4, "w")


def test_an_input_that_is_older_than_the_one_before_it(ep):
    days = [ep.write(f"op,src,dst,time\n{row}\n", name) for name, row in [("day10", "d,a,b,10"), ("day2", "i,a,b,2")]]
    message = ep.stop(*days)
    assert "all events of day2 are older" in message and "--order given" in message and "--order time" not in message
    quiet = ep.write("op,src,dst,time\n", "quiet")
    assert ep.stop(days[1], "--from", ep.ingest(days[0], quiet).folder) == message
    assert len(ep.ingest(*days, "--order", "given").edges) == 1 and not ep.ingest(*days[::-1]).edges
    sums = [ep.write(f"src,dst,time,n\na,b,{time},1\n", f"sum{time}") for time in (10, 2)]
    assert ep.ingest(*sums, "--combine", "sum").edges == {("a", "b"): (10, 2)}


@pytest.mark.parametrize(
    "text, options, status, words",
    [
        ("op,src,dst,time\ni,a,b,1\nd,a,b,2\n", ["--on-error=skip"], 2, "line 3, column 1 (op): --order time takes no"),
        ("src,dst,time,s\na,b,1,x\n", ["--combine=s=first"], 2, "rule first"),
        ("src,dst,time,s\na,b,1,x\n", ["--combine=time=min"], 2, "must be max"),
        ("src,dst,day,s\na,b,1,x\n", [], 2, "--time"),
        ("src,dst,time,s\na,b,1,x\na,b,,y\n", [], 1, "line 3, column 3 (time): '' is no time"),
        ("src,dst,time,s\na,b,9:00,x\n", [], 2, "needs numbers, dates or timestamps"),
    ],
    ids=range(6),
)
def test_what_order_by_time_cannot_take(ep, text, options, status, words):
    assert words in ep.stop(ep.write(text), "--order", "time", *options, status=status)


@pytest.mark.parametrize("undirected", [False, True])
def test_order_by_time_is_a_stable_sort(ep, undirected):
    columns = [
        Column("time", "int64", "max"),
        Column("s", "string"),
        Column("x", "float64"),
        Column("n", "int8", "min"),
    ]
    rng = random.Random(1)
    events = [(True, u, v, (rng.randrange(9), *rest)) for _, u, v, (_, *rest) in logs.random_events(1, 150, columns)]
    options = [f"--type={column.name}={column.type}" for column in columns] + ["--undirected"] * undirected
    graph = ep.agree(ep.write(logs.as_text(events, columns)), "--order", "time", "--combine", "n=min", *options)
    model = Model(columns, undirected)
    model.numbers = Model(columns).apply(events).numbers
    model.apply(sorted(events, key=lambda event: event[3][0])).check(graph)


def first_conflict(rows, rule, has_op):
    """The line of the first row that is older than its edge, or that replaces a value in a log without ops."""
    edges, pick = {}, {"max": max, "min": min, "first": lambda old, _: old, "last": lambda _, new: new}[rule]
    for line, (inserts, pair, time, value) in enumerate(rows, 2):
        old_time, old_value = edges.get(pair, (None, None))
        if None not in (time, old_time) and time < old_time:
            return line, "is older"
        if not has_op and old_value not in (None, value):
            return line, "repeats a pair"
        if not inserts:
            edges.pop(pair, None)
        elif pair in edges and (rule in ("first", "last") or None not in (time, old_time)):
            edges[pair] = pick(old_time, time), value
        else:
            edges[pair] = old_time if time is None else time, value
    return None


@pytest.mark.parametrize("seed, rule", enumerate(["max"] * 4 + ["min", "first", "last"]))
def test_the_first_conflict_of_a_random_log_is_named(ep, seed, rule):
    rng, has_op = random.Random(seed), seed % 2 or rule != "max"
    rows = []
    while not (conflict := first_conflict(rows, rule, has_op)):
        late = len(rows) > 40 and rng.random() < 0.1
        pair, time = (rng.randrange(5), rng.randrange(4)), len(rows) - late * rng.randrange(60)
        value = rng.choice(["x", "y", None]) if has_op or late else f"v{pair[0]}"
        rows.append((not has_op or rng.random() < 0.8, pair, None if rng.random() < 0.2 else time, value))
    rows += [(True, (k % 5, 0), -k, "z") for k in range(1, 20)]
    lines = [f"{'di'[inserts]},{u},{v},{'' if time is None else time},{s or ''}" for inserts, (u, v), time, s in rows]
    text = "".join(line[0 if has_op else line.index(",") + 1 :] + "\n" for line in ["op,src,dst,time,s", *lines])
    message = ep.stop(ep.write(text), *[f"--combine=time={rule}"] * (rule != "max"))
    assert re.match(rf"log.csv, line {conflict[0]}: '.*' {conflict[1]}", message)


def test_a_repeated_pair_stops_and_each_cure_works(ep):
    log = ep.write("src,dst,amount,kind\na,b,10,x\nc,d,,y\na,b,10,x\nc,d,1,y\n\na,b,5,x\n")
    message = ep.stop(log)
    assert "line 7: 'a,b,5,x' repeats a pair, and would replace its value of 'amount'" in message
    for cure, amount in [("--combine last", 5), ("--combine amount=sum", 25)]:
        assert cure in message and ep.agree(log, *cure.split()).edges["a", "b"] == (amount, "x")
    for options in (["--count", "n"], ["--order", "given"], ["--combine", "kind=max"]):
        assert ep.ingest(log, *options).edges["a", "b"][0] == 5
    assert "line 3" in ep.stop(ep.write("src,dst,n\na,b,1\nb,a,2\n"), "--undirected")
    assert "line 3" in ep.stop(ep.write("src,dst,n\na,b,1\na,b,\n"))


def test_harmless_repeats_need_no_flag(ep):
    assert ep.agree(ep.write("src,dst,time,n\na,b,1,7\na,b,2,7\n")).edges == {("a", "b"): (2, 7)}
    assert ep.agree(ep.write("src,dst,time,n\na,b,1,7\na,b,20,8\n"), "--expire", 5).edges == {("a", "b"): (20, 8)}
    assert ep.agree(ep.write("op,src,dst,n\ni,a,b,7\nu,a,b,8\n")).edges == {("a", "b"): (8,)}


def test_the_earliest_row_wins_under_the_types_of_the_whole_file(ep):
    filler = "".join(f"{k},0,{k},0\n" for k in range(2, 60))
    assert "line 3: '1,1,1,2' repeats" in ep.stop(ep.write("src,dst,time,n\n1,1,1,1\n1,1,1,2\nbad\n" + filler))
    assert "line 3: 'bad'" in ep.stop(ep.write("src,dst,time,n\n1,1,1,1\nbad\n1,1,1,2\n" + filler), status=1)
    text = "src,dst,time,n\n1,1,9,1\n1,1,3,2\n" + filler + "0,0,0800,0\n"
    assert "has no order in time" in ep.stop(ep.write(text), "--combine", "last")
    assert ep.agree("log.csv", "--combine", "last", "--type", "time=string").edges[1, 1] == ("3", 2)


def test_one_rule_for_all_columns_that_can_take_it(ep):
    text = "src,dst,time,n,m,s,later\na,b,1,1,1,x,\na,b,2,2,2,y,\n"
    graph = ep.agree(ep.write(text), "--combine", "sum", "--combine", "m=min")
    assert graph.edges == {("a", "b"): (2, 3, 1, "y", None)}
    more = ep.write("src,dst,time,n,m,s,later\na,b,3,4,4,z,p\na,b,4,8,8,z,q\n", "more.csv")
    assert ep.agree(more, "--from", graph.folder).edges == {("a", "b"): (4, 15, 1, "z", "q")}
    assert ep.ingest_text("src,dst\n1,2\n", "--combine", "max", "--order", "time").edges == {(1, 2): ()}


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_rule_may_come_later_while_no_repeat_has_changed_the_column(ep, ranks):
    base = ep.ingest_text("op,src,dst,n,s\ni,a,b,1,x\ni,c,d,,x\ni,c,d,,y\n", ranks=ranks).folder
    more = ep.write("src,dst,n,s\na,b,2,x\n", "more.csv")
    assert "--combine n=sum" in ep.stop(more, "--from", base)
    summed = ep.ingest(more, "--from", base, "--combine", "n=sum", ranks=ranks)
    assert summed.edges["a", "b"] == (3, "x")
    message = ep.refuse_text("src,dst,n,s\na,b,1,z\n", "--from", base, status=2)
    assert message.endswith("--combine last to keep the later value")
    for folder, rule in [(base, "s=max"), (base, "max"), (summed.folder, "n=last")]:
        assert "contradicts the snapshot" in ep.error(
            "ingest", "--from", folder, "--combine", rule, "-o", "x", status=2
        )


def test_equal_repeats_rule_out_a_later_sum(ep):
    base = ep.agree(ep.write("src,dst,n\na,b,1\na,b,1\n")).folder
    assert "sum" not in ep.refuse_text("src,dst,n\na,b,3\n", "--from", base, status=2)
    assert "contradicts" in ep.error("ingest", "log.csv", "--from", base, "--combine", "n=sum", "-o", "x", status=2)
    assert ep.ingest("log.csv", "--from", base, "--combine", "n=max").edges == {("a", "b"): (3,)}


@pytest.mark.parametrize("rule", ["sum", "max"])
def test_one_odd_cell_does_not_take_a_column_out_of_the_rule(ep, rule):
    log = ep.write("src,dst,amount\na,b,10\na,b,9\nc,d,n/a\n")
    assert "column 3 (amount)" in ep.stop(log, "--combine", rule)
    assert ep.ingest(log, "--combine", rule, "--null", "n/a").edges["a", "b"] == (19 if rule == "sum" else 10,)


@pytest.mark.parametrize("symmetry", ["general", "symmetric"])
def test_a_matrix_adds_its_repeated_entries(ep, symmetry):
    log = ep.write(f"%%MatrixMarket matrix coordinate real {symmetry}\n2 2 3\n2 1 1.0\n1 1 4\n2 1 2.0\n")
    matrix = scipy.io.mmread(ep.folder / log).todok()
    assert ep.agree(log).edges == {edge: (value,) for edge, value in matrix.items()} and matrix[1, 0] == 3
    assert ep.ingest(log, "--combine", "last").edges[1, 0] == (2,)


def test_one_wrong_date_does_not_expire_the_graph(ep):
    good = ep.ingest_text("src,dst,time\na,b,2024-01-01\n", "--expire", "30d").folder
    log = ep.write("src,dst,time\nb,c,2024-01-02\nc,d,2052-01-03\nd,e,2024-01-04\n")
    message = ep.stop(log, "--from", good, "--late", "drop", out=good, status=1)
    assert "line 3, column 3 (time): the time '2052-01-03' is too far ahead" in message and "--max-leap" in message
    skipped = ep.agree(log, "--from", good, "--on-error", "skip")
    assert list(skipped.edges) == [("a", "b"), ("b", "c"), ("d", "e")]
    assert "more than 180d past" in (skipped.folder / "rejected.csv").read_text()
    leapt = ep.agree(log, "--from", good, "--max-leap", "11000d", "--late", "drop")
    assert list(leapt.edges) == [("c", "d")] and ep.info(leapt.folder)["max_leap"] == "180d"
    first = ep.write("src,dst,time\nc,d,2052-01-03\nd,e,2024-01-04\n")
    assert "check line 2, the first" in ep.stop(first, "--expire", "30d", status=1)


@pytest.mark.parametrize(
    "options, first, near, far",
    [
        ("--expire 1h", "2024-01-01T00:00", "2024-06-29T00:00", "2024-06-29T00:00:00.000001"),
        ("--expire 365d", "2023-01-01", "2024-01-01", "2024-01-02"),
        ("--expire 0.25", "0", "25", "26"),
        ("--expire 10", "0.5", "1000.5", "1000.75"),
        ("--expire 9d --max-leap 47h", "2024-01-01", "2024-01-02", "2024-01-03"),
    ],
)
def test_the_longest_leap(ep, options, first, near, far):
    base = ep.ingest_text(f"src,dst,time\n1,2,{first}\n", *options.split()).folder
    assert (3, 4) in ep.ingest_text(f"src,dst,time\n3,4,{near}\n", "--from", base).edges
    assert "too far ahead" in ep.refuse_text(f"src,dst,time\n3,4,{far}\n", "--from", base)


def test_a_skipped_leap_moves_no_watermark(ep):
    rng, watermark, times, rejected = random.Random(2), 0, [0], []
    for line in range(3, 200):
        times.append(watermark + rng.choice([0, 1, 9, 10, 11, 15, 25, 1000]))
        if times[-1] - watermark > 10:
            rejected.append(line)
        else:
            watermark = times[-1]
    log = ep.write("src,dst,time\n" + "".join(f"{k},0,{time}\n" for k, time in enumerate(times)))
    graph = ep.agree(log, "--expire", 50, "--max-leap", 10, "--on-error", "skip")
    assert [int(row.split(",")[1]) for row in (graph.folder / "rejected.csv").read_text().splitlines()[1:]] == rejected
    assert graph.edges == {(k, 0): (t,) for k, t in enumerate(times) if t > watermark - 50 and k + 2 not in rejected}
