"""A snapshot's arrays. Shards are opened directly and every chunk is checked against its hash, because HDF5's virtual
datasets read a missing shard as fill values."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import groupby, islice
from typing import Any

import numpy as np
import xxhash
from h5py._objects import phil
from numpy.typing import NDArray

from edgepack import _blocks, _portable
from edgepack._index import Index, opening, reading, require
from edgepack._portable import CHUNK, PADDING, Packed

CHUNKS_AT_ONCE = 16  # so that their values stay in the processor's cache
CACHE_BYTES = 1 << 28
_FLETCHER_BYTES = 4


class Array:
    def __init__(self, index: Index, path: str) -> None:
        self._index, self._path = index, path
        with reading(index.path):
            self._starts = index.file[f"shards/pieces/{path}/starts"][:].astype(np.int64)
            self._hashes = index.file[f"shards/pieces/{path}/hashes"][:].tolist()
            self.dtype = index.file[path].dtype
        self._first_chunks = np.append(0, np.cumsum(-(-np.diff(self._starts) // CHUNK)))
        self._lock = threading.Lock()
        self._empty_cache()

    def __len__(self) -> int:
        return int(self._starts[-1])

    def _chunks(self, piece: int, numbers: Iterable[int]) -> Iterator[Packed]:
        index, path = self._index, self._path
        homes = index.id_files * (len(self._hashes) > len(index.shards)) + index.shards
        is_own = len(self._hashes) == 1
        file = index.path if is_own else index.folder / homes[piece][0]
        with reading(file), nullcontext(index.file) if is_own else opening(file) as opened:
            group = opened["/" if is_own else homes[piece][1]]
            dataset, hashes = group[path], group[f"shards/chunk_hashes/{path}"][:]
            filter_id, _, parameters, _ = dataset.id.get_create_plist().get_filter(0)
            in_blocks = filter_id == _blocks.FILTER
            decimals = parameters[1] if self.dtype == np.float64 and not in_blocks else 0
            length = int(self._starts[piece + 1] - self._starts[piece])
            found = xxhash.xxh3_64_intdigest(hashes.tobytes(), length << 8 | decimals)
            is_same = found == self._hashes[piece] and len(dataset) == length and dataset.dtype == self.dtype
            require(is_same, f"{path} is not the one that {index.path.name} records")
            for number in numbers:
                with phil:  # h5py takes its lock for every other call
                    mask, chunk = dataset.id.read_direct_chunk((number * CHUNK,))
                is_bare = bool(mask) or (self.dtype == np.float32 and not in_blocks)
                require(xxhash.xxh3_64_intdigest(chunk, is_bare) == int(hashes[number]), f"{path} fails its hash")
                if in_blocks:
                    yield _portable.pack_whole(_blocks.decode(chunk[:-_FLETCHER_BYTES], self.dtype))
                else:
                    yield _portable.parse(chunk, self.dtype, min(length, CHUNK), is_bare, decimals)

    def read(self, start: int, stop: int) -> NDArray[Any]:
        with reading(self._index.path):
            require(0 <= start <= stop <= len(self), f"{self._path} is too short")
        out: NDArray[Any] = np.empty(stop - start, self.dtype)
        for piece, (first, end) in enumerate(zip(self._starts.tolist(), self._starts[1:].tolist())):
            low, high = max(first, start), min(end, stop)
            if low >= high:
                continue
            numbers = range((low - first) // CHUNK, -((first - high) // CHUNK))
            at = first + numbers[0] * CHUNK
            for _, alike in groupby(self._chunks(piece, numbers), key=lambda chunk: chunk.bits):
                while chunks := list(islice(alike, CHUNKS_AT_ONCE)):
                    values = _portable.unpack(chunks, self.dtype)[max(low - at, 0) : high - at]
                    out[max(low, at) - start :][: len(values)] = values
                    at += len(chunks) * CHUNK
        return out

    def _empty_cache(self) -> None:
        self._cache: NDArray[Any] = np.zeros(len(PADDING), np.uint8)
        self._cached_bytes = 0
        # By chunk: 1 more than where it starts, or 0; and its bits, minimum and decimals.
        self._entries: NDArray[Any] = np.zeros((self._first_chunks[-1], 4), np.uint64)

    def _cache_chunks(self, piece: int, numbers: NDArray[Any]) -> None:
        for number, chunk in zip(
            numbers.tolist(), list(self._chunks(piece, (numbers - self._first_chunks[piece]).tolist()))
        ):
            start, end = self._cached_bytes, self._cached_bytes + len(chunk.payload)
            if end + len(PADDING) > len(self._cache):
                self._cache, old = np.empty(2 * end + len(PADDING), np.uint8), self._cache
                self._cache[:start] = old[:start]
            self._cache[start:end] = np.frombuffer(chunk.payload, np.uint8)
            self._entries[number] = np.array([start + 1, chunk.bits, chunk.minimum, chunk.decimals], np.uint64)
            self._cached_bytes = end

    def take(self, positions: NDArray[Any]) -> NDArray[Any]:
        """The chunks that it reads stay in memory, still packed, for the next call."""
        with reading(self._index.path):
            require(((positions >= 0) & (positions < len(self))).all(), f"{self._path} is too short")
        pieces = np.searchsorted(self._starts, positions, side="right") - 1
        numbers, places = np.divmod(positions - self._starts[pieces], CHUNK)
        numbers += self._first_chunks[pieces]
        with self._lock:
            if self._cached_bytes > CACHE_BYTES and not self._entries[numbers, 0].all():
                self._empty_cache()
            is_missing = self._entries[numbers, 0] == 0
            for piece in np.unique(pieces[is_missing]).tolist():
                self._cache_chunks(piece, np.unique(numbers[is_missing & (pieces == piece)]))
            data, (starts, bits, minima, decimals) = self._cache, self._entries[numbers].T
        first_bits = (starts - np.uint64(1)) * np.uint64(8) + places.astype(np.uint64) * bits
        return _portable.pick(data, first_bits, bits, minima, decimals, self.dtype)


class Arrays(dict[str, Array]):
    """By path."""

    def __init__(self, index: Index) -> None:
        self.index = index

    def __missing__(self, path: str) -> Array:
        return self.setdefault(path, Array(self.index, path))
