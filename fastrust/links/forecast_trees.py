"""Boosted trees on whom a source meets next, and on which source acts.

Each event is a positive row, and some rivals of its target are negative ones. A rival that is
expected q times starts from an offset of -log q, so the trees learn the odds among all targets.
"""

from dataclasses import dataclass, field

import numpy as np

from .._compute import stage
from .._compute.contract import Counts, Doubles, Ids
from .._compute.contract.groups import Questions
from .._core.caching import cached_property
from .._core.checks import check_array, check_between, check_count
from .._core.saved import Saved
from .._pairs.attributes import AttributeFeatures, boost_with_attributes
from .._pairs.features import Description, FeatureGroup, Pairs
from .._pairs.forecaster import CHUNK_PAIRS
from .._pairs.history import first_events
from .._pairs.schedule import FEWEST_ROWS
from .._trees.boosting import BoostingParameters, Examples, as_matrix
from .._trees.forest import Forest
from ..data.attributes import Attributes, take_rows
from ..graph.events import Events
from ..graph.view import Columns
from .affinity import affinity_groups
from .alike import most_alike, term_vectors
from .history import CONTACT_FEATURES, N_PARTNERS, PLACE, ContactHistory, Meetings
from .rivals import UniformRivals, activity, draw_busy

#: Trees learn from at most so many events, out of as many latest ones or the latest fifth.
_MAX_EVENTS = 50_000
#: Rivals of each event's target: uniform, busy, and among its source's partners.
_UNIFORM, _BUSY, _PARTNERS = 3, 2, 2
#: Rivals of its source.
_UNIFORM_SOURCES, _BUSY_SOURCES = 2, 1
_TARGET_BOOSTING = BoostingParameters(n_trees=200, rate=0.1, n_leaves=48)
_SOURCE_BOOSTING = BoostingParameters(n_trees=100, rate=0.1, n_leaves=31)
_PLACES = np.arange(1.0, N_PARTNERS + 1)
_PLACE_SHARES = 1 / _PLACES / np.sum(1 / _PLACES)
#: Before any learning, the odds of each place and of a stranger; and how many events they weigh.
_USUAL_ODDS, _USUAL_WEIGHT = np.r_[0.3 / _PLACES**1.5, 0.003], 1.0


@dataclass
class MeetingTrees(Saved):
    """What was learnt from a log's first events. Without forests, the priors alone forecast."""

    n_events: int
    #: In events.
    half_lives: list[float]
    max_strays: int = 20
    #: The log-odds of a target, by its place among the source's partners.
    target_prior: Doubles = field(default_factory=lambda: np.log(_USUAL_ODDS))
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
        prior = self.target_prior[known[PLACE].astype(np.intp)]
        return prior + self.targets.score(known) if self.targets else prior

    def source_odds(self, known: Description) -> Doubles:
        """The log-odds that it is this source that acts."""
        prior = np.log(self.source_prior[0] + self.source_prior[1] * activity(known, "source"))
        return prior + self.sources.score(known) if self.sources else prior

    def contributions(self, known: Description) -> tuple[float, dict[str, Doubles]]:
        """Of `target_odds`: those of a stranger before any feature, and what each adds."""
        base, parts = float(self.target_prior[-1]), {}
        by_place = self.target_prior[known[PLACE].astype(np.intp)] - base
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
        check_array("the prior", self.target_prior, np.float64, (N_PARTNERS + 1,))
        check_array("the prior", self.source_prior, np.float64, (2,))


