"""JSON Lines, and Debezium's records."""

import gzip
import json
import random

import logs
import pytest
from model import Column, Model
from tables import as_json_lines

KINDS = ["bool", "int64", "uint64", "float64", "date", "timestamp", "string"]
COLUMNS = [Column(f"c{k}", kind) for k, kind in enumerate(KINDS)]
FILLER = [{"src": 1000 + k, "dst": k} for k in range(120)]  # more than are looked at first


def lines(*records):
    return "".join((record if isinstance(record, str) else json.dumps(record)) + "\n" for record in records)


def write(ep, *records, name="log.jsonl"):
    return ep.write(lines(*records), name)


@pytest.mark.parametrize("strings", [False, True])
def test_it_gives_the_models_graph(ep, strings):
    events = logs.random_events(3, 250, COLUMNS, vertices=40, strings=strings)
    text = as_json_lines(events, COLUMNS, random.Random(1))
    Model(COLUMNS).apply(events).check(ep.agree(ep.write(text)))
    saved = ("\ufeff\n" + text.replace("}\n", "} \r\n\r\n")).rstrip().encode()
    assert ep.ingest("-", stdin=gzip.compress(saved)).digest == Model(COLUMNS).apply(events).digest()


def test_what_duckdb_polars_and_pandas_write(ep):
    import pandas

    frame = pandas.DataFrame({"src": [1, 2, None], "dst": [4, 5, 6], "x": [0.5, None, 1], "s": ['é/"', None, ""]})[:2]
    expected = {(1, 4): (0.5, 'é/"'), (2, 5): (None, None)}
    frame.to_json(ep.folder / "pandas", orient="records", lines=True)
    assert ep.ingest("pandas").edges == expected
    pytest.importorskip("duckdb").execute(f"COPY (FROM read_json('{ep.folder}/pandas')) TO '{ep.folder}/duck.json'")
    assert ep.ingest("duck.json").edges == expected
    pytest.importorskip("polars").read_ndjson(ep.folder / "pandas").write_ndjson(ep.folder / "polars")
    assert ep.ingest("polars").edges == expected


def test_escapes(ep):
    texts = ['\\"\\\\\\/\\b\\f\\n\\r\\t', "\\u0041\\u00e9\\u65E5\\ud83d\\ude42", "eight by" * 3 + "\\\\", "日本\\u007f"]
    log = write(ep, *(f'{{"\\u0073rc":"{text}","dst":{k},"k\\u00e9y":"{text}"}}' for k, text in enumerate(texts)))
    graph = ep.ingest(log)
    meant = [json.loads(f'"{text}"') for text in texts]
    assert graph.column("kéy") == meant == [src for src, _ in graph.edges]


def test_a_string_is_never_a_number_or_null(ep):
    rows = [("12", "NA", "true", "", "2024-01-31"), ("3.5", "null", "false", "\\N", "2024-02-01")]
    log = write(ep, *({"src": k, "dst": "7", **dict(zip("abcde", row))} for k, row in enumerate(rows)))
    graph = ep.ingest(log)
    assert list(graph.types.values()) == ["string"] * 4 + ["date"] and graph.ids == [0, 7, 1]
    assert [values[:4] for values in graph.edges.values()] == [row[:4] for row in rows]
    assert ep.ingest(log, "--type", "a=float64").column("a") == [12, 3.5]
    log = write(ep, *({"src": k, "dst": k, "n": n} for k, n in enumerate([1, 2, "3"])))
    assert "line 3, column 3 (n): '3' is a string" in ep.stop(log)


def test_nested_objects(ep):
    log = write(
        ep,
        {"edge": {"from": 1, "to": 2}, "a": None},
        {"a": {"b": {"c": 5}, "d": {}, "e": "x"}, "edge": {"to": 4, "from": 3}},
        {"a.e": "y", "edge.from": 5, "edge": {"to": 6}},
    )
    graph = ep.agree(log, "--src", "edge.from", "--dst", "edge.to")
    assert list(graph.types) == ["a.b.c", "a.e"]
    assert graph.edges == {(1, 2): (None, None), (3, 4): (5, "x"), (5, 6): (None, "y")}


