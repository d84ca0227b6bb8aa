"""Next events on the benchmarks of temporal graph networks."""

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import average_precision_score

import fastrust as fr
from fastrust.evaluation.comparison import timed

SEEDS = range(3)
BATCH, N_RANKED = 200, 2000


def logs():
    for name in ("college-msg", "wikipedia-edits"):
        log = fr.read_events(fr.datasets.fetch(name))
        yield name, log.to_frame().drop(columns="weight"), log.bipartite


def batch_precision(positive, negative):
    cuts = range(BATCH, len(positive), BATCH)
    batches = zip(np.split(positive, cuts), np.split(negative, cuts), strict=True)
    return np.mean(
        [average_precision_score([1] * len(p) + [0] * len(n), np.r_[p, n]) for p, n in batches]
    )


def historical(events, test, rng):
    """As DyGLib: for each batch, distinct earlier pairs that do not meet within its span."""
    keys = pd.factorize(pd.MultiIndex.from_frame(events[["source", "target"]]))[0]
    first, drawn = np.unique(keys, return_index=True)[1], []
    for start in range(0, len(test), BATCH):
        times = test["time"].to_numpy()[start : start + BATCH]
        low, high = (
            events["time"].searchsorted(times[0]),
            events["time"].searchsorted(times[-1], "right"),
        )
        old = first[(first < low) & ~np.isin(keys[first], keys[low:high])]
        drawn.append(events.iloc[rng.choice(old, len(times), replace=False)].assign(time=times))
    return pd.concat(drawn)


def reciprocal_ranks(model, events, test, two_sided, rng):
    """Among all targets, but for the source's others at that time. Ties count half."""
    targets, found = pd.Index(events["target"].unique()), []
    sources, partners, times = (events[name].to_numpy() for name in events)
    for row in test.sample(N_RANKED, random_state=rng).sort_index().itertuples():
        pairs = pd.DataFrame({"source": row.source, "target": targets})
        past = np.flatnonzero(times < row.time)
        latest = pd.Series(-1.0, targets) + pd.Series(partners[past[-300:]]).value_counts() / 1000
        latest = latest.reindex(targets).fillna(-1.0)
        met = pd.Series(past, partners[past])[sources[past] == row.source]
        if not two_sided:
            met = pd.concat([met, pd.Series(past, sources[past])[partners[past] == row.source]])
        latest.update(met.groupby(level=0).max())
        is_rival = ~targets.isin(partners[(times == row.time) & (sources == row.source)])
        scores = model.decision_function(pairs, row.time)
        ranks = [
            1 + (np.sign(x[is_rival] - x[targets.get_loc(row.target)]) + 1).sum() / 2
            for x in (scores, latest.to_numpy())
        ]
        new, total = np.nan if row.target in met else 1 / ranks[0], expit(scores).sum()
        found.append([1 / ranks[0], 1 / ranks[1], new, total, abs(total - 1)])
    names = "MRR", "MRR, latest partner first", "MRR, new pairs", "sum of chances", "its gap from 1"
    return dict(zip(names, np.nanmean(found, axis=0), strict=True))


def next_events(seeds=SEEDS):
    """fitted to the 70% quantile of time, scored after the 85%; means over three seeds"""
    runs = {}
    for name, events, two_sided in logs():
        fitted, tested = events["time"].searchsorted(events["time"].quantile([0.7, 0.85]), "right")
        test = events[tested:]
        for seed in seeds:
            rng = np.random.default_rng(seed)
            model = fr.LinkForecaster(bipartite=two_sided, random_state=seed)
            fit_seconds = timed(model.fit, events[:fitted])[1]
            score = model.update(events[fitted:], refit=False).decision_function
            uniform = test.assign(target=rng.choice(events["target"].unique(), len(test)))
            old = historical(events, test, rng)
            positive, score_seconds = timed(score, test)
            runs[name, seed] = {
                "AP, uniform": batch_precision(positive, score(uniform)),
                "AP, historical": batch_precision(score(test, joint=True), score(old, joint=True)),
                **reciprocal_ranks(model, events, test, two_sided, rng),
                "seconds to fit": fit_seconds,
                "seconds to score": score_seconds,
            }
    return pd.DataFrame(runs).T.groupby(level=0).mean().T


TABLES = {"links-over-time": next_events}
