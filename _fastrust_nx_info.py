"""What networkx asks of every back end on each `import networkx`. So this imports nothing."""

_FUNCTIONS = """
    adamic_adar_index cn_soundarajan_hopcroft common_neighbor_centrality jaccard_coefficient
    preferential_attachment ra_index_soundarajan_hopcroft resource_allocation_index
    within_inter_cluster all_triangles average_clustering clustering generalized_degree
    square_clustering transitivity triangles
"""


def get_info() -> dict[str, object]:
    return {
        "backend_name": "fastrust",
        "project": "fastrust",
        "package": "fastrust",
        "short_summary": "Link scores and clustering on compiled kernels.",
        "functions": {name: {} for name in _FUNCTIONS.split()},
    }
