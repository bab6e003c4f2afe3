"""Matrix Market files, ds2i collections and HDF5 tables."""

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from model import exactly


def matrix_edges(path):
    matrix = scipy.io.mmread(path)
    return dict(zip(zip(matrix.row.tolist(), matrix.col.tolist()), matrix.data.tolist())), max(matrix.shape)


@pytest.mark.parametrize("symmetry, ranks", [("general", 1), ("general", 3), ("symmetric", 2), ("skew-symmetric", 2)])
def test_matrix_market(ep, symmetry, ranks):
    matrix = scipy.sparse.random(40, 55 if symmetry == "general" else 40, density=0.1, random_state=1)
    if symmetry != "general":
        matrix = matrix + matrix.T if symmetry == "symmetric" else matrix - matrix.T
    scipy.io.mmwrite(ep.folder / "m.mtx", matrix, symmetry=symmetry)
    edges, vertices = matrix_edges(ep.folder / "m.mtx")
    graph = ep.ingest("m.mtx", ranks=ranks)
    assert graph.edges == {edge: (value,) for edge, value in edges.items()}
    assert graph.ids == list(range(vertices)) and graph.directed == (symmetry != "symmetric")


BANNER = "%%MatrixMarket matrix coordinate integer general\n% note\n"


def test_matrix_market_keeps_zeros_and_its_size(ep):
    graph = ep.ingest_text(BANNER + "2 9 2\n1 1 0\n2 3 18446744073709551615\n")
    assert graph.edges == {(0, 0): (0,), (1, 2): (2**64 - 1,)} and graph.types == {"value": "uint64"}
    with h5py.File(graph.folder / "graph.h5") as f:
        assert (f["state"].attrs["matrix_rows"], f["state"].attrs["matrix_columns"], f.attrs["vertices"]) == (2, 9, 9)


@pytest.mark.parametrize(
    "text, cause",
    [
        (BANNER + "2 2 3\n1 1 1\n", "declares 3 entries but holds 1"),
        (BANNER + "2 5 1\n3 1 1\n", "line 4, column 1 (src): '3' is not an index from 1 to 2"),
        (BANNER + "2 2 1\n1 0 1\n", "'0' is not an index from 1 to 2"),
        (BANNER + "2 2\n", "line 3: '2 2' is not the matrix's size"),
        (
            BANNER + "2 2 1\n1 1 one\n",
            "line 4, column 3 (value): 'one' is not a value of type float64; a matrix needs numbers",
        ),
        (BANNER.replace("integer", "complex"), "complex values are not supported"),
        (BANNER.replace("coordinate", "array"), "only coordinate files"),
    ],
    ids=range(7),
)
def test_wrong_matrix_market_files(ep, text, cause):
    assert cause in ep.refuse_text(text)


def write_lists(path, lists):
    np.array([word for values in lists for word in (len(values), *values)], dtype="<u4").tofile(path)


@pytest.mark.parametrize("name, ranks", [("c.docs", 1), ("c", 3)])
def test_ds2i(ep, name, ranks):
    documents = [[0, 4], [], list(range(0, 140_000, 2)), [3], []]
    write_lists(ep.folder / "c.docs", [[150_000], *documents])
    assert ep.ingest(name, ranks=ranks).types == {}
    write_lists(ep.folder / "c.freqs", [[2**32 - 1 - d for d in listed] for listed in documents])
    graph = ep.ingest(name, ranks=ranks)
    assert graph.edges == {(t, d): (2**32 - 1 - d,) for t, listed in enumerate(documents) for d in listed}
    assert len(graph.ids) == 150_000 and graph.types == {"freq": "int64"}