def test_keys_may_first_come_late(ep):
    late = [{"src": 1, "dst": 2, "z": 1, "gone": None}, *FILLER[:3], {"y": "a", "src": 1, "dst": 2, "z": 2.5}]
    log = write(ep, *FILLER, *late)
    graph = ep.agree(log, "--combine", "z=sum", "--count", "n")
    assert graph.types == {"n": "int64", "z": "float64", "y": "string"}
    assert graph.edges[1, 2] == (2, 3.5, "a") and graph.edges[1000, 0] == (2, None, None)
    assert ep.agree(log, "--keep", "why", "--rename", "y=why", "--combine", "last").edges[1, 2] == ("a",)
    assert "no attribute column 'x'" in ep.stop(log, "--combine", "x=sum")


def test_resuming_after_a_late_key(ep):
    changes = [{"src": k, "dst": k, "action": "delete"} for k in range(99)]
    rest = [*FILLER, {"src": 1, "dst": 2, "x": 5}]
    arguments = ["ingest", write(ep, *rest, *changes, "oops", {"src": 3, "dst": 4, "y": 6}), "-o", "graph"]
    ep.error(*arguments, "--checkpoint-every", "0s", slice_bytes=512, status=2)
    assert "pass --op action" in ep.error(*arguments, "--on-error", "skip", "--resume", status=2, ranks=2)


def test_many_keys(ep):
    wide = [{"src": k, "dst": k, **{f"k{j}": j for j in range(k, 150, 3)}} for k in range(3)]
    graph = ep.ingest(write(ep, *wide), ranks=2)
    assert [{n: v for n, v in zip(graph.types, row) if v is not None} for row in graph.edges.values()] == [
        {name: value for name, value in record.items() if name[0] == "k"} for record in wide
    ]
    log = write(ep, *({"src": k, "dst": k, "by": {f"user{k}": 1}} for k in range(5000)))
    assert "more than 4096 columns" in ep.error("ingest", log, "-o", "graph", slice_bytes=2**20)
    assert ep.ingest(log, "--keep", "by.user4500").column("by.user4500").count(1) == 1


BAD_LINES = {
    **dict.fromkeys(
        ['{"src":1,"dst":2', '{"src":1,"dst":2,}', '{"src":1,"dst":2}{}', "[1,2]", "null", "{'src':1,'dst':2}"],
        "not a JSON object",
    ),
    **{
        f'{{"src":1,"dst":2,"x":{value}}}': "not a JSON object"
        for value in ["01", "1.", "+1", "tru", '"\\x"', '"\\u12"', '"a\tb"', "[1,]", "[1}", '{"a"}', '"open']
    },
    '{"src":1,"dst":2,"x":"\\ud83d"}': "not UTF-8",
    '{"src":1,"dst":2,"x":"\\u0000"}': "not UTF-8",
    '{"src":1,"dst":2,"dst":3}': "this key twice",
    '{"src":1.5,"dst":2}': "is a float",
    '{"src":1}': "the id is null",
    "{}": "the id is null",
}


def test_bad_rows(ep):
    log = write(ep, {"src": 8, "dst": 9, "x": "text"}, *BAD_LINES, {"src": 7.0, "dst": 8})
    assert ep.stop(log, status=1).startswith('log.jsonl, line 2: \'{"src":1,"dst":2\' is not a JSON object')
    graph = ep.agree(log, "--on-error", "skip")
    assert graph.edges == {(8, 9): ("text",), (7, 8): (None,)}
    listed = (graph.folder / "rejected.csv").read_text().splitlines()[1:]
    for number, (row, (line, cause)) in enumerate(zip(listed, BAD_LINES.items(), strict=True), 2):
        assert f'"log.jsonl",{number},' in row and cause in row and row.endswith(logs.quote(line))


