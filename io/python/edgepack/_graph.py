"""A snapshot, or a stretch of its edges, as arrays and tables."""

from bisect import bisect_left, bisect_right
from collections.abc import Container, Mapping
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import h5py
import numpy as np
import pandas as pd
import scipy.sparse
from numpy.typing import NDArray

from edgepack import _plots
from edgepack._columns import read_numpy, read_pandas
from edgepack._files import CHUNK, INDEX, Files, reading
from edgepack._history import read_history, read_trace

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WINDOW = 1024 * CHUNK


def _statistics(group: h5py.Group, scale: int | None) -> dict[str, Any]:
    figures = {key: value.tobytes().decode() if value.ndim else value.item() for key, value in group.attrs.items()}
    if scale is not None:
        figures |= {key: Decimal(f"{figures[key]}e-{scale}") for key in ("min", "max", "sum") if key in figures}
    return figures


def _in_order(groups: Mapping[str, h5py.Group]) -> list[tuple[str, h5py.Group]]:
    return sorted(groups.items(), key=lambda item: item[1].attrs["position"])


def _name_beside(attribute: str, results: Container[str], attributes: Container[str]) -> str:
    """A result keeps its name, as in `export --table vertices`."""
    is_taken = attribute in results
    while is_taken:
        attribute += "_attribute"
        is_taken = attribute in attributes
    return attribute


def _filled(values: NDArray[Any], nulls: NDArray[Any], fill: float) -> NDArray[Any]:
    """In the values' own type if that holds the fill, else in a wider one."""
    if values.dtype.kind != "f":
        limits = np.iinfo(values.dtype)
        if not (limits.min <= fill <= limits.max and fill == int(fill)):
            values = values.astype(np.result_type(values.dtype, np.asarray(fill).dtype))
    values[nulls] = fill
    return values


