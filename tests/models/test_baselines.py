import pytest
import torch
from torch_geometric.nn import GCNConv
from torch_geometric.utils import to_undirected

from hydrolib import models
from hydrolib.data.model import edges_of
from hydrolib.models.base import edge_index, masked_mse
from hydrolib.training.fit import fit
from hydrolib.training.forecasting import ForecastTask
from hydrolib.training.member import Member, Recipe

EDGES = ((0, 1), (1, 3), (2, 3))
NEURAL = [
    models.CNN,
    models.LSTM,
    models.GRU,
    models.TCN,
    models.Transformer,
    models.STGCN,
    models.HCGCN,
]


@pytest.fixture
def history():
    torch.manual_seed(0)
    return torch.randn(5, 30, 4)


@pytest.mark.parametrize("kind", [*NEURAL, models.RandomForest])
def test_each_baseline_learns_and_keeps_samples_apart(problem, kind):
    torch.manual_seed(0)
    settings = {"hidden": 16} if kind in NEURAL else {"trees": 10}
    if kind in (models.STGCN, models.HCGCN):
        settings["edges"] = edges_of(problem.dataset)
    model = kind.build(problem.training, **settings)
    if kind in NEURAL:
        fit([Member(model, Recipe(80, 64, 8e-3, check_every=80))], ForecastTask(problem))
    history, target = problem.training.windows[torch.arange(len(problem.training.windows))]
    assert masked_mse(model(history), target) < 0.5  # the mean scores 1
    assert torch.allclose(model(history)[7], model(history[7:8])[0], atol=1e-5)


def test_persistence_repeats_the_last_step(history):
    assert (models.Persistence(4, 30, 7)(history) == history[:, -1:]).all()


def test_tcn_equals_dilated_causal_convolutions(history):
    model = models.TCN(4, 30, 7, hidden=6)
    state = model.embed(torch.nn.functional.pad(history, (0, 0, 1, 0))).mT
    for level, layer in enumerate(model.layers):
        kernel = layer.weight.unflatten(1, (3, 6)).mT
        padded = torch.nn.functional.pad(state, (2 * 2**level, 0))
        state = state + torch.conv1d(padded, kernel, layer.bias, dilation=2**level).relu()
    assert torch.allclose(model(history).flatten(1), model.head(state[..., -1]), atol=1e-5)


def test_transformer_equals_torchs_encoder(history):
    model = models.Transformer(4, 30, 7, hidden=8)
    tokens = torch.nn.Sequential(*model.layers)(model.embed(history) + model.position)
    assert torch.allclose(model(history).flatten(1), model.head(tokens[:, -1]), atol=1e-5)


def test_stgcn_mixes_as_gcnconv_does():
    conv = GCNConv(4, 4, bias=False)
    torch.nn.init.eye_(conv.lin.weight)
    expected = conv(torch.eye(4), to_undirected(edge_index(EDGES)))
    assert torch.allclose(models.STGCN(4, 30, 7, EDGES).adjacency, expected)


def test_hcgcn_reads_only_upstream_and_only_after_the_delay(history):
    model = models.HCGCN(4, 30, 7, EDGES, ages=(0, 2, 0))
    reads = torch.autograd.functional.jacobian(model, history[:1])[0, :, :, 0].abs().sum(0) > 0
    assert reads.any(1).nonzero().tolist() == [
        [0, 0],
        [1, 0],
        [1, 1],
        [2, 2],
        [3, 1],
        [3, 2],
        [3, 3],
    ]
    assert reads[3, -3:, 1].tolist() == [True, False, False]


def test_the_loss_skips_gaps_and_stays_finite():
    forecast = torch.tensor([1.0, 5, 3], requires_grad=True)
    loss = masked_mse(forecast, torch.tensor([0, torch.nan, 0]))
    loss.backward()
    assert (loss.item(), forecast.grad.tolist()) == (5, [1, 0, 3])
    assert masked_mse(forecast, torch.full((3,), torch.nan)) == 0


@pytest.mark.parametrize("kind", [models.STGCN, models.HCGCN, models.PIDLGNR])
def test_graph_models_use_the_data_sets_links_by_default(problem, kind):
    states = []
    for settings in ({}, {"edges": edges_of(problem.dataset)}):
        torch.manual_seed(0)
        states.append(kind.build(problem.training, **settings).state_dict())
    torch.testing.assert_close(*states)
