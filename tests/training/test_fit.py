import copy
from dataclasses import replace

import pytest
import torch

from hydrolib import models
from hydrolib.data.model import edges_of
from hydrolib.data.problem import Problem
from hydrolib.errors import HydrolibError
from hydrolib.training import fit as fit_module
from hydrolib.training.fit import fit
from hydrolib.training.forecasting import ForecastTask
from hydrolib.training.member import Member, Recipe

RECIPE = Recipe(12, batch_size=96, learning_rate=3e-3, check_every=3)


@pytest.fixture(scope="module")
def task(problem):
    return ForecastTask(problem)


def built(problem, kind=models.PIDLGNR, seed=0, **settings):
    torch.manual_seed(seed)
    if kind in (models.PIDLGNR, models.STGCN, models.HCGCN):
        settings.setdefault("edges", edges_of(problem.dataset))
    return kind.build(problem.training, hidden=8, **settings)


def assert_same(first, second, atol=0.0):
    torch.testing.assert_close(first.state_dict(), second.state_dict(), atol=atol, rtol=0)


def test_it_equals_a_plain_training_loop(problem, task):
    model = built(problem, models.GRU)
    plain, recipe = copy.deepcopy(model), replace(RECIPE, clip=0.1)
    fit([Member(model, recipe, seed=4)], task)
    order, optimizer = (
        Member(plain, recipe, seed=4),
        torch.optim.AdamW(plain.parameters(), 3e-3, weight_decay=1e-4),
    )
    for order.progress.step in range(12):
        optimizer.zero_grad()
        plain.loss_terms(*problem.training.windows[order.rows(len(task))])["data"].backward()
        torch.nn.utils.clip_grad_norm_(plain.parameters(), 0.1)
        optimizer.step()
    assert_same(model, plain, atol=1e-6)


def test_a_decaying_rate_falls_in_a_straight_line(problem, task):
    member, rates = Member(built(problem, models.CNN), Recipe(4, 8, 0.8, decay=True)), []
    member.optimizer.register_step_pre_hook(lambda own, *_: rates.append(own.param_groups[0]["lr"]))
    fit([member], task)
    assert rates == pytest.approx([0.8, 0.6, 0.4, 0.2])


def test_the_kept_weights_are_a_running_mean(problem, task):
    member, steps = Member(built(problem, models.GRU), replace(RECIPE, average=3)), []
    bias = member.model.head.bias
    member.optimizer.register_step_post_hook(lambda *_: steps.append(bias.detach().clone()))
    fit([member], task)
    mean = 0
    for number, weights in enumerate(steps, 1):
        mean = mean + max(1 / 3, 4 / (number + 3)) * (weights - mean)
    torch.testing.assert_close(bias.detach(), mean)
    assert not torch.allclose(mean, steps[-1])


def test_each_pass_sees_every_example_once(problem):
    member, seen = Member(built(problem), Recipe(10, batch_size=4)), []
    for step in range(5):
        member.progress.step = step
        seen += member.rows(10).tolist()
    assert sorted(seen[:10]) == sorted(seen[10:]) == list(range(10))
    assert seen[:10] != seen[10:]


@pytest.mark.parametrize(
    "kind", [models.PIDLGNR, models.CNN, models.TCN, models.STGCN, models.HCGCN]
)
def test_a_member_of_a_stack_matches_the_same_model_alone(problem, task, kind, monkeypatch):
    variants = [{}, {}, {}]
    if kind is models.PIDLGNR:
        reversed_edges = tuple((j, i) for i, j in edges_of(problem.dataset))
        variants = [{}, {"eta": 0.5, "delay": 0.1}, {"edges": reversed_edges, "alpha": 100.0}]
    recipes = [RECIPE, replace(RECIPE, steps=5, learning_rate=1e-3), replace(RECIPE, patience=1)]

    def members():
        return [Member(built(problem, kind, n, **variants[n]), recipes[n], n) for n in range(3)]

    stacked, alone, widths = members(), members(), []
    real = fit_module._pass_stack
    monkeypatch.setattr(fit_module, "_pass_stack", lambda m, t: widths.append(len(m)) or real(m, t))
    fit(stacked, task)
    assert widths[:5] == [3] * 5
    for together, single in zip(stacked, alone, strict=True):
        fit([single], task)
        assert_same(together.model, single.model, atol=2e-5)
        assert together.progress.step == single.progress.step


