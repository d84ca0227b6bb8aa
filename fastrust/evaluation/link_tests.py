"""What both link experiments measure: links against kinds of non-link, and among all targets."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import digamma
from sklearn.metrics import average_precision_score

from .._compute.contract import Counts, Doubles, Ids
from .._compute.grouping import offsets_from, run_positions, sorted_set
from .._core.checks import check_count
from .comparison import Outcome
from .metrics import auc, paired
from .plots import Scored

NEGATIVES = ("uniform", "hard", "historical")
#: Ranks are taken for as many queries as fit in so many pairs, within these bounds. If the fewest
#: do not fit, the targets that no heuristic favours are sampled.
_RANKED_PAIRS, _FEWEST_QUERIES, _MOST_QUERIES = 3_000_000, 300, 2000
_SAMPLED_QUERIES, _SAMPLED_TARGETS = 1000, 1000


def link_metrics(is_link: ArrayLike, scores: ArrayLike, k: int = 100) -> dict[str, float]:
    """AUC, average precision, and the share of links among the best `k`. Ties share their places.

    >>> link_metrics([True, False, True, False], [3, 2, 2, 0], k=2)["precision_at_2"]
    0.75
    """
    truth, scores = paired(is_link, np.asarray(scores, float))
    truth = truth > 0
    n_best = min(check_count("k", k), len(scores))
    bar = np.partition(scores, -n_best)[-n_best]
    above = scores > bar
    hits = truth[above].sum() + (n_best - above.sum()) * truth[scores == bar].mean()
    return {
        "auc": auc(truth, scores),
        "average_precision": float(average_precision_score(truth, scores)),
        f"precision_at_{k}": float(hits / n_best),
    }


class Asked(NamedTuple):
    """Pairs of node numbers, and when they are asked about."""

    sources: Ids
    targets: Ids
    times: Doubles | None = None

    def take(self, rows: NDArray[np.integer] | NDArray[np.bool_]) -> "Asked":
        times = None if self.times is None else self.times[rows]
        return Asked(self.sources[rows], self.targets[rows], times)


#: By name, the scores of one model or of each heuristic. The flag asks for joint scores.
Scorer = Callable[[Asked, bool], Mapping[str, Doubles]]


class Contest(NamedTuple):
    """Some links, each to be ranked among the other targets that its source could have had."""

    links: Asked
    rivals: Asked
    #: Where each link's rivals start, and how many targets each rival stands for.
    offsets: Counts
    weights: Doubles
    is_exact: bool

    @classmethod
    def of(
        cls,
        links: Asked,
        targets: Ids,
        favourites: Callable[[Asked], tuple[Counts, Ids]],
        is_open: Callable[[Asked], NDArray[np.bool_]],
        rng: np.random.Generator,
    ) -> "Contest":
        """`favourites` are the positions of links, and the targets that heuristics put first."""
        is_exact = _FEWEST_QUERIES * len(targets) <= _RANKED_PAIRS
        n_queries = (
            min(_RANKED_PAIRS // len(targets), _MOST_QUERIES) if is_exact else _SAMPLED_QUERIES
        )
        links = links.take(np.sort(rng.permutation(len(links.sources))[:n_queries]))
        drawn = targets if is_exact else np.sort(rng.choice(targets, _SAMPLED_TARGETS, False))
        keys = (np.arange(len(links.sources))[:, None] << 32 | drawn).ravel()
        weights = np.ones(len(keys))
        if not is_exact:
            queries, listed = favourites(links)
            keys = sorted_set(np.r_[keys, listed := queries << 32 | listed])
            weights = np.where(np.isin(keys, listed), 1, len(targets) / len(drawn))
        rivals = links.take(keys >> 32)._replace(targets=keys.astype(np.int32))
        kept = is_open(rivals)
        offsets = offsets_from(np.bincount(keys[kept] >> 32, minlength=len(links.sources)))
        return cls(links, rivals.take(kept), offsets, weights[kept], is_exact)

    def places(self, own: Doubles, others: Doubles) -> tuple[Doubles, Doubles]:
        """For each link, how many targets are ahead of it, and how many tie with it."""
        own = own.repeat(np.diff(self.offsets))
        ahead, tied = (np.r_[0, (x * self.weights).cumsum()] for x in (others > own, others == own))
        return np.diff(ahead[self.offsets]), np.diff(tied[self.offsets])

    def describe(self, what: str) -> str:
        among = "all targets"
        if not self.is_exact:
            among += f", estimated from the heuristics' favourites and {_SAMPLED_TARGETS:,} others"
        return f"mrr and hits, of {len(self.links.sources):,} {what} among {among}"


class LinkTest(NamedTuple):
    links: Asked
    #: By kind. The first kind's metrics go without its name.
    non_links: Mapping[str, Asked]
    contest: Contest
    #: Of the contest's links, those whose ends had never met, if some may have.
    is_new: NDArray[np.bool_] | None = None
    #: Hard non-links may have been drawn for only the first so many links.
    n_hard: int | None = None

    def outcomes(self, score: Scorer, k: int) -> dict[str, Outcome]:
        own, others = score(self.contest.links, False), score(self.contest.rivals, False)
        metrics = {
            name: self._by_rank(*self.contest.places(own[name], others[name]), k) for name in own
        }
        curves, first = {}, next(iter(self.non_links))
        by_joint = {x: score(self.links, x) for x in {y == "historical" for y in self.non_links}}
        for kind in sorted(self.non_links, key=lambda x: x == first):
            joint = kind == "historical"  # those pairs are of other sources
            for name, negative in score(self.non_links[kind], joint).items():
                positive = by_joint[joint][name][: self.n_hard if kind == "hard" else None]
                scores = np.r_[positive, negative]
                truth = np.arange(len(scores)) < len(positive)
                found = link_metrics(truth, scores, k)
                if kind == first:
                    metrics[name] |= found
                    curves[name] = Scored(truth, scores)
                elif len(negative):
                    metrics[name] |= {f"{x}_{kind}": found[x] for x in ("auc", "average_precision")}
        return {name: Outcome(metrics[name], curves[name]) for name in metrics}

    def _by_rank(self, ahead: Doubles, tied: Doubles, k: int) -> dict[str, float]:
        """Means over the places that a link could take, if ties were broken at random."""
        metrics = {"mrr": (digamma(ahead + tied + 2) - digamma(ahead + 1)) / (tied + 1)}
        metrics |= {f"hits_at_{n}": ((n - ahead) / (tied + 1)).clip(0, 1) for n in sorted({10, k})}
        if self.is_new is not None:
            for kind, rows in (("new", self.is_new), ("repeated", ~self.is_new)):
                metrics |= {f"{x}_{kind}": metrics[x][rows] for x in ("mrr", "hits_at_10")}
        return {name: float(x.mean()) if len(x) else np.nan for name, x in metrics.items()}


def best_of(outcomes: Mapping[str, Outcome]) -> tuple[Outcome, dict[str, str]]:
    """Each metric at its best, with the best AUC's curve; and who leads in the main ones."""
    metrics = next(iter(outcomes.values())).metrics
    names = {x: max(outcomes, key=lambda name: outcomes[name].metrics[x]) for x in metrics}
    best = {metric: outcomes[name].metrics[metric] for metric, name in names.items()}
    return Outcome(best, outcomes[names["auc"]].detail), {
        x: name for x, name in names.items() if x.startswith(("mrr", "auc"))
    }


def at_chance(asked: Asked, joint: bool) -> dict[str, Doubles]:
    return {"chance": np.zeros(len(asked.sources))}


def draw_from(queries: Counts, n_draws: int, rng: np.random.Generator) -> Counts:
    """Up to `n_draws` random rows of each query."""
    order = np.argsort(queries + rng.random(len(queries)))
    return np.sort(order[run_positions(0, np.bincount(queries)) < n_draws])


def describe_negatives(kinds: Mapping[str, str], n_each: int, what: str) -> dict[str, str]:
    """`kinds` says how each is drawn."""
    (first, how), *others = kinds.items()
    plain = f"{first}, unless a metric names a kind: up to {n_each} for each {what}, drawn {how}"
    return {"non_links": plain} | {f"{kind}_non_links": f"drawn {how}" for kind, how in others}
