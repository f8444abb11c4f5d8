import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import pi_dlgnr as paper

from hydrolib.data import graphs
from hydrolib.data.model import edges_of
from hydrolib.simulate import random_network, simulate_river


@given(st.integers(0, 999), st.integers(1, 12))
def test_inferred_graph_is_the_papers(seed, nodes):
    rng = np.random.default_rng(seed)
    lon, flow = rng.normal(0, 0.2, nodes), rng.uniform(0.9, 1.1, nodes)
    assert graphs.infer_edges(lon, flow) == paper.graph(lon, flow)


def test_only_the_first_later_target_is_linked():
    lon, flow = np.array([0, -0.2, -0.1, 1, 0.5]), np.array([100, 200, 98, 300, 900])
    assert graphs.infer_edges(lon, flow) == ((0, 2), (1, 3), (2, 3))


def test_distance_and_lag_prior():
    quarter = graphs.great_circle_km(np.array([0, 90, 37]), np.array([0, 0, 90]), ((0, 1), (0, 2)))
    assert quarter == pytest.approx(np.pi / 2 * 6371)
    assert graphs.lag_prior(np.array([0, 80, 81, 9999])).tolist() == [1, 1, 2, 7]


@given(st.integers(0, 99))
def test_shuffled_edges_are_all_wrong_and_keep_their_targets(seed):
    true = edges_of(simulate_river(random_network(15, seed=seed), 2))
    shuffled = graphs.shuffle_sources(true, 15, seed)
    assert [j for _, j in shuffled] == [j for _, j in true]
    assert graphs.jaccard(true, shuffled) == 0
    assert all(i != j for i, j in shuffled)


def test_shuffling_keeps_a_true_edge_when_no_wrong_one_exists():
    assert set(graphs.shuffle_sources(((0, 2), (1, 2)), 3, 0)) == {(0, 2), (1, 2)}


def test_jaccard():
    assert graphs.jaccard(((0, 1), (1, 2)), ((0, 1), (0, 2))) == pytest.approx(1 / 3)


@given(st.integers(2, 20), st.integers(0, 99))
def test_a_derangement_moves_every_node(nodes, seed):
    order = graphs.derangement(nodes, seed)
    assert sorted(order) == list(range(nodes))
    assert all(place != node for place, node in enumerate(order))
