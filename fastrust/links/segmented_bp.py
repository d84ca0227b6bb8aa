"""Ma and Wan's link model: BP nets on segment codes, combined by model synthesis."""

from collections.abc import Sequence
from itertools import product
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.special import expit, log_expit, logit

from .._compute import stage
from .._compute.contract import Doubles, Ids
from .._compute.grouping import group_rows
from .._core.caching import cached_property
from .._core.checks import (
    check_array,
    check_count,
    check_indices,
    check_memory,
    check_same_features,
)
from .._core.model import Seed, all_or_nothing, make_rng
from .._dask import by_partition
from ..data.interactions import as_ids
from ..data.names import Role
from ..graph.ranking import by_falling_degree
from ..graph.walks import ANY
from ..learners.nets import Nets, Training
from ..learners.segments import SegmentEncoder, fitting_segments
from ..learners.synthesis import check_emphasis, synthesize, validation_rows
from .base import LinkModel, as_links

#: The paper's segments k, hidden units s and weight of links c, for 100 known nodes.
PAPER_SETTINGS = (*product((10, 20), (15, 30), (5, 6)), (5, 30, 6), (15, 30, 6), (25, 30, 6))
#: So few are quicker to encode as a dense table.
_FEW_BITS = 2**16
_N_KNOWN, _N_TARGETS = 100, 10


