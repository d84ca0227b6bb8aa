"""Trees on a few groups of features that may matter a great deal, or not at all, among many others.

A useless attribute is not harmless: trees use it to tell accounts apart, and learn them by heart.
So trial trees decide which groups stay. And as a tree sees only a share of the features, two groups
that matter together seldom meet in one. So another run of trees sees the groups alone.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from .._compute.contract import Doubles, Ids
from .boosting import BoostingParameters, Examples, boost, grow
from .forest import Forest

#: A group stays if shuffling it raises the held-out loss by so many standard errors.
_MIN_SCORE = 2.5
#: With fewer held-out rows of either label than this, nothing can be told, and every group stays.
_MIN_ROWS = 10
#: The groups go first if on their own they come within this factor of the loss with all features.
_NEARLY = 1.02
_OWN_RUN = BoostingParameters(n_trees=100, rate=0.1, n_leaves=12, feature_share=1.0)


def boost_screened(
    examples: Examples,
    groups: Mapping[str, Sequence[str]],
    parameters: BoostingParameters,
    rng: np.random.Generator,
    held_out: NDArray[np.bool_],
    clusters: Sequence[Ids],
) -> Forest:
    """As `boost`. Each of `clusters` groups rows that are not independent, as a node does."""
    [trial_rng] = rng.spawn(1)
    names = [name for group in groups.values() for name in group]
    sides = [examples.y[rows] == label for rows in (held_out, ~held_out) for label in (False, True)]
    groups_lead = False
    if min(map(np.count_nonzero, sides)) >= _MIN_ROWS:
        train, test = examples.take(~held_out), examples.take(held_out)
        trial = grow(train, parameters, trial_rng, test)
        train_again, test_again = (x.after(trial).with_only(names) for x in (train, test))
        trial += grow(train_again, _OWN_RUN, trial_rng, test_again)
        score = _shuffling_score(trial, test, [x[held_out] for x in clusters], trial_rng)
        useless = _useless(groups, score)
        examples = examples.with_only([name for name in examples.names if name not in useless])
        if names := [name for name in names if name not in useless]:
            alone = grow(train.with_only(names), _OWN_RUN, trial_rng, test.with_only(names))
            loss_alone, loss = (
                _losses(test, x.score(test.columns())).sum() for x in (alone, trial)
            )
            groups_lead = loss_alone < _NEARLY * loss
    if groups_lead:  # other features would only add noise before them
        first = boost(examples.with_only(names), _OWN_RUN, rng)
        return boost(examples.after(first), parameters, rng) + first
    forest = boost(examples, parameters, rng)
    return (
        forest + boost(examples.after(forest).with_only(names), _OWN_RUN, rng) if names else forest
    )


def _losses(examples: Examples, scores: Doubles) -> Doubles:
    log_odds = scores if examples.offsets is None else scores + examples.offsets
    return examples.weights * np.logaddexp(0, np.where(examples.y, -log_odds, log_odds))


def _shuffling_score(
    forest: Forest, test: Examples, clusters: Sequence[Ids], rng: np.random.Generator
) -> Callable[[Sequence[str]], float]:
    """By how many standard errors the loss rises if some features are shuffled among the rows."""
    columns = test.columns()
    clusters = [np.arange(len(test.y), dtype=np.int32), *clusters]

    def losses(shuffled: Sequence[str]) -> Doubles:
        order = rng.permutation(len(test.y))
        return _losses(
            test, forest.score(columns | {name: columns[name][order] for name in shuffled})
        )

    usual = losses(())

    def score(shuffled: Sequence[str]) -> float:
        rise = losses(shuffled) - usual
        variance = max((np.bincount(x, rise - rise.mean()) ** 2).sum() for x in clusters)
        return float(rise.sum() / (np.sqrt(variance) or 1))

    return score


def _useless(
    groups: Mapping[str, Sequence[str]], score: Callable[[Sequence[str]], float]
) -> set[str]:
    scores = {group: score(names) for group, names in groups.items()}
    weak = [group for group in groups if scores[group] < _MIN_SCORE]
    if len(weak) > 1 and score([name for group in weak for name in groups[group]]) > _MIN_SCORE + 1:
        weak = [group for group in weak if scores[group] <= 0]  # many weak ones add up
    return {name for group in weak for name in groups[group]}
