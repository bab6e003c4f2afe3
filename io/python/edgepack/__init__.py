"""Reads edgepack's snapshots: `edgepack.open(folder)` gives a `Graph`."""

import os

from edgepack._files import Files, SnapshotError
from edgepack._graph import Graph

__all__ = ["Graph", "SnapshotError", "open"]


def open(folder: str | os.PathLike[str]) -> Graph:
    """Opens a snapshot. Raises SnapshotError, here or on reading, if a shard is missing or damaged."""
    return Graph(Files(folder))
