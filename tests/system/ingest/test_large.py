"""Sizes past 32 bits, for real. EDGEPACK_LARGE=1 asks for them.

They take 45 GB of files and 75 GB of GPU memory, and the case of four ranks 140 GB over all its GPUs.
"""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
import pytest

pytestmark = pytest.mark.skipif("EDGEPACK_LARGE" not in os.environ, reason="EDGEPACK_LARGE is not set")
FIRST, SIZE = 10_000, 90_000  # so that every id has five digits


def write_blocks(path, make_block, count):
    with open(path, "wb") as file, ThreadPoolExecutor(os.cpu_count()) as pool:

        def write(number):
            block = make_block(number)
            assert os.pwrite(file.fileno(), block, number * block.nbytes) == block.nbytes

        list(pool.map(write, range(count)))


def spelled(pattern):
    return np.array([pattern % (FIRST + vertex) for vertex in range(SIZE)])


@pytest.mark.parametrize("ranks, reach, least", [(1, 12_000, 2**31), (4, 23_900, 2**32)])
def test_edges(ep, ranks, reach, least):
    """A ring in which each vertex is joined to the next `reach`."""
    sources, targets = spelled(b"%d "), spelled(b"%d\n")
    write_blocks(ep.folder / "log.txt", lambda k: np.stack([sources, np.roll(targets, -1 - k)], axis=1), reach)
    options = ["--undirected", "--run", "degree,wcc,bfs", "--root", FIRST, "--report", "report.json"]
    ep.write("".join(f"{FIRST + vertex}\n" for vertex in range(SIZE)), "ids.txt")
    ep.run("ingest", "log.txt", "--vertices", "ids.txt", *options, "-o", "graph", ranks=ranks)
    (ep.folder / "log.txt").unlink()
    print(json.loads((ep.folder / "report.json").read_text()))
    with h5py.File(ep.folder / "graph/graph.h5") as f:
        assert f.attrs["edges"] == 2 * reach * SIZE > least
        assert np.array_equal(f["edges/indptr"][:], np.arange(SIZE + 1) * 2 * reach)
        for vertex in (0, least // (2 * reach), SIZE - 1):
            row = f["edges/indices"][vertex * 2 * reach : (vertex + 1) * 2 * reach]
            assert row.tolist() == sorted((vertex + step) % SIZE for step in range(-reach, reach + 1) if step)
        columns = {name: group["values"][:] for name, group in f["vertices/columns"].items()}
    assert set(columns["in_degree"]) == set(columns["out_degree"]) == {2 * reach} and not columns["wcc"].any()
    assert np.array_equal(columns["bfs"], -(-np.minimum(np.arange(SIZE), SIZE - np.arange(SIZE)) // reach))
    ep.run("verify", "graph", ranks=ranks)


def test_a_string_column(ep):
    length, blocks = 4000, 13

    def rows(k):
        block = np.full((SIZE, 12 + length + 1), ord("a") + k, np.uint8)
        block[:, :6] = np.frombuffer(b"%d " % (FIRST + k), np.uint8)
        block[:, 6:12] = spelled(b"%d ").view(np.uint8).reshape(SIZE, 6)
        block[:, -6:] = spelled(b"%d\n").view(np.uint8).reshape(SIZE, 6)
        return block

    write_blocks(ep.folder / "log.txt", rows, blocks)
    first = ep.run("ingest", "log.txt", "--columns", "src,dst,note", "-o", "graph").stdout
    with h5py.File(ep.folder / "graph/graph.h5") as f:
        note = f["edges/columns/note"]
        assert note["offsets"][-1] == length * blocks * SIZE > 2**32
        assert note["bytes"][-length:].tobytes() == b"m" * (length - 5) + b"99999"
    assert ep.run("ingest", "--from", "graph", "-o", "graph", ranks=2).stdout.split(b"(")[0] == first.split(b"(")[0]
    ep.run("verify", "graph", ranks=2)
