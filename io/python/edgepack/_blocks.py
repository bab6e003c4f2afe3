"""Decodes the chunks of the bp, vbyte and smallest codecs with NumPy, so that no plugin is needed."""

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

FILTER = 48112
_HEADER = struct.Struct("<6BHQ")
_BP = 1
_SIGNED_GAPS = 2
_WIDE_LENGTHS, _DECIMAL_FLOATS, _BASE_IS_NAN = 1, 2, 4
_MASKS = np.array([2**bits - 1 for bits in range(65)], dtype=np.uint64)


def _words_at(payload: bytes, starts: NDArray[Any]) -> NDArray[Any]:
    """The eight bytes from each start, as little-endian words."""
    padded = payload + bytes(16)
    words: NDArray[Any] = np.ndarray(len(payload) + 9, dtype="<u8", buffer=padded, strides=(1,))
    return np.asarray(words[starts])


def _bp_codes(payload: bytes, table: NDArray[Any], block: int, count: int) -> NDArray[Any]:
    widths = np.diff(table)
    bits = ((table[:-1] * block)[:, None] + widths[:, None] * np.arange(block)).ravel()[:count]
    skews = (bits & 7).astype(np.uint64)
    codes = _words_at(payload, bits >> 3) >> skews
    if widths.max() > 57:
        codes |= _words_at(payload, (bits >> 3) + 8) << np.uint64(1) << (np.uint64(63) - skews)
    return np.asarray(codes & np.repeat(_MASKS[widths], block)[:count])


def _vbyte_codes(payload: bytes, table: NDArray[Any], block: int, count: int, unit: int) -> NDArray[Any]:
    padded = -(-count // 32) * 32
    controls = (table[:-1, None] + np.arange(block // 4)).ravel()[: padded // 4]
    pairs = np.frombuffer(payload, np.uint8)[controls][:, None] >> np.array([0, 2, 4, 6], np.uint8) & 3
    lengths = (pairs.ravel().astype(np.int64) + 1) * unit
    control_bytes = np.repeat(np.minimum(np.arange(1, len(table)) * block, padded) // 4, block)[:padded]
    starts = np.cumsum(lengths) - lengths + control_bytes
    return np.asarray(_words_at(payload, starts[:count]) & _MASKS[8 * lengths[:count]])


def decode(chunk: bytes, dtype: np.dtype[Any]) -> NDArray[Any]:
    codec, transform, shift, flags, decimals, _, count, base = _HEADER.unpack_from(chunk)
    block = 1 << shift
    ends = np.frombuffer(chunk, "<u2" if codec == _BP else "<u4", -(-count // block), _HEADER.size)
    table, payload = np.concatenate(([0], ends)).astype(np.int64), chunk[_HEADER.size + -(-ends.nbytes // 4) * 4 :]
    if codec == _BP:
        codes = _bp_codes(payload, table, block, count)
    else:
        codes = _vbyte_codes(payload, table, block, count, 2 if flags & _WIDE_LENGTHS else 1)
    if transform == _SIGNED_GAPS:
        codes = codes >> np.uint64(1) ^ -(codes & np.uint64(1))
    offsets = np.cumsum(codes) if transform else codes
    elements = offsets + np.uint64(base)
    if not flags & _DECIMAL_FLOATS:
        return np.asarray(elements.astype(f"<u{dtype.itemsize}").view(dtype))
    values = elements.view(np.int64) / float(10**decimals)
    if flags & _BASE_IS_NAN:
        values[offsets == 0] = np.nan
    return np.asarray(values)
