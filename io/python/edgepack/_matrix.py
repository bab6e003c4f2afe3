"""Edges as a SciPy matrix."""

from bisect import bisect_left
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from edgepack._columns import Values
from edgepack._snapshot import Snapshot

_WINDOW = 1 << 24


def _filled(values: NDArray[Any], nulls: NDArray[Any], fill: float) -> NDArray[Any]:
    """In the values' own type if that holds the fill, else in a wider one."""
    if values.dtype.kind != "f":
        limits = np.iinfo(values.dtype)
        if not (limits.min <= fill <= limits.max and fill == int(fill)):
            values = values.astype(np.result_type(values.dtype, np.asarray(fill).dtype))
    values[nulls] = fill
    return values


def entries(column: Values, fill: float | None) -> NDArray[Any]:
    if column.type == "string":
        raise TypeError(f"a matrix cannot hold the strings in {column.name!r}")
    values = column.array if column.scale is None else column.array / 10.0**column.scale
    if values.dtype.kind != "f" and values.itemsize < 8:
        values = values.astype(np.int64)  # sums and products of narrow integers would wrap round
    if not column.nulls.any():
        return values
    if fill is None:
        raise ValueError(f"{column.name!r} has nulls; say what stands for them, as in fill=float('nan')")
    return _filled(values, column.nulls, fill)


def require_sums(snapshot: Snapshot, column: str, matrix: scipy.sparse.csr_array) -> None:
    if snapshot.columns[column].type in ("date", "timestamp") or column == snapshot.state["edge_id"]:
        raise TypeError(f"a matrix would add up {column!r} over parallel edges; take it from to_pandas()")
    if matrix.dtype.kind == "f":
        return
    exact, rough = matrix.copy(), matrix.copy()
    rough.data = rough.data.astype(np.float64)
    exact.sum_duplicates()
    rough.sum_duplicates()
    if (abs(exact.data - rough.data) > 2.0**63).any():
        raise OverflowError(f"a sum of {column!r} over parallel edges overflows; take it from to_pandas()")


def shape(snapshot: Snapshot) -> tuple[int, int]:
    """The size that an input declared, as far as the whole graph has not outgrown it."""
    rows, columns = int(snapshot.state["matrix_rows"]), int(snapshot.state["matrix_columns"])
    vertices, indices = int(snapshot.facts["vertices"]), snapshot.arrays["edges/indices"]
    if not snapshot.facts["directed"] or max(rows, columns) != vertices:
        return vertices, vertices
    rows += bisect_left(range(rows, vertices), len(indices), key=snapshot.first_edge)
    for start in range(0, len(indices) if columns < vertices else 0, _WINDOW):
        columns = max(columns, int(indices.read(start, min(start + _WINDOW, len(indices))).max()) + 1)
    return rows, columns
