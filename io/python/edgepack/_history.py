"""The rows that `ingest --every` and `--trace` recorded."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgepack._columns import Column, Values
from edgepack._pandas import PandasValues, to_pandas
from edgepack._snapshot import Snapshot

_FIRST = ["events", "vertices", "edges", "watermark", "seconds"]


def _times(name: str, kind: str, values: NDArray[Any]) -> PandasValues:
    absent = np.isnan(values) if values.dtype.kind == "f" else values == np.iinfo(values.dtype).min
    return to_pandas(Values(name, kind, np.where(absent, values.dtype.type(0), values), absent))


def _arrays_under(snapshot: Snapshot, group: str) -> list[str]:
    """In the order in which they were written."""
    paths = [path.decode() for path in snapshot.index.file["shards/arrays"]]
    return [path.removeprefix(group) for path in paths if path.startswith(group)]


def read_trace(snapshot: Snapshot) -> pd.DataFrame:
    arrays, file = snapshot.arrays, snapshot.index.file
    if "trace" not in file:
        return pd.DataFrame(columns=["step", "id"])
    rows = len(arrays["trace/step/values"])
    numbers = arrays["trace/vertex/values"].read(0, rows)
    table: dict[str, Any] = {"step": arrays["trace/step/values"].read(0, rows), "id": snapshot.ids.array[numbers]}
    for path in _arrays_under(snapshot, "/trace/columns/"):
        if path.endswith("/mask"):
            name = path.removesuffix("/mask")
            table[name] = to_pandas(Column(arrays, file[f"trace/columns/{name}"]).read())
    return pd.DataFrame(table)[~snapshot.ids.nulls[numbers]].reset_index(drop=True)


def read_history(snapshot: Snapshot) -> pd.DataFrame:
    group = snapshot.index.file["history"]
    if "events" not in group:
        return pd.DataFrame(columns=_FIRST)
    table: dict[str, Any] = {}
    known = None
    for name in _arrays_under(snapshot, "/history/"):
        values = snapshot.arrays[f"history/{name}"].read(0, len(group["events"]))
        if name in ("watermark", "step_time"):
            table[name] = _times(name, group.attrs["watermark_type"] if name == "watermark" else "timestamp", values)
        elif re.fullmatch(r".*_(root|top\d)", name):
            if known is None:
                known = pd.array(to_pandas(snapshot.ids))
            table[name] = known.take(values, allow_fill=True)
        elif name in _FIRST or values.dtype.kind == "f":
            table[name] = values
        else:
            table[name] = pd.arrays.IntegerArray(values, values < 0)
    return pd.DataFrame(table)
