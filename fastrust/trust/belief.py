"""Loopy belief propagation over binary variables joined in threes."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from .._compute.contract import Doubles

#: The states of a factor's three variables, in the order of its table.
STATES = np.array(list(np.ndindex(2, 2, 2)))
_CERTAIN = 30.0


class Beliefs:
    """Sum-product messages, as log-odds, between variables and factors of three.

    `members` is (3, n_factors), and `kinds` picks each factor's row of a table of 8 log-potentials.
    Without loops the marginals converge to the exact ones.
    """

    def __init__(self, members: NDArray[np.integer], kinds: NDArray[np.integer]) -> None:
        self.members, self.kinds = members, kinds
        self.messages = np.zeros(members.shape)

    def propagate(self, fields: Doubles, tables: Doubles, n_steps: int) -> Doubles:
        """Each variable's log-odds, given its own field. Messages carry over between calls."""
        potentials = np.exp(tables - tables.max(axis=1, keepdims=True)).T[:, self.kinds]
        for step in range(n_steps):
            chances = self._cavities(fields)
            for place in range(3):
                fresh = message(potentials, chances, place)
                self.messages[place] = (self.messages[place] + fresh) / 2 if step else fresh
        return self._totals(fields)

    def state_counts(self, fields: Doubles, tables: Doubles) -> Doubles:
        """How many factors of each kind are expected in each state."""
        chances = self._cavities(fields)
        joint = np.exp(tables).T[:, self.kinds]
        for place in range(3):
            joint *= np.where(STATES[:, [place]], chances[place], 1 - chances[place])
        joint /= joint.sum(axis=0)
        return np.array([np.bincount(self.kinds, share, len(tables)) for share in joint], float).T

    def _totals(self, fields: Doubles) -> Doubles:
        return fields + np.bincount(self.members.ravel(), self.messages.ravel(), len(fields))

    def _cavities(self, fields: Doubles) -> Doubles:
        """Each member's chance of state 1, leaving out what this factor told it."""
        return expit(
            np.clip(self._totals(fields)[self.members] - self.messages, -_CERTAIN, _CERTAIN)
        )


def message(potentials: Doubles, chances: Doubles, place: int) -> Doubles:
    """What factors, (8, n) potentials, tell their member at `place` given the others' chances."""
    table = np.moveaxis(potentials.reshape(2, 2, 2, -1), place, 0)
    first, second = (chances[other] for other in range(3) if other != place)
    by_first = table[:, :, 0] + (table[:, :, 1] - table[:, :, 0]) * second
    zero, one = by_first[:, 0] + (by_first[:, 1] - by_first[:, 0]) * first
    return np.log(one / zero)


def clamped(fields: Doubles, signs: NDArray[np.int8]) -> Doubles:
    """Fields that fix each variable whose sign is known."""
    return np.where(signs == 0, fields, 1e3 * signs)
