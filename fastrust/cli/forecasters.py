"""What the commands do alike for both forecasters."""

from pathlib import Path
from typing import Any

from .options import EDGE_COLUMNS, TableOptions, by_side


def update(
    model: Any, path: Path, reading: TableOptions, node_attributes: list[Path] | None = None
) -> dict[str, Any]:
    """`fastrust update` for a model of trust or of links."""
    from ..data.roles import EDGES
    from ..io.edges import node_tables
    from ..io.interactions import read_interactions
    from ..io.options import ReadOptions
    from ..io.source import naming_file

    if not hasattr(model, "update"):
        forecaster = "TrustForecaster" if model.job == "trust" else "LinkForecaster"
        raise ValueError(f"a {type(model).__name__} cannot be updated: only a {forecaster} can")
    log, options = model.events_, reading.for_reader(*EDGE_COLUMNS)
    n_edges, n_nodes = log.n_edges, log.n_nodes
    fitted: dict[str, Any] = {
        "remembered": log.columns,
        "bipartite": log.bipartite,
        "known": log.edge_attributes,
    }
    events = read_interactions(path, EDGES, **fitted, **options)
    nodes = node_tables(
        by_side(node_attributes), ReadOptions.taken_from(options).for_files_beside(path)
    )
    with naming_file(path):
        log = model.update(events, nodes).events_
    return {"new_events": log.n_edges - n_edges, "new_nodes": log.n_nodes - n_nodes}
