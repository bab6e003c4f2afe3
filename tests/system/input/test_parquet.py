"""Parquet, as other programs write it, gives the graph of its rows."""

import datetime
import decimal
import gzip
import os
import random
import uuid
from pathlib import Path

import logs
import numpy as np
import pytest
from model import Column, Model, exactly
from tables import as_arrow, as_json_lines, model_values, pa, pq, write_parquet

KINDS = ["bool", "int8", "int16", "int32", "int64", "uint64", "float32", "float64", "date", "timestamp", "decimal(3)"]
COLUMNS = [Column(f"c{k}", kind) for k, kind in enumerate([*KINDS, "string"])]
EVENTS = logs.random_events(5, 1500, COLUMNS, vertices=200)
MODEL = Model(COLUMNS).apply(EVENTS)
INTEGERS, FLOATS = ["src", "dst", "c1", "c2", "c3", "c4", "c5", "c8", "c9"], ["c6", "c7"]
SMALL = {"data_page_size": 300, "write_batch_size": 50, "row_group_size": 400}


def encoded(integers, floats, strings, decimals="PLAIN"):
    encodings = dict.fromkeys(INTEGERS, integers) | dict.fromkeys(FLOATS, floats)
    return {"use_dictionary": False, "column_encoding": encodings | {"op": strings, "c11": strings, "c10": decimals}}


OPTIONS = {
    "defaults": {},
    "plain": {"use_dictionary": False, "compression": "none", **SMALL},
    "gzip": {"compression": "gzip", "write_page_checksum": True, **SMALL},
    "pages v2": {"compression": "zstd", "data_page_version": "2.0", "write_page_index": True, **SMALL},
    "a full dictionary": {"compression": "lz4", "dictionary_pagesize_limit": 200, **SMALL},
    "deltas": {"compression": "brotli", **encoded("DELTA_BINARY_PACKED", "PLAIN", "DELTA_LENGTH_BYTE_ARRAY")},
    "prefixes": {
        "data_page_version": "2.0",
        **encoded("DELTA_BINARY_PACKED", "PLAIN", "DELTA_BYTE_ARRAY", "DELTA_BYTE_ARRAY"),
        **SMALL,
    },
    "split bytes": encoded("BYTE_STREAM_SPLIT", "BYTE_STREAM_SPLIT", "PLAIN", "BYTE_STREAM_SPLIT"),
    "for Spark": {"use_deprecated_int96_timestamps": True, "write_statistics": False, "store_schema": False},
}


@pytest.mark.parametrize("options", OPTIONS)
def test_what_pyarrow_writes(ep, options):
    log = write_parquet(ep, as_arrow(EVENTS, COLUMNS), **OPTIONS[options])
    MODEL.check(ep.ingest(log))
    assert ep.ingest(log, ranks=3, slice_bytes=9000).digest == MODEL.digest()


def test_what_duckdb_polars_and_pandas_write(ep):
    duckdb = pytest.importorskip("duckdb")
    source = ep.folder / write_parquet(ep, as_arrow(EVENTS, COLUMNS), "source.parquet")
    for options in ["", ", COMPRESSION zstd, PARQUET_VERSION v2", ", COMPRESSION lz4_raw, DICTIONARY_SIZE_LIMIT 0"]:
        duckdb.execute(f"COPY (FROM '{source}') TO '{ep.folder / 'duck'}' (FORMAT parquet{options})")
        assert ep.ingest("duck", slice_bytes=50_000).digest == MODEL.digest()
    frame = pq.read_table(source, columns=["op", "src", "dst", "c7", "c11"]).to_pandas().astype({"c11": "category"})
    frame.to_parquet(ep.folder / "pandas")
    expected = [(*event[:3], (None if event[3][7] != event[3][7] else event[3][7], event[3][11])) for event in EVENTS]
    Model([COLUMNS[7], COLUMNS[11]]).apply(expected).check(ep.ingest("pandas"))
    polars = pytest.importorskip("polars")
    for options in [{}, {"compression": "gzip", "row_group_size": 100, "data_page_size": 200, "statistics": False}]:
        polars.read_parquet(source).write_parquet(ep.folder / "polars", **options)
        assert ep.ingest("polars", slice_bytes=50_000).digest == MODEL.digest()


