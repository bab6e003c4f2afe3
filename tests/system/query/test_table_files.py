"""Tables as Parquet and as CSV, plain or compressed, read with other programs."""

import decimal
import gzip
import math
import random
import struct

import h5py
import logs
import numpy as np
import pytest
from model import Column, Model, exactly
from tables import model_values, pa, pq
from test_parquet import COLUMNS, EVENTS, MODEL


def edges_of(table):
    rows = zip(*map(model_values, table.columns))
    return {row[:2]: row[2:] for row in rows}


@pytest.fixture
def graph(ep):
    return ep.ingest_text(logs.as_text(EVENTS, COLUMNS), *logs.flags(COLUMNS), ranks=2).folder


def test_parquet_keeps_the_types(ep, graph):
    ep.run("export", graph, "-o", "edges.parquet", ranks=3)
    table = pq.read_table(ep.folder / "edges.parquet", page_checksum_verification=True)
    assert [str(kind) for kind in table.schema.types[2:]] == [
        *["bool", "int8", "int16", "int32", "int64", "uint64", "float", "double", "date32[day]"],
        *["timestamp[us, tz=UTC]", "decimal128(38, 3)", "string"],
    ]
    assert exactly(edges_of(table)) == exactly(MODEL.edges)
    back = ep.ingest("edges.parquet")
    assert exactly(back.edges) == exactly(MODEL.edges) and back.types == {c.name: c.type for c in COLUMNS}
    piped = ep.run("export", graph, "--format", "parquet", ranks=3).stdout
    assert piped == (ep.folder / "edges.parquet").read_bytes()
    through_duckdb = pytest.importorskip("duckdb").sql(f"FROM '{ep.folder}/edges.parquet'").to_arrow_table()
    assert exactly(edges_of(through_duckdb)) == exactly(MODEL.edges)
    through_polars = pytest.importorskip("polars").read_parquet(ep.folder / "edges.parquet").to_arrow()
    assert exactly(edges_of(through_polars)) == exactly(MODEL.edges)


def test_row_groups_have_dictionaries_and_statistics(ep):
    count = 200_000
    k = np.arange(count)
    with h5py.File(ep.folder / "t.h5", "w") as f:
        f.update(src=k, dst=k, u=(k * 2**46).astype(np.uint64) + np.uint64(2**62), zero=k * -0.0)
        f.update(x=np.where(k == 5, math.nan, k / 2), word=[f"é{v // 50_000}".encode() if v else b"a" for v in k])
    ep.run("export", ep.ingest("t.h5").folder, "-o", "t.parquet", slice_bytes=2_500_000, ranks=2)
    file = pq.ParquetFile(ep.folder / "t.parquet")
    assert file.num_row_groups > 2
    for group in range(file.num_row_groups):
        rows = file.read_row_group(group)
        for c, name in enumerate(rows.column_names):
            chunk, values = file.metadata.row_group(group).column(c), rows[name].to_pylist()
            assert chunk.compression == "ZSTD" and chunk.has_dictionary_page == (name in ("word", "zero"))
            assert chunk.statistics.has_min_max == (name != "x" or group > 0)
            if chunk.statistics.has_min_max:
                assert (chunk.statistics.min, chunk.statistics.max) == (min(values), max(values))
            if name == "zero":
                assert (repr(chunk.statistics.min), repr(chunk.statistics.max)) == ("-0.0", "0.0")
    assert len(pq.read_table(ep.folder / "t.parquet", filters=[("word", ">", "é2"), ("src", "<", 160_000)])) == 10_000
    duckdb = pytest.importorskip("duckdb")
    for condition, rows in [(f"u >= {2**63}", 2**17), ("x > 99999", 2), ("word < 'b'", 1), ("zero = 0", count)]:
        assert duckdb.sql(f"SELECT count(*) FROM '{ep.folder}/t.parquet' WHERE {condition}").fetchone() == (rows,)
    polars = pytest.importorskip("polars")
    assert polars.scan_parquet(ep.folder / "t.parquet").filter(polars.col("dst") >= 199_990).collect().height == 10


@pytest.mark.parametrize("table", [["--table", "vertices"], ["--table", "history"], ["--where", "n > 99"]])
def test_every_table_is_the_same_in_both_formats(ep, table):
    rows = "".join(f"v{k % 7},v{k % 5},{k}\n" for k in range(30))
    graph = ep.ingest_text("src,dst,n\n" + rows, "--run", "wcc,bfs,pagerank", "--root", "v1", "--every", 8).folder
    ep.run("export", graph, *table, "-o", "t.PARQUET", ranks=2)
    found = pq.read_table(ep.folder / "t.PARQUET")
    header, *lines = ep.run("export", graph, *table).stdout.decode().splitlines()
    assert found.column_names == header.split(",") and len(found) == len(lines)
    for row, line in zip(found.to_pylist(), lines):
        assert list(row.values()) == [type(v)(text) if text else None for v, text in zip(row.values(), line.split(","))]


