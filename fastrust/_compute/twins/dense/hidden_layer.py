import numpy as np

from ...contract import Floats
from .._jit import register


@register
def hidden_layer(
    x: Floats, weights: Floats, biases: Floats, scales: Floats, hidden: Floats
) -> None:
    # Plain NumPy: its tanh is vectorised and numba's is not. sigmoid(z) - 1/2 = tanh(z / 2) / 2.
    np.matmul(x, weights / 2, out=hidden)
    hidden += biases / 2
    np.tanh(hidden, out=hidden)
    hidden *= scales[:, None] / 2
