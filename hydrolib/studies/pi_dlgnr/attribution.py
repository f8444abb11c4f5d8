"""Grouped Shapley values: how much each gauge's whole history adds to a forecast (§4.2)."""

import numpy as np
import torch
import xarray as xr
from torch import Tensor

from hydrolib.data.problem import Problem
from hydrolib.models.pi_dlgnr import PIDLGNR
from hydrolib.studies.pi_dlgnr.diagnostics import trained
from hydrolib.studies.pi_dlgnr.protocols import Protocols
from hydrolib.studies.pi_dlgnr.settings import LEADS
from hydrolib.studies.study import Part

ORIGINS = 48


def shapley(protocols: Protocols) -> Part:
    """Attribute test forecasts against training windows of the same month, and of any month."""
    problem, samples = protocols.plain[protocols.main], protocols.settings.shapley_samples
    test = problem.split.test
    rows = np.linspace(0, len(test) - 1, ORIGINS).round().astype(int)
    history, _ = problem.windows(test)[torch.from_numpy(rows)]
    models = [trained(fit) for fit in protocols.original(protocols.main, ["PI-DLGNR"])["PI-DLGNR"]]
    references = {"same month": True, "any month": False}
    values = xr.DataArray(
        np.array(
            [
                [
                    gauge_values(
                        model, history, _background(problem, rows, samples, matched), samples
                    )
                    for model in models
                ]
                for matched in references.values()
            ]
        ),
        {"background": list(references), "part": ["full", "backbone"], "lead": list(LEADS)},
        ("background", "seed", "origin", "part", "lead", "node", "source"),
    )
    full, backbone = (values.sel(part=part, drop=True) for part in ("full", "backbone"))
    own = xr.DataArray(np.eye(full.sizes["node"]), dims=("node", "source"))
    shares = {"total": full, "own": full * own, "backbone": backbone, "residual": full - backbone}
    totals = abs(xr.Dataset(shares)).sum(["node", "source"])
    return {"shapley": totals.assign(matrix=abs(full).mean(["seed", "origin"]))}


def gauge_values(
    model: PIDLGNR, history: Tensor, background: Tensor, permutations: int
) -> np.ndarray:
    """Shapley values (origin, full or backbone, lead, node, source) of standardised forecasts.

    A gauge that is left out takes its history from the (origin, sample, lookback, node) background.
    """
    from captum.attr import ShapleyValueSampling

    steps = [lead - 1 for lead in LEADS]

    def forecast(present: Tensor) -> Tensor:
        mixed = torch.where(present[:, None, None].bool(), history[:, None], background).flatten(
            0, 1
        )
        both = torch.stack([model(mixed), model.backbone(mixed)], dim=1)[:, :, steps]
        return both.reshape(*background.shape[:2], -1).mean(dim=1)

    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        everyone = torch.ones(len(history), model.nodes)
        values = ShapleyValueSampling(forecast).attribute(everyone, 0, n_samples=permutations)
    return values.reshape(len(history), 2, len(steps), model.nodes, model.nodes).numpy()


def _background(problem: Problem, rows: np.ndarray, samples: int, same_month: bool) -> Tensor:
    month = problem.dataset["time"].dt.month.values
    train, rng = month[problem.split.train], np.random.default_rng(0)
    picks = [
        rng.choice(np.flatnonzero((train == wanted) | (not same_month)), samples)
        for wanted in month[problem.split.test][rows]
    ]
    history, _ = problem.training.windows[torch.from_numpy(np.concatenate(picks))]
    return history.unflatten(0, (len(rows), samples))