def test_aggregates(ep):
    rows = f"1,1,a,{2**62},1.50,0.5\n1,2,a,{2**62},2.25,\n1,3,,-1,,1\n"
    arguments = ["aggregate", ep.ingest_text("src,dst,k,n,d,x\n" + rows, "--type", "d=decimal(2)").folder, "--by", "k"]
    arguments += ["--sum", "n", "--sum", "d", "--sum", "x"]
    ep.run(*arguments, "-o", "sums.parquet", ranks=2)
    table = pq.read_table(ep.folder / "sums.parquet")
    assert table.schema.types == [pa.string(), pa.int64(), pa.decimal128(38, 0), pa.decimal128(18, 2), pa.float64()]
    assert table.to_pydict() == {
        "k": ["a", None],
        "count": [2, 1],
        "sum_n": [2**63, -1],
        "sum_d": [decimal.Decimal("3.75"), 0],
        "sum_x": [0.5, 1],
    }
    ep.run(*arguments, "-o", "sums.csv.gz")
    assert gzip.decompress((ep.folder / "sums.csv.gz").read_bytes()) == ep.run(*arguments).stdout
    assert "would overwrite" in ep.error(*arguments, "-o", "log.csv", status=2)


def test_csv_is_the_same_however_it_is_written(ep):
    columns = [Column("s", "string"), Column("x", "float64")]
    events = [(True, k, k, (f"{k} " * 20 + "é", k / 7)) for k in range(40_000)]
    graph = ep.ingest_text(logs.as_text(events, columns)).folder
    text = ep.run("export", graph, ranks=2).stdout
    unpack = {"csv": bytes, "csv.gz": gzip.decompress, "zst": lambda data: pa.input_stream(pa.py_buffer(data), "zstd")}
    for ending, ranks in zip(unpack, (3, 2, 1)):
        ep.run("export", graph, "-o", f"e.{ending}", ranks=ranks, slice_bytes=1000)
        found = unpack[ending]((ep.folder / f"e.{ending}").read_bytes())
        assert (found if isinstance(found, bytes) else found.read()) == text
        assert ep.ingest(f"e.{ending}", threads=2).digest == Model(columns).apply(events).digest()


def test_floats_take_the_fewest_digits(ep):
    rng = random.Random(1)
    edges = [sign * math.ldexp(1, e) for e in range(-1074, 1024, 3) for sign in (1, -1 + 2**-53)]
    edges += [float(f"1e{e}") for e in range(-323, 309)] + [5e-324, 9007199254740993.0, 1.7976931348623157e308, 0.3]
    doubles = np.array(edges + [struct.unpack("d", rng.randbytes(8))[0] for _ in range(9000)])
    doubles = np.concatenate([doubles[np.isfinite(doubles)], [rng.random() * 10 ** (k % 30 - 10) for k in range(9000)]])
    singles = np.frombuffer(rng.randbytes(4 * len(doubles)), np.float32).copy()
    singles[:277] = np.ldexp(np.float32(1), np.arange(-149, 128))
    singles[~np.isfinite(singles)] = 0
    with h5py.File(ep.folder / "t.h5", "w") as f:
        f.update(src=np.arange(len(doubles)), dst=np.arange(len(doubles)), a=doubles, b=singles)
    lines = ep.run("export", ep.ingest("t.h5").folder).stdout.decode().splitlines()[1:]
    for line, *values in zip(lines, doubles, singles, strict=True):
        for text, value in zip(line.split(",")[2:], values):
            assert decimal.Decimal(text) == decimal.Decimal(np.format_float_scientific(value, unique=True))
            assert "." in text or "e" in text


@pytest.mark.parametrize(
    "command",
    [
        "export g -o x.json",
        "export g -o x.XLSX",
        "export g -o x.tsv.gz",
        "export g -o x.csv.bz2",
        "export g -o x.parquet.gz",
        "export g -o x.h5",
        "export g -o x.parquet --format csv",
        "aggregate g --by n -o x.mtx",
        "generate uniform -o x.parquet",
    ],
)
def test_no_ending_lies(ep, command):
    assert "its ending names another format" in ep.error(*command.split(), status=2)
    assert not list(ep.folder.iterdir())


def test_the_ending_chooses_the_format(ep):
    graph = ep.ingest_text("src,dst,n\n1,2,3\n").folder
    for name, start in [("x.mtx", b"%%Matrix"), ("x.txt", b"src,dst"), ("parquet", b"src,dst"), ("x.pq", b"PAR1")]:
        ep.run("export", graph, "-o", name)
        assert (ep.folder / name).read_bytes().startswith(start)
