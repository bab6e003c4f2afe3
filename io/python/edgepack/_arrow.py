"""Stored values as Arrow arrays, with no Python object for each."""

import atexit
import threading
import time
import weakref
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from edgepack._columns import Values

_DECIMAL_DIGITS = 19  # of an int64
_SECONDS_TO_LEAVE = 0.2
_TIMES = {"date": pa.date32(), "timestamp": pa.timestamp("us", "UTC")}


def _from_buffers(kind: pa.DataType, values: Values, *buffers: NDArray[Any]) -> pa.Array:
    validity = pa.py_buffer(np.packbits(~values.nulls, bitorder="little")) if values.nulls.any() else None
    return pa.Array.from_buffers(kind, len(values.nulls), [validity, *map(pa.py_buffer, buffers)])


def to_arrow(values: Values) -> pa.Array:
    if values.categories and values.type == "string":
        return pa.DictionaryArray.from_arrays(
            _from_buffers(pa.int32(), values, values.cells), to_arrow(values.categories)
        )
    values = values.decoded()
    if values.text is not None:
        return _from_buffers(pa.large_string(), values, values.cells, values.text)
    if values.scale is not None:
        wide = np.stack([values.cells, values.cells >> 63], axis=1)
        return _from_buffers(pa.decimal128(_DECIMAL_DIGITS, values.scale), values, wide)
    if values.type == "bool":
        return _from_buffers(pa.bool_(), values, np.packbits(values.cells, bitorder="little"))
    return _from_buffers(_TIMES.get(values.type) or pa.from_numpy_dtype(values.cells.dtype), values, values.cells)


class _Batches:
    """Arrow's threads may go on reading ahead after a query has ended, and must be out of Python before that exits."""

    alive: "ClassVar[weakref.WeakSet[_Batches]]" = weakref.WeakSet()

    def __init__(self, batches: Iterator[pa.RecordBatch]) -> None:
        self._batches, self._lock, self._is_stopped = batches, threading.Lock(), False
        self.alive.add(self)

    def __iter__(self) -> "_Batches":
        return self

    def __next__(self) -> pa.RecordBatch:
        with self._lock:
            if self._is_stopped:
                raise RuntimeError("Python is exiting")
            return next(self._batches)

    def stop(self) -> None:
        self._is_stopped = True
        with self._lock:
            pass


@atexit.register
def _stop_streams() -> None:
    had_streams = len(_Batches.alive) > 0
    while _Batches.alive:
        _Batches.alive.pop().stop()
    if had_streams:
        time.sleep(_SECONDS_TO_LEAVE)


def as_stream(batches: Iterator[pa.RecordBatch]) -> pa.RecordBatchReader:
    """The first batch only gives the schema."""
    return pa.RecordBatchReader.from_batches(next(batches).schema, _Batches(batches))