@pytest.mark.parametrize("ranks, strings", [(1, False), (3, True)])
def test_every_format_gives_one_digest(ep, ranks, strings):
    kinds = [("int64", "sum"), ("float64", "sum"), ("bool", "last"), ("timestamp", "max"), ("string", "min")]
    columns = [*(Column(f"c{k}", kind, rule) for k, (kind, rule) in enumerate(kinds)), Column("n", "int64", "count")]
    events, rng = logs.random_events(ranks, 900, columns, vertices=60, strings=strings), random.Random(ranks)
    writers = {
        "csv": lambda part, name: ep.write(logs.as_text(part, columns), name),
        "gz": lambda part, name: ep.write(gzip.compress(logs.as_text(part, columns).encode()), name),
        "parquet": lambda part, name: write_parquet(ep, as_arrow(part, columns), name, row_group_size=70),
        "jsonl": lambda part, name: ep.write(as_json_lines(part, columns, rng), name),
    }
    writers["mixed"] = lambda part, name: rng.choice(list(writers.values())[:4])(part, name)
    digest = Model(columns).apply(events).digest()
    for kind, write in writers.items():
        (ep.folder / kind).mkdir()
        for k in range(12):
            write(events[75 * k : 75 * k + 75], f"{kind}/part-{k}")
        for log in [kind, write(events, f"whole.{kind}")][: 1 if kind == "mixed" else 2]:
            assert ep.ingest(log, *logs.flags(columns, declare=False), ranks=ranks, threads=3).digest == digest, log


def test_types_that_we_lack_take_the_next_wider(ep):
    name = uuid.UUID("12345678-9abc-def0-0123-456789abcdef")
    table = {
        "src": pa.array([1], pa.uint8()),
        "dst": pa.array([decimal.Decimal(2)], pa.decimal128(38, 0)),
        "u8": pa.array([255], pa.uint8()),
        "u16": pa.array([65535], pa.uint16()),
        "u32": pa.array([2**32 - 1], pa.uint32()),
        "half": pa.array(np.array([-6e-8], np.float16)),
        "ms": pa.array([-1], pa.timestamp("ms")),
        "ns": pa.array([-2000], pa.timestamp("ns")),
        "small": pa.array([decimal.Decimal("-1.25")], pa.decimal128(5, 2)),
        "bytes": pa.array([b"caf\xc3\xa9"]),
        "fixed": pa.array([b"abc"], pa.binary(3)),
        "id": pa.array([name.bytes], pa.uuid()),
        "nothing": pa.nulls(1),
        "s": pa.array([{"a": 5, "b": {"c": "x"}}]),
    }
    graph = ep.ingest(write_parquet(ep, table, store_decimal_as_integer=True))
    values = (255, 65535, 2**32 - 1, -(2**-24), -1000, -2, -125, "café", "abc", str(name), None, 5, "x")
    assert graph.edges == {(1, 2): values}
    assert " ".join(graph.types.values()) == (
        "int16 int32 int64 float32 timestamp timestamp decimal(2) string string string bool int64 string"
    )
    assert list(graph.types)[-2:] == ["s.a", "s.b.c"]


def test_a_structs_nulls(ep):
    nested = [[None, {"b": None}, {"b": {"c": None}}, {"b": {"c": k}}][k * k % 7 % 4] for k in range(300)]
    log = write_parquet(ep, {"src": range(300), "dst": range(300), "a": nested}, **SMALL)
    assert ep.ingest(log, slice_bytes=999).column("a.b.c") == [((v or {}).get("b") or {}).get("c") for v in nested]


@pytest.mark.parametrize(
    "values, cause",
    [
        (pa.array([[1], []]), "is a list"),
        (pa.array([[("k", 1)], []], pa.map_(pa.string(), pa.int64())), "is a map"),
        (pa.array([datetime.time(1), None]), "times of day"),
    ],
)
def test_other_columns_are_refused_by_name(ep, values, cause):
    log = write_parquet(ep, {"odd": values, "src": [1, 2], "dst": [3, 4], "n": [5, 6]})
    message = ep.error("ingest", log, "-o", "graph", status=2)
    assert "(odd)" in message and cause in message and "--keep" in message
    assert ep.ingest(log, "--keep", "n").edges == {(1, 3): (5,), (2, 4): (6,)}


