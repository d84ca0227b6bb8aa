"""The networkx back end: `nx.jaccard_coefficient(G, pairs, backend="fastrust")`.

networkx takes every name here as a hook or as one of its functions, so this module holds no other.
Values, types and errors copy networkx's, loops included.
"""

from .converted import convert_from_nx, convert_to_nx
from .cycles import (
    all_triangles,
    average_clustering,
    clustering,
    generalized_degree,
    square_clustering,
    transitivity,
    triangles,
)
from .link_scores import (
    adamic_adar_index,
    cn_soundarajan_hopcroft,
    common_neighbor_centrality,
    jaccard_coefficient,
    preferential_attachment,
    ra_index_soundarajan_hopcroft,
    resource_allocation_index,
    within_inter_cluster,
)
from .routing import can_run, should_run

__all__ = [
    "adamic_adar_index",
    "all_triangles",
    "average_clustering",
    "can_run",
    "clustering",
    "cn_soundarajan_hopcroft",
    "common_neighbor_centrality",
    "convert_from_nx",
    "convert_to_nx",
    "generalized_degree",
    "jaccard_coefficient",
    "preferential_attachment",
    "ra_index_soundarajan_hopcroft",
    "resource_allocation_index",
    "should_run",
    "square_clustering",
    "transitivity",
    "triangles",
    "within_inter_cluster",
]
