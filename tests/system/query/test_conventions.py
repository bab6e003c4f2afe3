"""What other programs write, expect and do: MPIs, drivers, compressors, encodings and HDF5."""

import gzip
import json
import os
import subprocess
from pathlib import Path

import h5graph
import h5py
import numpy as np
import pytest
from conftest import IS_MPICH, LAUNCHER, MPI_SETTINGS, PROGRAM, build_library, only_error

TWO_EDGES = {(1, 3), (2, 4)}


def test_maxima_over_ranks_are_unsigned(ep):
    log = ep.write(gzip.compress(("src,dst,time\n" + "".join(f"{k},0,{k}\n" for k in range(100))).encode()))
    assert set(ep.ingest(log, "--expire", 10, ranks=2).edges) == {(k, 0) for k in range(90, 100)}


def test_a_long_pipe_through_the_launcher_is_never_cut_short(ep):
    log = "".join(f"{k},0\n" for k in range(100_000)).encode()
    result = ep.run("ingest", "-", "-o", "graph", ranks=2, stdin=log, status=None)
    if IS_MPICH:
        assert result.returncode and not (ep.folder / "graph/graph.h5").exists()
        assert "named pipe" in ep.error("ingest", "-", "-o", "graph", ranks=2, stdin=log[: 62 << 10], status=2)
    else:
        assert b"100,000 edges" in result.stdout


def test_a_gpu_that_fails_is_not_quietly_left_out(ep):
    if b"cuda" not in ep.run("--version").stdout:
        pytest.skip("this build has no CUDA back end")
    build_library("old_driver.c", ep.folder / "libcuda.so.1")
    env = {"LD_LIBRARY_PATH": f"{ep.folder}:{os.environ.get('LD_LIBRARY_PATH', '')}"}
    assert "--backend cpu" in ep.refuse_text("1,2\n", backend="auto", env=env)
    assert ep.ingest("log.csv", backend="cpu", env=env).edges


def test_a_rank_without_a_gpu_among_ranks_with_one(ep):
    if ep.backend != "cuda":
        pytest.skip("it needs a GPU")
    ingest = [PROGRAM, "ingest", ep.write("1,2\n"), "-o", "graph"]
    command = [LAUNCHER, "-np", "1", *ingest, ":", "-np", "1", "env", "CUDA_VISIBLE_DEVICES=", *ingest]
    result = subprocess.run(
        command, cwd=ep.folder, env=MPI_SETTINGS | os.environ, capture_output=True, text=True, timeout=100
    )
    assert result.returncode == 1 and "rank 1 on" in only_error(result)


def test_scans_in_pieces(ep):
    log = ep.write("src,dst,time,word\n" + "".join(f'{k % 9},{k % 7},{k},"a\n{k}"\n' for k in range(2000)))
    options = ["--expire", 30, "--combine", "first"]
    assert ep.ingest(log, *options, scan_items=50).digest == ep.ingest(log, *options).digest


@pytest.mark.parametrize("encoding", ["cp1255", "cp1258", "utf-7", "utf-16"])
def test_a_decoder_holds_nothing_back(ep, encoding):
    last = "ש" if encoding == "cp1255" else "b"
    assert set(ep.ingest_text(f"src,dst\nann,bo{last}".encode(encoding), "--encoding", encoding).edges) == {
        ("ann", f"bo{last}")
    }


@pytest.mark.parametrize("zeros", [1, 10240, 1 << 20])
def test_padded_gzip(ep, zeros):
    first, second = gzip.compress(b"1,3\n"), gzip.compress(b"2,4\n")
    assert set(ep.ingest_text(first + second + bytes(zeros)).edges) == TWO_EDGES
    assert "followed by zeros" in ep.refuse_text(first + bytes(zeros) + second)


def test_matrix_exports(ep):
    for value, field in ((2**63 - 1, "integer"), (2**63, "unsigned-integer")):
        graph = ep.ingest_text(f"src,dst,n\n1,2,1\n3,4,{value}\n", "--type", "n=uint64")
        ep.run("export", graph.folder, "--format", "mtx", "-o", "m.mtx", ranks=2)
        assert (ep.folder / "m.mtx").read_text().split()[3] == field
        assert ep.ingest("m.mtx").column("value") == [1, value]
    ep.run("export", graph.folder, "--format", "binsparse", "-o", "m.h5")
    with h5py.File(ep.folder / "m.h5") as f:
        assert json.loads(f.attrs["binsparse"])["binsparse"]["version"] == "0.1.0"


