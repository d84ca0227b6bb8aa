"""Accounts by the distrust that they can expect."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from .._compute import stage
from .._compute.contract import Doubles, Ids
from ..data.ids import id_table
from ..graph.measures import ratio

_PANEL = 12


def rank_accounts(
    score: Callable[[Ids, Ids], Doubles],
    accounts: Ids,
    ids: np.ndarray,
    raters: Ids,
    ratees: Ids,
    signs: NDArray[np.int8],
) -> pd.DataFrame:
    """Risk is the mean chance of distrust from one panel of raters, spread evenly over `raters`.

    One panel for all makes accounts comparable, whoever happened to rate them.
    """
    panel = raters[np.linspace(0, len(raters) - 1, 2 * _PANEL + 1)[1::2].astype(int)]
    with stage("ranking accounts"):  # in one call, which describes each fold of the graph once
        scores = score(np.repeat(panel, len(accounts)), np.tile(accounts, _PANEL))
    is_other = accounts != panel[:, None]
    total = (expit(-scores.reshape(is_other.shape)) * is_other).sum(axis=0)
    size = int(accounts.max()) + 1
    trust, distrust = (np.bincount(ratees[signs == x], minlength=size)[accounts] for x in (1, -1))
    table = id_table(
        node=ids,
        risk=ratio(total, is_other.sum(axis=0)),
        distrust_received=distrust,
        trust_received=trust,
        distrust_share=ratio(distrust, trust + distrust),
    )
    return table.sort_values("risk", ascending=False, kind="stable", ignore_index=True)