class Scaled(models.CNN):
    def __init__(self, *shape, hidden, factor=1.0, dropout=0.0):
        super().__init__(*shape, hidden)
        self.factor, self.dropout = factor, torch.nn.Dropout(dropout)

    def forward(self, history):
        return self.factor * super().forward(self.dropout(history))


def test_models_that_differ_in_a_plain_attribute_are_not_stacked(problem, task):
    members = [Member(built(problem, Scaled, factor=factor), RECIPE) for factor in (1.0, 2.0, 2.0)]
    fit(members[:2], task)
    fit(members[2:], task)
    assert_same(members[1].model, members[2].model)


class Killed(ForecastTask):
    batches = 0

    def batch(self, rows):
        self.batches += 1
        if self.batches == 8:
            raise KeyboardInterrupt
        return super().batch(rows)


@pytest.mark.parametrize("average", [0, 4])
@pytest.mark.parametrize("patience", [None, 3])
def test_a_killed_fit_resumes_to_the_same_result(problem, task, tmp_path, patience, average):
    def member(checkpoint):
        model = built(problem, Scaled, dropout=0.3)
        return Member(model, replace(RECIPE, patience=patience, average=average), 1, checkpoint)

    whole, checkpoint = member(None), tmp_path / "checkpoint"
    fit([whole], task)
    with pytest.raises(KeyboardInterrupt):
        fit([member(checkpoint)], Killed(problem), checkpoint_seconds=0)
    resumed = member(checkpoint)
    assert resumed.progress.step == 6
    fit([resumed], task)
    assert_same(resumed.model, whole.model)
    assert resumed.progress.curves == whole.progress.curves


def test_early_stopping_returns_the_best_weights(problem, task):
    member = Member(built(problem, models.CNN), Recipe(900, 64, 2e-2, check_every=5, patience=3))
    fit([member], task)
    progress = member.progress
    assert (progress.status, progress.step) == ("stopped early", progress.best_step + 15)
    assert task.validation_loss(member.model) == min(progress.curves["validation"])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_diverging_member_is_reported_and_spares_its_stack(problem, task):
    recipes = [RECIPE, replace(RECIPE, learning_rate=1e30), RECIPE]
    members = [Member(built(problem), recipe) for recipe in recipes]
    fit(members[:2], task)
    fit(members[2:], task)
    assert [member.progress.status for member in members] == ["finished", "diverged", "finished"]
    assert_same(members[0].model, members[2].model, atol=2e-5)


def test_early_stopping_without_validation_data_is_refused(river):
    problem = Problem(river)
    with pytest.raises(HydrolibError, match="validation period"):
        fit([Member(built(problem), replace(RECIPE, patience=2))], ForecastTask(problem))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_agrees_with_the_cpu(problem):
    trained = []
    for device in ("cpu", "cuda"):
        members = [Member(built(problem, seed=n).to(device), RECIPE, n) for n in range(2)]
        fit(members, ForecastTask(problem, device))
        trained.append(members[1].model.cpu())
    assert_same(*trained, atol=1e-3)


def test_the_rate_warms_up_and_then_decays():
    member, rates = Member(torch.nn.Linear(1, 1), Recipe(8, 1, 1.0, decay=True, warmup=3)), []
    for _ in range(8):
        member.update({})
        rates.append(member.optimizer.param_groups[0]["lr"])
    assert rates == pytest.approx([1 / 4, 7 / 16, 9 / 16, 5 / 8, 4 / 8, 3 / 8, 2 / 8, 1 / 8])
    held = Recipe(10, learning_rate=1.0, decay=True, hold=6)
    assert [*map(held.rate, range(10))] == pytest.approx([1, 0.75, 0.5, 0.25, *[0.03] * 6])
