"""A snapshot's columns, as they are stored."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias
from urllib.parse import unquote

import h5py
import numpy as np
from numpy.typing import NDArray

from edgepack._arrays import Array, Arrays
from edgepack._index import reading, require

Rows: TypeAlias = "range | NDArray[Any]"

TIME_DTYPES = {"date": "datetime64[D]", "timestamp": "datetime64[us]"}
TYPES = ["bool", "int8", "int16", "int32", "int64", "uint64", "float32", "float64", "string", *TIME_DTYPES]


def spans(starts: NDArray[Any], stops: NDArray[Any]) -> NDArray[Any]:
    """The positions from each start up to its stop, one after another."""
    lengths = stops - starts
    return np.asarray(np.repeat(stops - np.cumsum(lengths), lengths) + np.arange(lengths.sum()))


def _select(array: Array, rows: Rows) -> NDArray[Any]:
    return array.read(rows.start, rows.stop) if isinstance(rows, range) else array.take(rows)


@dataclass(frozen=True)
class Values:
    """Decimals are unscaled. Strings have their offsets as `cells`, and a dictionary has its codes."""

    name: str
    type: str
    cells: NDArray[Any]
    nulls: NDArray[Any]
    text: NDArray[Any] | None = None
    categories: "Values | None" = None

    @property
    def scale(self) -> int | None:
        return int(self.type[8:-1]) if self.type.startswith("decimal") else None

    @cached_property
    def array(self) -> NDArray[Any]:
        """Strings are objects."""
        if self.categories:
            return np.asarray(np.append(self.categories.array, np.zeros(1, self.categories.array.dtype))[self.cells])
        if self.text is None:
            return self.cells
        data, ends = self.text.tobytes(), self.cells.tolist()
        return np.array([data[begin:end].decode() for begin, end in zip(ends, ends[1:])], dtype=object)

    def decoded(self) -> "Values":
        """A dictionary of anything but strings, as a plain column."""
        return replace(self, cells=self.array, categories=None) if self.categories else self


class Column:
    def __init__(self, arrays: Arrays, group: h5py.Group) -> None:
        self._arrays, self._group, self._path = arrays, group, str(group.name)[1:]
        self.name, self.type = str(group.attrs["name"]), str(group.attrs["type"])
        self._is_plain = group.attrs["encoding"] == "plain"
        # HDF5 has checksums of numbers and paths, but not of texts.
        types = [f"decimal({group.attrs['scale']})"] if "scale" in group.attrs else TYPES
        is_named = self.name == unquote(self._path.rpartition("/")[2])
        require(is_named and self.type in types and self._is_plain == ("mask" in group), f"{self._path} is mislabelled")

    @cached_property
    def _categories(self) -> Values:
        with reading(self._arrays.index.path):
            categories = Column(self._arrays, self._group["categories"])
        return replace(categories.read(), name=self.name)

    def read(self, rows: "Rows | None" = None) -> Values:
        arrays, path = self._arrays, self._path
        marks = arrays[f"{path}/{'mask' if self._is_plain else 'codes'}"]
        rows = range(len(marks)) if rows is None else rows
        if not self._is_plain:
            codes = _select(marks, rows)
            return Values(self.name, self.type, codes, codes < 0, categories=self._categories)
        nulls = _select(marks, rows).view(bool)
        if self.type != "string":
            cells = arrays[f"{path}/{'unscaled' if self.type.startswith('decimal') else 'values'}"]
            return Values(self.name, self.type, _select(cells, rows), nulls)
        offsets, text = arrays[f"{path}/offsets"], arrays[f"{path}/bytes"]
        if isinstance(rows, range):
            ends = offsets.read(rows.start, rows.stop + 1)
            return Values(self.name, self.type, ends - ends[0], nulls, text.read(int(ends[0]), int(ends[-1])))
        starts, stops = offsets.take(rows), offsets.take(rows + 1)
        return Values(
            self.name, self.type, np.append(0, np.cumsum(stops - starts)), nulls, text.take(spans(starts, stops))
        )


def columns_under(arrays: Arrays, parent: str) -> dict[str, Column]:
    """By name, in their order."""
    groups = sorted(arrays.index.file.get(parent, {}).values(), key=lambda group: group.attrs["position"])
    return {column.name: column for column in (Column(arrays, group) for group in groups)}
