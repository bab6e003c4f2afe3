"""What a log means, one event at a time. It shares nothing with the program."""

import ctypes
import math
import struct
from collections import Counter
from dataclasses import dataclass

import numpy as np

XXH64 = ctypes.CDLL("libxxhash.so.0").XXH64
XXH64.argtypes, XXH64.restype = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64], ctypes.c_uint64


@dataclass
class Column:
    name: str
    type: str
    rule: str = "last"


def is_nan(value):
    return isinstance(value, float) and math.isnan(value)


def order(value):
    if isinstance(value, str):
        return value.encode()
    return (value, math.copysign(1, value)) if isinstance(value, float) else value


def combine(column, old, new):
    if column.rule == "count":
        return old + 1
    if column.rule in ("last", "first"):
        return new if column.rule == "last" else old
    if old is None or new is None:
        return new if old is None else old
    if column.rule == "sum" and column.type == "float32":
        with np.errstate(all="ignore"):
            return float(np.float32(old) + np.float32(new))
    if column.rule == "sum":
        return old + new
    if is_nan(old) or is_nan(new):
        return new if is_nan(old) else old
    return (min if column.rule == "min" else max)(old, new, key=order)


def xxh64(value, seed):
    if isinstance(value, str):
        data = value.encode()
    elif isinstance(value, float):
        data = struct.pack("<Q", 0x7FF8 << 48) if math.isnan(value) else struct.pack("<d", value)
    else:
        data = struct.pack("<Q", value % 2**64)
    return XXH64(data, len(data), seed)


class Model:
    def __init__(self, columns, undirected=False):
        self.columns = columns
        self.undirected = undirected
        self.numbers = {}
        self.edges = {}

    def apply(self, events):
        for inserts, src, dst, values in events:
            if inserts:
                self.numbers.setdefault(src, len(self.numbers))
                self.numbers.setdefault(dst, len(self.numbers))
            for edge in {(src, dst), (dst, src)} if self.undirected else [(src, dst)]:
                if not inserts:
                    self.edges.pop(edge, None)
                elif edge in self.edges:
                    self.edges[edge] = tuple(map(combine, self.columns, self.edges[edge], values))
                else:
                    self.edges[edge] = tuple(1 if c.rule == "count" else v for c, v in zip(self.columns, values))
        return self

    def expire(self, position, horizon):
        """Drops the edges whose time is at or before the horizon."""
        self.edges = {edge: values for edge, values in self.edges.items() if values[position] > horizon}

    def statistics(self, position):
        kind = self.columns[position].type
        present = [values[position] for values in self.edges.values() if values[position] is not None]
        numbers = [value for value in present if not is_nan(value)]
        result = {"count": len(present), "nulls": len(self.edges) - len(present), "nans": len(present) - len(numbers)}
        if numbers:
            result.update(min=min(numbers, key=order), max=max(numbers, key=order))
        total = sum(len(value.encode()) for value in numbers) if kind == "string" else sum(numbers)
        if kind.startswith("float") or (total < 2**64 if kind == "uint64" else -(2**63) <= total < 2**63):
            result["sum"] = total
        return result

    def digest(self):
        total = sum(xxh64(name, xxh64(number, 1 + isinstance(name, str))) for name, number in self.numbers.items())
        seeds = [xxh64(column.name, xxh64(column.type, 0)) for column in self.columns]
        for (src, dst, *place), values in self.edges.items():
            key = self.numbers[src] << 32 | self.numbers[dst]
            key = xxh64(key, *place) if any(place) else key
            total += xxh64(key, 3)
            total += sum(xxh64(value, xxh64(key, seed)) for value, seed in zip(values, seeds) if value is not None)
        return f"{total % 2**64:016x}"

    def check(self, graph):
        """Values are compared by repr, which tells -0.0 from 0.0 and lets NaN equal itself."""
        assert graph.ids == list(self.numbers)
        assert graph.types == {column.name: column.type for column in self.columns}
        assert graph.directed != self.undirected
        assert exactly(graph.edges) == exactly(self.edges)
        for position, column in enumerate(self.columns):
            found, expected = dict(graph.statistics[column.name]), self.statistics(position)
            if column.type.startswith("float"):
                values = [edge[position] for edge in self.edges.values()]
                size = sum(abs(value) for value in values if value is not None and math.isfinite(value))
                a, b = found.pop("sum"), expected.pop("sum")
                assert repr(a) == repr(float(b)) or abs(a - b) <= 1e-12 * size
            assert exactly(found) == exactly(expected)
        assert graph.digest == self.digest()


class ExpiringModel(Model):
    """Its first column is the time. Late events are counted and ignored."""

    def __init__(self, columns, span, undirected=False):
        super().__init__(columns, undirected)
        self.span = span
        self.watermark = None
        self.late = self.events = 0

    def apply(self, events):
        for event in events:
            time = event[3][0]
            if time is not None and (self.watermark is None or time > self.watermark):
                self.watermark = time
                self.expire(0, time - self.span)
            if time is not None and time <= self.watermark - self.span:
                self.late += 1
            else:
                self.events += 1
                super().apply([event])
        return self


class Multigraph(Model):
    """Every insert is an edge, unless the column `id` names them. With a span the first is the time, and late events
    are ignored. With `newest`, `last` means what --order time says."""

    def __init__(self, columns, undirected=False, by_id=False, span=None, newest=False):
        super().__init__(columns, undirected)
        self.by_id, self.span, self.newest = by_id, span, newest
        self.live = {}  # a name for each edge, to its ends and values, in the order in which they joined their pairs
        self.watermark = None
        self.moves = 0

    def expire(self, position, horizon):
        self.live = {name: edge for name, edge in self.live.items() if edge[1][position] > horizon}

    def merge(self, name, ends, values):
        old_ends, old = self.live[name]
        is_outdated = self.newest and values[0] < old[0]
        merged = tuple(
            a if is_outdated and c.rule == "last" else combine(c, a, b) for c, a, b in zip(self.columns, old, values)
        )
        if ends != old_ends and not is_outdated:
            del self.live[name]
            self.moves += 1
        self.live[name] = (old_ends if is_outdated else ends, merged)

    def take(self, inserts, src, dst, values):
        ends = frozenset([src, dst]) if self.undirected else (src, dst)
        name = values[[c.name for c in self.columns].index("id")] if self.by_id else object()
        if not inserts:
            self.live = {
                key: edge for key, edge in self.live.items() if (key != name if self.by_id else edge[0] != ends)
            }
            return
        self.numbers.setdefault(src, len(self.numbers))
        self.numbers.setdefault(dst, len(self.numbers))
        if name in self.live:
            self.merge(name, ends, values)
        else:
            self.live[name] = (ends, tuple(1 if c.rule == "count" else v for c, v in zip(self.columns, values)))

    def apply(self, events):
        for event in events:
            time = event[3][0] if self.span else None
            if time is not None and (self.watermark is None or time > self.watermark):
                self.watermark = time
                self.expire(0, time - self.span)
            if time is None or time > self.watermark - self.span:
                self.take(*event)
        self.edges, places = {}, Counter()
        for ends, values in self.live.values():
            src, dst = (*ends, *ends)[:2]
            for pair in {(src, dst), (dst, src)} if self.undirected else [ends]:
                self.edges[(*pair, places[pair])] = values
                places[pair] += 1
        return self


def exactly(mapping):
    return {key: repr(value) for key, value in mapping.items()}
