from dataclasses import replace

import numpy as np
import pytest
import scipy.optimize
import torch
from reference import prsobg as literal

from hydrolib import models
from hydrolib.data.domain import Domain
from hydrolib.data.model import edges_of
from hydrolib.errors import HydrolibError
from hydrolib.models.open_boundary import ghost_layouts, operators, refiners, rollout
from hydrolib.models.open_boundary.ghosts import BoundaryRefiner
from hydrolib.models.open_boundary.pcg import PCG
from hydrolib.simulate.estuary import rectangular_bay

EDGES = ((0, 2), (1, 2), (2, 4), (3, 4), (4, 5))
RIVER = Domain.river(7, EDGES, np.array([5, 20, 10, 8, 40.0]), np.array([9, 4, np.nan, 8, 2.0]))


def bay(along=4, across=4, jitter=1.0):
    mesh, rng = rectangular_bay(along, across), np.random.default_rng(0)
    positions = np.c_[mesh["x"], mesh["y"]] + rng.uniform(-jitter, jitter, (along * across, 2))
    return Domain.mesh(
        positions, edges_of(mesh), np.arange(across), rng.uniform(1, 30, along * across)
    )


MESH = bay()
VARIANTS = [
    *[(RIVER, ghost, None) for ghost in (None, "upstream", "virtual")],
    *[(MESH, ghost, None) for ghost in (None, "implicit", "mirror", "learnable")],
    *[
        (d, g, r)
        for d in (RIVER, MESH)
        for g in (None, "default")
        for r in ("explicit", "convexified")
    ],
    (MESH, "mirror", "convexified"),
    (MESH, "learnable", "explicit"),
]
IDS = [f"{'mesh' if d.is_mesh else 'river'}-{g}-{r}" for d, g, r in VARIANTS]


@pytest.fixture(autouse=True)
def double_precision():
    torch.set_default_dtype(torch.float64)
    torch.manual_seed(0)
    yield
    torch.set_default_dtype(torch.float32)


@pytest.fixture(params=["dense", "sparse"])
def storage(request, monkeypatch):
    monkeypatch.setattr(operators, "DENSE", 0 if request.param == "sparse" else 1000)


def disturbed(model):
    """Away from the start, where zeros and ones could hide a misplaced term."""
    for parameter in model.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    return model


def make(domain, ghost, refiner, hidden=6, **settings):
    return disturbed(
        models.PRSOBG(domain, 4, 3, ghost, refiner=refiner, hidden=hidden, coupling=0.4, **settings)
    )


def inputs(domain, batch=3):
    return torch.randn(batch, 4, domain.nodes), *[torch.randn(batch, 7, 2)] * domain.is_mesh


@pytest.mark.parametrize("refined", [False, True])
@pytest.mark.parametrize(("domain", "ghost", "refiner"), VARIANTS, ids=IDS)
def test_each_variant_equals_its_literal_equations(storage, domain, ghost, refiner, refined):
    model, given = (
        make(domain, ghost, refiner, boundary_refiner=refined, skip=refined),
        inputs(domain),
    )
    theirs = literal.PRSOBG(model)
    torch.testing.assert_close(model(*given), theirs(*given))
    for one in model, theirs:
        one(*given).square().sum().backward()
    for (name, ours), other in zip(model.named_parameters(), theirs.ours.parameters(), strict=True):
        assert ours.grad.abs().sum() > 0, f"{name} does nothing"
        if ours.shape == other.shape:
            torch.testing.assert_close(ours.grad, other.grad, msg=name)


@pytest.mark.parametrize(("domain", "ghost", "refiner"), VARIANTS, ids=IDS)
def test_windows_of_a_batch_do_not_affect_each_other(domain, ghost, refiner):
    model, given = make(domain, ghost, refiner), inputs(domain)
    torch.testing.assert_close(model(*given)[1:2], model(*(part[1:2] for part in given)))


@pytest.mark.parametrize("domain", [RIVER, MESH], ids=["river", "mesh"])
def test_gradients_agree_with_finite_differences(storage, domain):
    model, (history, *clock) = make(domain, "default", "convexified"), inputs(domain, 1)
    names, weights = zip(*model.named_parameters(), strict=True)

    def forecast(history, *weights):
        return torch.func.functional_call(
            model, dict(zip(names, weights, strict=True)), (history, *clock)
        )

    assert torch.autograd.gradcheck(forecast, (history.requires_grad_(), *weights), fast_mode=True)


