"""Stored values as Arrow arrays, with no Python object for each."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from edgepack._columns import Values

_DECIMAL_DIGITS = 19  # of an int64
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
