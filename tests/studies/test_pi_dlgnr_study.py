import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from hydrolib import studies
from hydrolib.errors import HydrolibError
from hydrolib.files import PACKAGE
from hydrolib.models import PIDLGNR
from hydrolib.studies.pi_dlgnr import diagnostics
from hydrolib.studies.pi_dlgnr.attribution import gauge_values
from hydrolib.studies.pi_dlgnr.protocols import MODELS, PAIR, Protocols
from hydrolib.studies.pi_dlgnr.settings import PROFILES
from hydrolib.training.selection import validation_nse
from hydrolib.training.store import RunStore


@pytest.fixture(scope="module")
def protocols(river, tmp_path_factory):
    return Protocols(PROFILES["quick"], {"river": river}, RunStore(tmp_path_factory.mktemp("runs")))


@pytest.mark.parametrize("profile", ["cpu", "paper"])
def test_the_full_profiles_follow_the_papers_protocols(protocols, river, profile):
    full = Protocols(PROFILES[profile], {"river": river}, protocols.store)
    runs = {name: full.run(name, full.plain["river"]) for name in MODELS}
    steps = {name: run.recipe.steps for name, run in runs.items() if run.recipe}
    assert steps == dict.fromkeys(steps, 8 * 11) | {"LSTM": 12 * 11, "PI-DLGNR": 12 * 11}
    assert [len(full.candidates(run)) for run in runs.values()] == [1] + [4] * 10
    selected = full.settings.selected
    assert (selected.steps / selected.check_every, selected.patience) == (40, 6)
    assert sorted(full.settings.seeds) == [17, 42, 73]


def test_selection_takes_the_best_candidate_and_shares_its_backbone(protocols):
    fits = protocols.selected(protocols.validated["river"], PAIR)
    (ridge,) = fits["VAR-Ridge"]
    for chosen in (ridge, fits["PI-DLGNR"][0]):
        rivals = protocols.store.fits(protocols.candidates(chosen.run))
        assert validation_nse(chosen) == max(map(validation_nse, rivals))
    assert all(
        torch.equal(fit.model().backbone.weight, ridge.model().weight) for fit in fits["PI-DLGNR"]
    )


def test_the_audit_and_the_papers_bootstrap_agree_with_the_summary(protocols):
    fits = protocols.original("river", PAIR)
    mae = protocols.summary(fits)["score"].sel(metric="mae").mean("node").groupby("name").mean()
    audit = diagnostics.boundary_audit(fits)
    assert_allclose(audit["mae"].sel(guard=6, name=mae["name"]), mae, rtol=1e-5)
    assert np.diff(audit["origins"]).tolist() == [-6, -1]
    bootstrap = diagnostics.paper_bootstrap(fits, 300).sel(metric="mae")
    gain = 100 * (1 - mae.sel(name="PI-DLGNR") / mae.sel(name="VAR-Ridge"))
    assert_allclose(bootstrap["estimate"], gain, atol=1e-4)
    assert (bootstrap["low"].diff("level") < 0).all()
    assert (bootstrap["high"].diff("level") > 0).all()


def test_shapley_values_add_up_and_are_exact_for_the_backbone(problem):
    model = PIDLGNR.build(problem.training, ((0, 1),), hidden=4).requires_grad_(False)
    torch.nn.init.normal_(model.head[-1].weight)
    windows = problem.training.windows[torch.arange(8) * 50][0]
    history, background = windows[:2], windows[2:].unflatten(0, (2, 3))
    values = gauge_values(model, history, background, permutations=3)
    explained = model(history) - model(windows[2:]).unflatten(0, (2, 3)).mean(1)
    assert_allclose(values[:, 0].sum(-1), explained[:, [0, 2, 6]], atol=1e-4)
    weight = model.backbone.weight.reshape(30, 6, 7, 6)[:, :, [0, 2, 6]]
    linear = torch.einsum("btg,tgsn->bsng", history - background.mean(1), weight)
    assert_allclose(values[:, 1], linear, atol=1e-4)


def test_a_changed_setting_retrains_only_what_it_touches(tmp_path, monkeypatch):
    monkeypatch.setenv("HYDROLIB_HOME", str(tmp_path))
    study = studies.load("pi_dlgnr")
    study = replace(study, parts={"original": study.parts["original"]})
    study.results("quick", "simulated")
    before = set((tmp_path / "runs").iterdir())
    results = study.results("quick", "simulated", trees=3)
    new = set((tmp_path / "runs").iterdir()) - before
    assert [json.loads((run / "run.json").read_text())["settings"] for run in new] == [
        {"trees": 3}
    ] * 2
    assert results.profile == "quick (modified)"


def test_editing_a_plot_retrains_nothing_and_editing_a_model_retrains_only_it(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "hydrolib")
    modules = "models.gru", "models.lstm", "studies.pi_dlgnr.benchmark"
    code = (
        "from hydrolib.fingerprint import source_digest\n"
        f"for m in {modules}: print(source_digest('hydrolib.training.runs', 'hydrolib.' + m))"
    )

    def digests_after_editing(*files):
        for file in files:
            with (tmp_path / "hydrolib" / file).open("a") as source:
                source.write("\nEDITED = True\n")
        return np.array(subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path).split())

    first = digests_after_editing()
    plots = [file.relative_to(PACKAGE) for file in (PACKAGE / "report").rglob("*.py")]
    assert (digests_after_editing(*plots) == first).all()
    assert (digests_after_editing("models/gru.py") != first).tolist() == [True, False, True]


@pytest.mark.parametrize(
    ("profile", "data", "options", "message"),
    [
        ("fast", "open", {}, "no profile 'fast'"),
        ("quick", "real", {}, "no data 'real'"),
        ("quick", "original", {}, "Could not reach"),
        ("quick", "simulated", {"recorded": True}, "must be trained"),
    ],
)
def test_nothing_is_swapped_silently(profile, data, options, message):
    with pytest.raises(HydrolibError, match=message):
        studies.load("pi_dlgnr").results(profile, data, **options)
