"""HDF5 walks an index's global heaps unchecked, and spins or crashes on damage there, so they are checked first.

The layout is that of "Global Heap" in the HDF5 File Format Specification."""

import struct
from pathlib import Path

import h5py

SIGNATURE = b"GCOL\x01"
HEADER = struct.Struct("<H6xQ")
WORD = 0xFFFFFFFF


def _checksum(data: bytes) -> int:
    """Bob Jenkins's lookup3, with a seed of 0."""
    a = b = c = (0xDEADBEEF + len(data)) & WORD
    for block, (x, y, z) in enumerate(struct.iter_unpack("<3I", data + bytes(-len(data) % 12))):
        for turn in (4, 6, 8, 16, 19, 4) if block else ():
            a, b, c = b, (c + b) & WORD, ((a - c) ^ (c << turn | c >> 32 - turn)) & WORD
        a, b, c = (a + x) & WORD, (b + y) & WORD, (c + z) & WORD
    for turn in (14, 11, 25, 16, 4, 14, 24):
        a, b, c = b, ((c ^ b) - (b << turn | b >> 32 - turn)) & WORD, a
    return b


def _is_damaged_mapping(item: bytes) -> bool:
    """A virtual mapping starts with its version, 0, as no text does. HDF5 tests its checksum only after decoding it."""
    return item[:1] == b"\0" and _checksum(item[:-4]) != int.from_bytes(item[-4:], "little")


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
        at += HEADER.size
        if index != expected or length > end - at or _is_damaged_mapping(tail[at : at + length]):
            return False
        at, expected = at + (length + 7) // 8 * 8, expected + 1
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
