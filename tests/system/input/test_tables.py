"""Typed columns give what the same rows give as text."""

import h5py
import numpy as np
import pytest

ROWS = 700


def write_both(ep, **columns):
    with h5py.File(ep.folder / "table.h5", "w") as f:
        f.update(columns)
    cells = [[v.decode() if isinstance(v, bytes) else repr(v).lower() for v in c.tolist()] for c in columns.values()]
    ep.write("".join(",".join(row) + "\n" for row in [columns, *zip(*cells)]), "table.csv")


def ends(kind=np.int64):
    return {"src": (np.arange(ROWS) % 101).astype(kind), "dst": (np.arange(ROWS) // 101).astype(kind)}


@pytest.mark.parametrize(
    "values, declared",
    [
        (np.arange(ROWS) - 300, "int16"),
        (np.arange(ROWS) * 2**53 + 1, "string"),
        (np.arange(ROWS) * 2**53 + 1, "float64"),
        (np.arange(ROWS) - 300, "decimal(2)"),
        (np.arange(ROWS, dtype=np.uint64) + np.uint64(2**63), "uint64"),
        (np.arange(ROWS) % 2, "bool"),
        (np.arange(ROWS) % 3 == 0, "bool"),
        (np.arange(ROWS) / 7, "float64"),
        (np.arange(ROWS) / 7, "float32"),
        (np.arange(ROWS) / 4, "decimal(2)"),
        (np.arange(ROWS) * 1.0, "int32"),
        (np.array([b"2024-01-%02d" % (k % 28 + 1) for k in range(ROWS)]), "date"),
    ],
)
def test_a_type_converts_as_it_does_in_text(ep, values, declared):
    write_both(ep, **ends(), v=values)
    flags = ["--type", f"v={declared}"]
    assert ep.ingest("table.h5", *flags, ranks=2, slice_bytes=4096).digest == ep.ingest("table.csv", *flags).digest


@pytest.mark.parametrize("kind", [np.uint8, np.int32, "S4"])
@pytest.mark.parametrize("flags", [[], ["--ids", "string"], ["--ids", "index"], ["--src-prefix", "u"]])
def test_ids_and_ops(ep, kind, flags):
    write_both(ep, **ends(kind), op=np.where(np.arange(ROWS) % 5, 1, -1))
    assert ep.ingest("table.h5", *flags, slice_bytes=4096).digest == ep.ingest("table.csv", *flags).digest


def test_a_bad_row_is_named_by_its_number(ep):
    write_both(ep, **ends(), v=np.where(np.arange(ROWS) == 400, 300, 1))
    assert "line 401, column 3 (v): '300'" in ep.stop("table.h5", "--type", "v=int8", status=1)
    graph = ep.ingest("table.h5", "--type", "v=int8", "--on-error", "skip")
    assert len(graph.edges) == ROWS - 1 and '"3,97,300"' in (graph.folder / "rejected.csv").read_text()


def test_a_table_is_known_again_in_any_splits(ep):
    write_both(ep, **ends(), v=np.arange(ROWS) / 7)
    graph = ep.ingest("table.h5", slice_bytes=64)
    assert "applied already" in ep.error("ingest", "table.h5", "--from", graph.folder, "-o", "again", ranks=2)


def test_a_nul_within_a_string_merges_no_ids(ep):
    with h5py.File(ep.folder / "log.h5", "w") as f:
        f.update(src=np.array([b"a", b"a\0b"], "S4"), dst=np.array([b"x", b"y"], "S4"))
    assert "line 2" in ep.error("ingest", "log.h5", "-o", "graph")


def test_a_row_that_reads_like_a_header(ep):
    with h5py.File(ep.folder / "log.h5", "w") as f:
        f.update(a=[b"up", b"from"], b=[b"down", b"to"])
    assert ep.ingest("log.h5", "--src", "a", "--dst", "b").edges == {("up", "down"): (), ("from", "to"): ()}
