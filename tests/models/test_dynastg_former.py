import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from reference import dynastg_former as reference
from torch.testing import assert_close

from hydrolib.data import moments as moments_module
from hydrolib.data.moments import RunningMoments, moments
from hydrolib.data.problem import Problem
from hydrolib.errors import HydrolibError
from hydrolib.models import A3TGCN, TGCN, DynaSTGFormer, Transformer
from hydrolib.models.dynamic_graph import DynamicGraph
from hydrolib.studies.dynastg_former.experiments import ABLATIONS
from hydrolib.training.forecasting import ForecastTask

EDGES, NO_FLOW = ((0, 2), (1, 2), (2, 4), (3, 4)), [-3.0, -1.0, -2.0, -5.0, -4.0]


def built(horizon=3, **settings):
    torch.manual_seed(0)
    model = DynaSTGFormer(5, 20, horizon, EDGES, 8, no_flow=NO_FLOW, **settings).double().eval()
    if model.graph:
        torch.nn.init.normal_(model.graph.logits, std=0.5)
    return model


@pytest.mark.parametrize("settings", [{}, {"expanding": True}, *ABLATIONS.values()], ids=str)
def test_outputs_and_gradients_equal_a_literal_version_with_edge_lists(settings):
    model, series = built(**settings), torch.randn(90, 5).double().cumsum(0) / 5
    origins = torch.tensor([19, 31, 32, 89])
    history = torch.stack([series[origin - 19 : origin + 1] for origin in origins])
    literal = reference.DynaSTGFormer(model, EDGES)
    if model.reads_record:
        ours = model(history, RunningMoments(series)[origins])
        theirs = literal(history, [series[: origin + 1] for origin in origins])
    else:
        ours, theirs = model(history), literal(history)
    assert_close(ours, theirs)
    parameters = list(model.parameters())
    assert_close(*(torch.autograd.grad(y.square().sum(), parameters) for y in (ours, theirs)))


def test_without_its_two_new_parts_it_is_the_transformer_iterated():
    base, history = built(2, channels=(), kernels=()), torch.randn(3, 20, 5).double()
    assert isinstance(base.transformer, Transformer)
    first = base.transformer(history)
    second = base.transformer(torch.cat([history[:, 1:], first], 1))
    assert_close(base(history), torch.cat([first, second], 1))


@given(st.integers(1, 150), st.sampled_from([2**26, 40]))
def test_running_moments_are_those_of_the_record_so_far(length, most):
    series = torch.randn(length, 3, generator=torch.Generator().manual_seed(length))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(moments_module, "MOST_STORED", most)
        running = RunningMoments(series)
    expected = torch.stack([moments(series[: origin + 1]) for origin in range(length)])
    assert_close(running[torch.arange(length)], expected)


def test_a_large_network_stores_far_less_than_a_matrix_for_each_step():
    running = RunningMoments(torch.empty(157_000, 358, device="meta"))
    assert running._before.numel() < 1.02 * moments_module.MOST_STORED


def test_correlations_that_cancel_or_do_not_exist_give_bounded_weights():
    wave = torch.linspace(0, 6, 20).sin()
    series = torch.stack([wave, -wave, torch.full_like(wave, 0.3)], 1)[None]
    graph = DynamicGraph(3, channels=["pearson"], threshold=0)
    assert graph.raw("pearson", moments(series))[0].sum(1).abs().max() < 1e-6
    assert_close(graph(moments(series))[0], torch.diag(torch.tensor([0.5, 0.5, 0])))


def test_the_controls_move_or_remove_every_edge():
    sums, order = moments(torch.randn(2, 20, 5)), [3, 0, 4, 1, 2]
    true, moved = (DynamicGraph(5, EDGES, order=own)(sums) for own in (None, order))
    assert_close(moved, true[:, order][:, :, order])
    assert not DynamicGraph(5, (), ["static"])(sums).any()


def test_taking_out_a_channel_does_not_thin_the_graph():
    sums = moments(torch.randn(1, 20, 1) + 0.3 * torch.randn(1, 20, 5))
    for channels in (["pearson"], ["pearson", "static"], ["pearson", "cosine", "static"]):
        assert DynamicGraph(5, EDGES, channels, threshold=0.7)(sums).all()


def test_only_with_its_own_flow_can_tgcn_tell_a_gauge_from_its_neighbour():
    history = torch.randn(3, 20, 2)
    for own in (False, True):
        forecast = TGCN(2, 20, 1, ((0, 1),), 4, own_flow=own)(history)
        assert torch.allclose(*forecast.unbind(-1)) != own


@pytest.mark.parametrize("expanding", [False, True])
def test_a_forecast_knows_nothing_after_its_origin(gappy_river, expanding):
    altered = gappy_river.copy(deep=True)
    altered["discharge"][751:] *= 5
    problems = [Problem(river, 20, 3, log=False) for river in (gappy_river, altered)]
    model = DynaSTGFormer.build(problems[0].training, hidden=8, expanding=expanding).eval()
    first, second = (ForecastTask(p).forecast(model, range(740, 752)).values for p in problems)
    assert np.array_equal(first[:-1], second[:-1])
    assert not np.allclose(first[-1], second[-1])


def test_cosines_are_of_flows(river):
    train = Problem(river, 20, 1, log=False).training
    graph = DynaSTGFormer.build(train, hidden=8).graph
    flows = torch.tensor(river["discharge"].values[:20])
    ours = graph.raw("cosine", moments(train.windows[torch.tensor([0])][0]))[0]
    assert_close(ours, reference.graphs(flows, (), 0)["cosine"].float())


def test_bad_settings_and_a_missing_record_are_refused():
    for settings in ({"channels": ["spearman"]}, {"kernels": [21]}, {"threshold": -1}):
        with pytest.raises(HydrolibError):
            built(**settings)
    with pytest.raises(HydrolibError, match="record so far"):
        built(expanding=True)(torch.randn(1, 20, 5))


def test_tgcn_equals_one_graph_convolution_for_each_gate_and_step():
    torch.manual_seed(0)
    usual, history = reference.TGCN(5, 3, EDGES, 6), torch.randn(4, 20, 5, requires_grad=True)
    for convolution in usual.convolutions:
        torch.nn.init.normal_(convolution.bias)
    outputs = usual.folded_into(TGCN(5, 20, 3, EDGES, 6))(history), usual(history)
    assert_close(*outputs)
    assert_close(*(torch.autograd.grad(y.sum(), history) for y in outputs))


def test_a3tgcn_reads_an_attention_weighted_mean_of_tgcns_states():
    torch.manual_seed(0)
    usual, history = reference.TGCN(5, 3, EDGES, 6), torch.randn(4, 20, 5)
    model = usual.folded_into(A3TGCN(5, 20, 3, EDGES, 6))
    torch.nn.init.normal_(model.score)
    states = list(usual.states(history))
    scores = [
        torch.exp(h @ model.score.T + b) for h, b in zip(states, model.step_score, strict=True)
    ]
    context = sum(score * h for score, h in zip(scores, states, strict=True)) / sum(scores)
    assert_close(model(history), usual.head(context).mT)
