"""Decodes the chunks of the portable codec with NumPy, which is several times faster than HDF5's filter."""

import struct
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

CHUNK = 1 << 14
_HEADER = struct.Struct("<IxQ8x")
_ONES = np.uint64(2**64 - 1)
_POWERS_OF_TEN = np.array([float(10**k) for k in range(23)])
PADDING = bytes(16)  # so that a word can be read at any value


class Packed(NamedTuple):
    """A chunk's values less their minimum, with the most significant bit first. At full width they are as they were."""

    bits: int
    minimum: int
    payload: bytes
    decimals: int = 0


def pack_whole(values: NDArray[Any]) -> Packed:
    return Packed(8 * values.itemsize, 0, values.byteswap().tobytes().ljust(CHUNK * values.itemsize, b"\0"))


def parse(chunk: bytes, dtype: np.dtype[Any], count: int, is_bare: bool, decimals: int) -> Packed:
    """A short array has a shorter chunk, which is padded here."""
    if is_bare:
        return pack_whole(np.frombuffer(chunk, dtype, count))
    bits, minimum = _HEADER.unpack_from(chunk)
    if bits == 8 * dtype.itemsize:
        return pack_whole(np.frombuffer(chunk, dtype, count, _HEADER.size))
    size = CHUNK * bits // 8
    return Packed(bits, minimum, chunk[_HEADER.size : _HEADER.size + size].ljust(size, b"\0"), decimals)


def _words(data: bytes | NDArray[Any], offset: int, count: int, stride: int) -> NDArray[Any]:
    return np.ndarray(count, ">u8", data, offset, (stride,))


def _values(codes: NDArray[Any], bits: NDArray[Any], decimals: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """The minimum has been added."""
    if dtype != np.float64:
        return np.asarray(codes.astype(f"u{dtype.itemsize}", copy=False).view(dtype))
    values = codes.view(np.int64) / _POWERS_OF_TEN[decimals.view(np.int64)]
    np.copyto(values, np.nan, where=codes == _ONES >> (np.uint64(64) - bits))
    np.copyto(values, codes.view(dtype), where=bits == 64)
    return np.asarray(values)


def unpack(chunks: list[Packed], dtype: np.dtype[Any]) -> NDArray[Any]:
    """They have one width. Eight values take whole bytes, so each of the eight has the same shift throughout."""
    bits, groups = chunks[0].bits, len(chunks) * CHUNK // 8
    data = b"".join([*(chunk.payload for chunk in chunks), PADDING])
    codes = np.zeros((groups, 8), np.uint64)
    for k in range(8 if bits else 0):
        offset, skew = divmod(k * bits, 8)
        words = _words(data, offset, groups, bits) << np.uint64(skew)
        if skew + bits > 64:
            words |= _words(data, offset + 8, groups, bits) >> np.uint64(64 - skew)
        np.right_shift(words, np.uint64(64 - bits), out=codes[:, k])
    codes = codes.reshape(len(chunks), CHUNK)
    codes += np.array([[chunk.minimum] for chunk in chunks], np.uint64)
    return _values(codes.ravel(), np.array([bits], np.uint64), np.array([chunks[0].decimals], np.uint64), dtype)


def pick(
    data: NDArray[Any],
    starts: NDArray[Any],
    bits: NDArray[Any],
    minima: NDArray[Any],
    decimals: NDArray[Any],
    dtype: np.dtype[Any],
) -> NDArray[Any]:
    """The values that start at those bits of the data."""
    words, skews = _words(data, 0, len(data) - 7, 1), starts & np.uint64(7)
    at = (starts >> np.uint64(3)).view(np.int64)
    codes = words[at] << skews | (data[at + 8].astype(np.uint64) << skews) >> np.uint64(8)
    return _values(np.where(bits, codes >> (np.uint64(64) - bits), np.uint64(0)) + minima, bits, decimals, dtype)
