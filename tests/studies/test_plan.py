import json
import re
from dataclasses import replace

import pytest

from hydrolib import studies
from hydrolib.studies import plan
from hydrolib.training.runs import Run


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HYDROLIB_HOME", str(tmp_path))


def test_a_dry_run_follows_the_store_and_adds_nothing_to_it(tmp_path, monkeypatch):
    whole = studies.load("pi_dlgnr")
    study = replace(whole, parts={name: whole.parts[name] for name in ("original", "passes")})
    first, second = plan.plan(study, "quick", "simulated")
    assert not (tmp_path / "runs").exists()
    assert first.seconds > 0 and second.state.startswith("0 runs stored")

    files = (
        replace(study, parts={"original": study.parts["original"]})
        .results("quick", "simulated")
        .files
    )
    assert first.state == f"0 runs stored, {len([*tmp_path.glob('runs/*')])} to train next"
    monkeypatch.setattr(Run, "train", lambda *arguments: pytest.fail("it trained"))
    assert next(plan.plan(study, "quick", "simulated")) == ("original", "stored", 0)
    files["original"].unlink()
    assert "not yet summarised" in next(plan.plan(study, "quick", "simulated")).state


def test_the_estimate_for_the_published_profile_is_what_its_runs_took(open_data):
    study = studies.load("dynastg_former")
    took = json.loads((study.record.parent / "provenance.json").read_text())["training_seconds"]
    estimate = sum(step.seconds for step in plan.plan(study, *study.published()))
    assert estimate == pytest.approx(took, abs=1)
    assert sum(step.seconds for step in plan.plan(study, "paper", "open")) > 5 * took


def test_a_dry_run_downloads_no_original_data():
    lines = list(plan.lines([studies.load("prsobg")], "paper", "original"))
    assert "waits for lamah (14.8 GB)" in lines[1]
    assert re.search(r"CPU core: about [\d,]+ h", lines[-1])
