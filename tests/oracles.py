"""Small random graphs, and their dense form for naive answers."""

import numpy as np

import fastrust as fr


def random_graph(seed, n_nodes=90, directed=True):
    """Skewed, so that some rows span many vectors, with every kind of sign and some loops."""
    rng = np.random.default_rng(seed)
    ends = (n_nodes * rng.random((n_nodes * rng.integers(2, 20), 2)) ** 2.5).astype(int)
    weights = rng.choice([1, 1, -1, np.nan], len(ends))
    return fr.Graph(np.column_stack([ends, weights]), directed=directed)


def dense(graph, edges=slice(None)):
    """The 0/1 matrix of some edges, by node number, with a last row for the unseen node."""
    matrix = np.zeros((graph.n_nodes + 1,) * 2, int)
    matrix[graph.sources[edges], graph.targets[edges]] = 1
    return matrix if graph.directed else matrix | matrix.T


def all_pairs(graph):
    """Every ordered pair of distinct nodes, shuffled: numbers of each end, then ids."""
    u, v = np.random.default_rng(0).permutation(np.argwhere(~np.eye(graph.n_nodes, dtype=bool))).T
    ids = graph.nodes.to_numpy()
    return u, v, np.column_stack([ids[u], ids[v]])