class Graph:
    """All of a snapshot's edges, or the part that `shard` or `rows` chose. Vertex numbers are always the whole graph's.

    `vertices`, `directed`, `parallel`, `digest`, `shards`, `columns` (name to type) and `statistics` describe the whole
    snapshot, and `edges` counts this part. An undirected graph stores both directions of each edge, and `edges`,
    `statistics` and the matrices have both; tables have each edge once.
    """

    def __init__(self, files: Files, span: tuple[int, int] | None = None) -> None:
        self._files = files
        index = files.index
        with reading(files.folder / INDEX):
            self.vertices = int(index.attrs["vertices"])
            self.directed = bool(index.attrs["directed"])
            self.parallel = bool(index.attrs.get("parallel", 0))
            self.digest = str(index.attrs["digest"])
            self.shards = len(files.names)
            self._start, self._stop = span or (0, int(index.attrs["edges"]))
            groups = _in_order(index["edges/columns"])
            self._paths = {str(group.attrs["name"]): f"edges/columns/{path}" for path, group in groups}
            self.columns = {str(group.attrs["name"]): str(group.attrs["type"]) for _, group in groups}
            self.statistics = {
                str(group.attrs["name"]): _statistics(index["statistics"][path], group.attrs.get("scale"))
                for path, group in groups
            }
        self.edges = self._stop - self._start

    def __enter__(self) -> "Graph":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<edgepack.Graph {self._files.folder}: {self.vertices:,} vertices, {self.edges:,} edges>"

    def close(self) -> None:
        """Also closes the parts that were taken from it."""
        self._files.index.close()

    def _part(self, start: int, stop: int) -> "Graph":
        start = min(max(start, self._start), self._stop)
        return Graph(self._files, (start, max(start, min(stop, self._stop))))

    def shard(self, number: int) -> "Graph":
        """The edges of one shard. A row may span shards."""
        counts = self._files.index["shards/edges"][:].tolist()
        start = sum(counts[: range(self.shards)[number]])
        return self._part(start, start + counts[number])

    def rows(self, start: int, stop: int) -> "Graph":
        """The edges whose src has a number from `start` up to `stop`."""
        start, stop, _ = slice(start, stop).indices(self.vertices)
        return self._part(self._first_edge(start), self._first_edge(stop))

    def _first_edge(self, row: int) -> int:
        return int(self._files.read("edges/indptr", row, row + 1)[0])

    def _indptr(self) -> tuple[int, NDArray[Any]]:
        """The first row that may have edges in this part, and the offsets from it to the last."""
        borders = range(0, self.vertices + 1, CHUNK)
        first = borders[bisect_right(borders, self._start, key=self._first_edge) - 1]
        last = min(self.vertices, CHUNK * bisect_right(borders, self._stop, key=self._first_edge))
        return first, np.clip(self._files.read("edges/indptr", first, last + 1) - self._start, 0, self.edges)

    def _path(self, column: str) -> str:
        if column not in self._paths:
            raise KeyError(f"no column {column!r}; the columns are {list(self._paths)}")
        return self._paths[column]

    def edge_index(self) -> NDArray[np.int64]:
        """Vertex numbers, of shape (2, edges), as GNN libraries take them."""
        first, indptr = self._indptr()
        sources = np.repeat(np.arange(first, first + len(indptr) - 1, dtype=np.int64), np.diff(indptr))
        return np.stack([sources, self._files.read("edges/indices", self._start, self._stop)])

    def to_scipy(self, column: str | None = None, fill: float | None = None) -> scipy.sparse.csr_array:
        """A `csr_array` of a column's values, or of ones. Nulls need a `fill`. It is vertices by vertices, unless the
        graph came from a matrix of another shape. Parallel edges are summed."""
        values: NDArray[Any] = np.ones(self.edges, np.int64)
        if column is not None:
            path = self._path(column)
            if self.columns[column] == "string":
                raise TypeError(f"a matrix cannot hold the strings in {column!r}")
            values, nulls = read_numpy(self._files, path, self._start, self._stop)
            if self.columns[column].startswith("decimal"):
                values = values / 10.0 ** int(self._files.index[path].attrs["scale"])
            if values.dtype.kind != "f" and values.itemsize < 8:
                values = values.astype(np.int64)  # sums and products of narrow integers would wrap round
            if nulls.any():
                if fill is None:
                    raise ValueError(f"{column!r} has nulls; say what stands for them, as in fill=float('nan')")
                values = _filled(values, nulls, fill)
        first, indptr = self._indptr()
        rows, columns = self._shape()
        indptr = np.pad(indptr, (first, self.vertices + 1 - first - len(indptr)), mode="edge")[: rows + 1]
        indices = self._files.read("edges/indices", self._start, self._stop)
        matrix = scipy.sparse.csr_array((values, indices, indptr), shape=(rows, columns))
        if self.parallel and not matrix.has_canonical_format:
            if column is not None:
                self._require_sums(column, matrix)
            matrix.sum_duplicates()
        return matrix

    def _require_sums(self, column: str, matrix: scipy.sparse.csr_array) -> None:
        if self.columns[column] in ("date", "timestamp") or column == self._files.index["state"].attrs["edge_id"]:
            raise TypeError(f"a matrix would add up {column!r} over parallel edges; take it from to_pandas()")
        if matrix.dtype.kind == "f":
            return
        exact, rough = matrix.copy(), matrix.copy()
        rough.data = rough.data.astype(np.float64)
        exact.sum_duplicates()
        rough.sum_duplicates()
        if (abs(exact.data - rough.data) > 2.0**63).any():
            raise OverflowError(f"a sum of {column!r} over parallel edges overflows; take it from to_pandas()")

    def _shape(self) -> tuple[int, int]:
        """The size that an input declared, as far as the whole graph has not outgrown it."""
        files, state = self._files, self._files.index["state"].attrs
        rows, columns = int(state["matrix_rows"]), int(state["matrix_columns"])
        if not self.directed or max(rows, columns) != self.vertices:
            return self.vertices, self.vertices
        edges = files.starts("edges/indices")[-1]
        rows += bisect_left(range(rows, self.vertices), edges, key=self._first_edge)
        for start in range(0, edges if columns < self.vertices else 0, WINDOW):
            columns = max(columns, int(files.read("edges/indices", start, min(start + WINDOW, edges)).max()) + 1)
        return rows, columns

    def ids(self) -> NDArray[Any]:
        """The original ids, by vertex number. With erased vertices they are objects, and those ids are None."""
        ids, erased = read_numpy(self._files, "vertices/id", 0, self.vertices)
        return np.where(erased, np.array(None), ids) if erased.any() else ids

    def vertex_table(self) -> pd.DataFrame:
        """`id`, the attributes and the results, indexed by vertex number. Erased vertices are left out."""
        files = self._files
        ids, erased = read_numpy(files, "vertices/id", 0, self.vertices)
        attributes = {group.attrs["name"]: group for _, group in _in_order(files.index.get("vertices/attributes", {}))}
        results = {group.attrs["name"]: group for _, group in _in_order(files.index["vertices/columns"])}
        columns = {_name_beside(name, results, attributes): group for name, group in attributes.items()} | results
        table = {name: read_pandas(files, group.name[1:], 0, self.vertices) for name, group in columns.items()}
        frame = pd.DataFrame({"id": ids, **table})
        return frame[~erased] if erased.any() else frame

    def history(self) -> pd.DataFrame:
        """A row for each `--every` step, with vertices by their original ids."""
        return read_history(self._files)

    def trace(self) -> pd.DataFrame:
        """The results of each step under `--trace`: `step`, which is a row of the history, `id`, and the results."""
        return read_trace(self._files)

    def plot_history(self, columns: list[str] | None = None) -> "Figure":
        """A matplotlib figure with a panel for each column of the history, along its time or else the events."""
        return _plots.plot_history(self.history(), columns)

    def plot_degrees(self) -> "Figure":
        """A matplotlib figure of how many vertices have each degree above 0, in this part's edges."""
        degrees = {"out" if self.directed else "degree": np.diff(self._indptr()[1])}
        if self.directed:
            degrees["in"] = np.bincount(self._files.read("edges/indices", self._start, self._stop))
        return _plots.plot_degrees(degrees)

    def to_pandas(
        self, columns: list[str] | None = None, original_ids: bool = True, both_directions: bool = False
    ) -> pd.DataFrame:
        """`src`, `dst` and the columns, with nullable types and with dictionaries as categoricals. An undirected edge
        comes once, from its lower vertex number, unless `both_directions` are asked for."""
        ends = self.edge_index()
        wanted = slice(None) if self.directed or both_directions else ends[0] <= ends[1]
        ends = ends[:, wanted]
        if original_ids:
            ends = read_numpy(self._files, "vertices/id", 0, self.vertices)[0][ends]
        table: dict[str, Any] = {"src": ends[0], "dst": ends[1]}
        for name in self.columns if columns is None else columns:
            table[name] = read_pandas(self._files, self._path(name), self._start, self._stop)[wanted]
        return pd.DataFrame(table, copy=False)
