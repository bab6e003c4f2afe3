"""The rows that `ingest --every` and `--trace` recorded."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgepack._columns import PandasValues, read_numpy, read_pandas, to_pandas
from edgepack._files import Files

_FIRST = ["events", "vertices", "edges", "watermark", "seconds"]


def _times(name: str, kind: str, values: NDArray[Any]) -> PandasValues:
    attributes: dict[str, Any] = {"name": name, "type": kind}
    if kind.startswith("decimal"):
        attributes["scale"] = int(kind[8:-1])
    absent = np.isnan(values) if values.dtype.kind == "f" else values == np.iinfo(values.dtype).min
    return to_pandas(attributes, np.where(absent, values.dtype.type(0), values), absent)


def _arrays_under(files: Files, group: str) -> list[str]:
    """In the order in which they were written."""
    paths = [path.decode() for path in files.index["shards/arrays"]]
    return [path.removeprefix(group) for path in paths if path.startswith(group)]


def read_trace(files: Files) -> pd.DataFrame:
    if "trace" not in files.index:
        return pd.DataFrame(columns=["step", "id"])
    rows = files.starts("trace/step/values")[-1]
    ids, erased = read_numpy(files, "vertices/id", 0, int(files.index.attrs["vertices"]))
    numbers = files.read("trace/vertex/values", 0, rows)
    table: dict[str, Any] = {"step": files.read("trace/step/values", 0, rows), "id": ids[numbers]}
    for path in _arrays_under(files, "/trace/columns/"):
        if path.endswith("/mask"):
            name = path.removesuffix("/mask")
            table[name] = read_pandas(files, f"trace/columns/{name}", 0, rows)
    return pd.DataFrame(table)[~erased[numbers]].reset_index(drop=True)


def read_history(files: Files) -> pd.DataFrame:
    group = files.index["history"]
    if "events" not in group:
        return pd.DataFrame(columns=_FIRST)
    table: dict[str, Any] = {}
    known = None
    for name in _arrays_under(files, "/history/"):
        values = files.read(f"history/{name}", 0, len(group["events"]))
        if name in ("watermark", "step_time"):
            table[name] = _times(name, group.attrs["watermark_type"] if name == "watermark" else "timestamp", values)
        elif re.fullmatch(r".*_(root|top\d)", name):
            if known is None:
                known = pd.array(read_pandas(files, "vertices/id", 0, int(files.index.attrs["vertices"])))
            table[name] = known.take(values, allow_fill=True)
        elif name in _FIRST or values.dtype.kind == "f":
            table[name] = values
        else:
            table[name] = pd.arrays.IntegerArray(values, values < 0)
    return pd.DataFrame(table)
