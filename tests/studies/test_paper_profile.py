"""The `paper` profile starts: its first networks take a step at their full width and batch."""

from dataclasses import replace

import pytest

from hydrolib import studies
from hydrolib.studies import plan
from hydrolib.training.fit import fit
from hydrolib.training.member import Member
from hydrolib.training.store import RunStore


class RidgesOnly(plan.Lookout):
    """Trains the ridges, which networks may wait for."""

    def fits(self, runs):
        runs = list(runs)
        if all("Ridge" in run.model.__name__ and not run.recipe for run in runs):
            return RunStore(device="cpu").fits(runs[:1]) * len(runs)
        return super().fits(runs)


@pytest.mark.parametrize("chapter", studies.CHAPTERS)
def test_the_paper_profile_takes_steps(chapter, tmp_path, monkeypatch):
    monkeypatch.setenv("HYDROLIB_HOME", str(tmp_path))
    study = studies.load(chapter)
    with pytest.raises(plan.Missing) as missing:
        study.results("paper", "simulated", store=RidgesOnly())
    runs = {run.model: run for run in reversed(missing.value.runs) if run.recipe and not run.needs}
    assert runs
    for run in runs.values():
        recipe = replace(run.recipe, steps=1, hold=0, patience=None)
        if hasattr(run, "task"):
            task, member = run.task("cpu"), Member(run.build(), recipe)
            task.validation_loss = lambda model: None
            fit([member], task)
            progress = member.progress
        else:
            progress = RunStore(device="cpu").fits([replace(run, recipe=recipe)])[0].progress
        assert (progress.step, progress.status) == (1, "finished")
