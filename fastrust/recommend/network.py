"""The ranker: a linear term plus one layer of rectified units, over a candidate's features."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from .._compute import kernels, stage
from .._compute.contract import Ids, Singles
from .._core.caching import cached_property
from .._core.checks import check_array
from .._core.saved import Saved
from .features import FEATURES

_UNITS, _BATCH = 32, 32
#: Training takes so many passes over the examples, but at most so many steps.
_PASSES, _MOST_STEPS = 8, 2000
_RATE, _DECAY = 0.01, 0.03
#: Before any example, the score follows these inputs, each relative to its query's largest.
_FIRST_WEIGHTS = {"retrieval": 2.0, "degree": 0.2}
#: Where no example repeats an item, this weight of its own count ranks it if repeats are asked for.
_OWN_COUNT, _OWN_COUNT_WEIGHT = "own_count", 1.0
PADDING = np.float32(-1e30)


class Examples(NamedTuple):
    """By query: features and labels for each candidate, and whether it is one and not padding."""

    features: Singles
    labels: Singles
    is_real: np.ndarray


class Network(Saved):
    """score = w0 . x + v . relu(W x), where x ends in 1. It picks its features by name."""

    def __init__(
        self, examples: list[Examples], skipped: Sequence[str], rng: np.random.Generator
    ) -> None:
        """Minimises the softmax cross-entropy within each query. It empties `examples`."""
        varies, means = _survey(examples)
        kept = {*_FIRST_WEIGHTS, _OWN_COUNT, *compress(FEATURES, varies)} - set(skipped)
        self.names = [name for name in FEATURES if name in kept]
        self.scales = (1 / (0.3 * means[self._picked])).astype(np.float32)
        n_inputs = 2 * len(self.names) + 1
        #: The linear term is the last row.
        self.weights = np.zeros((_UNITS + 1, n_inputs), np.float32)
        self.outputs = np.zeros(_UNITS, np.float32)
        for name, weight in _FIRST_WEIGHTS.items():
            self.weights[-1, 2 * self.names.index(name) + 1] = weight
        if batches := self._batches(examples, rng):
            self._train(batches, rng)
        if not varies[FEATURES.index(_OWN_COUNT)]:
            self.weights[-1, 2 * self.names.index(_OWN_COUNT)] = _OWN_COUNT_WEIGHT

    def score(self, features: Singles) -> Singles:
        """By query and candidate."""
        units = self.weights @ self._inputs(features)
        np.maximum(units[:-1], 0, out=units[:-1])
        return (self.outputs @ units[:-1] + units[-1]).reshape(len(features), -1)

    @cached_property
    def _picked(self) -> Ids:
        return np.array(list(map(FEATURES.index, self.names)), np.int32)

    def _inputs(self, features: Singles) -> Singles:
        n_queries, n_features, width = features.shape
        inputs = np.empty((2 * len(self.names) + 1, n_queries * width), np.float32)
        kernels.squash_features(
            features.reshape(-1, width), n_features, self._picked, self.scales, inputs
        )
        inputs[-1] = 1
        return inputs

    def _batches(self, examples: list[Examples], rng: np.random.Generator) -> list[Examples]:
        """Of the inputs. The features are let go as they are used."""
        batches: list[Examples] = []
        while examples:
            features, labels, is_real = examples.pop()
            # A query with many hits counts for more, but not in proportion.
            labels = labels / np.sqrt(labels.sum(axis=1, keepdims=True))
            for rows in np.array_split(rng.permutation(len(labels)), -(-len(labels) // _BATCH)):
                batches.append(Examples(self._inputs(features[rows]), labels[rows], is_real[rows]))
        return batches

    def _train(self, batches: list[Examples], rng: np.random.Generator) -> None:
        """AdamW with a falling rate, on standardised inputs."""
        sample = np.hstack(
            [x.features[:, x.is_real.ravel()] for x in batches[:: len(batches) // 16 + 1]]
        )
        centre, spread = sample.mean(axis=1, keepdims=True), sample.std(axis=1, keepdims=True)
        is_constant = spread < 1e-6
        centre[-1], spread = 0, np.where(is_constant, np.float32(1), spread + np.float32(1e-3))
        for batch in batches:
            batch.features[:] -= centre
            batch.features[:] /= spread
        state = np.zeros((_UNITS + 1, len(centre) + 1), np.float32)
        weights, outputs = state[:, :-1], state[:-1, -1]
        weights[:-1] = (
            rng.standard_normal(weights[:-1].shape) * 0.5 / np.sqrt(len(centre)) * ~is_constant.T
        )
        weights[-1], outputs[:] = self.weights[-1] * spread[:, 0], 0.1 * rng.standard_normal(_UNITS)
        slope, first, second = np.zeros((3, *state.shape), np.float32)
        order = np.concatenate([rng.permutation(len(batches)) for _ in range(_PASSES)])[
            :_MOST_STEPS
        ]
        with stage("training the ranker", len(order)) as advance:
            for step, at in enumerate(order.tolist(), 1):
                slope[:, :-1], slope[:-1, -1] = _gradients(
                    np.ascontiguousarray(weights), outputs.copy(), batches[at]
                )
                first += 0.1 * (slope - first)
                second += 0.01 * (slope * slope - second)
                change = first / (1 - 0.9**step) / (np.sqrt(second / (1 - 0.99**step)) + 1e-8)
                state -= _RATE * (1 - step / (len(order) + 1)) * (change + _DECAY * state)
                advance()
        self.weights[:], self.outputs[:] = weights / spread.T, outputs
        self.weights[:, -1] -= self.weights @ centre[:, 0]

    def _check_state(self) -> None:
        n_units = len(check_array("the outputs", self.outputs, np.float32, (None,)))
        check_array("the scales", self.scales, np.float32, self._picked.shape)
        check_array("the weights", self.weights, np.float32, (n_units + 1, 2 * len(self.names) + 1))


def chances(scores: Singles) -> Singles:
    """The softmax of each row."""
    shares = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -60))
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def _survey(examples: list[Examples]) -> tuple[np.ndarray, np.ndarray]:
    """For each feature: whether it varies, and its mean size where it is not 0."""
    parts = [x.features[::4].transpose(1, 0, 2)[:, x.is_real[::4]] for x in examples]
    values = np.hstack([np.empty((len(FEATURES), 0), np.float32), *parts])
    varies = values.max(axis=1, initial=-np.inf) > values.min(axis=1, initial=np.inf)
    sizes = np.abs(values).sum(axis=1, dtype=np.float64) / np.maximum(
        np.count_nonzero(values, axis=1), 1
    )
    return varies, np.where(sizes > 1e-20, sizes, 1)


def _gradients(weights: Singles, outputs: Singles, batch: Examples) -> tuple[Singles, Singles]:
    inputs, labels, is_real = batch
    units = weights @ inputs
    hidden = np.maximum(units[:-1], 0, out=units[:-1])
    scores = np.where(is_real, (outputs @ hidden + units[-1]).reshape(labels.shape), PADDING)
    errors = ((chances(scores) * labels.sum(axis=1, keepdims=True) - labels) / _BATCH).ravel()
    errors[np.abs(errors) < 1e-15] = 0  # products of such numbers are subnormal, and slow
    of_outputs = hidden @ errors
    np.multiply(hidden > 0, errors, out=hidden)
    units[-1] = errors
    of_weights = units @ inputs.T
    of_weights[:-1] *= outputs[:, None]
    return of_weights, of_outputs
