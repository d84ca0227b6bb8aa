"""The random layer of an extreme learning machine, applied a cache-sized block at a time."""

import math
from copy import copy
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .._compute import Scratch, even_blocks, kernels, run_blocks, serial_blas, sum_blocks
from .._compute.contract import Doubles, Floats
from .._core.checks import check_array
from .._core.saved import Saved

_TILE_ROWS = 1024
_BLOCK_ROWS = 4 * _TILE_ROWS
#: Mean squares of the scaled features, which are 1 at first.
_TOO_WIDE, _TOO_NARROW = 4, 1 / 16


class HiddenLayer(Saved):
    """H = sigmoid(X W + b) - 1/2, and a last unit that is always 1. It keeps X's float type."""

    def __init__(self, n_features: int, n_hidden: int, rng: np.random.Generator) -> None:
        self.weights = rng.uniform(-1, 1, (n_features, n_hidden))
        self.biases = rng.uniform(-0.6, 0.6, n_hidden)
        self.center = np.zeros(n_features)
        #: What the weights of each feature have been divided by.
        self.spread = np.ones(n_features)

    def standardised(self, mean: Doubles, variance: Doubles) -> Self:
        """The same draws, for features of these moments. A constant's deviation counts as 1."""
        layer = copy(self)
        layer.center = mean
        layer.spread = np.sqrt(np.where(variance > 0, variance, 1)) * self._damping
        layer.weights = self.weights * self.spread[:, None] / layer.spread[:, None]
        return layer

    def suits(self, mean: Doubles, variance: Doubles) -> bool:
        """Whether such features neither saturate the units nor leave them nearly linear."""
        sizes = (variance + (mean - self.center) ** 2) / (self.spread / self._damping) ** 2
        varying = sizes[variance > 0]
        is_narrow = len(varying) and np.median(varying) < _TOO_NARROW
        return bool(sizes.mean() < _TOO_WIDE and not is_narrow)

    @property
    def _damping(self) -> float:
        """Beyond 16 features, uniform weights would drive most units into saturation."""
        return max(1, math.sqrt(len(self.center) / 16))

    @property
    def n_hidden(self) -> int:
        return len(self.biases)

    def normal_equations(
        self, X: Floats, rows: NDArray[np.intp], weights: Doubles, targets: Doubles | None = None
    ) -> tuple[Doubles, Doubles]:
        """H'WH and H'WY over the given rows, from one symmetric product of [H Y]."""
        units = self.n_hidden + 1
        width = units + (0 if targets is None else targets.shape[1])
        padded = self._padded(X.dtype, width)

        def gram_of(buffer: Floats, start: int, stop: int) -> Floats:
            gram = np.zeros((buffer.shape[1],) * 2)
            for first in range(start, stop, _TILE_ROWS):
                tile = rows[first : min(first + _TILE_ROWS, stop)]
                roots = np.sqrt(weights.take(tile)).astype(X.dtype)
                hidden = self._activate(X.take(tile, 0), roots, padded, buffer)
                if targets is not None:
                    hidden[:, units:width] = targets[tile] * roots[:, None]
                gram += hidden.T @ hidden
            return gram

        buffer = Scratch((min(len(rows), _TILE_ROWS), len(padded[1])), X.dtype)
        total = np.zeros((len(padded[1]),) * 2)
        total += sum_blocks(gram_of, even_blocks(len(rows), _BLOCK_ROWS), buffer)
        return total[:units, :units], total[:units, units:width]

    @serial_blas()
    def outputs(self, X: Floats, beta: Doubles) -> Doubles:
        """H beta."""
        padded = self._padded(X.dtype, len(beta))
        outputs = np.empty((len(X), beta.shape[1]))

        def fill(buffer: Floats, start: int, stop: int) -> None:
            hidden = self._activate(X[start:stop], np.ones(stop - start, X.dtype), padded, buffer)
            outputs[start:stop] = hidden[:, : len(beta)] @ beta

        buffer = Scratch((min(len(X), _TILE_ROWS), len(padded[1])), X.dtype)
        run_blocks(fill, even_blocks(len(X), _TILE_ROWS), buffer)
        return outputs

    def _activate(
        self, X: Floats, scales: Floats, padded: tuple[Floats, Floats], buffer: Floats
    ) -> Floats:
        hidden = buffer[: len(X)]
        centred = np.subtract(X, self.center.astype(X.dtype), order="C")
        kernels.hidden_layer(centred, *padded, scales, hidden)
        hidden[:, self.n_hidden] = scales
        return hidden

    def _padded(self, dtype: np.dtype, width: int) -> tuple[Floats, Floats]:
        """W and b with idle units added, up to the kernel's next multiple of 16."""
        padded = np.zeros((len(self.weights) + 1, -(-width // 16) * 16), dtype)
        padded[:-1, : self.n_hidden], padded[-1, : self.n_hidden] = self.weights, self.biases
        return padded[:-1], padded[-1]

    def _check_state(self) -> None:
        check_array("the biases", self.biases, np.float64, (None,))
        check_array("the centre", self.center, np.float64, (None,))
        check_array("the weights", self.weights, np.float64, (len(self.center), self.n_hidden))
