"""The rows that `ingest --every` recorded."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgepack._columns import PandasValues, to_pandas
from edgepack._files import Files

_FIRST = ["events", "vertices", "edges", "watermark", "seconds"]


def _watermarks(kind: str, values: NDArray[Any]) -> PandasValues:
    attributes: dict[str, Any] = {"name": "watermark", "type": kind}
    if kind.startswith("decimal"):
        attributes["scale"] = int(kind[8:-1])
    absent = np.isnan(values) if values.dtype.kind == "f" else values == np.iinfo(values.dtype).min
    return to_pandas(attributes, np.where(absent, values.dtype.type(0), values), absent)


def read_history(files: Files, ids: Callable[[], NDArray[Any]]) -> pd.DataFrame:
    group = files.index["history"]
    if "events" not in group:
        return pd.DataFrame(columns=_FIRST)
    table: dict[str, Any] = {}
    known = None
    paths = [path.decode() for path in files.index["shards/arrays"]]
    for name in [path.removeprefix("/history/") for path in paths if path.startswith("/history/")]:
        values = files.read(f"history/{name}", 0, len(group["events"]))
        if name == "watermark":
            table[name] = _watermarks(group.attrs["watermark_type"], values)
        elif re.fullmatch(r".*_(root|top\d)", name):
            known = pd.array(ids()) if known is None else known
            table[name] = known.take(values, allow_fill=True)
        elif name in _FIRST or values.dtype.kind == "f":
            table[name] = values
        else:
            table[name] = pd.arrays.IntegerArray(values, values < 0)
    return pd.DataFrame(table)
