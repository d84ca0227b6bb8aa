"""The similarity indices. An index is a line in a table, not a kernel."""

from collections.abc import Callable, Hashable
from typing import Any, Literal, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from .._compute.contract import Bytes, Doubles, Ids
from .._core.checks import check_choice
from .counting import count_shared, sum_shared
from .graph import Graph
from .measures import ratio
from .motifs import MotifTable, Ties
from .walks import ANY, IN, OUT, Degrees, ThreeSteps, Walk, inverse, inverse_log, inverse_root

Kept = TypeVar("Kept")


class Divisor(NamedTuple):
    """Coefficients: of 1, of the ends' smaller and larger size, of their product, of the count."""

    one: float = 0
    smaller: float = 0
    larger: float = 0
    product: float = 0
    walks: float = 0


PLAIN = Divisor(one=1)


class Index(NamedTuple):
    """The weighted count of a walk, over a divisor. With no walk, the product of the sizes."""

    walk: Walk | None
    divisor: Divisor = PLAIN
    #: A node's size is its degree to this power.
    power: float = 1
    #: If set, the count is the shared neighbours plus this share of the walks.
    damping: float = 0

    def sizes(self, degrees: NDArray[np.integer]) -> Doubles:
        return degrees.astype(np.float64) ** self.power

    def divide(self, counts: Doubles, first: Doubles, second: Doubles) -> Doubles:
        """The scores, given the walks' counts and the ends' sizes."""
        if self.divisor == PLAIN:
            return counts
        terms: Any = 1, np.minimum(first, second), np.maximum(first, second), first * second, counts
        return ratio(
            counts, sum(c * term for c, term in zip(self.divisor, terms, strict=True) if c)
        )

    @property
    def weighted_form(self) -> Literal["mean", "minimum", "cosine", "product"]:
        """How a walk's weights combine. A cosine is their product, over the rows' lengths."""
        if self.walk is None or self.walk.steps != (ANY, ANY):
            return "product"
        return "mean" if self.divisor == PLAIN else "minimum" if self.power == 1 else "cosine"


SHARED = Walk((ANY, ANY))
INDICES = {
    "common_neighbors": Index(SHARED),
    "jaccard": Index(SHARED, Divisor(smaller=1, larger=1, walks=-1)),
    "salton": Index(SHARED, Divisor(product=1), power=0.5),
    "sorensen": Index(SHARED, Divisor(smaller=0.5, larger=0.5)),
    "hub_promoted": Index(SHARED, Divisor(smaller=1)),
    "hub_depressed": Index(SHARED, Divisor(larger=1)),
    "leicht_holme_newman": Index(SHARED, Divisor(product=1)),
    "adamic_adar": Index(Walk((ANY, ANY), inverse_log)),
    "resource_allocation": Index(Walk((ANY, ANY), inverse)),
    "preferential_attachment": Index(None),
    "paths": Index(Walk((OUT, OUT))),
    "shared_targets": Index(Walk((OUT, IN))),
    "shared_sources": Index(Walk((IN, OUT))),
    "reverse_paths": Index(Walk((IN, IN))),
    "local_path": Index(Walk((ANY, ANY, ANY)), damping=0.01),
    "three_steps": Index(Walk((ANY, ANY, ANY))),
    "three_steps_normalized": Index(Walk((ANY, ANY, ANY), inverse_root)),
    "three_step_paths": Index(Walk((OUT, OUT, OUT))),
    "bifan": Index(Walk((OUT, IN, OUT))),
    "bifan_normalized": Index(Walk((OUT, IN, OUT), inverse_root)),
}

_kept: WeakKeyDictionary[Graph, dict[Hashable, Any]] = WeakKeyDictionary()


def kept(graph: Graph, key: Hashable, make: Callable[[], Kept]) -> Kept:
    """`make()`, once for a graph, so that small calls stay cheap. It must not refer to `graph`."""
    parts = _kept.setdefault(graph, {})
    if key not in parts:
        parts[key] = make()
    return parts[key]


def find_index(name: str, weighted: bool = False) -> Index:
    check_choice("index", name, INDICES)
    if weighted and name in ("hub_promoted", "hub_depressed", "leicht_holme_newman"):
        raise ValueError(f"{name} has no established weighted form: salton and sorensen have")
    return INDICES[name]


def score_pairs(graph: Graph, index: Index, sources: Ids, targets: Ids) -> Doubles:
    first, second = (index.sizes(graph.adjacency.degrees[end]) for end in (sources, targets))
    if index.walk is None:
        return first * second
    counts = _count_walks(graph, index.walk, sources, targets)
    if index.damping:
        counts = _count_walks(graph, SHARED, sources, targets) + index.damping * counts
    return index.divide(counts, first, second)


def step_degrees(graph: Graph) -> Degrees:
    def count() -> Degrees:
        either = graph.adjacency.degrees
        ends = {OUT: graph.sources, IN: graph.targets}
        return {ANY: either} | {
            step: np.bincount(end, minlength=len(either)) if graph.directed else either
            for step, end in ends.items()
        }

    return kept(graph, "degrees", count)


def _count_walks(graph: Graph, walk: Walk, sources: Ids, targets: Ids) -> Doubles:
    adjacency = graph.adjacency
    if walk == SHARED:
        return count_shared(adjacency, sources, targets).astype(np.float64)
    codes: Bytes = kept(graph, "codes", lambda: adjacency.codes(graph.signs))
    if len(walk.steps) == 3:
        steps = kept(graph, walk, lambda: ThreeSteps([walk], adjacency, codes, step_degrees(graph)))
        return steps.totals(sources, targets)[:, 0]

    def is_walk(ties: Ties) -> bool:
        leaving, arriving = ties.u_to_w | ties.w_to_u << 2, ties.w_to_v | ties.v_to_w << 2
        return bool(leaving & walk.steps[0] and arriving & walk.steps[1])

    # The counting core weighs every shared neighbour, so only undirected two-step walks may weigh.
    motif = kept(graph, walk.steps, lambda: MotifTable.of({"walks": is_walk}))
    weights = kept(graph, (walk, "weights"), lambda: walk.middle_weights(step_degrees(graph))[0])
    marks = kept(graph, "marks", adjacency.new_marks)
    counts, sums = sum_shared(adjacency, codes, sources, targets, motif, weights[:, None], marks)
    return sums[:, 0] if walk.weigh else counts[:, 0].astype(np.float64)
