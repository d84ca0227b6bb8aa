"""Boosted trees on what a network's own signs say."""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from .._compute import stage
from .._compute.contract import Counts, Doubles, Ids
from .._core.caching import cached_property
from .._core.checks import check_array
from .._core.saved import Saved
from .._pairs.attributes import AttributeFeatures, attribute_phrase, boost_with_attributes
from .._pairs.features import Description, Pairs
from .._pairs.folds import OutOfFold, deal_folds
from .._pairs.model import oriented
from .._trees.boosting import BoostingParameters, Examples, as_matrix, grow
from .._trees.forest import Forest
from ..data.attributes import Attributes
from ..graph import Graph
from .constants import EvidenceConstants
from .evidence import Evidence, GraphAttributes

#: Trees learn from about this many edges, drawn from at least twice as many where there are so.
_MAX_ROWS = 100_000
_UNSEEN_ROWS, _UNSEEN_FLAGS = 5000, ("source_is_unseen", "target_is_unseen")
_UNSEEN_BOOSTING = BoostingParameters(n_trees=30, rate=0.2, n_leaves=8, feature_share=0.6)


class SignedTrees(Saved):
    def __init__(self, graph: Graph, rng: np.random.Generator) -> None:
        self.graph, self.constants = graph, EvidenceConstants()
        self.attributes = AttributeFeatures.of(graph, graph.n_edges)
        n_signed = int(np.count_nonzero(graph.signs))
        n_folds = 10 if n_signed < 2 * _MAX_ROWS else 6
        self.folds = deal_folds(graph, graph.signs != 0, n_folds, rng)
        n_used = min(n_folds, n_signed, -(-2 * _MAX_ROWS * n_folds // n_signed))
        with stage("describing edges", n_used) as advance:
            parts, unseen_parts, [unseen_rng] = [], [], rng.spawn(1)
            for fold in range(n_used):
                evidence = self.features.without(fold)
                names, edges = evidence.names, np.flatnonzero(self.folds == fold)
                parts.append(self._examples(evidence, edges, _MAX_ROWS / n_used, rng))
                some = unseen_rng.choice(
                    edges, min(len(edges), _UNSEEN_ROWS // n_used), replace=False
                )
                unseen_parts.append(self._with_unseen_ends(evidence, some))
                del evidence  # before the next is built
                advance()
        x, y, weights, *ends = map(np.concatenate, zip(*parts, strict=True))
        examples = Examples(names, x, y, weights / weights.mean())
        boosting = BoostingParameters(150, 0.07, n_leaves=int(np.clip(len(y) // 1500, 16, 48)))
        self.forest = boost_with_attributes(examples, ends, boosting, rng)
        x, y, flags = map(np.concatenate, zip(*unseen_parts, strict=True))
        #: Trees that add to the score of a pair with an unseen end.
        self.unseen: Forest | None = self._learn_unseen(
            Examples(names, x, y, np.ones(len(y))), flags, unseen_rng
        )

    @cached_property
    def features(self) -> OutOfFold[Evidence]:
        evidence = partial(Evidence, constants=self.constants, attributes=self._encoded)
        return OutOfFold(self.graph, self.folds, evidence)

    def score(self, sources: Ids, targets: Ids, attributes: Attributes) -> Doubles:
        pairs = self._pairs(sources, targets, attributes)
        return self.features.apply(lambda x: self.forest.score(x) + self._if_unseen(x), pairs)

    def contributions(
        self, sources: Ids, targets: Ids, attributes: Attributes
    ) -> tuple[float, dict[str, Doubles]]:
        """The score before any feature, and what each adds."""
        pairs = self._pairs(sources, targets, attributes)
        parts = self.features.apply(
            lambda x: np.column_stack([self.forest.contributions(x), self._if_unseen(x)]), pairs
        )
        return self.forest.base, dict(
            zip([*self.forest.names, "unseen_account"], parts.T, strict=True)
        )

    def _if_unseen(self, known: Description) -> Doubles:
        flags = np.array(known.ends) == self.graph.n_nodes
        if self.unseen is None or not flags.any():
            return np.zeros(flags.shape[1])
        known.update(zip(_UNSEEN_FLAGS, flags, strict=True))
        return np.where(flags.any(axis=0), self.unseen.score(known), 0)

    def _with_unseen_ends(self, evidence: Evidence, edges: Counts) -> list[NDArray]:
        """Features, labels and flags of these edges, were the source, target or both unseen.

        The other trees meet an account without ratings only where it has one or two in all. An
        unseen one may go on to have any number, and such accounts rate and are rated differently.
        """
        graph, n_edges = self.graph, len(edges)
        edges = np.concatenate([edges, edges, edges[: n_edges // 2]])
        sources, targets = graph.sources[edges], graph.targets[edges]
        sources[:n_edges] = sources[2 * n_edges :] = targets[n_edges:] = graph.n_nodes
        ends = oriented(graph, sources, targets)
        flags = np.column_stack(ends) == graph.n_nodes
        return [self._describe(evidence, edges, *ends), graph.signs[edges] > 0, flags]

    def _learn_unseen(
        self, examples: Examples, flags: NDArray[np.bool_], rng: np.random.Generator
    ) -> Forest:
        examples = examples.after(self.forest)
        names = [
            name
            for name, values in examples.columns().items()
            if not attribute_phrase(name) and np.ptp(values)
        ]
        x = np.column_stack([examples.with_only(names).x, flags])
        return grow(examples._replace(names=[*names, *_UNSEEN_FLAGS], x=x), _UNSEEN_BOOSTING, rng)

    def _pairs(self, sources: Ids, targets: Ids, attributes: Attributes) -> Pairs:
        encoded = self.attributes.encode_edges(attributes) if self.attributes else {}
        return Pairs(sources, targets, encoded)

    @cached_property
    def _encoded(self) -> GraphAttributes | None:
        if not (features := self.attributes):
            return None
        return GraphAttributes(features, features.encode_edges(self.graph.edge_attributes))

    def _examples(
        self, evidence: Evidence, edges: Counts, budget: float, rng: np.random.Generator
    ) -> list[NDArray]:
        """About `budget` of a fold's edges, favouring surprises, weighted to stand for all.

        Returns the features, labels, weights, sources and targets.
        """
        graph = self.graph
        sources, targets = oriented(graph, graph.sources[edges], graph.targets[edges])
        trusts = graph.signs[edges] > 0
        surprise = np.abs(trusts - expit(evidence.effects.logits(sources, targets)))
        chances = _inclusion_chances(surprise + 0.03, budget)
        drawn = rng.random(len(edges)) < chances
        ends = sources[drawn], targets[drawn]
        return [
            self._describe(evidence, edges[drawn], *ends),
            trusts[drawn],
            1 / chances[drawn],
            *ends,
        ]

    def _describe(self, evidence: Evidence, edges: Counts, sources: Ids, targets: Ids) -> NDArray:
        encoded = self._encoded.edges if self._encoded else {}
        pairs = Pairs(sources, targets, {name: x[edges] for name, x in encoded.items()})
        return as_matrix(evidence.describe(pairs), evidence.names)

    def _check_state(self) -> None:
        check_array("the folds", self.folds, np.int8, (self.graph.n_edges,))


def _inclusion_chances(importance: Doubles, budget: float) -> NDArray[np.float64]:
    """Chances in proportion to importance, capped at 1, that sum to about `budget`."""
    chances = np.ones(len(importance))
    if len(importance) > budget:
        chances = importance
        for _ in range(8):
            chances = np.minimum(1, chances * (budget / chances.sum()))
    return chances
