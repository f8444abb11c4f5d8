import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from reference import pi_dlgnr as paper

from hydrolib.errors import HydrolibError
from hydrolib.models import PIDLGNR, VARRidge
from hydrolib.models.pi_dlgnr import DirectedLag

EDGES = ((0, 2), (1, 2), (2, 3), (5, 4))


@pytest.fixture
def batch(problem):
    return problem.training.windows[torch.tensor([60, 100, 400])]


@pytest.fixture
def model(problem):
    """With every parameter moved off its starting value."""
    torch.manual_seed(0)
    model = PIDLGNR.build(problem.training, EDGES, hidden=8).requires_grad_(False)
    for parameter in model.parameters():
        parameter += 0.5 * torch.randn_like(parameter)
    return model


def test_untrained_it_equals_its_backbone_exactly(problem, batch):
    full, ridge = PIDLGNR.build(problem.training, EDGES), VARRidge.build(problem.training, alpha=10)
    assert torch.equal(full(batch[0]), ridge(batch[0]))


def test_forecast_and_losses_are_the_papers(problem, model, batch):
    history, target = (part.double().numpy() for part in batch)
    weights = {name: value.double().numpy() for name, value in model.state_dict().items()}
    lon, lat = problem.training.positions
    expected = np.array([paper.forecast(z, weights, EDGES, lon, lat) for z in history])
    assert_allclose(model(batch[0]), expected, atol=1e-4)

    scaler, tau = problem.training.scaler, np.ceil(problem.training.distance_km(EDGES) / 80)
    logits = weights["message.logits"]
    losses = paper.losses(expected, target, scaler.mean, scaler.std, EDGES, logits, tau)
    assert min(losses.values()) > 0
    terms = {name: term.item() for name, term in model.loss_terms(*batch).items()}
    assert terms == pytest.approx(losses, rel=1e-4)


def test_message_gradient_is_equation_13(model, batch):
    jacobian = torch.autograd.functional.jacobian(model.message, batch[0][:1])[0, :, 0]
    expected, t = np.zeros((6, 30, 6)), 29
    for edge, (i, j) in enumerate(EDGES):
        pi = paper.kernel(model.message.logits[edge].tolist())
        for u in range(t - 7 + 1, t + 1):
            expected[j, u, i] = pi[(t - u + 1) - 1] / sum(target == j for _, target in EDGES)
    assert_allclose(jacobian, expected, atol=1e-6)


def test_kernels_start_around_the_prior_or_flat():
    assert (DirectedLag(EDGES, [1, 3, 7, 2]).kernels().argmax(1) + 1).tolist() == [1, 3, 7, 2]
    assert_allclose(
        DirectedLag(EDGES, [1, 3, 7, 2], start_at_prior=False).mean_lags().detach(), 4, rtol=1e-6
    )


def test_a_support_of_one_is_the_instantaneous_message(problem, batch):
    message = PIDLGNR.build(problem.training, EDGES, support=1).message(batch[0])
    assert torch.allclose(message[:, 2], batch[0][:, -1, :2].mean(1))


@pytest.mark.parametrize(("edges", "readers"), [((), [0]), (EDGES, [0, 2])])
def test_on_a_one_gauge_backbone_only_edges_carry_other_gauges(problem, batch, edges, readers):
    model = PIDLGNR.build(problem.training, edges, own_gauge_backbone=True)
    torch.nn.init.normal_(model.head[-1].weight)
    moved = batch[0].clone()
    moved[:, :, 0] += 1
    assert (model(moved) != model(batch[0])).any(0).any(0).nonzero().ravel().tolist() == readers
    assert all(term.isfinite() for term in model.loss_terms(*batch).values())


def test_a_kernel_longer_than_the_history_is_refused(problem):
    with pytest.raises(HydrolibError, match="kernel support"):
        PIDLGNR.build(problem.training, EDGES, support=31)