def test_nothing_that_is_left_out_is_listed(ep):
    log = write(ep, *FILLER, {"src": None, "dst": 1, "card": "secret"}, '{"card": "secret"')
    listed = (ep.ingest(log, "--keep", "", "--on-error", "skip").folder / "rejected.csv").read_text()
    assert listed.count("\n") == 3 and "secret" not in listed


@pytest.mark.parametrize(
    "text, flags, status, words",
    [
        (lines({"src": 1, "dst": 2, "tags": [1]}), [], 2, "column 3 (tags): '[1]' is a list"),
        (lines(*FILLER, '{"x":' + "[" * 10**5 + "}"), [], 2, "nested more than 64 deep"),
        (lines(*FILLER, '{"x":' * 65 + "1" + "}" * 65), [], 2, "nested more than 64 deep"),
        (lines(*FILLER, {"src": 1, "dst": 2, "Op": "d"}), ["--keep", ""], 2, "a later one has the key 'Op'"),
        (lines(*FILLER, {"src": 1, "dst": 2, "what": "delete"}), [], 2, "pass --op what"),
        (json.dumps(FILLER[:2]), [], 1, "jq -c '.[]'"),
        (json.dumps(FILLER[0], indent=2), [], 1, "jq -c '.'"),
        (lines({"op": "c", "before": None, "after": FILLER[0]}), [], 2, "pass --debezium"),
        (lines({"a": 1, "b": 2}), [], 2, "say with --src and --dst"),
        (lines(*FILLER), ["--columns", "src,dst"], 2, "pass --rename or --keep"),
        ("src,dst\n1,2\n", ["--debezium"], 2, "no input is that"),
    ],
    ids=range(11),
)
def test_stops(ep, text, flags, status, words):
    assert words in ep.refuse_text(text, *flags, "--on-error", "skip", status=status, ranks=2, slice_bytes=1024)


def test_a_list_that_is_left_out_does_no_harm(ep):
    log = write(ep, {"src": 1, "tags": [{"a": ["]", {}]}, [], None], "dst": 2, "n": 3})
    assert ep.ingest(log, "--keep", "n").edges == {(1, 2): (3,)}


def test_a_pipe_that_is_cut_off(ep):
    text = lines(*FILLER[:2]).encode()[:-1]
    assert "--no-final-newline" in ep.error("ingest", "-", "-o", "graph", stdin=text, status=2)
    assert len(ep.ingest("-", "--no-final-newline", stdin=text).edges) == 2


def change(op, before, after, wrapped=False):
    record = {"before": before, "after": after, "source": {"table": "t", "op": "x", "src": 99}, "op": op, "ts_ms": 1}
    return {"schema": {"fields": [{"field": "before"}]}, "payload": record} if wrapped else record


@pytest.mark.parametrize("wrapped, strings", [(False, False), (True, True)])
def test_debezium_follows_the_table(ep, wrapped, strings):
    rng, table, records, events = random.Random(wrapped), {}, [], []
    for number in range(200):
        ends = tuple(f"é{k}" if strings else k for k in (rng.randrange(7), rng.randrange(7)))
        row, old = {"src": ends[0], "dst": ends[1], "n": number}, rng.choice([*table, ends])
        if old in table and rng.random() < 0.3:
            records += [change("d", table.pop(old), None, wrapped), {"payload": None} if wrapped else "null"]
            events.append((False, *old, ()))
            continue
        before = table.pop(old, None)
        if before and old != ends:
            events.append((False, *old, ()))
        shown = before if old != ends or rng.random() < 0.5 else rng.choice([None, {"src": ends[0]}])
        records.append(change("u" if before else rng.choice("cr"), shown, row, wrapped))
        table[ends] = row
        events.append((True, *ends, (number,)))
    graph = ep.agree(write(ep, *records), "--debezium")
    Model([Column("n", "int64")]).apply(events).check(graph)
    assert graph.edges == {ends: (row["n"],) for ends, row in table.items()}


