import numpy as np

from ...contract import Counts, Ids, Singles
from .._jit import helper, twin


@helper
def _walk(offsets: Counts, node: int, reach: int) -> range:
    return range(np.uint64(offsets[node]), np.uint64(min(offsets[node + 1], offsets[node] + reach)))


@twin
def sum_agreement(
    given_offsets: Counts,
    ratees: Ids,
    given: Singles,
    received_offsets: Counts,
    raters: Ids,
    received: Singles,
    reach: int,
    shrinkage: float,
    sources: Ids,
    targets: Ids,
    table: Singles,
    marked: Counts,
    opinions: Singles,
    start: int,
    stop: int,
) -> None:
    tallies = table.reshape(-1).view(np.complex64)  # product and overlap in one addition
    one = np.float32(1)
    for pair in range(start, stop):
        source = sources[pair]
        if marked[0] != source + 1:
            if marked[0]:
                for out in _walk(given_offsets, marked[0] - 1, reach):
                    for slot in _walk(received_offsets, ratees[out], reach):
                        tallies[np.uint32(raters[slot])] = 0
            for out in _walk(given_offsets, source, reach):
                own = given[out]
                for slot in _walk(received_offsets, ratees[out], reach):
                    tallies[np.uint32(raters[slot])] += complex(own * received[slot], one)
            tallies[source] = 0
            marked[0] = source + 1
        opinion = strength = peer_opinion = peers = np.float32(0)
        for slot in _walk(received_offsets, targets[pair], reach):
            tally = tallies[np.uint32(raters[slot])]
            shrunk = one / (tally.imag + np.float32(shrinkage))
            agreement, closeness = tally.real * shrunk, tally.imag * shrunk
            opinion += agreement * received[slot]
            strength += abs(agreement)
            peer_opinion += closeness * received[slot]
            peers += closeness
        opinions[pair, 0], opinions[pair, 1] = opinion, strength
        opinions[pair, 2], opinions[pair, 3] = peer_opinion, peers
