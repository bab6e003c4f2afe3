"""Ranges of a snapshot's arrays. Shards are opened directly and every chunk is checked against its hash, because
HDF5's virtual datasets read a missing shard as fill values."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import xxhash
from numpy.typing import NDArray

from edgepack import _blocks, _heaps

VERSIONS = (1, 2)
CHUNK = 1 << 14
INDEX = "graph.h5"


class SnapshotError(OSError):
    """A snapshot is missing, incomplete, damaged or too new."""


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, KeyError, RuntimeError, ValueError) as error:
        if isinstance(error, SnapshotError):
            raise
        raise SnapshotError(f"{path} is missing or damaged ({error}); restore it from a copy") from error


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)


def _open(path: Path) -> h5py.File:
    """Without a lock, which some cluster file systems refuse. HDF5 shares a file among all who open it with one driver,
    and they must agree on locking, so this takes another than h5py's default."""
    return h5py.File(path, "r", driver="stdio", locking=False)


def _read_piece(group: h5py.Group, path: str, length: int, expected: int, start: int, out: NDArray[Any]) -> None:
    dataset, hashes = group[path], group[f"shards/chunk_hashes/{path}"][:]
    filter_id, _, parameters, _ = dataset.id.get_create_plist().get_filter(0)
    in_blocks = filter_id == _blocks.FILTER
    decimals = parameters[1] if dataset.dtype == np.float64 and not in_blocks else 0
    found = xxhash.xxh3_64_intdigest(hashes.tobytes(), length << 8 | decimals)
    _require(found == expected and len(dataset) == length, f"{path} is not the one that {INDEX} records")
    stop = start + len(out)
    for first in range(start // CHUNK * CHUNK, stop, CHUNK):
        mask, chunk = dataset.id.read_direct_chunk((first,))
        bare = mask or (dataset.dtype == np.float32 and not in_blocks)
        _require(xxhash.xxh3_64_intdigest(chunk, int(bare)) == int(hashes[first // CHUNK]), f"{path} fails its hash")
        if in_blocks:
            low, high = max(first, start), min(first + CHUNK, stop)
            out[low - start : high - start] = _blocks.decode(chunk[:-4], dataset.dtype)[low - first : high - first]
    if not in_blocks:
        dataset.read_direct(out, np.s_[start:stop])


class Files:
    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).absolute()
        if not (self.folder / INDEX).is_file():
            raise SnapshotError(f"no snapshot in {folder}; name the folder that `edgepack ingest -o` wrote")
        with reading(self.folder / INDEX):
            self.index = _open(self.folder / INDEX)
            _require(_heaps.are_sound(self.index, self.folder / INDEX), "its heap of texts is malformed")
            _require(self.index.attrs["format"] == "edgepack", "it is not an edgepack snapshot")
            if self.index.attrs["version"] not in VERSIONS:
                raise SnapshotError(f"{folder} has format version {self.index.attrs['version']}; upgrade edgepack")
            self.names = [name.decode() for name in self.index["shards/file"]]
            self.groups = [name.decode() or "/" for name in self.index["shards/group"]]
            self.id_files = [name.decode() for name in self.index.get("shards/ids/file", [])]
        for name in self.names + self.id_files:
            if not (self.folder / name).is_file():
                raise SnapshotError(f"the shard {self.folder / name} is missing; copy the whole folder")

    def starts(self, path: str) -> list[int]:
        """Where each piece of an array starts, and then its length."""
        with reading(self.folder / INDEX):
            return [int(start) for start in self.index[f"shards/pieces/{path}/starts"][:]]

    def read(self, path: str, start: int, stop: int) -> NDArray[Any]:
        starts = self.starts(path)
        with reading(self.folder / INDEX):
            _require(0 <= start <= stop <= starts[-1], f"{path} is too short")
            hashes = self.index[f"shards/pieces/{path}/hashes"][:].tolist()
            out: NDArray[Any] = np.empty(stop - start, self.index[path].dtype)
        homes = list(zip(self.names, self.groups))
        if len(hashes) > len(homes):
            homes = [(name, "/") for name in self.id_files] + homes
        for piece, (first, end) in enumerate(zip(starts, starts[1:])):
            low, high = max(first, start), min(end, stop)
            if low >= high:
                continue
            request = (path, end - first, hashes[piece], low - first, out[low - start : high - start])
            file = self.folder / (homes[piece][0] if len(hashes) > 1 else INDEX)
            with reading(file):
                if len(hashes) == 1:
                    _read_piece(self.index, *request)
                    continue
                with _open(file) as shard:
                    _read_piece(shard[homes[piece][1]], *request)
        return out
