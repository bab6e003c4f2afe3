"""Stored values as pandas arrays."""

from decimal import Decimal
from importlib.util import find_spec
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgepack._columns import TIME_DTYPES, Values

PandasValues: TypeAlias = "pd.api.extensions.ExtensionArray | NDArray[Any]"
_NOT_A_TIME = np.iinfo(np.int64).min


def _decimals(values: Values) -> PandasValues:
    if find_spec("pyarrow"):
        from edgepack._arrow import to_arrow

        return pd.arrays.ArrowExtensionArray(to_arrow(values))
    objects = np.array([Decimal(f"{value}e-{values.scale}") for value in values.cells.tolist()], dtype=object)
    return np.where(values.nulls, np.array(None), objects)


def to_pandas(values: Values) -> PandasValues:
    # pandas takes neither NaN nor both zeros as categories.
    if values.categories and not values.type.startswith(("float", "decimal")):
        return pd.Categorical.from_codes(values.cells, pd.Index(to_pandas(values.categories)))
    values = values.decoded()
    kind, cells, nulls = values.type, values.array, values.nulls
    if kind in TIME_DTYPES:
        times = np.where(nulls, _NOT_A_TIME, cells.astype(np.int64, copy=False)).view(TIME_DTYPES[kind])
        try:
            return pd.DatetimeIndex(times, tz="UTC" if kind == "timestamp" else None).array
        except pd.errors.OutOfBoundsDatetime as error:
            raise ValueError(f"{values.name!r} needs pandas 2, or leave it out with columns=: {error}") from None
    if values.scale is not None:
        return _decimals(values)
    if kind == "string":
        return pd.array(np.where(nulls, np.array(None), cells), dtype="string")
    if kind == "bool":
        return pd.arrays.BooleanArray(cells.astype(bool), nulls)
    return pd.arrays.FloatingArray(cells, nulls) if kind.startswith("float") else pd.arrays.IntegerArray(cells, nulls)
