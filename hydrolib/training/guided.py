"""Training on sparse labels under a process model's guidance: PGRGrN's three losses as one task."""

import functools

import numpy as np
import torch
import xarray as xr
from torch import Tensor, nn

from hydrolib.data.reconstruction import Reconstruction
from hydrolib.models.rgrn import RGrN
from hydrolib.models.segments import SegmentModel


class GuidedTask:
    """A year of every segment is one example. There is no validation: no label is spare for it.

    `labels` is (time, node). `transfer` weighs Eq. 9, and `contrast` weighs Eq. 12 against the
    `local` models' states; None leaves the term out.
    """

    def __init__(
        self,
        problem: Reconstruction,
        labels: xr.DataArray,
        device: str = "cpu",
        *,
        transfer: float | None = None,
        contrast: float | None = None,
        local: Tensor | None = None,
    ) -> None:
        self.problem, self.device = problem, device
        targets = problem.scaler.transform(labels)[problem.windows]
        scored = problem.scored[..., None] & np.ones(targets.shape, bool)
        labelled = scored & ~np.isnan(targets)
        years = len(targets) if labelled[problem.train_years :].any() else problem.train_years

        def tensor(values: np.ndarray) -> Tensor:
            return torch.tensor(values[:years], dtype=torch.float32, device=device)

        def shares(used: np.ndarray) -> Tensor:
            """Weights under which the mean over years is the mean over all that is `used`."""
            return tensor(used * (years / used[:years].sum()))

        self._years, self._extra = years, ""
        self._parts = [windowed(problem, "drivers", device), tensor(np.nan_to_num(targets))]
        self._parts.append(shares(labelled))
        if transfer is not None:
            self._extra = "transfer"
            self._parts += [windowed(problem, "intermediates", device), transfer * shares(scored)]
        elif contrast is not None and local is not None:
            self._extra = "contrast"
            self._parts += [local, contrast * shares(scored)]

    def __len__(self) -> int:
        return self._years

    def batch(self, rows: Tensor) -> tuple[Tensor, ...]:
        rows = rows.to(self.device)
        return tuple(part.index_select(0, rows) for part in self._parts)

    def loss_terms(self, model: nn.Module, *batch: Tensor) -> dict[str, Tensor]:
        assert isinstance(model, SegmentModel)
        drivers, targets, weights, *guidance = batch
        states = model.states(drivers)
        terms = {"data": weights * (model.read(states) - targets).square()}
        if guidance:
            assert isinstance(model, RGrN)
            guide, weights = guidance
            loss = model.transfer_error if self._extra == "transfer" else model.contrast
            terms[self._extra] = weights * loss(states, guide)
        return {name: term.sum() / len(drivers) for name, term in terms.items()}

    def validation_loss(self, model: nn.Module) -> None:
        return None

    @torch.no_grad()
    def predict(self, model: nn.Module) -> xr.DataArray:
        """The test years (time, node), in the series' own units."""
        problem, test = self.problem, slice(self.problem.train_years, None)
        z = model(windowed(problem, "drivers", self.device)[test]).cpu().numpy()
        template = problem.dataset[problem.variable][problem.test].reset_coords(drop=True)
        return template.copy(data=problem.scaler.invert(z[problem.scored[test]]))


@functools.lru_cache(maxsize=4)
def windowed(problem: Reconstruction, series: str, device: str) -> Tensor:
    """A problem's `drivers` or `intermediates` by year, held once for all the tasks that use it."""
    return torch.tensor(getattr(problem, series)[problem.windows], device=device)
