"""What `LinkForecaster` has learnt: whom a source meets next, and which source acts."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from .._compute.contract import Doubles, Ids
from .._core.caching import cached_property
from .._core.checks import check_array, check_between, check_count
from .._core.saved import Saved
from .._pairs.attributes import AttributeFeatures
from .._pairs.features import Description, FeatureGroup, Pairs
from .._trees.forest import Forest
from ..data.attributes import Attributes, take_rows
from ..graph.events import Events
from ..graph.view import Columns
from .affinity import affinity_groups
from .alike import most_alike, term_vectors
from .history import CONTACT_FEATURES, N_PARTNERS, PLACE, Meetings
from .rivals import activity

#: Before any learning, the odds of each place among a source's partners, of a stranger, and
#: of a target without events.
USUAL_ODDS = np.r_[0.3 / np.arange(1, N_PARTNERS + 1) ** 1.5, 0.003, 0.003]


def closeness(features: Columns) -> NDArray[np.intp]:
    """Each target's row of USUAL_ODDS."""
    return features[PLACE].astype(np.intp) + (features["target_partners"] == 0)


@dataclass
class MeetingTrees(Saved):
    """What was learnt from a log's first events. Without forests, the priors alone forecast."""

    n_events: int
    #: In events.
    half_lives: list[float]
    max_strays: int = 20
    #: The log-odds of a target, by its `closeness`.
    target_prior: Doubles = field(default_factory=lambda: np.log(USUAL_ODDS))
    #: The odds of a source are the first, plus the second times its activity.
    source_prior: Doubles = field(default_factory=lambda: np.array([0.003, 0.003]))
    targets: Forest | None = None
    sources: Forest | None = None
    attributes: AttributeFeatures | None = None

    @property
    def settings(self) -> object:
        return self.half_lives

    def describe(self, log: Events, sources: Ids, met: Meetings) -> Description:
        """An edge attribute is that of the pair's latest event."""
        groups, edges = [FeatureGroup(CONTACT_FEATURES, lambda _: met.features)], {}
        if features := self.attributes:
            groups += affinity_groups(features, log.node_attributes, lambda _, x: met.partners[x])
            events = np.where(met.latest_events < 0, log.n_edges, met.latest_events)
            edges = features.encode_edges(take_rows(log.edge_attributes, events))
        return Description(groups, Pairs(sources, met.targets, edges))

    def target_odds(self, known: Description) -> Doubles:
        """The log-odds that the source, if it acts, meets the target."""
        prior = self.target_prior[closeness(known)]
        return prior + self.targets.score(known) if self.targets else prior

    def source_odds(self, known: Description) -> Doubles:
        """The log-odds that it is this source that acts."""
        prior = np.log(self.source_prior[0] + self.source_prior[1] * activity(known, "source"))
        return prior + self.sources.score(known) if self.sources else prior

    def contributions(self, known: Description) -> tuple[float, dict[str, Doubles]]:
        """Of `target_odds`: those of a stranger before any feature, and what each adds."""
        base, parts = float(self.target_prior[N_PARTNERS]), {}
        by_place = self.target_prior[closeness(known)] - base
        if forest := self.targets:
            base += forest.base
            parts = dict(zip(forest.names, forest.contributions(known).T, strict=True))
        return base, parts | {PLACE: parts.get(PLACE, 0) + by_place}

    def alike(self, log: Events) -> Ids | None:
        """Each node's most alike, if there are attributes. Kept until those change."""
        if not self.attributes or not log.node_attributes:
            return None
        if self._latest_alike is None or self._latest_alike[0] is not log.node_attributes:
            nodes, rng = (
                self.attributes.encoded_nodes(log.node_attributes),
                np.random.default_rng(0),
            )
            links = log.sources[: self.n_events], log.targets[: self.n_events]
            sides = [log.nodes_of_side(bool(side)) for side in range(1 + log.bipartite)]
            lists = most_alike(nodes, term_vectors(nodes, rng), links, sides, rng)
            self._latest_alike = log.node_attributes, lists
        return self._latest_alike[1]

    @cached_property
    def _latest_alike(self) -> tuple[Attributes, Ids] | None:
        return None

    def _check_state(self) -> None:
        check_count("the count of events", self.n_events, 0)
        check_count("max_strays", self.max_strays, 0)
        if len([check_between("a half-life", x, 0) for x in self.half_lives]) != 4:
            raise ValueError("there must be four half-lives")
        check_array("the prior", self.target_prior, np.float64, USUAL_ODDS.shape)
        check_array("the prior", self.source_prior, np.float64, (2,))
