"""The algorithms' results for a model's graph, by SciPy and NumPy."""

import numpy as np
import scipy.sparse
from scipy.sparse import csgraph


def matrix(model, position=None):
    """Stored zeros stay edges."""
    size = len(model.numbers)
    rows, columns = ([model.numbers[edge[end]] for edge in model.edges] for end in (0, 1))
    values = [1.0 if position is None else values[position] for values in model.edges.values()]
    return scipy.sparse.csr_matrix((values, (rows, columns)), shape=(size, size), dtype=float)


def pagerank(links, damping, iterations):
    size, degrees = links.shape[0], np.asarray(links.sum(axis=1)).ravel()
    ranks = np.full(size, 1 / size)
    for _ in range(iterations):
        carried = links.T @ (ranks / np.where(degrees, degrees, 1)) + ranks[degrees == 0].sum() / size
        ranks = (1 - damping) / size + damping * carried
    return ranks


def vertex_columns(model, root, weight, damping=0.85, iterations=250):
    links = matrix(model)
    size = links.shape[0]
    labels = csgraph.connected_components(links, connection="weak")[1]
    depths = distances = np.full(size, np.inf)
    if root in model.numbers:
        depths = csgraph.dijkstra(links, indices=model.numbers[root], unweighted=True)
        distances = csgraph.dijkstra(matrix(model, weight), indices=model.numbers[root])
    return {
        "out_degree": np.diff(links.indptr),
        "in_degree": np.bincount(links.indices, minlength=size),
        "wcc": np.unique(labels, return_index=True)[1][labels],
        "pagerank": pagerank(matrix(model, weight), damping, iterations),
        "bfs": np.where(np.isinf(depths), -1, depths).astype(np.int64),
        "sssp": distances,
    }
