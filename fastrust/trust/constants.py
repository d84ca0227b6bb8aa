"""The constants within the trust features. A model saves its own, so these may be tuned."""

from dataclasses import dataclass, field

from .._core.checks import check_count
from .._core.saved import Saved


@dataclass
class EvidenceConstants(Saved):
    #: Rounds of fitting the rater and ratee effects, and the ridge on them.
    sweeps: int = 4
    ridge: float = 0.5
    #: Added to the count of accounts on which two raters are compared.
    shrinkage: float = 3.0
    #: How many of a hub's ratings are consulted.
    reach: int = 256
    #: The share of trust that an account starts from.
    prior_trust: float = 0.8
    #: So many times far beyond the others are taken for mistakes.
    max_strays: int = 20

    def _check_state(self) -> None:
        check_count("reach", self.reach)
        check_count("max_strays", self.max_strays, 0)
        if check_count("sweeps", self.sweeps) > 100:
            raise ValueError("the effects have too many sweeps")


@dataclass
class HistoryConstants(Saved):
    #: Of the counts named just_now, lately and this_season, as shares of the history's span.
    half_lives: list[float] = field(default_factory=lambda: [1 / 2048, 1 / 256, 1 / 16])
    #: The share of trust that an account starts from.
    prior_trust: float = 0.8
    #: So many times far beyond the others are taken for mistakes.
    max_strays: int = 20

    def _check_state(self) -> None:
        check_count("max_strays", self.max_strays, 0)
        if [type(half_life) for half_life in self.half_lives] != [float] * 3:
            raise ValueError("there must be three half-lives")
