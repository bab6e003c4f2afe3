"""Reads edgepack's snapshots: `edgepack.open(folder)` gives a `Graph`."""

import os

from edgepack._graph import Graph
from edgepack._index import Index, SnapshotError
from edgepack._snapshot import Snapshot

__all__ = ["Graph", "SnapshotError", "open"]


def open(folder: str | os.PathLike[str]) -> Graph:
    """Opens a snapshot. Raises SnapshotError, here or on reading, if a shard is missing or damaged."""
    return Graph(Snapshot(Index(folder)))
