"""The twin of csrc/recommend/squash.hpp."""

import numpy as np

from ...contract import Ids, Singles
from .._jit import twin


@twin
def squash_features(
    features: Singles, n_features: int, picked: Ids, scales: Singles, inputs: Singles
) -> None:
    width = features.shape[1]
    shifted = np.empty(width, np.float32)
    bits, sizes = shifted.view(np.int32), features.view(np.int32)
    for query in range(len(features) // n_features):
        for at in range(len(picked)):
            row, scale = query * n_features + picked[at], scales[at]
            values, own_sizes, largest_bits = features[row], sizes[row], np.int32(0)
            squashed = inputs[2 * at, query * width : (query + 1) * width]
            relative = inputs[2 * at + 1, query * width : (query + 1) * width]
            for slot in range(width):
                shifted[slot] = np.float32(1) + abs(values[slot]) * scale
                largest_bits = max(largest_bits, np.int32(own_sizes[slot] & 0x7FFFFFFF))
            for slot in range(width):
                size = np.float32(np.int32(bits[slot] - (127 << 23))) * np.float32(2.0**-23)
                squashed[slot] = np.copysign(size, values[slot])
            bits[0] = largest_bits
            inverse = np.float32(1) / (shifted[0] + np.float32(1e-12))
            for slot in range(width):
                relative[slot] = values[slot] * inverse
