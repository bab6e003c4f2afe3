"""A snapshot, or a stretch of its edges, as arrays and tables."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import scipy.sparse
from numpy.typing import NDArray

from edgepack import _libraries, _matrix, _plots, _summary
from edgepack._columns import Column, spans
from edgepack._history import read_history, read_trace
from edgepack._pandas import to_pandas
from edgepack._snapshot import Snapshot

if TYPE_CHECKING:
    import igraph
    import networkx
    import pyarrow
    from matplotlib.figure import Figure

BATCH_EDGES = 1 << 20


class Graph:
    """All of a snapshot's edges, or the part that `part`, `shard` or `rows` chose. Vertex numbers are always the whole
    graph's.

    `vertices`, `directed`, `parallel`, `digest`, `shards`, `columns` (name to type) and `statistics` describe the whole
    snapshot, and `edges` counts this part. An undirected graph stores both directions of each edge, and `edges`,
    `statistics` and the matrices have both; tables have each edge once.
    """

    def __init__(self, snapshot: Snapshot, span: range | None = None) -> None:
        self._snapshot = snapshot
        self._span = range(int(snapshot.facts["edges"])) if span is None else span
        self.vertices, self.edges = int(snapshot.facts["vertices"]), len(self._span)
        self.directed, self.parallel = bool(snapshot.facts["directed"]), bool(snapshot.facts.get("parallel", 0))
        self.digest, self.shards = str(snapshot.facts["digest"]), len(snapshot.index.shards)
        self.columns = {name: column.type for name, column in snapshot.columns.items()}
        self.statistics = {name: snapshot.statistics[name] for name in self.columns}

    def __enter__(self) -> "Graph":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<edgepack.Graph {self._snapshot.index.folder}: {self.vertices:,} vertices, {self.edges:,} edges>"

    def _repr_html_(self) -> str:
        kind = "directed" if self.directed else "undirected, with each edge stored both ways"
        heading = f"{repr(self)[1:-1]}; {kind}{'; edges may be parallel' * self.parallel}; digest {self.digest}"
        return _summary.as_html(self._snapshot, heading)

    def close(self) -> None:
        """Also closes the parts that were taken from it."""
        self._snapshot.index.close()
        self._snapshot.arrays.clear()

    def _between(self, start: int, stop: int) -> "Graph":
        start = min(max(start, self._span.start), self._span.stop)
        return Graph(self._snapshot, range(start, max(start, min(stop, self._span.stop))))

    def shard(self, number: int) -> "Graph":
        """The edges of one shard. A row may span shards."""
        counts = self._snapshot.index.file["shards/edges"][:].tolist()
        start = sum(counts[: range(self.shards)[number]])
        return self._between(start, start + counts[number])

    def rows(self, start: int, stop: int) -> "Graph":
        """The edges whose src has a number from `start` up to `stop`."""
        start, stop, _ = slice(start, stop).indices(self.vertices)
        return self._between(self._snapshot.first_edge(start), self._snapshot.first_edge(stop))

    def part(self, number: int, parts: int) -> "Graph":
        """One of so many parts of whole rows, counted from 0, which have about as many edges each."""
        if not 0 <= number < parts:
            raise IndexError(f"there is no part {number} of {parts}; they count from 0")
        first_edge = self._snapshot.first_edge
        goals = (self._span.start + self.edges * k // parts for k in (number, number + 1))
        start, stop = (first_edge(bisect_left(range(self.vertices), goal, key=first_edge)) for goal in goals)
        return self._between(start if number else 0, stop)

    def _indptr(self) -> tuple[int, NDArray[Any]]:
        """The first row that may have edges in this part, and the offsets from it to the last."""
        rows, first_edge = range(self.vertices + 1), self._snapshot.first_edge
        first = bisect_right(rows, self._span.start, key=first_edge) - 1
        last = max(first, bisect_left(rows, self._span.stop, key=first_edge))
        indptr = self._snapshot.arrays["edges/indptr"].read(first, last + 1)
        return first, np.clip(indptr - self._span.start, 0, self.edges)

    def _sources(self) -> NDArray[Any]:
        first, indptr = self._indptr()
        return np.repeat(np.arange(first, first + len(indptr) - 1, dtype=np.int64), np.diff(indptr))

    def _targets(self) -> NDArray[Any]:
        return self._snapshot.arrays["edges/indices"].read(self._span.start, self._span.stop)

    def _chosen(self, columns: list[str] | None) -> list[Column]:
        return [self._snapshot.column(name) for name in (self.columns if columns is None else columns)]

    def edge_index(self) -> NDArray[np.int64]:
        """Vertex numbers, of shape (2, edges), as GNN libraries take them."""
        return np.stack([self._sources(), self._targets()])

    def to_scipy(self, column: str | None = None, fill: float | None = None) -> scipy.sparse.csr_array:
        """A `csr_array` of a column's values, or of ones. Nulls need a `fill`. It is vertices by vertices, unless the
        graph came from a matrix of another shape. Parallel edges are summed."""
        snapshot = self._snapshot
        values = (
            np.ones(self.edges, np.int64)
            if column is None
            else _matrix.entries(snapshot.column(column).read(self._span), fill)
        )
        first, indptr = self._indptr()
        rows, columns = _matrix.shape(snapshot)
        indptr = np.pad(indptr, (first, self.vertices + 1 - first - len(indptr)), mode="edge")[: rows + 1]
        matrix = scipy.sparse.csr_array((values, self._targets(), indptr), shape=(rows, columns))
        if self.parallel and not matrix.has_canonical_format:
            if column is not None:
                _matrix.require_sums(snapshot, column, matrix)
            matrix.sum_duplicates()
        return matrix

    def ids(self) -> NDArray[Any]:
        """The original ids, by vertex number. With erased vertices they are objects, and those ids are None."""
        ids = self._snapshot.ids
        return np.where(ids.nulls, np.array(None), ids.array) if ids.nulls.any() else ids.array.copy()

    def numbers(self, ids: Iterable[Any] | str | int) -> NDArray[np.int64]:
        """The vertex numbers of original ids. An unknown one is a KeyError."""
        return self._snapshot.numbers(ids)

    def vertex_table(self) -> pd.DataFrame:
        """`id`, the attributes and the results, indexed by vertex number. Erased vertices are left out."""
        ids, columns = self._snapshot.ids, self._snapshot.vertex_columns
        table = pd.DataFrame({"id": ids.array, **{name: to_pandas(column.read()) for name, column in columns.items()}})
        return table[~ids.nulls] if ids.nulls.any() else table

    def history(self) -> pd.DataFrame:
        """A row for each `--every` step, with vertices by their original ids."""
        return read_history(self._snapshot)

    def trace(self) -> pd.DataFrame:
        """The results of each step under `--trace`: `step`, which is a row of the history, `id`, and the results."""
        return read_trace(self._snapshot)

    def plot_history(self, columns: list[str] | None = None) -> "Figure":
        """A matplotlib figure with a panel for each column of the history, along its time or else the events."""
        return _plots.plot_history(self.history(), columns)

    def plot_degrees(self) -> "Figure":
        """A matplotlib figure of how many vertices have each degree above 0, in this part's edges."""
        degrees = {"out" if self.directed else "degree": np.diff(self._indptr()[1])}
        if self.directed:
            degrees["in"] = np.bincount(self._targets())
        return _plots.plot_degrees(degrees)

    def to_pandas(
        self, columns: list[str] | None = None, original_ids: bool = True, both_directions: bool = False
    ) -> pd.DataFrame:
        """`src`, `dst` and the columns, with nullable types and with dictionaries as categoricals. An undirected edge
        comes once, from its lower vertex number, unless `both_directions` are asked for."""
        with ThreadPoolExecutor() as pool:
            values = {c.name: pool.submit(lambda c: to_pandas(c.read(self._span)), c) for c in self._chosen(columns)}
            sources, targets = pool.submit(self._sources), pool.submit(self._targets)
            ids = self._snapshot.ids.array if original_ids else None
            ends = {"src": sources.result(), "dst": targets.result()}
            wanted = slice(None) if self.directed or both_directions else ends["src"] <= ends["dst"]
            named = pool.map(lambda numbers: numbers[wanted] if ids is None else ids[numbers[wanted]], ends.values())
            table = dict(zip(ends, named)) | {name: future.result()[wanted] for name, future in values.items()}
        return pd.DataFrame(table, copy=False)

    def out_edges(self, ids: Iterable[Any] | str | int, columns: list[str] | None = None) -> pd.DataFrame:
        """The edges that leave these original ids, in their order, as `to_pandas` gives them. In an undirected graph
        those are all their edges. An unknown id is a KeyError."""
        arrays, known, numbers = self._snapshot.arrays, self._snapshot.ids.array, self.numbers(ids)
        starts, stops = (
            np.clip(arrays["edges/indptr"].take(numbers + k), self._span.start, self._span.stop) for k in (0, 1)
        )
        edges = spans(starts, stops)
        ends = {"src": np.repeat(known[numbers], stops - starts), "dst": known[arrays["edges/indices"].take(edges)]}
        return pd.DataFrame(ends | {c.name: to_pandas(c.read(edges)) for c in self._chosen(columns)}, copy=False)

    def _batches(self, columns: list[str] | None, original_ids: bool) -> Iterator["pyarrow.RecordBatch"]:
        """The first has no rows."""
        import pyarrow as pa

        from edgepack._arrow import to_arrow

        chosen, span = self._chosen(columns), self._span
        ids = to_arrow(self._snapshot.ids) if original_ids else None
        for part in [self._between(0, 0), *(self._between(k, k + BATCH_EDGES) for k in span[::BATCH_EDGES])]:
            ends = part.edge_index()
            arrays = [pa.array(end) if ids is None else ids.take(end) for end in ends]
            arrays += [to_arrow(column.read(part._span)) for column in chosen]
            batch = pa.record_batch(arrays, names=["src", "dst", *(column.name for column in chosen)])
            yield batch if self.directed else batch.filter(pa.array(ends[0] <= ends[1]))

    def _stream(self, columns: list[str] | None, original_ids: bool) -> "pyarrow.RecordBatchReader":
        from edgepack._arrow import as_stream

        return as_stream(self._batches(columns, original_ids))

    def to_arrow(self, columns: list[str] | None = None, original_ids: bool = True) -> "pyarrow.Table":
        """The table of `to_pandas`, in Arrow's types."""
        return self._stream(columns, original_ids).read_all()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """The same table a batch at a time, which is how DuckDB and polars read a Graph."""
        return self._stream(None, True).__arrow_c_stream__(requested_schema)

    def to_networkx(self, columns: list[str] | None = None) -> "networkx.Graph":
        """Of the class that fits, with the original ids as nodes. A null attribute is left out."""
        return _libraries.to_networkx(self.vertex_table(), self.to_pandas(columns), self.directed, self.parallel)

    def to_igraph(self, columns: list[str] | None = None) -> "igraph.Graph":
        """Its vertices are the rows of `vertex_table`. Unless an attribute is called so, `name` is the id as text."""
        return _libraries.to_igraph(self.vertex_table(), self.to_pandas(columns, original_ids=False), self.directed)
