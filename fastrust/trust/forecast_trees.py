"""Boosted trees on what had happened before each rating."""

from typing import NamedTuple

import numpy as np

from .._compute import stage
from .._compute.contract import Counts, Doubles, Ids
from .._pairs.attributes import AttributeFeatures, boost_with_attributes
from .._pairs.features import Description, FeatureGroup, Pairs
from .._pairs.forecaster import CHUNK_PAIRS
from .._pairs.model import oriented
from .._pairs.schedule import FEWEST_ROWS
from .._pairs.term_effects import TermEffects
from .._trees.boosting import BoostingParameters, Examples, as_matrix
from .._trees.forest import Forest
from ..data.attributes import Attributes, take_rows
from ..graph.events import Events
from .base import has_both_signs
from .constants import HistoryConstants
from .history import HISTORY_FEATURES, RatingHistory, time_span
from .portable import sample_edges

_BOOSTING = BoostingParameters(n_trees=200, rate=0.05, n_leaves=16, feature_share=0.25)
_MAX_ROWS = 150_000
#: The effects of levels, tags and words are brought up to date this often while learning.
_TALLY_STEPS = 32
#: How stale a training row's history may be, in spans: about a day of a few years.
_LAG = 1 / 1500
#: The log-odds from which the kernel measures standing.
_BASE = 2.0


class ForecastTrees(NamedTuple):
    """What was learnt from a log's first events. Without a forest, the ends' standing forecasts."""

    span: float
    constants: HistoryConstants
    forest: Forest | None = None
    attributes: AttributeFeatures | None = None
    term_effects: TermEffects = TermEffects()

    @property
    def settings(self) -> object:
        return self.span, self.constants

    @property
    def max_strays(self) -> int:
        return self.constants.max_strays

    def pairs(self, sources: Ids, targets: Ids, attributes: Attributes) -> Pairs:
        encoded = self.attributes.encode_edges(attributes) if self.attributes else {}
        return Pairs(sources, targets, encoded)

    def describe(
        self, history: RatingHistory, pairs: Pairs, at: Doubles, visible: Counts
    ) -> Description:
        groups = [FeatureGroup(HISTORY_FEATURES, lambda x: history.describe(*x.ends, at, visible))]
        if features := self.attributes:
            groups += features.feature_groups(history.events.node_attributes, self.term_effects)
        return Description(groups, pairs)

    def score(self, known: Description) -> Doubles:
        if self.forest is None:
            return _BASE + np.sum(list(self.contributions(known)[1].values()), axis=0)
        return self.forest.score(known)

    def contributions(self, known: Description) -> tuple[float, dict[str, Doubles]]:
        """The score before any feature, and what each adds."""
        if (forest := self.forest) is None:
            names = "source_standing_given", "target_standing_received"
            return _BASE, {name: known[name] for name in names}
        return forest.base, dict(zip(forest.names, forest.contributions(known).T, strict=True))


def learn(log: Events, n_events: int, seed: int) -> tuple[ForecastTrees, RatingHistory]:
    """Trees on the first `n_events`, and the history that they read. Nothing later plays a part."""
    times, signs, rng = log.times[:n_events], log.signs[:n_events], np.random.default_rng(seed)
    trees = ForecastTrees(time_span(times), HistoryConstants())
    history = RatingHistory(log, trees.span, trees.constants)
    rows = sample_edges(np.flatnonzero(signs), _MAX_ROWS, rng)
    if len(rows) < FEWEST_ROWS or not has_both_signs(signs[rows]):
        return trees, history
    at = _training_times(times[rows], _LAG * history.span)
    visible = np.maximum.accumulate(np.searchsorted(times, at))
    trees = trees._replace(attributes=AttributeFeatures.of(log, n_events))
    n_chunks = max(len(rows) // CHUNK_PAIRS + 1, _TALLY_STEPS if trees.attributes else 1)
    ends = oriented(log, log.sources[rows], log.targets[rows])
    pairs, trusts = trees.pairs(*ends, take_rows(log.edge_attributes, rows)), signs[rows] > 0
    parts = []
    with stage("replaying history", n_chunks) as advance:
        for chunk in np.array_split(np.arange(len(rows)), n_chunks):
            known = trees.describe(history, pairs.take(chunk), at[chunk], visible[chunk])
            parts.append(as_matrix(known, names := list(known.groups)))
            if features := trees.attributes:
                seen = log.node_attributes, known.pairs, trusts[chunk]
                trees = trees._replace(term_effects=features.tallied(trees.term_effects, *seen))
            advance()
    examples = Examples(names, np.concatenate(parts), trusts, np.ones(len(rows)))
    forest = boost_with_attributes(examples, ends, _BOOSTING, rng, in_time_order=True)
    return trees._replace(forest=forest), history


def _training_times(times: Doubles, step: float) -> Doubles:
    """Forecasts are often made in batches, so every other step is described from its start."""
    steps = (times - times[0]) // step
    return np.minimum(times, np.where(steps % 2, times[0] + steps * step, times))
