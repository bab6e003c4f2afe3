"""Matrix formats, read back by outside tools, and CSV for spreadsheets."""

import json

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from test_formats import matrix_edges, write_lists


@pytest.mark.parametrize("ranks, symmetric", [(1, False), (3, False), (2, True)])
def test_matrices_come_back(ep, ranks, symmetric):
    matrix = scipy.sparse.random(300, 300 if symmetric else 450, density=0.3, random_state=2).tocsr()
    matrix = matrix + matrix.T if symmetric else matrix
    scipy.io.mmwrite(ep.folder / "in.mtx", matrix, precision=17, symmetry="symmetric" if symmetric else "general")
    ep.run("ingest", "in.mtx", "-o", "g", ranks=2)
    ep.run("export", "g", "--format", "mtx", "-o", "out.mtx", ranks=ranks)
    assert scipy.io.mminfo(ep.folder / "out.mtx") == scipy.io.mminfo(ep.folder / "in.mtx")
    assert matrix_edges(ep.folder / "out.mtx") == matrix_edges(ep.folder / "in.mtx")

    ep.run("export", "g", "--format", "binsparse", "-o", "out.h5", ranks=ranks)
    with h5py.File(ep.folder / "out.h5") as f:
        about = json.loads(f.attrs["binsparse"])["binsparse"]
        assert about["data_types"] == {name: str(f[name].dtype) for name in ("pointers_to_1", "indices_1", "values")}
        arrays = (f["values"][:], f["indices_1"][:].astype(np.int64), f["pointers_to_1"][:].astype(np.int64))
    stored = scipy.sparse.csr_matrix(arrays, shape=about["shape"])
    assert (about["format"], about["number_of_stored_values"]) == ("CSR", stored.nnz)
    assert about.get("structure") == ("symmetric_upper" if symmetric else None)
    assert (stored != (scipy.sparse.triu(matrix) if symmetric else matrix)).nnz == 0


@pytest.mark.parametrize("codec, ranks", [("portable", 1), ("bp", 3), ("vbyte", 2), ("smallest", 1)])
def test_a_ds2i_collection_comes_back_byte_for_byte(ep, codec, ranks):
    rng = np.random.default_rng(3)
    lists = [np.unique(rng.integers(0, 90_000, size)).tolist() for size in [0, 1, 50_000, 0, 300, 33, 0, 0]]
    write_lists(ep.folder / "in.docs", [[90_001], *lists])
    write_lists(ep.folder / "in.freqs", [rng.integers(1, 2**32, len(listed)).tolist() for listed in lists])
    ep.run("ingest", "in.docs", "-o", "g", "--codec", codec, ranks=ranks)
    ep.run("export", "g", "--format", "ds2i", "-o", "out", ranks=ranks)
    for ending in ("docs", "freqs"):
        assert (ep.folder / f"out.{ending}").read_bytes() == (ep.folder / f"in.{ending}").read_bytes()


def test_a_matrix_takes_one_column_without_nulls(ep):
    folder = ep.ingest_text("src,dst,n,x\na,b,-1,\nb,c,2,0.5\n").folder
    mtx = ["export", folder, "--format", "mtx"]
    assert ep.run(*mtx).stdout == b"%%MatrixMarket matrix coordinate pattern general\n3 3 2\n1 2\n2 3\n"
    assert "--where 'x is not null'" in ep.error(*mtx, "--value", "x")
    assert ep.run(*mtx, "--value", "x", "--where", "x is not null").stdout.endswith(b"real general\n3 3 1\n2 3 0.5\n")
    assert "holds -1" in ep.error("export", folder, "--format", "ds2i", "--value", "n", "-o", "out")
    assert not list(ep.folder.glob("out*"))


def test_text_stays_text_in_a_spreadsheet(ep):
    folder = ep.ingest_text("src,dst,=s,n\n@a,b,=1+1,-5\nb,+c,-x,1\n").folder
    assert (
        ep.run("export", folder, "--spreadsheet").stdout
        == b"""src,dst,"'=s",n\n"'@a",b,"'=1+1",-5\nb,"'+c","'-x",1\n"""
    )
    assert b"@a,b,=1+1,-5" in ep.run("export", folder, "--raw").stdout
