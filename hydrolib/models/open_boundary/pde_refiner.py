"""Our adaptation of PDE-Refiner (Lippe et al., 2023)."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from hydrolib.data.domain import Domain
from hydrolib.models.open_boundary.layers import mlp
from hydrolib.models.open_boundary.rollout import squared_error
from hydrolib.models.open_boundary.stgnn import STGNN

NOISE_LEVELS = (0.1, 0.01, 0.001)  # in standard deviations of the series


class PDERefiner(STGNN):
    """Each step of the backbone is noised and denoised at shrinking noise levels.

    The denoisers learn from the first step, where the inputs are true, and do not train the
    backbone. A forecast uses one fixed draw of noise, so that it can be repeated.
    """

    noise: Tensor

    def __init__(self, domain: Domain, lookback: int, horizon: int, **settings: Any) -> None:
        super().__init__(domain, lookback, horizon, **settings)
        self.denoisers = nn.ModuleList(
            mlp(self.hidden + 2, self.hidden, 2, 2) for _ in NOISE_LEVELS
        )
        self.register_buffer("noise", torch.randn(horizon, len(NOISE_LEVELS), self.nodes, 1))

    def noise_in(self, k: int, noisy: Tensor, state: Tensor, guess: Tensor, last: Tensor) -> Tensor:
        """The noise that level `k` finds in (node, batch) values, given the backbone's `guess`."""
        sigma = NOISE_LEVELS[k]
        offsets = torch.stack([noisy - guess, noisy - last], -1).view(-1, 2) / sigma
        # Squashed, since at the lowest level an offset can be hundreds of times the noise.
        seen = offsets.asinh()
        share, shift = self.denoisers[k](torch.cat([state, seen], 1)).unbind(1)
        return (share * seen[:, 0] + shift).view_as(noisy)

    def correction(self, state: Tensor) -> Callable[[int, Tensor, Tensor, list[Tensor]], Tensor]:
        if self.training:
            return super().correction(state)

        def correct(lead: int, state: Tensor, guess: Tensor, earlier: list[Tensor]) -> Tensor:
            level = guess
            for k, sigma in enumerate(NOISE_LEVELS):
                noisy = level + sigma * self.noise[lead, k]
                level = noisy - sigma * self.noise_in(k, noisy, state, guess, earlier[-1])
            return level

        return correct

    def own_losses(self, issued: Tensor, history: Tensor, target: Tensor) -> dict[str, Tensor]:
        state, true, last = issued.detach(), target[:, 0].T, history[:, -1].T
        guess = self.head(state).detach().view_as(last) + self.skip * last
        errors = []
        for k, sigma in enumerate(NOISE_LEVELS):
            noise = torch.randn_like(guess)
            found = self.noise_in(k, true.nan_to_num() + sigma * noise, state, guess, last)
            errors.append(squared_error(found, noise.where(~true.isnan(), true)))
        # Adam ignores this scale. It keeps these gradients out of the clipping of the backbone's.
        return {"denoising": 1e-3 * torch.stack(errors).mean()}