def test_an_id_is_its_text(ep):
    files = [
        write_parquet(ep, {"src": [7], "dst": pa.array([8], pa.uint64())}, "a"),
        write_parquet(ep, {"src": ["7"], "dst": [9.0]}, "b"),
        write_parquet(ep, {"src": [8.0], "dst": pa.array([2**64 - 1], pa.uint64())}, "c"),
    ]
    assert ep.ingest(*files[:2]).ids == [7, 8, 9]
    assert ep.ingest(*files, ranks=2).ids == ["7", "8", "9", str(2**64 - 1)]


@pytest.mark.parametrize(
    "column, values, cause",
    [
        ("src", pa.array([1.0, 1.5]), "the id 1.5 is a float"),
        ("src", pa.array([1.0, 2.0**53]), "is a float"),
        ("src", pa.array([1, None]), "the id is null"),
        ("x", pa.array([b"a", b"\xff"]), "not UTF-8"),
        ("x", pa.array([decimal.Decimal(1), decimal.Decimal(10**20)], pa.decimal128(30, 2)), "'1" + "0" * 20 + ".00'"),
        ("x", pa.array([0, 2**62], pa.timestamp("ms")), "'infinity'"),
        ("x", pa.array([0, 2**23], pa.date32()), "not a value of type date"),
    ],
)
def test_bad_rows(ep, column, values, cause):
    log = write_parquet(ep, {"src": [1, 2], "dst": [3, 4], column: values})
    message = ep.error("ingest", log, "-o", "graph", ranks=2)
    assert message.startswith("log.parquet, row 2, column ") and cause in message
    graph = ep.ingest(log, "--on-error", "skip")
    assert list(graph.edges) == [(1, 3)] and '"log.parquet",2,' in (graph.folder / "rejected.csv").read_text()


def test_nanoseconds_are_not_dropped_unasked(ep):
    log = write_parquet(ep, {"src": [1, 2], "dst": [3, 4], "t": pa.array([1000, -1], pa.timestamp("ns"))})
    assert "row 2, column 3 (t): timestamp cannot hold all" in ep.stop(log, "--on-error", "skip")
    assert ep.ingest(log, "--type", "t=timestamp").column("t") == [1, -1]
    assert ep.ingest(log, "--type", "t=string").column("t")[1] == "1969-12-31T23:59:59.999999999Z"


def write_days(ep, *arrays):
    """Each has its columns in another order."""
    tables = [pa.table({"src": [k], "dst": [k], "x": array}) for k, array in enumerate(arrays)]
    return [write_parquet(ep, t.select([k % 3, (k + 1) % 3, (k + 2) % 3]), f"day{k}") for k, t in enumerate(tables)]


@pytest.mark.parametrize(
    "first, second, kind, values",
    [
        (pa.array([1], pa.int8()), pa.array([2**40]), "int64", [1, 2**40]),
        (pa.array([0.1], pa.float32()), pa.array([0.1]), "float64", [float(np.float32(0.1)), 0.1]),
        (pa.array([3], pa.int32()), pa.array([0.5], pa.float32()), "float64", [3.0, 0.5]),
        (pa.array([decimal.Decimal("1.5")]), pa.array([decimal.Decimal("0.25")]), "decimal(2)", [150, 25]),
        (pa.array([1], pa.date32()), pa.array([5], pa.timestamp("ms")), "timestamp", [86400 * 10**6, 5000]),
        (pa.nulls(1), pa.array([4], pa.int16()), "int16", [None, 4]),
    ],
)
def test_types_widen_in_any_order_and_over_runs(ep, first, second, kind, values):
    days = write_days(ep, first, first, second, first)
    whole = ep.ingest(*days, ranks=2)
    assert whole.types == {"x": kind} and whole.column("x") == [values[0], *values, values[0]]
    assert ep.ingest(*days[2:], "--from", ep.ingest(*days[:2]).folder).digest == whole.digest


def test_types_that_dont_widen_stop(ep):
    days = write_days(ep, pa.array([7]), pa.array(["007"]))
    assert "day1: 'x' is string, but was int64 before; pass --type x=string" in ep.stop(*days)
    assert ep.ingest(*days, "--type", "x=string").column("x") == ["7", "007"]
    assert "cannot hold all of '9007199254740993'" in ep.stop(*write_days(ep, pa.array([0.5]), pa.array([2**53 + 1])))


