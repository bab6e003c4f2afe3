"""Graphs of networkx and igraph, from the tables of vertices and edges. Both are imported only here."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    import igraph
    import networkx


def _lists(table: pd.DataFrame) -> dict[str, list[Any]]:
    """Python's own values, with None for a null."""
    return {
        name: [None if is_null else value for value, is_null in zip(column.astype(object), column.isna())]
        for name, column in table.items()
    }


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    lists = _lists(table)
    return [{name: values[k] for name, values in lists.items() if values[k] is not None} for k in range(len(table))]


def to_networkx(vertices: pd.DataFrame, edges: pd.DataFrame, directed: bool, parallel: bool) -> "networkx.Graph":
    import networkx as nx

    graph = ((nx.Graph, nx.DiGraph), (nx.MultiGraph, nx.MultiDiGraph))[parallel][directed]()
    graph.add_nodes_from(zip(vertices["id"].tolist(), _records(vertices.iloc[:, 1:])))
    graph.add_edges_from(zip(edges["src"].tolist(), edges["dst"].tolist(), _records(edges.iloc[:, 2:])))
    return graph


def to_igraph(vertices: pd.DataFrame, edges: pd.DataFrame, directed: bool) -> "igraph.Graph":
    """The edges have vertex numbers."""
    import igraph

    ends = np.searchsorted(vertices.index, edges[["src", "dst"]].to_numpy())
    attributes = {"name": list(map(str, vertices["id"]))} | _lists(vertices)
    return igraph.Graph(
        len(vertices), ends.tolist(), directed, vertex_attrs=attributes, edge_attrs=_lists(edges.iloc[:, 2:])
    )
