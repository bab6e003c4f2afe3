"""Reads a snapshot with h5py alone, as the format's documentation describes it."""

from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import h5py
import numpy as np

DTYPES = {"bool": "uint8", "date": "int32", "timestamp": "int64"}


@dataclass
class Graph:
    folder: Path
    ids: list
    edges: dict  # (src id, dst id) to a tuple of values; with parallel edges, then also its place in its pair
    types: dict
    encodings: dict
    statistics: dict
    digest: str
    directed: bool
    attributes: dict  # name to the values by vertex number
    attribute_types: dict
    attribute_statistics: dict
    log: str = ""

    def column(self, name):
        position = list(self.types).index(name)
        return [values[position] for values in self.edges.values()]


def read_plain(group):
    kind = group.attrs["type"]
    mask = group["mask"][:]
    assert mask.dtype == np.uint8 and set(mask.tolist()) <= {0, 1}
    if kind == "string":
        offsets, data = group["offsets"][:].tolist(), group["bytes"][:].tobytes()
        assert offsets[0] == 0 and offsets[-1] == len(data)
        values = [data[start:end].decode() for start, end in zip(offsets, offsets[1:])]
    elif kind.startswith("decimal"):
        assert kind == f"decimal({group.attrs['scale']})"
        values = group["unscaled"][:].tolist()
    else:
        assert group["values"].dtype == DTYPES.get(kind, kind)
        values = group["values"][:].tolist()
    assert len(values) == len(mask)
    for position in np.flatnonzero(mask):
        assert np.isnan(values[position]) if kind.startswith("float") else not values[position]
        values[position] = None
    return values


def read_column(group):
    if group.attrs["encoding"] == "plain":
        return read_plain(group)
    categories, codes = read_plain(group["categories"]), group["codes"][:]
    assert codes.dtype == np.int32 and set(codes.tolist()) - {-1} == set(range(len(categories)))
    order = [value.encode() if isinstance(value, str) else value for value in categories if value == value]
    assert order == sorted(order)
    return [None if code < 0 else categories[code] for code in codes.tolist()]


def read_statistics(group):
    return {key: value.tobytes().decode() if value.ndim else value.item() for key, value in group.attrs.items()}


def in_order(groups):
    return sorted(groups.items(), key=lambda item: item[1].attrs["position"])


def read(folder):
    with h5py.File(Path(folder) / "graph.h5", "r") as f:
        assert f.attrs["format"] == "edgepack" and f.attrs["version"] in (1, 2)
        assert f["shards/present"][:].all()
        ids, indptr, indices = read_plain(f["vertices/id"]), f["edges/indptr"][:], f["edges/indices"][:]
        assert indptr.dtype == indices.dtype == np.int64
        erased = f.attrs.get("erased", 0)
        assert len(ids) == len(set(ids) - {None}) + erased == f.attrs["vertices"] == len(indptr) - 1
        assert ids.count(None) == erased
        assert indptr[0] == 0 and indptr[-1] == len(indices) == f.attrs["edges"]
        pairs = list(zip(np.repeat(np.arange(len(ids)), np.diff(indptr)).tolist(), indices.tolist()))
        if f.attrs.get("parallel"):
            pairs = [(*pair, k) for pair, same in groupby(pairs) for k, _ in enumerate(same)]
        assert all(a < b for a, b in zip(pairs, pairs[1:]))
        groups = in_order(f["edges/columns"])
        columns = [read_column(group) for _, group in groups]
        assert all(len(column) == len(pairs) for column in columns)
        described = in_order(f.get("vertices/attributes", {}))
        attributes = {group.attrs["name"]: read_column(group) for _, group in described}
        assert all(len(values) == len(ids) for values in attributes.values())
        return Graph(
            folder=Path(folder),
            ids=ids,
            edges={(ids[u], ids[v], *place): tuple(c[k] for c in columns) for k, (u, v, *place) in enumerate(pairs)},
            types={group.attrs["name"]: group.attrs["type"] for _, group in groups},
            encodings={group.attrs["name"]: group.attrs["encoding"] for _, group in groups},
            statistics={group.attrs["name"]: read_statistics(f["statistics"][path]) for path, group in groups},
            digest=f.attrs["digest"],
            directed=bool(f.attrs["directed"]),
            attributes=attributes,
            attribute_types={group.attrs["name"]: group.attrs["type"] for _, group in described},
            attribute_statistics={
                group.attrs["name"]: read_statistics(f["vertices/statistics"][path]) for path, group in described
            },
        )


def raw_chunks(folder):
    """Every stored chunk, by shard number, dataset and position."""
    chunks = {}
    for path in Path(folder).glob("*.h5"):

        def collect(name, item, stem=path.stem):
            if isinstance(item, h5py.Dataset) and item.chunks:
                for start in range(0, len(item), item.chunks[0]):
                    chunks[stem.split("-")[-1], name, start] = item.id.read_direct_chunk((start,))

        with h5py.File(path, "r") as f:
            f.visititems(collect)
    return chunks
