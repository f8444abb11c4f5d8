"""PRSOBG's time and peak memory on large meshes: `python -m benchmarks.memory [FILE]`."""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from time import perf_counter

import pandas as pd
import torch

from hydrolib.data.domain import Domain
from hydrolib.data.model import edges_of
from hydrolib.models import PRSOBG
from hydrolib.simulate.estuary import rectangular_bay

#: Rows and columns of nodes. The last has the 51,215 of the paper's mesh.
MESHES = ((1024, 5), (4096, 5), (10_243, 5))


def step(shape: tuple[int, int]) -> dict[str, float]:
    """One training step of the full model on one window: width 128, 24 steps in and 6 out."""
    mesh = rectangular_bay(*shape, km=0.5)
    model = PRSOBG(Domain.of(mesh["depth"], edges_of(mesh)), 24, 6)
    optimizer, started = torch.optim.Adam(model.parameters()), perf_counter()
    history, target = torch.randn(1, 30, model.nodes).split(24, dim=1)
    model.loss_terms(history, target, torch.randn(1, 30, 2))["data"].backward()
    optimizer.step()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9  # in KiB on Linux
    return {"nodes": model.nodes, "seconds": perf_counter() - started, "peak_gigabytes": peak}


def main() -> None:
    """Each mesh in a process of its own, so that each has its own peak."""
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        table = pd.DataFrame(pool.map(step, MESHES))
    table.to_csv(sys.argv[1] if sys.argv[1:] else sys.stdout, index=False, float_format="%.3g")


if __name__ == "__main__":
    main()
