"""Drawing the nodes that could have taken an event's end, at known rates."""

import numpy as np
import pandas as pd

from .._compute.contract import Counts, Doubles, Ids
from ..graph.events import Events
from ..graph.view import Columns
from .history import has_attributes

#: After so many half-lives, an event is too faint to be drawn.
_HALF_LIVES = 40


class UniformRivals:
    """The nodes of a side that were known before each event, and the newcomers still to come.

    Those are taken to be as many as came in the latest quarter of the events. The spare node, whom
    no event has met, stands for each of them.
    """

    def __init__(self, log: Events, first: Counts, n_events: int, as_targets: bool) -> None:
        """`first` is each node's first event among `n_events`."""
        nodes, self.spare = log.nodes_of_side(as_targets), log.n_nodes
        is_listed = has_attributes(log, nodes)
        # Numbers depend on later rows, so nodes are ordered by their ids' hashes, or as they came.
        listed, met = nodes[is_listed], nodes[~is_listed & (first[nodes] < n_events)]
        listed = listed[np.argsort(pd.util.hash_array(log.ids(listed).astype(str).astype(object)))]
        met = met[np.argsort(2 * first[met] + (log.targets[first[met]] == met))]
        self.nodes = np.r_[listed, met, self.spare].astype(np.int32)
        self.arrivals = np.r_[np.full(len(listed), -1), first[met]]
        self.n_to_come = int((self.arrivals >= 0.75 * n_events).sum()) or 1

    def draw(self, visible: Counts, n_draws: int, rng: np.random.Generator) -> tuple[Ids, Doubles]:
        """A row of nodes for each event, and how often any one is expected in it."""
        n_known = self.arrivals.searchsorted(visible)[:, None]
        places = rng.integers(n_known + self.n_to_come, size=(len(visible), n_draws))
        nodes = self.nodes[np.where(places < n_known, places, -1)]
        return nodes, n_draws / (n_known + self.n_to_come)


def draw_busy(
    log: Events,
    visible: Counts,
    half_life: float,
    n_draws: int,
    as_targets: bool,
    rng: np.random.Generator,
) -> tuple[Ids, Doubles]:
    """The ends of earlier events, more often of recent ones. `visible` ascends, from above 0.

    A node is expected in a row as often as the second result times its `activity`.
    """
    oldest = log.times.searchsorted(log.times[max(visible[0] - int(_HALF_LIVES * half_life), 0)])
    times = log.times[oldest : visible[-1]]
    log_weights = times.searchsorted(times) * (np.log(2) / half_life)
    log_totals, last = np.logaddexp.accumulate(log_weights), visible[:, None] - 1 - oldest
    shape = len(visible), n_draws
    events = oldest + log_totals.searchsorted(log_totals[last] - rng.exponential(size=shape))
    takes_target = as_targets if log.bipartite else rng.random(shape) < 0.5
    nodes = np.where(takes_target, log.targets[events], log.sources[events])
    return nodes, n_draws / (2 - log.bipartite) / np.exp(log_totals[last] - log_weights[last])


def activity(features: Columns, end: str) -> Doubles:
    """An end's events, faded at the half-life that `draw_busy` must be given."""
    return features[f"{end}_sent_lately"].astype(np.float64) + features[f"{end}_received_lately"]
