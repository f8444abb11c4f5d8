import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from reference import pgrgrn as reference
from torch.testing import assert_close

from hydrolib.data.graphs import upstream_distances
from hydrolib.errors import HydrolibError
from hydrolib.models import ANN, LocalLSTMs, RGrN
from hydrolib.models.graph_lstm import graph_lstm
from hydrolib.models.rgrn import affinity

DOWNSTREAM, LENGTH = {0: 2, 1: 2, 2: 4, 3: 4}, [3.0, 1.0, 7.0, 2.0, 0.5]
EDGES = reference.adjacency(DOWNSTREAM, LENGTH, 5)


def river():
    lengths = np.array([LENGTH[target] for target in DOWNSTREAM.values()])
    return affinity(upstream_distances(tuple(DOWNSTREAM.items()), lengths), 5)


def model(adjacency, delay=1, seed=0):
    torch.manual_seed(seed)
    built = RGrN(3, adjacency, hidden=4, delay=delay, intermediates=2).double()
    for parameter in built.parameters():
        torch.nn.init.normal_(parameter, std=0.6)
    return built


def drivers(batch=1, days=9):
    return torch.randn(batch, days, 3, 5, dtype=torch.float64)


def plain_lstm(gates, features):
    """`nn.LSTM` with these weights. It orders the gates input, forget, candidate, output."""
    lstm = torch.nn.LSTM(features, len(gates) // 4, batch_first=True).to(gates.dtype)
    f, g, o, c = gates.detach().chunk(4)
    ordered = torch.cat([g, f, c, o])
    lstm.weight_ih_l0.data, lstm.weight_hh_l0.data = (
        ordered[:, :features],
        ordered[:, features + 1 :],
    )
    lstm.bias_ih_l0.data, lstm.bias_hh_l0.data = ordered[:, features], 0 * ordered[:, features]
    return lstm


def test_every_upstream_segment_has_an_edge_weighted_by_distance():
    adjacency = river()
    assert {tuple(edge) for edge in adjacency.nonzero().tolist()} == set(EDGES)
    assert [adjacency[edge].item() for edge in EDGES] == pytest.approx(list(EDGES.values()))
    assert affinity({(0, 1): 5.0}, 2).tolist() == [[0, 0.5], [0, 0]]
    assert not affinity({}, 2).any()


@pytest.mark.parametrize("delay", [1, 2, 5, 12])
def test_outputs_losses_and_gradients_equal_the_equations(delay):
    ours, x = model(river(), delay), drivers(batch=2).requires_grad_()
    labels, s, local = (torch.randn(2, 9, *width, 5).double() for width in ([], [2], [4]))
    states = ours.states(x)
    terms = [
        (ours.read(states) - labels).square().mean(),
        ours.transfer_error(states, s).mean(),
        ours.contrast(states, local).mean(),
    ]
    literal = torch.zeros(3).double()
    for b in range(2):
        h, q, y = reference.rgrn(ours, x[b].mT, EDGES, delay)
        assert_close(ours(x)[b], y, atol=1e-6, rtol=0)
        losses = [
            reference.data_loss(y, labels[b]),
            reference.transfer_loss(ours, q, s[b].mT),
            reference.contrastive_loss(ours, h, local[b].mT),
        ]
        literal = literal + torch.stack(losses) / 2
    assert_close(torch.stack(terms), literal, atol=1e-6, rtol=0)
    leaves = [x, *ours.parameters()]
    gradients = (torch.autograd.grad(total, leaves) for total in (sum(terms), literal.sum()))
    assert_close(*gradients, atol=1e-6, rtol=0)


@pytest.mark.parametrize("rows", [8, 10])
def test_the_written_out_gradient_passes_gradcheck(rows):
    torch.manual_seed(0)
    x, weights = torch.randn(2, 5, 2, 2, 3).double(), torch.randn(2, rows, 5).double()
    adjacency, delay = torch.rand(2, 3, 3).double(), torch.tensor([1, 3])
    assert torch.autograd.gradcheck(
        lambda *leaves: graph_lstm(*leaves, adjacency, delay),
        (x.requires_grad_(), weights.requires_grad_()),
    )


def test_a_headwater_and_a_model_without_edges_are_plain_lstms():
    linked, alone, x = model(river()), model(None), drivers()
    for node in range(5):
        expected = plain_lstm(linked.gates, 3)(x[..., node])[0]
        assert_close(alone.states(x)[..., node], expected)
        assert torch.allclose(linked.states(x)[..., node], expected) == (node in (0, 1, 3))


@given(st.integers(0, 4), st.integers(0, 8), st.integers(1, 3))
def test_nothing_flows_upstream_or_back_in_time_or_sooner_than_the_delay(node, day, delay):
    ours, x = model(river(), delay), drivers()
    nudged = x.clone()
    nudged[0, day, :, node] += 1
    expected = torch.zeros(9, 5, dtype=torch.bool)
    expected[day:, node] = True
    expected[day + delay :, [target for source, target in EDGES if source == node]] = True
    assert torch.equal(ours(nudged)[0] != ours(x)[0], expected)


def test_graphs_that_are_alive_together_do_not_share_buffers():
    ours, first, second = model(river()), drivers(), drivers()
    apart = [torch.autograd.grad(ours(x).sum(), ours.gates) for x in (first, second)]
    outputs = [ours(x).sum() for x in (first, second)]
    with torch.inference_mode():
        ours(drivers())
    assert_close([torch.autograd.grad(output, ours.gates) for output in outputs], apart)


def test_each_local_lstm_reads_its_own_segment_through_one_output_layer():
    local, x = LocalLSTMs(3, 5, hidden=4).double(), drivers(batch=2)
    for node in range(5):
        states = plain_lstm(local.gates[node], 3)(x[..., node])[0]
        assert_close(local(x)[..., node], local.head(states)[..., 0])


def test_the_ann_sees_one_day_at_one_segment():
    torch.manual_seed(0)
    ann, x = ANN(3).double(), drivers()
    assert_close(ann(x)[0, 4, 2], ann.head(ann.layers(x[0, 4, :, 2]))[0])


def test_a_delay_of_zero_and_a_cycle_are_refused():
    with pytest.raises(HydrolibError, match="delay"):
        RGrN(3, river(), delay=0)
    with pytest.raises(HydrolibError, match="cycle"):
        upstream_distances(((0, 1), (1, 2), (2, 1)), np.ones(3))