def test_debeziums_bad_records(ep):
    first, second = {"src": 1, "dst": 2, "n": 1}, {"src": 3, "dst": 4, "n": 1}
    bad = [
        change("t", None, None),
        change("d", None, second),
        change("u", first, second | {"n": 300}),
        change("u", {"src": 1.5, "dst": 2}, second),
        {"after": second},
    ]
    arguments = [write(ep, "null", change("c", None, first), *bad), "--debezium", "--type", "n=int8"]
    assert "line 3: " in ep.stop(*arguments, status=1)
    graph = ep.agree(*arguments, "--on-error", "skip")
    listed = (graph.folder / "rejected.csv").read_text().splitlines()[1:]
    assert list(graph.edges) == [(1, 2)] and [row.split(",")[1] for row in listed] == list("34567")
    assert "'300'" in listed[2] and "the id 1.5" in listed[3]
    assert ep.ingest(write(ep, "null"), "--debezium", "--from", graph.folder).digest == graph.digest


def test_records_with_the_same_row_differ_by_their_envelopes(ep):
    row = {"src": 1, "dst": 2}
    records = [change("c", None, row), change("d", row, None), change("c", None, row) | {"ts_ms": 2}]
    files = [write(ep, record, name=f"part{k}") for k, record in enumerate(records)]
    assert ep.ingest(*files, "--debezium").edges == {(1, 2): ()}


def test_a_value_that_debezium_left_out_is_not_stored(ep):
    row = {"src": 1, "dst": 2, "body": "__debezium_unavailable_value"}
    log = write(ep, change("d", row, None), change("u", None, row))
    assert "line 2, column 4 (body): Debezium has left out" in ep.error("ingest", log, "--debezium", "-o", "graph")


def test_a_debezium_delete_has_no_time(ep):
    rows = [{"id": k, "src": 1, "dst": 2, "time": 500 + k} for k in range(2)]
    log = write(ep, *(change("c", None, row) for row in rows), change("d", {"id": 0, "src": "", "time": 0}, None))
    assert ep.agree(log, "--debezium", "--edge-id", "id", "--expire", 9).edges == {(1, 2, 0): (1, 501)}


def test_late_keys_that_are_no_ops_do_not_stop(ep):
    late = [{"type": "GET", "text": "remove"}, *[{}] * 60, {"type": "DELETE"}]
    log = write(ep, *FILLER, *({"src": k, "dst": k} | more for k, more in enumerate(late)))
    assert len(ep.agree(log, "--keep", "").edges) == len(FILLER) + len(late)


def test_a_late_delete_under_a_key_that_is_not_kept(ep):
    log = write(ep, *FILLER, {"src": 1000, "dst": 0, "action": "delete"})
    assert "--op action" in ep.stop(log, "--keep", "")


@pytest.mark.parametrize(
    "kept, good, hidden",
    [("w", {"w": 5}, {"w": {"long": "9"}}), ("a.b", {"a": {"b": 5}}, {"a": [{"b": 9}]})],
)
def test_a_kept_value_does_not_vanish_in_an_object_or_a_list(ep, kept, good, hidden):
    log = write(ep, *(row | good for row in FILLER), {"src": 1, "dst": 2} | hidden)
    assert "line 121" in (message := ep.stop(log, "--keep", kept, status=1)) and "has an object" in message
    assert len(ep.ingest(log, "--keep", "").edges) == 121


def test_a_key_and_its_members_are_both_kept(ep):
    log = write(ep, {"src": 1, "dst": 2, "w": 5}, {"src": 2, "dst": 3, "w": {"long": 9}})
    assert ep.ingest(log, "--keep", "w,w.long").edges == {(1, 2): (5, None), (2, 3): (None, 9)}