@pytest.mark.parametrize(
    "docs, freqs, cut, cause",
    [
        ([[5], [1, 2]], [[1, 1]], 2, "cut off"),
        ([[5], [1, 2]], [[1]], 0, "not of one collection"),
        ([[5], [1]], [[1], [1]], 0, "not of one collection"),
        ([[5], [5]], [[1]], 0, "declares 5 documents"),
        ([[5, 6]], [], 0, "not a ds2i collection"),
    ],
)
def test_wrong_collections(ep, docs, freqs, cut, cause):
    write_lists(ep.folder / "c.docs", docs)
    write_lists(ep.folder / "c.freqs", freqs)
    data = (ep.folder / "c.docs").read_bytes()
    assert cause in ep.error("ingest", ep.write(data[: len(data) - cut], "c.docs"), "-o", "graph")


@pytest.mark.parametrize("ranks", [1, 3])
def test_hdf5_tables(ep, ranks):
    columns = {
        "small": (np.array([255, 0, 1], "u1"), "int16"),
        "big": (np.array([2**64 - 1, 0, 1], ">u8"), "uint64"),
        "single": (np.array([0.1, np.nan, -0.0], "f4"), "float32"),
        "double": (np.array([0.1 + 0.2, np.inf, 5e-324]), "float64"),
        "flag": (np.array([True, False, True]), "bool"),
        "fixed": (np.array([b"007", b"", b"NA"]), "string"),
    }
    with h5py.File(ep.folder / "t.h5", "w") as f:
        group = f.create_group("log/day 1", track_order=True)
        group["dst"] = np.array(['b "x"', "c,\nd", "é"], dtype=h5py.string_dtype())
        group["src"] = np.array([1, 2, 3], "i4")
        for name, (values, _) in columns.items():
            group[name] = values
        group["version"] = 3
    graph = ep.ingest("t.h5:/log/day 1", ranks=ranks)
    plain = {"flag": [1, 0, 1], "fixed": ["007", "", "NA"]}
    rows = zip(*(plain.get(name) or values.tolist() for name, (values, _) in columns.items()))
    assert exactly(graph.edges) == exactly(dict(zip([("1", 'b "x"'), ("2", "c,\nd"), ("3", "é")], rows)))
    assert graph.types == {name: kind for name, (_, kind) in columns.items()}


def test_long_and_wrong_hdf5_tables(ep):
    with h5py.File(ep.folder / "t.h5", "w") as f:
        f["source"], f["target"], f["n"] = np.arange(400_000) % 9, np.arange(400_000) % 10, np.arange(400_000)
        f["uneven/src"], f["uneven/dst"] = [1, 2], [1]
    assert sum(ep.ingest("t.h5", "--combine", "n=sum").column("n")) == sum(range(400_000))
    assert "has 2 rows, but 'dst' has 1" in ep.error("ingest", "t.h5:/uneven", "-o", "x")
    assert "no group /other" in ep.error("ingest", "t.h5:/other", "-o", "x")


def test_hdf5_floats_lose_nothing_unasked(ep):
    with h5py.File(ep.folder / "t.h5", "w") as f:
        for group, dtype in [("single", "f4"), ("double", "f8")]:
            f[f"{group}/src"], f[f"{group}/dst"], f[f"{group}/w"] = [1], [2], np.array([0.1], dtype)
        f["floats/src"], f["floats/dst"] = [1.0], [2.0]
        f["unnamed/parent"], f["unnamed/child"] = [1], [2]
    assert "--type w=float64" in ep.error("ingest", "t.h5:/single", "t.h5:/double", "-o", "x", status=2)
    assert "--ids string" in ep.error("ingest", "t.h5:/floats", "-o", "x", status=2)
    assert "--src and --dst" in ep.error("ingest", "t.h5:/unnamed", "-o", "x", status=2)


def test_a_carelessly_written_banner_is_still_one(ep):
    assert ep.ingest_text("\n" + BANNER[1:] + "3 3 1\n2 1 7\n").edges == {(1, 0): (7,)}


def test_a_transposed_matrix_has_the_transposed_shape(ep):
    graph = ep.ingest_text(BANNER + "2 5 1\n1 4 7\n", "--src", 2, "--dst", 1)
    ep.run("export", graph.folder, "-o", "turned.mtx")
    turned, given = (scipy.io.mmread(ep.folder / name).toarray() for name in ("turned.mtx", "log.csv"))
    assert np.array_equal(turned.T, given)
