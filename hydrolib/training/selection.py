"""Making candidate settings, and choosing among them on the validation period alone."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hydrolib import metrics
from hydrolib.errors import HydrolibError
from hydrolib.training.runs import Run
from hydrolib.training.store import Fit


def varied[SomeRun: Run](run: SomeRun, **settings: Any) -> SomeRun:
    """The same run with some of the model's settings changed."""
    return replace(run, settings={**run.settings, **settings})


def validation_nse(fit: Fit) -> float:
    """The mean NSE over gauges and leads in the validation period."""
    origins = fit.run.problem.split.validation
    if not origins:
        raise HydrolibError("Choosing among runs needs a validation period.")
    obs = fit.run.problem.observed(origins)
    return float(metrics.nse(obs=obs, sim=fit.forecast(origins)).mean())


def best(candidates: Sequence[Fit]) -> Fit:
    """The candidate with the highest `validation_nse`; the first of equals."""
    return candidates[int(np.nanargmax([validation_nse(fit) for fit in candidates]))]
