"""Graphs, their measures, and the networkx back end."""

from collections import deque
from collections.abc import Iterator
from functools import partial

import igraph as ig
import networkit as nk
import networkx as nx
import numpy as np
import pandas as pd
import scipy.sparse as sp

import fastrust as fr

from .. import inputs
from . import Case


def to_matrix(edges):
    codes, ids = pd.factorize(pd.concat([edges["source"], edges["target"]]))
    return sp.csr_array((edges["weight"], np.split(codes, 2)), (len(ids), len(ids)))


def cases(scale, folder):
    edges = inputs.signed_edges(3001 * scale)
    named = inputs.with_text_ids(edges)
    yield from building(edges, named)
    yield from measures(edges, named)
    yield from through_networkx(named[: 3001 * min(scale, 17)])


def building(edges, named):
    for kind, table in (("integer ids", edges), ("text ids", named)):
        yield Case(
            f"Graph with its neighbour lists, {kind}",
            lambda table=table: fr.Graph(table).adjacency,
            "floor: factorize and CSR",
            partial(to_matrix, table),
        )
    rows = list(named.itertuples(index=False, name=None))
    yield Case(
        "Graph from tuples", partial(fr.Graph, rows), "igraph", partial(ig.Graph.TupleList, rows)
    )
    graph = nx.from_pandas_edgelist(named, edge_attr="weight", create_using=nx.DiGraph)
    peer = partial(nx.to_scipy_sparse_array, graph)
    yield Case("Graph from networkx", partial(fr.Graph, graph), "networkx to SciPy", peer)


def measures(edges, named):
    graph, arcs = fr.Graph(named), edges[["source", "target"]].to_numpy()
    rng = np.random.default_rng(0)
    first, second = rng.integers(len(edges), size=(2, len(edges) // 3))
    numbers = np.column_stack([arcs[first, 0], arcs[second, 1]]).tolist()
    pairs = named[["source"]].iloc[first].assign(target=named["target"].to_numpy()[second])
    peer = ig.Graph(arcs.max() + 1, arcs).simplify()
    jaccard = partial(peer.similarity_jaccard, pairs=numbers, loops=False)
    ours = partial(fr.graph.similarity, graph, pairs)
    yield Case("similarity, Jaccard, text ids", ours, "igraph, on numbers", jaccard)
    listed = list(pairs.itertuples(index=False, name=None))
    ours = partial(fr.graph.similarity, graph, listed, "adamic_adar")
    yield Case("similarity, Adamic-Adar, tuples", ours, "igraph's Jaccard", jaccard)
    ours = partial(fr.graph.similarity, graph, pairs, "three_steps")
    yield Case("similarity, three steps", ours, "floor: igraph's Jaccard", jaccard)
    for groups in (("common", "signed"), ("linkness",)):
        ours = partial(fr.graph.edge_features, graph, pairs, groups)
        yield Case(f"edge_features, {groups[0]}", ours, "floor: igraph's Jaccard", jaccard)

    kit = nk.Graph(peer.vcount())
    kit.addEdges(tuple(np.array(peer.get_edgelist(), np.uint64).T.copy()))
    local = nk.centrality.LocalClusteringCoefficient
    ours = partial(fr.graph.clustering, graph)
    yield Case("clustering", ours, "NetworKit", lambda: local(kit, True).run().scores())
    matrix = abs(to_matrix(edges))
    matrix = (matrix + matrix.T).sign()
    for index in ("resource_allocation", "jaccard"):
        ours = partial(fr.graph.top_k, graph, index)
        yield Case(f"top_k, {index}", ours, "floor: SciPy's A @ A", lambda: matrix @ matrix)
    some = np.arange(matrix.shape[0] // 30)
    ours = partial(fr.graph.top_k, graph, "bifan", nodes=graph.nodes[some])
    arcs = abs(to_matrix(edges))
    yield Case("top_k, bifan", ours, "floor: SciPy's products", lambda: arcs[some] @ arcs.T @ arcs)


def through_networkx(edges):
    """Each round converts the graph again."""
    graph = nx.from_pandas_edgelist(edges, edge_attr="time")
    nx.set_node_attributes(graph, {node: len(node) % 3 for node in graph}, "community")
    pairs = list(zip(edges["source"], edges["target"][::-1], strict=True))
    pairs = [(u, v) for u, v in pairs if u != v]

    def call(function, arguments, backend):
        graph.__networkx_cache__.clear()
        result = function(graph, **arguments, backend=backend)
        return deque(result, 1) if isinstance(result, Iterator) else result

    of_pairs = (
        nx.jaccard_coefficient,
        nx.adamic_adar_index,
        nx.preferential_attachment,
        nx.within_inter_cluster,
    )
    of_nodes = nx.triangles, nx.clustering, nx.square_clustering, nx.generalized_degree
    for function, arguments in (
        *((function, {"ebunch": pairs}) for function in of_pairs),
        *((function, {}) for function in (*of_nodes, nx.transitivity, nx.all_triangles)),
        (nx.average_clustering, {"weight": "time"}),
    ):
        ours, peer = (partial(call, function, arguments, x) for x in ("fastrust", "networkx"))
        yield Case(f"nx.{function.__name__}", ours, "networkx", peer)
