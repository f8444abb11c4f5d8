"""Table IV: how much of a known forcing a linear probe can read from a ghost."""

import numpy as np
import torch
import xarray as xr
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import Tensor, nn

from hydrolib.models import PRSOBG
from hydrolib.studies.prsobg.protocols import Protocols, trained_for
from hydrolib.studies.prsobg.rows import GHOST, VIRTUAL
from hydrolib.studies.prsobg.settings import CHAIN, HORIZONS
from hydrolib.studies.prsobg.summary import BLOCKS
from hydrolib.studies.study import Part
from hydrolib.sums import pair_sums
from hydrolib.training.histories import named_histories
from hydrolib.training.rollouts import RolloutTask

UNTRAINED, OWN, TWO_POINT = "Untrained ghost", "Boundary node", "Boundary node and neighbour"
STEPS, SHOWN = HORIZONS[0], 300


def chain(protocols: Protocols) -> Part:
    """The same probe for each signal, fitted on training windows and scored on test windows.

    At each of the rollout's steps it is asked for the forcing at the time of that step's input.
    The controls read that input itself: observed at the first step, and the ghost model's forecast
    after it.
    """
    runs = {
        name: [trained_for(STEPS, run) for run in protocols.seeded(CHAIN, name)]
        for name in (VIRTUAL, GHOST)
    }
    fits = protocols.train(runs)
    task, problem = runs[GHOST][0].task("cpu"), protocols.problems[CHAIN]
    origins = task.train, torch.tensor(problem.split.test)
    forcing = [
        problem.dataset["forcing"].values[o.numpy()[:, None] + np.arange(STEPS)] for o in origins
    ]
    signals: dict[str, list[list[np.ndarray]]] = {}
    for name, seeds in fits.items():
        for fit in seeds:
            ghosts, fed = zip(*(_signals(fit.model(), task, some) for some in origins), strict=True)
            found = {name: list(ghosts)}
            if name == GHOST:
                found[UNTRAINED] = [_ghosts(fit.run.build().eval(), values) for values in fed]
                found[OWN], found[TWO_POINT] = ([v[..., :n].numpy() for v in fed] for n in (1, 2))
            for signal, pair in found.items():
                signals.setdefault(signal, []).append(pair)
    names = [name for name, seeds in signals.items() for _ in seeds]
    read = [_probed(train, test, forcing[0]) for some in signals.values() for train, test in some]
    sim = xr.DataArray(read, {"name": ("run", names)}, ("run", "time", "lead"))
    obs = xr.DataArray(forcing[1], dims=("time", "lead"))
    sums = pair_sums(obs=obs, sim=sim, dim="lead", offset=xr.DataArray(0.0)).drop_vars("offset")
    sums = sums.coarsen(time=-(-len(obs) // BLOCKS), boundary="pad").reduce(np.nansum)
    return {
        "probe": sums.rename(time="block")
        .assign(shown=sim[:, :SHOWN, 0].astype("float32"))
        .assign_attrs(first=problem.split.test.start),
        CHAIN: named_histories(fits),
    }


def _signals(model: nn.Module, task: RolloutTask, origins: Tensor) -> tuple[np.ndarray, Tensor]:
    """The ghosts at each rollout step, and the (window, step, node) levels that were fed in."""
    last = task.at(origins)[0][:, -1:]
    fed = torch.cat([last, task.sampled(model, origins)[:, :-1]], 1)
    return _ghosts(model, fed), fed


@torch.no_grad()
def _ghosts(model: nn.Module, fed: Tensor) -> np.ndarray:
    """The one ghost's state before every graph layer, (window, step, feature)."""
    assert isinstance(model, PRSOBG)
    assert model.ghosts
    states: list[Tensor] = []
    with model.ghosts.proxy.register_forward_hook(lambda _, __, state: states.append(state)):
        model.encoder()(model.embed(fed.permute(2, 0, 1).reshape(-1, 1)))
    return torch.cat(states, 1).view(*fed.shape[:2], -1).numpy()


def _probed(train: np.ndarray, test: np.ndarray, forcing: np.ndarray) -> np.ndarray:
    probe = make_pipeline(StandardScaler(), Ridge(alpha=1.0))
    probe.fit(train.reshape(forcing.size, -1).astype(float), forcing.ravel())
    return probe.predict(test.reshape(-1, test.shape[-1])).reshape(test.shape[:2])
