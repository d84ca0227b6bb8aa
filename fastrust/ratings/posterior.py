"""What is kept of a chain: its mean prediction at low rank, and each row's uncertainty."""

from copy import copy
from typing import Self

import numpy as np

from .._compute.contract import Singles
from .._core.checks import check_array
from .._core.locking import Transaction
from .._core.saved import Saved
from .._lists.rows import with_bias
from .._lists.svd import gram, multiply
from .folding import Change

_DRAWS_PER_MERGE = 5


class MeanProduct:
    """The running mean of U V' and of the biases, in memory that does not grow with the draws.

    Draws are set side by side and cut back to `rank` by an SVD of their product. Rows are weighted
    by their number of entries, so that what is cut matters least where ratings are asked for.
    """

    def __init__(self, counts: list[np.ndarray], n_factors: int, rank: int) -> None:
        self.rank, self.used, self.n_draws = rank, 0, 0
        self.roots = [np.sqrt(count + 1, dtype=np.float32)[:, None] for count in counts]
        width = rank + _DRAWS_PER_MERGE * n_factors
        self.stacks = [np.zeros((len(count), width), np.float32) for count in counts]
        self.biases = [np.zeros(len(count)) for count in counts]

    def add(self, *sides: Singles) -> None:
        n_factors = sides[0].shape[1] - 1
        if self.used + n_factors > self.stacks[0].shape[1]:
            self._compress()
        for vectors, stack, root, biases in zip(
            sides, self.stacks, self.roots, self.biases, strict=True
        ):
            np.multiply(vectors[:, :-1], root, out=stack[:, self.used : self.used + n_factors])
            biases += vectors[:, -1]
        self.used += n_factors
        self.n_draws += 1

    def vectors(self) -> tuple[Singles, Singles]:
        self._compress()
        users, items = (
            with_bias(stack[:, : self.used] / (root * self.n_draws**0.5), biases / self.n_draws)
            for stack, root, biases in zip(self.stacks, self.roots, self.biases, strict=True)
        )
        return users, items

    def _compress(self) -> None:
        left, right = (stack[:, : self.used] for stack in self.stacks)
        left_gram, right_gram = gram(left), gram(right)
        jitter = 1e-6 * np.trace(left_gram) + 1e-30
        root = np.linalg.cholesky(left_gram + jitter * np.eye(self.used))
        squares, axes = np.linalg.eigh(root.T @ right_gram @ root)
        squares, axes = squares[::-1][: self.rank], axes[:, ::-1][:, : self.rank]
        # right @ root @ axes is the right singular vectors times their values. Each side takes
        # the root of the values.
        sound = np.where(squares > max(1e-6 * squares[0], 0), squares, np.inf)
        onto_right = root @ axes * sound**-0.25
        multiply(left, right_gram @ onto_right * sound**-0.5)
        multiply(right, onto_right)
        self.used = len(squares)


def effect_on_ratings(deviations: Singles, others: Singles, shares: Singles) -> Singles:
    """The mean square by which each row's deviation moves a rating, over columns in `shares`."""
    design = with_bias(others[:, :-1], 1) * np.sqrt(shares)[:, None]
    return np.einsum("ij,ij->i", deviations @ (design.T @ design), deviations)


class RowVariances(Saved):
    """What the doubt about each user, or item, adds to a rating's variance. Unseen ids are last."""

    def __init__(self, variances: Singles, spread: float, counts: np.ndarray) -> None:
        """`spread` is the variance between rows, which an unseen one has on top of its own."""
        unseen = max(spread + variances.mean(), variances.max())
        self.variances = np.append(variances, unseen).astype(np.float32)
        #: The precision that one rating typically adds.
        self.gain = float(np.median((1 / variances - 1 / unseen) / np.maximum(counts, 1)))

    def updated(self, n_rows: int, change: Change, edit: Transaction) -> Self:
        result = copy(self)
        result.variances = edit.grown(self.variances, n_rows + 1)
        before, added = result.variances[change.codes], np.maximum(change.added_weights(), 0)
        edit.write(result.variances, change.codes, before / (1 + self.gain * added * before))
        return result

    def _check_state(self) -> None:
        check_array("variances", self.variances, np.float32, (None,))
