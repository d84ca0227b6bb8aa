"""Fitting a sign predictor, from a table of edges to a model."""

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

import fastrust as fr


def classic_features(train, pairs, size):
    """Signed degrees and the 16 triads of Leskovec et al., by scipy.sparse."""
    signed = [
        sp.csr_array((np.ones(len(part), np.float32), (part.source, part.target)), (size, size))
        for part in (train[train.weight > 0], train[train.weight < 0])
    ]
    ties = [*signed, *(matrix.T.tocsr() for matrix in signed)]
    u, v = pairs.source.to_numpy(), pairs.target.to_numpy()
    own = [matrix[u, v] for matrix in signed]
    columns = [matrix.sum(axis=1)[u] - mine for matrix, mine in zip(signed, own, strict=True)]
    columns += [matrix.sum(axis=0)[v] - mine for matrix, mine in zip(signed, own, strict=True)]
    wanted = sp.csr_array((np.ones(len(u), bool), (u, v)), (size, size))
    columns += [
        (first @ second).multiply(wanted).tocsr()[u, v] for first in ties for second in ties
    ]
    return np.column_stack(columns)


@pytest.mark.parametrize("contender", ["cpp", "numba", "scipy.sparse and scikit-learn"])
def test_fit(race, real_data, note, contender):
    graph = fr.read_graph(real_data("soc-sign-epinions.txt.gz"))
    train, hidden = fr.evaluation.split_edges(graph)
    train = train.to_frame()[["source", "target", "weight"]]
    work = "TrustPredictor.fit, Epinions"
    if contender in ("cpp", "numba"):
        model = race(work, contender, lambda: fr.TrustPredictor().fit(train), rounds=3)
        scores = model.decision_function(hidden)
    else:
        size = graph.nodes.max() + 1

        def fit():
            trees = HistGradientBoostingClassifier(max_iter=100, early_stopping=False)
            return trees.fit(classic_features(train, train, size), train.weight > 0)

        model = race(work, contender, fit, rounds=2, must=1.5)
        scores = model.decision_function(classic_features(train, hidden, size))
    auc = roc_auc_score(hidden.sign, scores)
    note(f"{work}: AUC {auc:.4f} by {contender}")
    assert auc > (0.975 if contender in ("cpp", "numba") else 0.9)


@pytest.mark.parametrize("contender", ["cpp", "numba"])
@pytest.mark.parametrize("n_events", [20_000, 2_000_000])
def test_one_update_and_forecast(race, n_events, contender):
    """The cost follows the two accounts' degrees, so it should not differ with the history."""
    events = fr.datasets.make_signed_network(n_events // 10, n_events + 100, random_state=0)
    with fr.config_context(backend=contender):
        model = fr.TrustForecaster(random_state=0).fit(events[:n_events])
    later = iter(events[n_events:].to_numpy()[:, None])

    def step():
        row = next(later)
        return model.update(row).predict_proba(row[:, :2])

    work = f"TrustForecaster, one update and one forecast after {n_events:,} events"
    assert race(work, contender, step, rounds=50).sum() == pytest.approx(1)
    assert model.events_.n_edges > n_events