def write_table(ep, file_options=None, **options):
    with h5py.File(ep.folder / "t.h5", "w", **(file_options or {})) as f:
        f["src"] = [1, 2]
        f.create_dataset("dst", **{"data": [3, 4]} | options)
    return "t.h5"


def refuse(ep, name):
    return ep.error("ingest", name, "-o", "refused")


@pytest.mark.parametrize("options", [{"userblock_size": 512}, {"userblock_size": 1 << 16}, {"libver": "latest"}])
def test_kinds_of_hdf5_file(ep, options):
    assert set(ep.ingest(write_table(ep, options)).edges) == TWO_EDGES


def test_hdf5_that_this_library_may_lack(ep):
    """The second file was written by HDF5 2.0, with libver="latest" and gzip."""
    newer = Path(__file__).parents[2] / "inputs" / "hdf5-2.0-latest.h5"
    for name, cause in ((write_table(ep, compression="lzf"), "'lzf'"), (newer, "newer HDF5")):
        result = ep.run("ingest", name, "-o", "graph", "--force", status=None)
        assert cause in only_error(result) if result.returncode else b" 2 edges" in result.stdout


def test_hdf5_rows_that_are_not_there(ep):
    empty = {"data": None, "shape": (2,), "dtype": "i8"}
    assert "never written" in refuse(ep, write_table(ep, **empty))
    with h5py.File(ep.folder / "t.h5", "r+") as f:
        f["unwritten"], f["dst"] = f.pop("dst"), [3, 4]
    assert set(ep.ingest("t.h5", "--columns", "dst,src,-").edges) == TWO_EDGES
    assert set(ep.ingest(write_table(ep, **empty, fillvalue=7)).edges) == {(1, 7), (2, 7)}
    write_table(ep, **empty, chunks=(1,))
    with h5py.File(ep.folder / "t.h5", "r+") as f:
        f["dst"][0] = 3
    assert "never written" in refuse(ep, "t.h5")
    write_table(ep, **empty, external=[(ep.write(np.array([3, 4]).tobytes(), "raw"), 0, 16)])
    assert set(ep.ingest("t.h5").edges) == TWO_EDGES
    os.truncate(ep.folder / "raw", 8)
    assert "cut off, raw" in refuse(ep, "t.h5")


def test_virtual_hdf5(ep):
    folder = ep.folder / "data"
    folder.mkdir()

    def write_part(name, values):
        with h5py.File(folder / name, "w") as f:
            f["x"] = values

    def write_whole(*parts):
        layout = h5py.VirtualLayout((2,), "i8")
        for row, part in enumerate(parts):
            layout[row : row + 1] = part
        with h5py.File(folder / "t.h5", "w") as f:
            f["src"], f["more/x"] = [1, 2], [3]
            f.create_virtual_dataset("dst", layout, fillvalue=0)

    parts = [h5py.VirtualSource(".", "more/x", (1,)), h5py.VirtualSource("b%%.h5", "x", (2,))[1:]]
    write_whole(*parts)
    assert "b%.h5:x" in refuse(ep, "data/t.h5")
    write_part("b%.h5", [0])
    assert "too short" in refuse(ep, "data/t.h5")
    write_part("b%.h5", [0, 4])
    (ep.folder / "link.h5").symlink_to("data/t.h5")
    assert set(ep.ingest("data/t.h5").edges) == set(ep.ingest("link.h5").edges) == TWO_EDGES
    with h5py.File(folder / "b%.h5", "r+"):
        result = ep.run("ingest", "data/t.h5", "-o", "locked", status=None)
        assert (
            "locked" in only_error(result)
            if result.returncode
            else set(h5graph.read(ep.folder / "locked").edges) == TWO_EDGES
        )
    write_whole(parts[0])
    assert "no source" in refuse(ep, "data/t.h5")
