"""A stored column as NumPy or pandas values."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgepack._files import Files

PandasValues: TypeAlias = "pd.api.extensions.ExtensionArray | NDArray[Any]"
_NOT_A_TIME = np.iinfo(np.int64).min
_TIME_UNITS = {"date": "datetime64[D]", "timestamp": "datetime64[us]"}


def _strings(files: Files, group: str, start: int, stop: int) -> NDArray[Any]:
    offsets = files.read(f"{group}/offsets", start, stop + 1)
    data = files.read(f"{group}/bytes", int(offsets[0]), int(offsets[-1])).tobytes()
    ends = (offsets - offsets[0]).tolist()
    return np.array([data[begin:end].decode() for begin, end in zip(ends, ends[1:])], dtype=object)


def _categories(files: Files, group: str) -> NDArray[Any]:
    return read_numpy(files, f"{group}/categories", 0, files.starts(f"{group}/categories/mask")[-1])[0]


def read_numpy(files: Files, group: str, start: int, stop: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """The values as they are stored, with decimals unscaled, and which of them are null."""
    attributes = files.index[group].attrs
    if attributes["encoding"] == "dictionary":
        categories, codes = _categories(files, group), files.read(f"{group}/codes", start, stop)
        return np.append(categories, np.zeros(1, categories.dtype))[codes], codes < 0
    nulls = files.read(f"{group}/mask", start, stop).view(bool)
    if attributes["type"] == "string":
        return _strings(files, group, start, stop), nulls
    return files.read(f"{group}/{'unscaled' if 'scale' in attributes else 'values'}", start, stop), nulls


def to_pandas(attributes: Mapping[str, Any], values: NDArray[Any], nulls: NDArray[Any]) -> PandasValues:
    kind = attributes["type"]
    if kind in _TIME_UNITS:
        times = np.where(nulls, _NOT_A_TIME, values.astype(np.int64)).view(_TIME_UNITS[kind])
        try:
            return pd.DatetimeIndex(times, tz="UTC" if kind == "timestamp" else None).array
        except pd.errors.OutOfBoundsDatetime as error:
            raise ValueError(f"{attributes['name']!r} needs pandas 2, or leave it out with columns=: {error}") from None
    if "scale" in attributes:
        values = np.array([Decimal(f"{value}e-{attributes['scale']}") for value in values.tolist()], dtype=object)
        return np.where(nulls, np.array(None), values)
    if kind == "string":
        return pd.array(np.where(nulls, np.array(None), values), dtype="string")
    if kind == "bool":
        return pd.arrays.BooleanArray(values.astype(bool), nulls)
    return pd.arrays.FloatingArray(values, nulls) if kind.startswith("float") else pd.arrays.IntegerArray(values, nulls)


def read_pandas(files: Files, group: str, start: int, stop: int) -> PandasValues:
    attributes = files.index[group].attrs
    # pandas takes neither NaN nor both zeros as categories.
    if attributes["encoding"] != "dictionary" or attributes["type"].startswith("float"):
        return to_pandas(attributes, *read_numpy(files, group, start, stop))
    values = _categories(files, group)
    categories = to_pandas(attributes, values, np.zeros(len(values), bool))
    return pd.Categorical.from_codes(files.read(f"{group}/codes", start, stop), pd.Index(categories))
