from itertools import product

import numpy as np
import pytest
from scipy.special import expit, softmax

import fastrust as fr
from fastrust.trust.belief import STATES, Beliefs, clamped
from fastrust.trust.triads import THEORIES, find_triads

pytestmark = pytest.mark.one_backend


def enumerate_states(fields, members, kinds, tables):
    """Every joint state, each factor's state in it, and its probability."""
    states = np.array(list(product((0, 1), repeat=len(fields))))
    in_factors = np.einsum("npf,p->nf", states[:, members], [4, 2, 1])
    return states, in_factors, softmax(states @ fields + tables[kinds, in_factors].sum(axis=1))


@pytest.mark.parametrize("seed", range(5))
def test_marginals_are_exact_without_loops(seed):
    rng = np.random.default_rng(seed)
    # Each factor joins one earlier variable to two new ones.
    factors = [rng.permutation([rng.integers(2 * n + 1), 2 * n + 1, 2 * n + 2]) for n in range(5)]
    members, kinds, tables = np.transpose(factors), rng.integers(3, size=5), rng.normal(size=(3, 8))
    fields = clamped(rng.normal(size=11), rng.choice([0, 0, 0, 1, -1], 11))
    states, in_factors, chances = enumerate_states(fields, members, kinds, tables)
    beliefs = Beliefs(members, kinds)
    np.testing.assert_allclose(
        expit(beliefs.propagate(fields, tables, 80)), chances @ states, atol=1e-9
    )
    expected = np.zeros((3, 8))
    np.add.at(expected, (kinds, in_factors), chances[:, None])
    np.testing.assert_allclose(beliefs.state_counts(fields, tables), expected, atol=1e-9)


def test_the_models_marginals_are_exact_on_a_chain_of_triangles():
    source = fr.datasets.make_signed_network(200, 2500, random_state=0)
    graph = fr.Graph(
        [(0, 1, None), (1, 2, -1), (0, 2, None), (3, 2, None), (3, 4, None), (4, 2, None)]
    )
    model = fr.TranFG(random_state=0).fit(graph, [source])
    triads = find_triads(graph, graph.sources[[0, 3]], graph.targets[[0, 3]], 1)
    fields = clamped(model._fields(graph.sources, graph.targets), graph.signs)
    members, tables = np.vstack([[0, 3], triads.sides]), THEORIES @ model.triad_weights_
    states, _, chances = enumerate_states(fields, members, triads.kinds, tables)
    np.testing.assert_allclose(expit(model.marginals_), chances @ states, atol=1e-9)
    assert np.ptp(model.triad_weights_) > 0.01


def test_status_is_defied_by_a_cycle_of_trust_but_not_by_a_ladder():
    all_trust = STATES.sum(axis=1).argmax()
    for closing, defies in (((2, 0), 1), ((0, 2), 0)):
        graph = fr.Graph([(0, 1), (1, 2), closing])
        [kind] = find_triads(graph, graph.sources[:1], graph.targets[:1], 1).kinds
        assert THEORIES[kind, all_trust].tolist() == [0, 0, 0, 1, defies]
