"""What a graph and all its parts share: the columns, their statistics and the ids."""

from collections.abc import Container, Iterable
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgepack._arrays import Arrays
from edgepack._columns import Column, Values, columns_under
from edgepack._index import Index, reading, reopen, require


def _statistics(group: h5py.Group, scale: int | None) -> dict[str, Any]:
    figures = {key: value.tobytes().decode() if value.ndim else value.item() for key, value in group.attrs.items()}
    if scale is not None:
        figures |= {key: Decimal(f"{figures[key]}e-{scale}") for key in ("min", "max", "sum") if key in figures}
    return figures


def _name_beside(attribute: str, results: Container[str], attributes: Container[str]) -> str:
    """A result keeps its name, as in `export --table vertices`."""
    is_taken = attribute in results
    while is_taken:
        attribute += "_attribute"
        is_taken = attribute in attributes
    return attribute


class Snapshot:
    def __init__(self, index: Index) -> None:
        self.index, self.arrays = index, Arrays(index)
        with reading(index.path):
            self.facts, self.state = dict(index.file.attrs), dict(index.file["state"].attrs)
            require(index.file["shards/edges"][:].sum() == self.facts["edges"], "its shards' edges don't add up")
            self.columns = columns_under(self.arrays, "edges/columns")
            self.id_column = Column(self.arrays, index.file["vertices/id"])
            attributes, results = (columns_under(self.arrays, f"vertices/{kind}") for kind in ("attributes", "columns"))
            self.vertex_columns = {
                _name_beside(name, results, attributes): c for name, c in attributes.items()
            } | results
            self.statistics = {
                str(group.attrs["name"]): _statistics(index.file["statistics"][path], group.attrs.get("scale"))
                for path, group in index.file["edges/columns"].items()
            }

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self.index.folder, self.index.token)

    def column(self, name: str) -> Column:
        if name not in self.columns:
            raise KeyError(f"no column {name!r}; the columns are {list(self.columns)}")
        return self.columns[name]

    def first_edge(self, row: int) -> int:
        return int(self.arrays["edges/indptr"].take(np.array([row]))[0])

    @cached_property
    def ids(self) -> Values:
        return self.id_column.read()

    @cached_property
    def _directory(self) -> tuple[pd.Index, NDArray[Any]]:
        numbers = np.flatnonzero(~self.ids.nulls)
        return pd.Index(self.ids.array[numbers]), numbers

    def numbers(self, ids: Iterable[Any] | str | int) -> NDArray[np.int64]:
        known, numbers = self._directory
        wanted = pd.Index(ids if pd.api.types.is_list_like(ids) else [ids])
        if wanted.dtype.kind == "f" and (abs(wanted) >= 2**53).any():
            raise KeyError("the ids are floats, which may have lost digits; give them as integers")
        places = known.get_indexer(wanted)
        if (places < 0).any():
            raise KeyError(
                f"no vertex has the id {wanted[places < 0].tolist()[0]!r}; the ids are {self.id_column.type}"
            )
        return np.asarray(numbers[places], np.int64)


def _unpickle(folder: Path, token: str) -> Snapshot:
    return Snapshot(reopen(folder, token))
