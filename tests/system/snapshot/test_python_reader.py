"""The Python reader against h5py and the model's values."""

import datetime
from decimal import Decimal

import edgepack
import logs
import numpy as np
import pandas as pd
import pytest
from model import exactly
from test_codecs import COLUMNS
from test_snapshot import DAMAGE, LOG, shards


@pytest.mark.parametrize(
    "codec, options", [("portable", []), ("bp:32", ["--single-file"]), ("vbyte", []), ("smallest", [])]
)
def test_every_type_under_every_codec(ep, codec, options):
    events = logs.random_events(12, 2000, COLUMNS, vertices=200, strings=True)
    expected = ep.ingest_text(
        logs.as_text(events, COLUMNS), *logs.flags(COLUMNS), "--codec", codec, *options, ranks=3, shard_files=2
    )
    with edgepack.open(expected.folder) as g:
        assert (g.vertices, g.edges, g.digest, g.columns) == (
            len(expected.ids),
            len(expected.edges),
            expected.digest,
            expected.types,
        )
        for name, kind in expected.types.items():
            figures = expected.statistics[name]
            for key in {"min", "max", "sum"} & set(figures) if kind.startswith("decimal") else []:
                figures[key] = Decimal(figures[key]).scaleb(-int(kind[8:-1]))
        assert exactly(g.statistics) == exactly(expected.statistics)
        assert list(g.vertex_table()["id"]) == expected.ids
        assert list(zip(*g.ids()[g.edge_index()])) == list(expected.edges)
        for name in g.columns:
            for rows in (range(g.edges), np.random.default_rng(1).integers(g.edges, size=300)):
                stored = g._snapshot.columns[name].read(rows)
                found = [None if null else v for v, null in zip(stored.array.tolist(), stored.nulls)]
                assert repr(found) == repr(list(map(expected.column(name).__getitem__, rows)))


def test_pandas_types(ep):
    text = (
        "src,dst,n,x,flag,day,at,price,kind\na,b,1,nan,true,2024-01-31,2024-01-31T10:00+01:00,1.25,card\nb,c,,,,,,,\n"
    )
    table = edgepack.open(ep.ingest_text(text, "--type", "price=decimal(2)").folder).to_pandas()
    assert [str(table[name].dtype) for name in ("n", "x", "flag", "kind")] == [
        "Int64",
        "Float64",
        "boolean",
        "category",
    ]
    first = table.drop(columns="x").iloc[0].tolist()
    at = datetime.datetime(2024, 1, 31, 9, tzinfo=datetime.timezone.utc)
    assert first == ["a", "b", 1, True, pd.Timestamp("2024-01-31"), at, Decimal("1.25"), "card"]
    assert table.iloc[1].isna().tolist() == [False, False] + [True] * 7


@pytest.mark.parametrize("codec", ["portable", "smallest", "vbyte:1024"])
def test_shards_and_rows_add_up(ep, codec):
    ep.run("generate", "payments", "--events", 120_000, "--scale", 17, "-o", "log.csv")
    expected = ep.ingest("log.csv", "--codec", codec, ranks=3)
    g = edgepack.open(expected.folder)
    whole, table = g.to_scipy("amount"), g.to_pandas()
    assert {row[:2]: row[2:] for row in table.itertuples(index=False, name=None)} == expected.edges
    assert whole.has_canonical_format and np.array_equal(whole.data, expected.column("amount"))
    assert g.edge_index().dtype == np.int64 and np.array_equal(g.edge_index(), np.stack(g.to_scipy().nonzero()))
    for parts in (
        [g.shard(k) for k in range(g.shards)],
        [g.part(k, 7) for k in range(7)],
        [g.rows(0, 5), g.rows(5, 5), g.rows(5, 33_000), g.rows(33_000, 10**9)],
    ):
        assert (sum(part.to_scipy("amount") for part in parts) != whole).nnz == 0
        assert pd.concat([part.to_pandas() for part in parts], ignore_index=True).equals(table)


def test_nulls_need_a_fill_and_an_empty_graph_opens(ep):
    g = edgepack.open(ep.ingest_text("src,dst,n\n1,2,\n2,1,4\n").folder)
    with pytest.raises(ValueError, match="fill"):
        g.to_scipy("n")
    assert g.to_scipy("n", fill=-1).toarray().tolist() == [[0, -1], [4, 0]]
    assert edgepack.open(ep.ingest_text("src,dst,n\n", ranks=2).folder).to_pandas().shape == (0, 3)


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_raises(ep, damage):
    folder = ep.ingest_text(LOG, ranks=3).folder
    shard = shards(folder)[1]
    DAMAGE[damage](shard, shards(folder)[2])
    with pytest.raises(edgepack.SnapshotError, match=shard.name):
        edgepack.open(folder).to_scipy()


def test_a_fill_never_wraps_round(ep):
    g = edgepack.open(ep.ingest_text("src,dst,n,ok\n1,2,100,true\n2,3,,\n", "--type", "n=int8").folder)
    assert g.to_scipy("n", fill=999).data.tolist() == [100, 999] and g.to_scipy("n", fill=0).dtype == np.int64
    assert g.to_scipy("n", fill=0.5).data.tolist() == [100, 0.5] and np.isnan(g.to_scipy("n", fill=np.nan).data[1])
    assert g.to_scipy("ok", fill=-1).data.tolist() == [1, -1]
    with pytest.raises(edgepack.SnapshotError, match="name the folder"):
        edgepack.open(ep.folder / "graph1" / "graph.h5")


@pytest.mark.parametrize(
    "old, new", [(b"decimal(2)", b"decimal(3)"), (b"timestamp", b"timestamq"), (b"plain", b"plaio")]
)
def test_a_damaged_text_in_the_index_raises(ep, old, new):
    index = ep.ingest_text("src,dst,x,at\n1,2,3.00,2025-01-01 10:00\n", "--type", "x=decimal(2)").folder / "graph.h5"
    index.write_bytes(index.read_bytes().replace(old, new))
    with pytest.raises(edgepack.SnapshotError, match="mislabelled"):
        edgepack.open(index.parent)