class SegmentedBP(LinkModel):
    """For each target, nets that tell from a node's links to the known nodes if it links there.

    With the adjacency matrix as [[S, R], [U, V]] and S among the known nodes, each net learns
    S -> a column of R and predicts that column of V from U. Links are weighted, so its
    probabilities are too high. A pair whose target has no net gets the density of R, and
    `is_known` is False for it.

    Parameters
    ----------
    settings
        Triples of segments, hidden units and weight of links. By default the paper's 11, with the
        segments scaled by the number of known nodes over 100.
    emphasis
        The weights of accuracy and of recall in the synthesis.
    validation_share
        The share of known nodes that are held out to weigh the settings.

    Examples
    --------
    >>> from fastrust.datasets import make_signed_network
    >>> edges = make_signed_network(150, 3000, random_state=0)
    >>> model = SegmentedBP(n_starts=1, max_iter=50, random_state=0)
    >>> model.fit(edges, known=range(100), targets=[120]).predict_proba([(130, 120)]).shape
    (1, 2)
    """

    def __init__(
        self,
        settings: Sequence[tuple[int, int, float]] | None = None,
        *,
        n_starts: int = 50,
        max_iter: int = 1000,
        learning_rate: float = 0.01,
        tol: float = 5e-7,
        emphasis: Sequence[float] = (1, 1),
        validation_share: float = 0.25,
        random_state: Seed = None,
    ) -> None:
        self.settings = settings
        self.n_starts = n_starts
        self.max_iter = max_iter
        self.learning_rate = learning_rate
        self.tol = tol
        self.emphasis = emphasis
        self.validation_share = validation_share
        self.random_state = random_state

    @all_or_nothing
    def fit(
        self, graph: Any, known: Any = None, targets: Any = None, validation: Any = None
    ) -> Self:
        """Learn the links into `targets` from the nodes `known`, whose own links are complete.

        By default the known are the 100 best connected nodes, at most two thirds of all, and the
        targets the next 10. `validation` lists further columns whose links from all nodes are
        complete: as in the paper, the settings are then weighed on those, not on held-out rows.
        """
        self.graph_ = graph = as_links(graph)
        if graph.bipartite:
            raise ValueError("SegmentedBP needs links among its known nodes: use LinkPredictor")
        check_emphasis(self.emphasis)
        order, rng = by_falling_degree(graph, ANY), make_rng(self.random_state)
        checked = order[:0] if validation is None else self._nodes(validation, "validation")
        chosen = order[:0] if targets is None else self._nodes(targets, "target")
        free = order[~np.isin(order, [*checked, *chosen])]
        n_known = min(_N_KNOWN, 2 * graph.n_nodes // 3)
        self.known_ = free[:n_known] if known is None else self._nodes(known, "known")
        self.targets_ = (
            free[~np.isin(free, self.known_)][:_N_TARGETS] if targets is None else chosen
        )
        if len(self.known_) < 2 or not len(self.targets_):
            raise ValueError("SegmentedBP needs at least 2 known nodes and 1 target")
        groups = np.concatenate([self.known_, self.targets_, checked])
        if len(np.unique(groups)) < len(groups):
            raise ValueError("a node can be only one of known, target and validation")

        self.settings_ = self._settled(len(self.known_))
        n_rows = graph.n_nodes if len(checked) else len(self.known_)
        n_columns = max(len(self.targets_), len(checked))
        check_memory(
            f"a block of {n_rows:,} x {n_columns:,} links under {len(self.settings_)} settings",
            n_rows * n_columns * (16 + 8 * len(self.settings_)),
            "choose fewer known nodes or targets, or use LinkPredictor",
        )
        inputs = self._inputs[self.known_]
        self.encoders_ = [SegmentEncoder(k).fit(inputs) for k, _, _ in self.settings_]
        if len(checked):
            teachers, columns = self.known_, checked
            pupils = np.setdiff1d(order, self.known_)
        else:
            held_out = validation_rows(np.zeros(len(self.known_)), self.validation_share, rng)
            teachers, pupils, columns = self.known_[~held_out], self.known_[held_out], self.targets_
        with stage("training nets", 2 * len(self.settings_)) as advance:
            trial = self._train(teachers, columns, rng, advance)
            self.nets_ = self._train(self.known_, self.targets_, rng, advance)
        rows, places = np.nonzero(pupils[:, None] != columns)
        said = self._logits(trial, pupils[rows], places) > 0
        found = synthesize(said, self._block(pupils, columns)[rows, places], True, self.emphasis)
        self.accuracy_, self.recall_, self.merit_, self.agreement_, self.weights_ = found
        links = self._block(self.known_, self.targets_)
        self.density_ = float((links.sum() + 0.5) / (links.size + 1))
        return self

    @by_partition("known")
    def is_known(self, pairs: Any) -> NDArray[np.bool_]:
        """False where the source was never seen or the target has no net."""
        sources, _, places = self._oriented(*self._locate(pairs))
        return (places >= 0) & (sources < self.graph_.n_nodes)

    def predict_by_setting(self, pairs: Any) -> pd.DataFrame:
        """Each single setting's probability of a link, a column for each (k, s, c)."""
        columns = pd.MultiIndex.from_tuples(self.settings_, names=["k", "s", "c"])
        return pd.DataFrame(expit(self._by_setting(*self._locate(pairs)).T), columns=columns)

    def _nodes(self, ids: Any, role: str) -> Ids:
        column = as_ids(ids, Role(f"{role} node", ("node id",)))
        numbers = self.graph_.index.locate(column)
        if (unseen := numbers == self.graph_.n_nodes).any():
            raise ValueError(
                f"the {role} node {column.values[unseen].tolist()[0]!r} is not in the graph"
            )
        return pd.unique(numbers)

    def _settled(self, n_known: int) -> list[tuple[int, int, float]]:
        if self.settings is None:
            return [
                (fitting_segments(n_known, max(round(k * n_known / _N_KNOWN), 1)), s, c)
                for k, s, c in PAPER_SETTINGS
            ]
        if not len(self.settings) or any(np.shape(setting) != (3,) for setting in self.settings):
            raise ValueError("settings must list triples: segments, hidden units, weight of links")
        return [
            (check_count("segments", k), check_count("hidden units", s), c)
            for k, s, c in self.settings
        ]

    @cached_property
    def _matrix(self) -> Any:
        graph = self.graph_
        ends, size = (graph.sources, graph.targets), graph.n_nodes + 1
        arcs = sp.csr_array((np.ones(graph.n_edges, bool), ends), (size, size))
        return arcs if graph.directed else arcs + arcs.T

    @cached_property
    def _inputs(self) -> Any:
        return self._matrix[:, self.known_]

    @cached_property
    def _places(self) -> Ids:
        """Each node's position among the targets, or -1."""
        places = np.full(self.graph_.n_nodes + 1, -1, np.int32)
        places[self.targets_] = np.arange(len(self.targets_))
        return places

    def _block(self, rows: Ids, columns: Ids) -> NDArray[np.bool_]:
        return self._matrix[rows][:, columns].toarray()

    def _train(self, rows: Ids, columns: Ids, rng: np.random.Generator, advance: Any) -> list[Nets]:
        nets, links = [], self._block(rows, columns)
        for encoder, (_, n_hidden, weight) in zip(self.encoders_, self.settings_, strict=True):
            training = Training(
                n_hidden, weight, self.learning_rate, self.max_iter, self.n_starts, self.tol
            )
            codes = encoder._encode(self._inputs[rows])
            nets.append(Nets(codes, links, np.ones(len(rows)), training, rng))
            advance()
        return nets

    def _logits(self, nets: list[Nets], sources: Ids, places: NDArray[Any]) -> Doubles:
        """A row for each setting and a column for each pair."""
        logits = np.empty((len(nets), len(sources)))
        if not len(sources):
            return logits
        distinct, rows = np.unique(sources, return_inverse=True)
        bits = self._inputs[distinct]
        groups = np.split(*group_rows(places.astype(np.int32), int(places.max()) + 1))
        if bits.shape[0] * bits.shape[1] < _FEW_BITS:
            bits = bits.toarray()
        asked = [(place, pairs) for place, pairs in enumerate(groups[1:]) if len(pairs)]
        for out, encoder, net in zip(logits, self.encoders_, nets, strict=True):
            codes = encoder._encode(bits)
            for place, pairs in asked:
                out[pairs] = net.logits(codes[rows[pairs]], place)
        return logits

    def _oriented(self, sources: Ids, targets: Ids) -> tuple[Ids, Ids, Ids]:
        """Sources, targets and their places. An undirected pair faces the later of its nets."""
        if not self.graph_.directed:
            swap = self._places[sources] > self._places[targets]
            sources, targets = np.where(swap, targets, sources), np.where(swap, sources, targets)
        return sources, targets, self._places[targets]

    def _by_setting(self, sources: Ids, targets: Ids) -> Doubles:
        sources, _, places = self._oriented(sources, targets)
        logits = np.full((len(self.nets_), len(sources)), logit(self.density_))
        logits[:, places >= 0] = self._logits(self.nets_, sources[places >= 0], places[places >= 0])
        return logits

    def _score(self, sources: Ids, targets: Ids) -> Doubles:
        logits, weights = self._by_setting(sources, targets), self.weights_[:, None]
        with np.errstate(divide="ignore"):  # a setting may weigh nothing
            link, no_link = np.logaddexp.reduce(log_expit([logits, -logits]) + np.log(weights), 1)
        return link - no_link

    def _pool(self, k: int) -> Ids:
        return self.targets_

    def _check_state(self) -> None:
        for nodes in (self.known_, self.targets_):
            check_array("the nodes", nodes, np.int32, (None,))
            check_indices("the nodes", nodes, self.graph_.n_nodes)
        check_array("the weights", self.weights_, np.float64, (len(self.nets_),))
        check_same_features(len(self.known_), self.encoders_)
        for encoder, nets in zip(self.encoders_, self.nets_, strict=True):
            nets.check_shape(len(encoder.lengths_), len(self.targets_))