@pytest.mark.parametrize("limit", [{"RECOMPUTE_ABOVE": 0}, {"STATE_SIZE": {"cpu": 1, "cuda": 1}}])
def test_saving_memory_changes_no_gradient(monkeypatch, limit):
    model, given = make(MESH, "learnable", "convexified"), inputs(MESH)

    def gradients():
        model.zero_grad()
        model(*given).square().sum().backward()
        return [parameter.grad for parameter in model.parameters()]

    plain = gradients()
    monkeypatch.setattr(rollout, *next(iter(limit.items())))
    torch.testing.assert_close(gradients(), plain)


def test_with_every_part_off_it_is_the_backbone():
    torch.manual_seed(1)
    backbone = models.STGNN(RIVER, 4, 3, hidden=6)
    torch.manual_seed(1)
    bare = models.PRSOBG(RIVER, 4, 3, ghost=None, refiner=None, hidden=6)
    given = inputs(RIVER)
    assert torch.equal(bare(*given), backbone(*given))


def test_the_boundary_refiner_is_the_minimiser_of_its_objective():
    refiner, start = disturbed(BoundaryRefiner()), np.array([0.3, -1.2, 0.8])
    (alpha, beta), weights = refiner.robin.tolist(), refiner.log_weights.exp().detach().numpy()

    def objective(h):
        return weights @ np.r_[h[0] - alpha * h[1] - beta * h[2], h - start] ** 2 / 2

    closed = torch.stack(refiner.coefficients()).detach().numpy() @ [
        *start[:2],
        start[1] - start[2],
    ]
    assert closed == pytest.approx(scipy.optimize.minimize(objective, start).x[0], abs=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_the_river_system_is_spd_and_pcg_reaches_the_minimiser(seed):
    torch.manual_seed(seed)
    refiner = disturbed(refiners.RiverConvexified(RIVER, 1, 0.8, iterations=12))
    state, (dt, g, smoothing) = 3 * torch.randn(7, 1), refiner.scales()
    k = refiner.system(state.expand(7, 7), refiner.scales())[0](torch.eye(7))
    torch.testing.assert_close(k, k.T)
    assert torch.linalg.eigvalsh(k).min() >= refiners.DAMPING
    weights = RIVER.weights(0.8)
    d1, d2, laplacian = (
        torch.tensor(matrix.toarray())
        for matrix in (
            RIVER.upwind(weights),
            RIVER.upwind(weights * RIVER.slope),
            RIVER.laplacian(weights),
        )
    )
    a, b = torch.eye(7) + dt * state * d1, state - dt * g * d2 @ state
    torch.testing.assert_close(k, a.T @ a + smoothing * laplacian + refiners.DAMPING * torch.eye(7))
    dense = torch.linalg.solve(k, a.T @ b + refiners.DAMPING * state)
    torch.testing.assert_close(refiner()(state, state), dense)


def test_the_mesh_system_is_spd_and_pcg_reaches_its_solution():
    refiner = disturbed(refiners.MeshConvexified(MESH, 3, 1.0, smoothing=2.0, iterations=25))
    k, (state, previous) = refiner.times(torch.eye(16)), torch.randn(2, 16, 3)
    torch.testing.assert_close(k, k.T)
    assert torch.linalg.eigvalsh(k).min().item() == pytest.approx(1)  # a level surface
    dense = torch.linalg.solve(k, refiner.memory(state, previous))
    torch.testing.assert_close(refiner()(state, previous), dense)


def test_each_pcg_step_lowers_the_error_and_a_solved_system_stays_finite():
    root, y = torch.randn(9, 9), torch.randn(9, 4)
    k = root @ root.T + torch.eye(9)
    errors = [
        PCG(k.diag().numpy(), n)()(k.mm, y, 0 * y) - torch.linalg.solve(k, y) for n in range(10)
    ]
    energy = torch.stack([(error * (k @ error)).sum(0) for error in errors])
    assert (energy.diff(dim=0) < 0).all()
    assert energy[-1].max() < 1e-12
    residual = torch.zeros(9, 4, requires_grad=True)
    solved = PCG(np.ones(9), 2)()(k.mm, residual, y)
    assert torch.equal(solved, y)
    assert torch.autograd.grad(solved.sum(), residual)[0].isfinite().all()


def test_upwind_differences_are_summed_over_the_reaches_above():
    lengths = np.array([5, 20, 10, 8, 40.0])
    assert RIVER.boundary.tolist() == [0, 1, 3, 6]
    assert RIVER.weights(0.1) == pytest.approx(1 / lengths)  # the median reach is 10 km
    assert RIVER.slope == pytest.approx([1.8, 0.2, 0.6, 1, 0.05])  # the unknown one is the median
    assert RIVER.upwind(1 / lengths) @ np.arange(7.0) == pytest.approx(
        [0, 0, 0.45, 0, 0.325, 0.025, 0]
    )
    assert RIVER.hops().tolist() == [0, 0, 1, 0, 2, 3, 0]


@pytest.mark.parametrize("angle", [0, 0.7, 3])
def test_ghosts_mirror_the_first_row_of_a_straight_boundary(angle):
    straight = bay(jitter=0)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    edges = straight.arcs[: len(straight.arcs) // 2]
    turned = Domain.mesh(straight.positions @ turn, edges, straight.boundary, straight.depth)
    assert ghost_layouts.normals(turned) == pytest.approx(np.tile([0, -1] @ turn, (4, 1)), abs=1e-9)
    layout = ghost_layouts.mirrored(turned)
    ghosts = layout.domain.positions[16:] @ turn.T - straight.positions[0]
    assert layout.owner.tolist() == [0, 0, 1, 1, 2, 2, 3]
    assert sorted(ghosts[:, 0].round(6)) == [0, 1, 1, 2, 2, 3, 3]
    assert ghosts[:, 1] == pytest.approx(-1)
    joined = layout.domain.matrix().toarray()
    assert (joined == joined.T).all()
    assert joined[16:, :4].tolist() == np.eye(4)[layout.owner].tolist()
    assert not joined[16:, 4:16].any()
    assert (
        joined[16:, 16:].tolist() == ((layout.owner == layout.owner[:, None]) - np.eye(7)).tolist()
    )


def test_a_mirror_keeps_each_distance_from_its_boundary_node():
    layout = ghost_layouts.mirrored(MESH)
    for place, node in enumerate(MESH.boundary):
        inside = layout.neighbours[[place]].indices
        outside = 16 + np.flatnonzero(layout.owner == place)
        near, far = (
            np.linalg.norm(layout.domain.positions[some] - MESH.positions[node], axis=1)
            for some in (inside, outside)
        )
        assert sorted(near) == pytest.approx(sorted(far))


def test_the_true_boundary_reaches_only_later_leads_and_nodes_below_it():
    model, (history,) = disturbed(models.STGNN(RIVER, 4, 3, hidden=16)), inputs(RIVER)
    truth = torch.full((3, 3, 7), torch.nan)
    truth[:, 1, [3, 5]] = 4.0  # 5 is not on the boundary, so it is not read
    moved = (model(history, None, truth) != model(history)).any(0)
    assert not moved[:2].any()
    assert moved[2].nonzero().ravel().tolist() == [3, 4, 5]


def test_what_is_kept_for_the_gradient_is_linear_in_nodes():
    def kept(along):
        domain, sizes = bay(along, 8), []
        with torch.autograd.graph.saved_tensors_hooks(
            lambda t: sizes.append(t.numel()), lambda _: None
        ):
            model = make(domain, "default", "convexified")
            model(*inputs(domain, 1))
        return sum(sizes) + sum(buffer.numel() for buffer in model.buffers())

    assert kept(400) < 10.2 * kept(40)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: make(RIVER, "mirror", None), "choose from upstream, virtual"),
        (lambda: make(MESH, "upstream", None), "choose from implicit, mirror, learnable"),
        (lambda: make(RIVER, None, "implicit"), "choose from explicit, convexified"),
        (lambda: make(MESH, None, None)(inputs(MESH)[0]), "needs `clock`"),
        (lambda: make(replace(MESH, boundary=np.zeros(0, int)), "default", None), "open boundary"),
        (lambda: models.PhysicsCorrect(RIVER, 4, 3)(*inputs(RIVER)), "no equation"),
        (lambda: models.STGNN(RIVER, 4, 3, coupling=0), "coupling must be positive"),
    ],
)
def test_a_wrong_setting_is_named(call, message):
    with pytest.raises(HydrolibError, match=message):
        call()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize(("domain", "ghost"), [(RIVER, "upstream"), (MESH, "learnable")])
def test_cuda_agrees_with_the_cpu(storage, domain, ghost):
    model, given = make(domain, ghost, "convexified"), inputs(domain)
    expected = model(*given)
    torch.testing.assert_close(model.cuda()(*(part.cuda() for part in given)).cpu(), expected)
