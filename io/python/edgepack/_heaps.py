"""HDF5 walks an index's global heaps unchecked, and spins or crashes on damage there, so they are checked first.

The layout is that of "Global Heap" in the HDF5 File Format Specification."""

import struct
from pathlib import Path

import h5py

SIGNATURE = b"GCOL\x01"
HEADER = struct.Struct("<H6xQ")


def _is_well_formed(tail: bytes, start: int) -> bool:
    """Objects are numbered in order. Number 0 is the free space, which takes all the rest."""
    size = int.from_bytes(tail[start + 8 : start + HEADER.size], "little")
    at, end, expected = start + HEADER.size, start + size, 1
    if size < 4096 or end > len(tail):
        return False
    while at + HEADER.size <= end:
        index, length = HEADER.unpack_from(tail, at)
        if index == 0:
            return bool(length == end - at)
        if index != expected or length > end - at - HEADER.size:
            return False
        at, expected = at + HEADER.size + (length + 7) // 8 * 8, expected + 1
    return True


def are_sound(index: h5py.File, path: Path) -> bool:
    """The heaps come after the hashes of every array that the index holds itself."""
    offsets = [0]
    if "shards/chunk_hashes" in index:
        index["shards/chunk_hashes"].visititems(
            lambda _, item: offsets.append(item.id.get_offset() or 0) if isinstance(item, h5py.Dataset) else None
        )
    with path.open("rb") as file:
        offset = file.seek(max(offsets))
        tail = file.read()
    start = -1
    while (start := tail.find(SIGNATURE, start + 1)) >= 0:
        # A user's text may look like a signature, but then nothing holds its address.
        if not _is_well_formed(tail, start) and (offset + start).to_bytes(8, "little") in tail:
            return False
    return True