def test_only_kept_columns_are_read(ep):
    table = {"src": [1, 2], "dst": [3, 4], "secret": ["zzzzzzzz", "yyyyyyyy"], "n": [5, 600]}
    path = ep.folder / write_parquet(ep, table, write_page_checksum=True, compression="none")
    path.write_bytes(path.read_bytes().replace(b"zzzzzzzz", b"xxxxxxxx", 1))
    assert "column 3 (secret)" in ep.error("ingest", path, "-o", "graph")
    graph = ep.ingest(path, "--keep", "n", "--type", "n=int8", "--on-error", "skip")
    assert graph.edges == {(1, 3): (5,)} and '"2,4,*,600"' in (graph.folder / "rejected.csv").read_text()


@pytest.mark.parametrize("statistics", [True, False])
def test_the_safe_defaults_hold(ep, statistics):
    table = {"src": [1, 1], "dst": [2, 2], "change": ["add", "delete"], "time": [5, 4]}
    log = write_parquet(ep, table, write_statistics=statistics)
    for keep in [], ["--keep", "time"]:
        assert "pass --op change" in ep.error("ingest", log, *keep, "-o", "graph", status=2)
    assert "row 2: '1,2,\"delete\",4' is older" in ep.stop(log, "--op", "change")
    ep.ingest_text("src,dst,n\n1,2,3\n", out="graph")
    copy = write_parquet(ep, {"n": [3], "dst": [2], "src": [1]})
    assert "applied already, as log.csv" in ep.error("ingest", copy, "--from", "graph", "-o", "graph")
    assert "column   n: int64" in ep.run("ingest", copy, "--dry-run").stdout.decode()
    assert "name the file itself" in ep.error("ingest", "-", "-o", "piped", stdin=(ep.folder / copy).read_bytes())


def test_files_without_rows(ep):
    table = pa.table({"src": [1], "dst": [2], "x": pa.array([3], pa.int8())})
    files = [write_parquet(ep, table.slice(0, k % 2), f"part{k}") for k in range(3)]
    assert ep.ingest(files[0], ranks=2).types == {"x": "int8"}
    assert ep.ingest(*files).edges == {(1, 2): (3,)}


@pytest.mark.parametrize("touched", [False, True])
def test_resuming_within_a_file(ep, touched):
    table = as_arrow(EVENTS, COLUMNS)
    bad = pa.concat_tables([table[:1000], table[:1].set_column(0, "op", pa.array(["oops"])), table[1000:]])
    arguments = [write_parquet(ep, bad, **SMALL), "--keep", "c4,c11"]
    ep.error("ingest", *arguments, "--checkpoint-every", "0s", "-o", "graph", slice_bytes=7000, ranks=2)
    if touched:
        os.utime(ep.folder / "log.parquet", (1, 1))
    graph = ep.ingest(*arguments, "--on-error", "skip", "--resume", out="graph", ranks=3, slice_bytes=4000)
    assert int(graph.log.split("resuming after ")[1].split()[0].replace(",", "")) > 500
    assert exactly(graph.edges) == exactly({edge: (values[4], values[11]) for edge, values in MODEL.edges.items()})


def test_a_changed_value_is_not_resumed(ep):
    plain = {"compression": "none", "use_dictionary": False, "write_statistics": False}
    table = {"src": [*range(999), None], "dst": range(1000), "n": [1] * 1000}
    arguments = ["ingest", write_parquet(ep, table, **plain), "-o", "graph"]
    ep.error(*arguments, "--checkpoint-every", "0s", slice_bytes=5000)
    write_parquet(ep, table | {"n": [2] + [1] * 999}, **plain)
    assert "log.parquet has changed" in ep.error(*arguments, "--on-error", "skip", "--resume")


def test_memory_follows_the_batch(ep):
    count = 3_000_000
    table = {"op": pa.repeat("delete", count), "src": np.arange(count), "dst": np.arange(count), "x": np.ones(count)}
    log = write_parquet(ep, table, row_group_size=count)
    assert "3,000,000 events" in ep.run("ingest", log, "-o", "g", memory_bytes=48 << 20).stdout.decode()


