"""Accounts by the distrust that they can expect."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from .._compute import stage
from .._compute.contract import Doubles, Ids
from ..graph.measures import ratio

_PANEL = 12


def rank_accounts(
    score: Callable[[Ids, Ids], Doubles],
    accounts: Ids,
    ids: pd.Series,
    raters: Ids,
    ratees: Ids,
    signs: NDArray[np.int8],
) -> pd.DataFrame:
    """Risk is the mean chance of distrust from one panel of raters, spread evenly over `raters`.

    One panel for all makes accounts comparable, whoever happened to rate them.
    """
    panel = raters[np.linspace(0, len(raters) - 1, 2 * _PANEL + 1)[1::2].astype(int)]
    total, votes = np.zeros(len(accounts)), np.zeros(len(accounts))
    with stage("ranking accounts", _PANEL) as advance:
        for rater in panel:
            is_other = accounts != rater
            total += expit(-score(np.full_like(accounts, rater), accounts)) * is_other
            votes += is_other
            advance()
    size = int(accounts.max()) + 1
    trust, distrust = (np.bincount(ratees[signs == x], minlength=size)[accounts] for x in (1, -1))
    table = pd.DataFrame(
        {
            "node": ids,
            "risk": ratio(total, votes),
            "distrust_received": distrust,
            "trust_received": trust,
            "distrust_share": ratio(distrust, trust + distrust),
        }
    )
    return table.sort_values("risk", ascending=False, kind="stable", ignore_index=True)
