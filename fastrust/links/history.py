"""Running tallies of who met whom, and the features that they give a pair."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .._compute import Scratch, Workspace, even_blocks, kernels, run_blocks
from .._compute.contract import Counts, Doubles, Ids
from .._compute.contract.groups import Contacts, Questions
from .._pairs.history import History, first_events
from ..graph.events import Events
from ..graph.view import Columns

# The layout of csrc/history/contacts.hpp and meetings.hpp.
N_PARTNERS, _N_SHOWN = 32, 8
_NODE_COUNTS, _NODE_RATES, _LINK_COUNTS, _LINK_RATES, _DEGREE = 12, 16, 14, 10, 7
_MEMORIES = ("just_now", "lately", "this_season", "long_term")
_OF_A_NODE = (
    *("sent", "received", "time_since_sending", "time_since_receiving", "events_since_last"),
    *("events_since_first", "events_since_new_partner", "partners", "run_with_one_partner"),
    *("share_of_new_partners", "share_of_repeats", "idle_time", "last_pause", "usual_pause"),
    "idle_time_over_usual_pause",
    *(f"{kind}_{span}" for kind in ("sent", "received", "new_partners") for span in _MEMORIES),
)
_OF_A_PAIR = (
    *("sent", "received", "time_since_sending", "time_since_receiving", "idle_time"),
    *("events_since_last", "events_since_first", "last_pause", "usual_pause"),
    "idle_time_over_usual_pause",
    *(f"events_{span}" for span in _MEMORIES),
    *("came_next_last_time", "share_of_source", "last_weight", "total_weight"),
    *("among_last_5_of_source", "among_last_30_of_source", "among_last_30_of_target"),
    *(
        name.format(end)
        for end in ("source", "target")
        for name in (
            *("place_among_partners_of_{}", "events_until_last_of_{}", "later_events_of_{}"),
            *("share_of_{}_this_season", "share_of_{}_long_term"),
        )
    ),
)
CONTACT_FEATURES = [
    *(f"{end}_{name}" for end in ("source", "target") for name in _OF_A_NODE),
    *(f"pair_{name}" for name in _OF_A_PAIR),
    *(
        f"walks_of_{n_steps}_steps{kind}"
        for n_steps in ("two", "three")
        for kind in ("", "_by_place", "_by_age", "_by_degree")
    ),
]
#: How many other partners the source has had since the target; N_PARTNERS for a stranger.
PLACE = "pair_place_among_partners_of_source"
#: What is left of a node's own event after each later one.
_OWN_MEMORIES = 0.8, 0.97
_BLOCK_PAIRS, _BLOCK_LISTS = 2048, 32
#: The busiest targets are those of so many latest events.
_BUSY_EVENTS = 8192


class Meetings(NamedTuple):
    """What a history says of some pairs. -1 is no event, or no partner."""

    features: Columns
    targets: Ids
    latest_events: Ids
    #: By end, a column of its latest partners for each pair.
    partners: Ids

    def take(self, rows: slice) -> "Meetings":
        features = {name: column[rows] for name, column in self.features.items()}
        return Meetings(features, *(column[..., rows] for column in self[1:]))


class ContactHistory(History):
    """`half_lives` are four numbers of events."""

    def __init__(self, events: Events, half_lives: list[float], present: float = math.inf) -> None:
        super().__init__(events, half_lives, present)
        n_rows, n_links = self.n_rows, self.max_events
        self.contacts = Contacts(
            node_counts=np.zeros((n_rows, _NODE_COUNTS), np.int32),
            node_rates=np.zeros((n_rows, _NODE_RATES), np.float32),
            link_counts=np.zeros((n_links, _LINK_COUNTS), np.int32),
            link_rates=np.zeros((n_links, _LINK_RATES), np.float32),
            latest=np.zeros((n_rows, 2 * N_PARTNERS), np.int32),
            clock=np.zeros(1, np.int64),
            fading=np.r_[np.log(2) / half_lives, -np.log(_OWN_MEMORIES)].astype(np.float32),
        )
        self._reach = Workspace(Scratch((n_rows, 8), np.float32), n_kept=64)
        self._is_listed = Workspace(Scratch(n_rows, np.uint8), n_kept=64)
        self._busiest = (-1, -1, -1), np.empty(0, np.int32)

    def replay(self, asked: Questions) -> Meetings:
        """A target of ~p means the source's partner at place p, or else the source itself."""
        n_pairs = len(asked.sources)
        # Rows whose length is a power of two would all fall in one set of the cache.
        features = np.empty((len(CONTACT_FEATURES), n_pairs | 16), np.float32)
        context = np.empty((n_pairs, 2 + 2 * _N_SHOWN), np.int32)
        self._run(kernels.replay_contacts, asked, _BLOCK_PAIRS, features, context, self._reach)
        columns = dict(zip(CONTACT_FEATURES, features[:, :n_pairs], strict=True))
        partners = context[:, 2:].T.reshape(2, _N_SHOWN, n_pairs)
        return Meetings(columns, context[:, 0].copy(), context[:, 1], partners)

    def candidates(
        self, sources: Ids, times: Doubles, visible: Counts, width: int, new_only: bool = False
    ) -> Ids:
        """For each source, a row of its partners, their partners and busy targets; -1 is none.

        Which targets are busy is judged at the time of the first source.
        """
        self.advance(visible[0] if len(visible) else 0)
        n_barred = self.contacts.node_counts[sources, _DEGREE].max(initial=0) if new_only else 0
        busiest = self._busiest_targets(width + 1 + int(n_barred))
        found = np.full((len(sources), width), -1, np.int32)
        lists = busiest, self.events.bipartite, new_only, found, self._reach, self._is_listed
        asked = Questions(sources, sources, times, visible)
        self._run(kernels.list_contacts, asked, _BLOCK_LISTS, *lists)
        return found

    def _busiest_targets(self, n_wanted: int) -> Ids:
        """Those of the latest events, commonest first, and then others: all, or enough."""
        log, n_events, n_wanted = self.events, self.n_events, 1 << n_wanted.bit_length()
        if self._busiest[0][:2] != (n_events, log.n_nodes) or self._busiest[0][2] < n_wanted:
            recent = slice(max(n_events - _BUSY_EVENTS, 0), n_events)
            ends = [log.targets] if log.bipartite else [log.sources, log.targets]
            nodes, counts = np.unique(np.concatenate([x[recent] for x in ends]), return_counts=True)
            if len(nodes) >= n_wanted:
                others = nodes[:0]
            elif n_events == log.n_edges:
                others = log.nodes_of_side(True, n_wanted)
            else:
                others = known_nodes(log, n_events, as_targets=True)[:n_wanted]
            busiest = np.r_[nodes[np.argsort(-counts, kind="stable")], others]
            self._busiest = (n_events, log.n_nodes, n_wanted), busiest
        return self._busiest[1]

    def _run(self, kernel: Callable[..., None], asked: Questions, block: int, *rest: Any) -> None:
        arguments = self.log, self.links, self.contacts, asked, *rest
        bounds = even_blocks(len(asked.sources), block)
        if len(asked.visible) and asked.visible[-1] > self.n_events:  # only one thread may write
            for pair in pairwise(bounds):
                run_blocks(kernel, pair, *arguments)
        else:
            run_blocks(kernel, bounds, *arguments)


def known_nodes(log: Events, n_events: int, as_targets: bool) -> Ids:
    """The nodes of a side that have attributes, or a part in the first so many events."""
    nodes = log.nodes_of_side(as_targets)
    if n_events == log.n_edges:
        return nodes
    return nodes[(first_events(log, n_events)[nodes] < n_events) | has_attributes(log, nodes)]


def has_attributes(log: Events, nodes: Ids) -> np.ndarray:
    filled = [attribute.take(nodes).is_filled() for attribute in log.node_attributes.values()]
    return np.any([np.zeros(len(nodes), bool), *filled], axis=0)