@pytest.mark.skipif("EDGEPACK_DATA" not in os.environ, reason="EDGEPACK_DATA is not set")
def test_the_formats_own_test_files(ep):
    """They are no edge lists, so a partition gives src, and the most varied column dst."""
    for path in sorted(Path(os.environ["EDGEPACK_DATA"]).absolute().glob("parquet/*.parquet")):
        (ep.folder / path.stem / "src=0").mkdir(parents=True)
        (ep.folder / path.stem / "src=0" / "part").symlink_to(path)
        table = pq.read_table(path)
        flat = [field.name for field in table.schema if not pa.types.is_nested(field.type)]
        whole = [name for name in flat if pa.types.is_integer(table[name].type) and not table[name].null_count]
        dst = max(whole or flat, key=lambda name: len(set(table[name].to_pylist())))
        kept = [name for name in flat if name != dst and not pa.types.is_fixed_size_binary(table[name].type)]
        arguments = [path.stem, "--dst", dst, "--order", "given", "--on-error", "skip"]
        if "corrupt" in path.name or len(flat) < table.num_columns:
            message = ep.error("ingest", *arguments, "-o", "refused", status=None)
            assert ("wrong checksum" if "corrupt" in path.name else "--keep") in message
        if "corrupt" in path.name:
            continue
        rows = zip(*(model_values(table[name]) for name in [dst, *kept]))
        expected = {row[0]: row[1:] for row in rows if row[0] is not None}
        graph = ep.ingest(*arguments, "--keep", ",".join(kept), slice_bytes=20_000)
        assert exactly({dst: values for (_, dst), values in graph.edges.items()}) == exactly(expected), path.name


def test_whole_decimals_are_the_ids_of_their_integers(ep):
    ends = pa.array([decimal.Decimal(1), decimal.Decimal(-20)], pa.decimal128(38, 10))
    log = write_parquet(ep, {"src": ends, "dst": ends})
    assert ep.ingest(log, ep.write("op,src,dst\nd,1,1\n")).edges == {(-20, -20): ()}
    assert ep.ingest(log, "--ids", "string").ids == ["1", "-20"]


@pytest.mark.parametrize(
    "array, text, kind",
    [
        (pa.array([0.5], pa.float32()), "16777217", "float64"),
        (pa.array([1], pa.int8()), "300", "int64"),
        (pa.array([1]), "0.1", "float64"),
        (pa.array([1], pa.date32()), "2024-01-31 10:00", "timestamp"),
    ],
)
def test_text_after_parquet_loses_nothing(ep, array, text, kind):
    files = [*write_days(ep, array), ep.write(f"src,dst,x\n7,8,{text}\n")]
    forward, backward = ep.ingest(*files), ep.ingest(*files[::-1])
    assert forward.types == backward.types == {"x": kind} and forward.edges == backward.edges


def test_decimals_dont_turn_into_floats_unasked(ep):
    assert "was decimal(1) before" in ep.stop(*write_days(ep, pa.array([decimal.Decimal("0.1")]), pa.array([0.5])))


def test_times_that_are_strings_dont_escape_the_check_of_order(ep):
    log = write_parquet(ep, {"op": ["i", "d"], "src": [1, 1], "dst": [2, 2], "time": ["2024-01-09", "2024-01-01"]})
    assert "pass --type time=timestamp" in ep.error("ingest", log, "-o", "graph", status=2)
    assert "older than its edge" in ep.error("ingest", log, "--type", "time=timestamp", "-o", "graph", status=2)


def test_a_file_is_known_whichever_columns_are_read(ep):
    log = write_parquet(ep, {"src": [1], "dst": [2], "a": [3], "b": [4]})
    ep.ingest(log, "--keep", "a", "--combine", "sum", out="graph")
    assert "applied already" in ep.error(
        "ingest", log, "--from", "graph", "--keep", "a,b", "--union-columns", "-o", "graph"
    )


def test_an_empty_data_frame(ep):
    import pandas

    pandas.DataFrame().to_parquet(ep.folder / "empty")
    pq.write_table(pa.table({}), ep.folder / "bare")
    assert ep.ingest("empty", "bare", ep.write("src,dst\n1,2\n"), "bare", ranks=2).edges == {(1, 2): ()}


@pytest.mark.parametrize(
    "dst, options, status, cause",
    [
        ([2, 3, -1], ["--null=-1"], 1, "--null says"),
        (["2.0", "3.0", "1.0"], [], 2, "the same number"),
        (["2", "3", "1.2E+17"], [], 2, "rounded"),
    ],
)
def test_ids_are_doubted_as_in_text(ep, dst, options, status, cause):
    log = write_parquet(ep, {"src": [1, 2, 3], "dst": dst})
    assert cause in ep.error("ingest", log, *options, "-o", "graph", status=status)
    assert ("3", str(dst[2])) in ep.ingest(log, *options, "--ids", "string").edges