def learn(log: Events, n_events: int, seed: int) -> tuple[MeetingTrees, ContactHistory]:
    """Trees on the first `n_events`, and the history that they read. Nothing later plays a part."""
    rng, scale = np.random.default_rng(seed), 10 ** (len(str(n_events // 30_000)) - 1)
    trees = MeetingTrees(n_events, [30.0 * scale * 10**step for step in range(4)])
    history = ContactHistory(log, trees.half_lives)
    first = int(log.times.searchsorted(log.times[0], "right"))  # the earliest have no history
    first = max(first, n_events - max(_MAX_EVENTS, n_events // 5))
    if n_events - first < FEWEST_ROWS - 1:
        return trees, history
    events = first + np.sort(
        rng.choice(n_events - first, min(n_events - first, _MAX_EVENTS), False)
    )
    sources, targets = log.sources[events], log.targets[events]
    if not log.directed and not log.bipartite:
        is_swapped = rng.random(len(events)) < 0.5
        sources, targets = np.where(is_swapped, (targets, sources), (sources, targets))
    times, arrivals = log.times[events], first_events(log, n_events)
    visible, lately = log.times.searchsorted(times), trees.half_lives[1]
    trees.attributes = AttributeFeatures.of(log, n_events)

    def rivals(n_uniform: int, n_busy: int, as_targets: bool) -> tuple[Ids, Doubles, Doubles]:
        uniform = UniformRivals(log, arrivals, n_events, as_targets).draw(visible, n_uniform, rng)
        busy = draw_busy(log, visible, lately, n_busy, as_targets, rng)
        return np.hstack([uniform[0], busy[0]]), uniform[1], busy[1]

    others, flat_rates, busy_rates = rivals(_UNIFORM, _BUSY, as_targets=True)
    actors, *actor_rates = rivals(_UNIFORM_SOURCES, _BUSY_SOURCES, as_targets=False)
    places = ~rng.choice(N_PARTNERS, (len(events), _PARTNERS), p=_PLACE_SHARES)
    # An event's rows: itself, its target's rivals, and its source's rivals, each with itself.
    n_pairs = 1 + _UNIFORM + _BUSY + _PARTNERS
    row_sources = np.column_stack([*[sources] * n_pairs, actors]).astype(np.int32)
    row_targets = np.column_stack([targets, others, places, actors]).astype(np.int32)
    features, row_targets = _described(trees, history, row_sources, row_targets, times, visible)
    slots = np.broadcast_to(np.arange(row_sources.shape[1]), row_sources.shape)
    is_event, is_pair = slots == 0, slots < n_pairs

    def grown(
        rows: np.ndarray, used: list[str], offsets: Doubles, how: BoostingParameters
    ) -> Forest | None:
        columns = {name: features[name][rows] for name in used}
        used = [name for name, column in columns.items() if (column != column[0]).any()]
        if not used or (y := is_event[rows]).all():
            return None
        examples = Examples(used, as_matrix(columns, used), y, np.ones(len(y)), offsets=offsets)
        ends = row_sources[rows], row_targets[rows]
        return boost_with_attributes(examples, ends, how, rng, in_time_order=True)

    is_rival = is_pair & (row_targets != targets[:, None]) & (row_targets != sources[:, None])
    rows, place = is_event | is_rival, features[PLACE].astype(np.intp)
    rates = flat_rates + busy_rates * activity(features, "target")
    rates += _PARTNERS * np.append(_PLACE_SHARES, 0)[place]
    n_met = np.bincount(place[:, 0], minlength=N_PARTNERS + 1) + _USUAL_WEIGHT
    n_passed = np.bincount(place[is_rival], 1 / rates[is_rival], N_PARTNERS + 1)
    trees.target_prior = np.log(n_met / (n_passed + _USUAL_WEIGHT / _USUAL_ODDS))
    offsets = trees.target_prior[place[rows]] - np.log(rates[rows])
    trees.targets = grown(rows, list(features), offsets, _TARGET_BOOSTING)

    rows = is_event | (~is_pair & (row_sources != sources[:, None]))
    rates = (actor_rates[0] + actor_rates[1] * (busy := activity(features, "source")))[rows]
    trees.source_prior = np.mean(actor_rates, axis=(1, 2)) / (_UNIFORM_SOURCES + _BUSY_SOURCES)
    offsets = np.log((trees.source_prior[0] + trees.source_prior[1] * busy[rows]) / rates)
    own = [name for name in features if name.startswith("source") and not name.endswith("_match")]
    trees.sources = grown(rows, own, offsets, _SOURCE_BOOSTING)
    return trees, history


def _described(
    trees: MeetingTrees,
    history: ContactHistory,
    sources: Ids,
    targets: Ids,
    times: Doubles,
    visible: Counts,
) -> tuple[Columns, Ids]:
    """The features and the targets of each event's row of pairs."""
    (n_events, width), tables, found = sources.shape, [], []
    starts = range(0, n_events, CHUNK_PAIRS // width)
    with stage("replaying history", len(starts)) as advance:
        history.advance(visible[0])
        for part in (slice(start, start + starts.step) for start in starts):
            when = times[part].repeat(width), visible[part].repeat(width)
            met = history.replay(Questions(sources[part].ravel(), targets[part].ravel(), *when))
            known = trees.describe(history.events, sources[part].ravel(), met)
            tables.append(as_matrix(known, known.groups).T)
            found.append(met.targets)
            advance()
    table = np.hstack(tables).reshape(-1, n_events, width)
    return dict(zip(known.groups, table, strict=True)), np.concatenate(found).reshape(
        n_events, width
    )
