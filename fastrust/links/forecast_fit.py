"""Growing the trees of `LinkForecaster`.

Each event is a positive row, and some rivals of its target are negative ones. A rival that is
expected q times starts from an offset of -log q, so the trees learn the odds among all targets.
"""

import numpy as np

from .._compute import stage
from .._compute.contract import Counts, Doubles, Ids
from .._compute.contract.groups import Questions
from .._pairs.attributes import AttributeFeatures, boost_with_attributes
from .._pairs.forecaster import CHUNK_PAIRS
from .._pairs.history import first_events
from .._pairs.schedule import FEWEST_ROWS
from .._trees.boosting import BoostingParameters, Examples, as_matrix
from .._trees.forest import Forest
from ..graph.events import Events
from ..graph.view import Columns
from .forecast_trees import USUAL_ODDS, MeetingTrees, closeness
from .history import N_PARTNERS, ContactHistory
from .rivals import UniformRivals, activity, draw_busy

#: Trees learn from at most so many events, out of as many latest ones or the latest fifth.
_MAX_EVENTS = 50_000
#: Rivals of each event's target: uniform, busy, and among its source's partners.
_UNIFORM, _BUSY, _PARTNERS = 3, 2, 2
#: Rivals of its source.
_UNIFORM_SOURCES, _BUSY_SOURCES = 2, 1
_TARGET_BOOSTING = BoostingParameters(n_trees=200, rate=0.1, n_leaves=48, ridge=20.0)
_SOURCE_BOOSTING = BoostingParameters(n_trees=100, rate=0.1, n_leaves=31, ridge=20.0)
#: A tree has a leaf for so many events, but may always have these few.
_EVENTS_PER_LEAF, _FEWEST_LEAVES = 300, 12
_PLACE_SHARES = 1 / np.arange(1, N_PARTNERS + 1)
_PLACE_SHARES /= _PLACE_SHARES.sum()


def learn(log: Events, n_events: int, seed: int) -> tuple[MeetingTrees, ContactHistory]:
    """Trees on the first `n_events`, and the history that they read. Nothing later plays a part."""
    rng, scale = np.random.default_rng(seed), 10 ** (len(str(n_events // 30_000)) - 1)
    trees = MeetingTrees(n_events, [30.0 * scale * 10**step for step in range(4)])
    history = ContactHistory(log, trees.half_lives)
    first = int(log.times.searchsorted(log.times[0], "right"))  # the earliest have no history
    first = max(first, n_events - max(_MAX_EVENTS, n_events // 5))
    if n_events - first < FEWEST_ROWS - 1:
        return trees, history
    events = first + np.sort(rng.permutation(n_events - first)[:_MAX_EVENTS])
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
        examples = examples._replace(units=np.nonzero(rows)[0])
        ends = row_sources[rows], row_targets[rows]
        n_leaves = min(max(len(events) // _EVENTS_PER_LEAF, _FEWEST_LEAVES), how.n_leaves)
        return boost_with_attributes(
            examples, ends, how._replace(n_leaves=n_leaves), rng, in_time_order=True
        )

    is_rival = is_pair & (row_targets != targets[:, None]) & (row_targets != sources[:, None])
    rows, place = is_event | is_rival, closeness(features)
    rates = flat_rates + busy_rates * activity(features, "target")
    rates += _PARTNERS * np.r_[_PLACE_SHARES, 0, 0][place]
    n_met = np.bincount(place[:, 0], minlength=len(USUAL_ODDS)) + 1
    n_passed = np.bincount(place[is_rival], 1 / rates[is_rival], len(USUAL_ODDS))
    trees.target_prior = np.log(n_met / (n_passed + 1 / USUAL_ODDS))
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
    features = dict(zip(known.groups, table, strict=True))
    return features, np.concatenate(found).reshape(n_events, width)
