"""Training many small back-propagation nets together."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .._compute import Scratch, even_blocks, kernels, run_blocks, serial_blas
from .._compute.contract import Doubles, Singles
from .._core.checks import check_array, check_between, check_count, check_memory
from .._core.saved import Saved

_ROW_TILE, _UNIT_TILE, _CHUNK_ROWS = 12, 16, 96  # as in csrc/links/backprop.hpp
_PRODUCTS_PER_BLOCK = 2e8
_MAX_PARAMETERS = 2**22
_BLOCK_UNITS = 2**17


class Training(NamedTuple):
    n_hidden: int
    positive_weight: float
    learning_rate: float
    max_iter: int
    n_starts: int
    tol: float

    def checked(self) -> Self:
        n_hidden, max_iter, n_starts = (
            check_count(name, getattr(self, name)) for name in ("n_hidden", "max_iter", "n_starts")
        )
        check_memory(f"a schedule of {max_iter:,} steps", 32 * max_iter, "lower max_iter")
        for name in ("positive_weight", "learning_rate"):
            check_between(name, getattr(self, name), 0)
        if self.tol != 0:
            check_between("tol", self.tol, 0)
        return self._replace(n_hidden=n_hidden, max_iter=max_iter, n_starts=n_starts)


class Nets(Saved):
    """A net of one logistic hidden layer for each column of 0/1 targets: the best of its starts.

    A hidden unit is held as tanh(z / 2), which is 2 sigmoid(z) - 1. The last of its input weights
    is its bias.
    """

    @serial_blas()
    def __init__(
        self,
        x: NDArray[np.floating],
        targets: NDArray[np.bool_],
        row_weights: Doubles,
        training: Training,
        rng: np.random.Generator,
    ) -> None:
        training = training.checked()
        (n_rows, n_inputs), n_hidden, n_nets = x.shape, training.n_hidden, targets.shape[1]
        inputs = np.zeros((n_rows + -n_rows % _ROW_TILE, n_inputs + 1), np.float32)
        inputs[:n_rows, :-1], inputs[:, -1] = x, 1
        units = n_hidden + -n_hidden % _UNIT_TILE
        check_memory(
            f"training {n_nets:,} x {training.n_starts:,} nets of {n_inputs:,} inputs and "
            f"{n_hidden:,} units",
            units * ((n_inputs + 2) * (28 * training.n_starts + 12 * n_nets) + 4 * _CHUNK_ROWS),
            "use fewer hidden units, starts or targets",
        )
        step = max(_MAX_PARAMETERS // (training.n_starts * (n_inputs + 2) * units), 1)
        batches = [
            _train(inputs, targets[:, first : first + step].T, row_weights, units, training, rng)
            for first in range(0, n_nets, step)
        ]
        parameters, self.errors, self.n_iterations = map(np.concatenate, zip(*batches, strict=True))
        if not np.isfinite(parameters).all():
            raise ValueError("training overflowed: scale the features or lower learning_rate")
        layers = parameters[:, :-_UNIT_TILE].reshape(len(parameters), -1, units)[..., :n_hidden]
        self.hidden_weights, self.output_weights = layers[:, :-1].copy(), layers[:, -1].copy()
        self.output_biases = parameters[:, -_UNIT_TILE].copy()

    @serial_blas()
    def logits(self, x: NDArray[np.floating], column: int) -> Doubles:
        layer = np.vstack([self.hidden_weights[column], self.output_weights[column]])
        if layer.shape[0] != x.shape[1] + 2:
            raise ValueError("the nets were trained on another number of features")
        padded = np.zeros((len(layer), layer.shape[1] + -layer.shape[1] % _UNIT_TILE))
        padded[:, : layer.shape[1]] = layer
        logits = np.empty(len(x))

        def fill(start: int, stop: int) -> None:
            rows = np.ascontiguousarray(x[start:stop], np.float64)
            hidden, scales = np.empty((len(rows), padded.shape[1])), np.full(len(rows), 2.0)
            kernels.hidden_layer(rows, padded[:-2], padded[-2], scales, hidden)  # tanh(sum / 2)
            logits[start:stop] = hidden @ padded[-1] + self.output_biases[column]

        run_blocks(fill, even_blocks(len(x), _BLOCK_UNITS // padded.shape[1]))
        return logits

    def check_shape(self, n_inputs: int, n_nets: int) -> None:
        layers = check_array(
            "the hidden weights", self.hidden_weights, np.float32, (n_nets, n_inputs + 1, None)
        )
        check_array(
            "the output weights", self.output_weights, np.float32, (n_nets, layers.shape[2])
        )
        check_array("the output biases", self.output_biases, np.float32, (n_nets,))
        check_array("the errors", self.errors, np.float64, (n_nets,))


def _train(
    inputs: Singles,
    labels: NDArray[np.bool_],
    row_weights: Doubles,
    units: int,
    training: Training,
    rng: np.random.Generator,
) -> tuple[Singles, Doubles, NDArray[np.int64]]:
    """For each row of labels, the parameters, error and iterations of its start of least error."""
    (n_columns, n_rows), n_starts = labels.shape, training.n_starts
    targets, weights = np.zeros((2, n_columns, len(inputs)), np.float32)
    targets[:, :n_rows] = labels
    weighted = np.where(labels, training.positive_weight, 1.0) * row_weights
    weights[:, :n_rows] = weighted / weighted.sum(axis=1, keepdims=True)

    n_nets, n_inputs = n_columns * n_starts, inputs.shape[1]
    live = (np.arange(units) < training.n_hidden).astype(np.float32)
    layers = rng.uniform(-1, 1, (n_nets, n_inputs + 1, units)) * live
    layers[:, :-1] *= np.sqrt(6 / (n_inputs + training.n_hidden))
    layers[:, -1] /= np.sqrt(training.n_hidden)
    parameters, means, squares = np.zeros((3, n_nets, layers[0].size + _UNIT_TILE), np.float32)
    parameters[:, :-_UNIT_TILE] = layers.reshape(n_nets, -1)
    errors, stopped_at = np.full(n_nets, np.inf), np.full(n_nets, -1, np.int64)

    steps = np.arange(1, training.max_iter + 1)
    debiased = training.learning_rate * np.sqrt(1 - 0.999**steps) / (1 - 0.9**steps)  # as Adam's
    rates = debiased.astype(np.float32)
    per_block = max(int(_PRODUCTS_PER_BLOCK / (len(inputs) * (n_inputs + 8) * units)), 1)
    for first in range(0, training.max_iter + 1, per_block):
        run_blocks(
            kernels.train_nets,
            even_blocks(n_nets, per_block // training.max_iter),
            inputs,
            targets,
            weights,
            live,
            n_starts,
            rates,
            float(training.tol),
            first,
            min(first + per_block, training.max_iter + 1),
            Scratch(_CHUNK_ROWS * units + parameters.shape[1] + _UNIT_TILE, np.float32),
            parameters,
            means,
            squares,
            errors,
            stopped_at,
        )
        if stopped_at.min() >= 0:
            break
    best = errors.reshape(n_columns, n_starts).argmin(axis=1) + n_starts * np.arange(n_columns)
    return parameters[best], errors[best], stopped_at[best]
