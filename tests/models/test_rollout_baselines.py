import numpy as np
import pytest
import scipy.integrate
import torch

from hydrolib import models
from hydrolib.data.problem import Problem
from hydrolib.models.open_boundary import layers
from hydrolib.training.fit import fit
from hydrolib.training.member import Member, Recipe
from hydrolib.training.rollouts import RolloutTask, Sampling

BASELINES = [
    "NodeGRU",
    "GraphNODE",
    "GraphSSM",
    "CTDG",
    "STPGNN",
    "FAIR",
    "PDERefiner",
    "PhysicsCorrect",
]


@pytest.fixture(scope="module")
def short(gappy_river):
    return Problem(gappy_river, 6, 8, validation_fraction=0.15)


def build(name, problem, **settings):
    torch.manual_seed(0)
    return getattr(models, name).build(problem.training, hidden=12, **settings).eval()


@pytest.mark.parametrize("name", [*BASELINES, "STGNN", "PRSOBG"])
def test_each_model_learns_with_all_its_weights_and_keeps_windows_apart(short, name):
    model, task = build(name, short, leads=7), RolloutTask(short, Sampling())
    start = [parameter.clone() for parameter in model.parameters()]
    fit([member := Member(model, Recipe(30, 32, 1e-2, weight_decay=0, check_every=5))], task)
    curve = member.progress.curves["data"]
    assert curve[-1] < 0.7 * curve[0]
    assert not any(map(torch.equal, start, model.parameters()))
    history = task.batch(torch.arange(0, 400, 100))[0]
    assert model(history).shape == (4, 7, 6)
    torch.testing.assert_close(model(history)[2:3], model(history[2:3]), atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", BASELINES)
def test_a_gauge_hears_others_only_through_edges(short, name):
    history = short.training.windows[torch.arange(3)][0]
    moved = history + torch.eye(6)[0]
    for edges, heard in (((), False), (None, name != "NodeGRU")):
        model = build(name, short, edges=edges)
        assert (model(history) != model(moved))[..., 1:].any() == heard


def test_the_graph_ode_agrees_with_an_adaptive_solver(short):
    ode, start = (
        build("GraphNODE", short).ode.double().requires_grad_(False),
        torch.randn(6, 12).double(),
    )
    solved = scipy.integrate.solve_ivp(
        lambda _, y: ode.rate(torch.tensor(y).view(6, 12)).ravel(), (0, 1), start.ravel(), rtol=1e-9
    )
    assert ode(start).ravel().numpy() == pytest.approx(solved.y[:, -1], abs=5e-3)


def test_the_state_space_model_is_the_exact_solution_for_a_held_input(short):
    model, x = build("GraphSSM", short), torch.randn(6, 12)
    update, state = model.recurrence(), torch.zeros(6, 12)
    for _ in range(5):
        state = update(x, state)
    torch.testing.assert_close(
        state, x * (1 - (-5 * model.log_rates.exp() * model.timescale(x).sigmoid()).exp())
    )


def test_the_pivotal_node_is_the_best_connected(short):
    edges = ((0, 3), (1, 3), (2, 3), (3, 4), (4, 5))
    assert build("STPGNN", short, edges=edges).pivotal.tolist() == [3]


def test_physics_correct_recovers_a_known_equation_and_projects_onto_it(short):
    model, rng = (
        build("PhysicsCorrect", short, edges=((0, 1), (1, 2)), coupling=1e6),
        np.random.default_rng(0),
    )
    levels = rng.normal(size=(200, 6))
    for t in range(2, 200):
        for node in (1, 2):  # Δy = 0.3 Δy_before − 0.5 (y − y_above) + 0.1
            last, before = levels[t - 1, node], levels[t - 2, node]
            levels[t, node] = (last + 0.3 * (last - before) + 0.5 * levels[t, node - 1] + 0.1) / 1.5
    model.fit_equation(levels)
    jacobian = np.array([[-0.5, 1.5, 0, 0, 0, 0], [0, -0.5, 1.5, 0, 0, 0]])
    assert model.jacobian.toarray() == pytest.approx(jacobian)
    miss = rng.normal(size=6)
    before, last, guess = torch.tensor(np.vstack([levels[-3:-1], levels[-1] + miss]))[..., None]
    corrected = model.correction(None)(0, None, guess, [before, last])[:, 0].numpy()
    assert corrected == pytest.approx(
        levels[-1] + miss - np.linalg.pinv(jacobian) @ jacobian @ miss
    )


def test_physics_correct_trains_as_the_backbone_does(short):
    batch = short.training.windows[torch.arange(5)]
    corrected, plain = (build(name, short).train() for name in ("PhysicsCorrect", "STGNN"))
    assert corrected.loss_terms(*batch) == plain.loss_terms(*batch)
    assert not torch.equal(corrected.eval()(batch[0]), plain.eval()(batch[0]))


def test_the_denoisers_do_not_train_the_backbone(short):
    model = build("PDERefiner", short).train()
    model.loss_terms(*short.training.windows[torch.arange(5)])["denoising"].backward()
    trained = {name.partition(".")[0] for name, p in model.named_parameters() if p.grad is not None}
    assert trained == {"denoisers"}


def test_with_a_skip_a_new_model_is_persistence(short):
    history = short.training.windows[torch.arange(3)][0]
    assert torch.equal(
        build("PRSOBG", short, skip=True)(history), history[:, -1:].expand(-1, 8, -1)
    )


def test_full_teacher_forcing_scores_one_step_forecasts(short):
    history, target = short.training.windows[torch.arange(100, 104)]
    loss = build("STGNN", short, skip=True, teacher_forcing=1.0).loss_terms(history, target)["data"]
    changes = torch.cat([history[:, -1:], target], 1).diff(dim=1)
    torch.testing.assert_close(loss, changes.square().mean())


@pytest.mark.parametrize("plus", [(48,), (2048, 48)])
def test_a_large_product_by_convolution_equals_the_plain_one(plus):
    given = [torch.randn(shape, requires_grad=True) for shape in (plus, (2048, 64), (64, 48))]
    ours, plain = layers.addmm(*given), torch.addmm(*given)
    torch.testing.assert_close(ours, plain, atol=1e-4, rtol=1e-4)
    gradients = [torch.autograd.grad(one.sin().mean(), given) for one in (ours, plain)]
    torch.testing.assert_close(*gradients)
    linear = layers.Linear(64, 48)
    torch.testing.assert_close(linear(given[1]), torch.nn.Linear.forward(linear, given[1]))
