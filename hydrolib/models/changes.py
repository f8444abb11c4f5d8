"""A gauge's window as its recent changes, on scales that make all gauges and all days alike."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from hydrolib.data.problem import TrainingSet
from hydrolib.errors import HydrolibError
from hydrolib.models.climatology import Climatology, waves

SAMPLE = 2048  # training windows on which the scales are measured
KNEE = 0.05  # of a gauge's mean flow: below it, the working scale is about linear
CALM = 0.05  # of a usual change: added to a window's own, so that a flat one has a scale too
FARTHEST = 10.0  # that a feature may go, so that one wild gauge cannot swamp the others
MOST_RISE = 2.0  # a forecast flow is at most this multiple of the highest one known


class Described(NamedTuple):
    """Each is (node, batch, ...). A forecast is `last` plus some multiple of `scale`, by lead."""

    features: Tensor
    last: Tensor
    scale: Tensor


class Changes(nn.Module):
    """Works on asinh(flow / knee), with each gauge's own `KNEE`.

    That is a logarithm for high flows, takes zero and negative ones, and is the same in any unit.
    Water levels are left as they are. Without `season`, nothing is read from the date.
    """

    mean: Tensor
    std: Tensor
    shift: Tensor
    lowest: Tensor
    knee: Tensor
    spans: Tensor
    usual: Tensor
    centre: Tensor
    width: Tensor
    highest: Tensor

    def __init__(self, train: TrainingSet, season: bool = True) -> None:
        super().__init__()
        _, lookback, horizon = train.shape
        if lookback < 2:
            raise HydrolibError("Changes need a lookback of two steps or more.")
        self.log, self.bent = train.scaler.log, train.series.name == "discharge"
        self.season, self.horizon = season, horizon
        for name, values in {
            "mean": train.scaler.mean,
            "std": train.scaler.std,
            "shift": np.full_like(train.scaler.std, train.scaler.shift),
            "lowest": np.full_like(train.scaler.std, train.scaler.lowest),
            "knee": KNEE * np.nanmean(np.abs(train.series.values), axis=0),
        }.items():
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32))
        self.register_buffer("spans", _spans(lookback), persistent=False)

        series = self.bend(train.windows.targets)
        centre = series.nanmean(0)
        width = (series - centre).square().nanmean(0).sqrt()
        every = max(1, len(train.windows) // SAMPLE)
        history, target = train.windows[torch.arange(0, len(train.windows), every)]
        usual = (self.bend(target) - self.bend(history[:, -1:])).abs().nanmean(0)
        for name, measured in {
            "centre": centre,
            "width": width,
            "usual": usual.fmax(1e-3 * width).T,
            "highest": series.nan_to_num(-torch.inf).amax(0),
        }.items():
            self.register_buffer(name, measured.reshape(len(measured), 1, -1).contiguous())
        self.climatology = Climatology(*train.shape).fit(train.days, series)
        self.count = self.spans.shape[1] + 15

    def bend(self, z: Tensor) -> Tensor:
        """From standardised values, with the gauges last, to the working scale."""
        values = z * self.std + self.mean
        if not self.bent:
            return values
        if self.log:
            values = (values - self.shift.log()).expm1() * self.shift
        ratio = values / self.knee
        size = ratio.abs()  # asinh, written out, is several times faster on a CPU
        return (size + (size.square() + 1).sqrt()).log().copysign(ratio)

    def standardised(self, forecast: Tensor, history: Tensor) -> Tensor:
        """From (..., node, batch, lead) on the working scale to (..., batch, lead, node).

        A far too high logarithm would be an absurd flow, so flows stop at `MOST_RISE`.
        """
        values = forecast.movedim(-3, -1)
        if self.bent:
            known = self.bend(history.amax(1, keepdim=True)).maximum(self.highest.flatten())
            ceiling = known + np.log(MOST_RISE)
            values = values.minimum(ceiling).sinh() * self.knee
            if self.log:
                values = (values.maximum(self.lowest) / self.shift).log1p() + self.shift.log()
        return (values - self.mean) / self.std

    def worth(self, last: Tensor) -> Tensor:
        """What an error on the working scale is worth in the series' units."""
        return self.knee[:, None, None] * last.cosh() if self.bent else torch.ones_like(last)

    def forward(self, history: Tensor, days: Tensor) -> Described:
        window = self.bend(history).permute(2, 0, 1).contiguous()
        last, step, far = window[..., -1:], self.usual[..., :1], self.usual[..., -1:]
        sizes = window.diff().abs() / step
        lively = torch.cat([sizes.mean(-1, True), sizes[..., -5:].mean(-1, True)], -1) + CALM
        unit = lively.prod(-1, True) ** 0.25
        # Medians tell a spike, which will be gone tomorrow, from a rise.
        around = [window[..., -steps:].median(-1, True).values for steps in (3, 7)]
        around.append(window[..., -7:].amin(-1, True))
        changes = torch.cat([window @ self.spans, torch.cat(around, -1) - last], -1) / (step * unit)

        usually = self.centre.expand(-1, len(days), 3)
        clock = waves(days, torch.tensor([1.0, 7.0])).expand(len(last), -1, -1) * self.season
        if self.season:
            reach = self.climatology.step * self.horizon * torch.tensor([-1, 0, 1]).to(days)
            usually = self.climatology.at(days[:, None] + reach).permute(2, 0, 1)
        features = [
            changes * (1 + changes.abs()).rsqrt(),
            lively.log(),
            ((last - window.amin(-1, True)) / far + CALM).log(),
            (last - window.mean(-1, True)) / (2 * far),
            (last - self.centre) / self.width,
            (last - usually[..., 1:2]) / self.width,
            usually.diff() / far,
            clock,
        ]
        bounded = torch.cat(features, -1).clamp(-FARTHEST, FARTHEST)
        return Described(bounded, last, self.usual * unit)


def _spans(lookback: int) -> Tensor:
    """(step, span) weights for the change over each of the last seven steps, then longer spans."""
    older = np.geomspace(7, max(7, lookback - 1), 6).round().astype(int)
    ages = sorted({age for age in (*range(7), *older.tolist()) if age < lookback})
    spans = torch.zeros(lookback, len(ages) - 1)
    for column, (new, old) in enumerate(pairwise(ages)):
        spans[[-1 - new, -1 - old], column] = torch.tensor([1, -1]) / (old - new) ** 0.7
    return spans
