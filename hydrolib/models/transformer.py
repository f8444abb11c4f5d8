"""The Transformer baseline."""

import torch
from torch import Tensor, nn

from hydrolib.models.base import Forecaster


class Transformer(Forecaster):
    """An encoder with one token per step and learned positions, read out at the last step."""

    def __init__(
        self,
        nodes: int,
        lookback: int,
        horizon: int,
        hidden: int = 64,
        layers: int = 2,
        heads: int = 4,
    ) -> None:
        super().__init__(nodes, lookback, horizon)
        self.embed = nn.Linear(nodes, hidden)
        self.position = nn.Parameter(0.02 * torch.randn(lookback, hidden))
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                hidden, heads, 2 * hidden, 0.0, batch_first=True, norm_first=True
            )
            for _ in range(layers)
        )
        self.head = nn.Linear(hidden, horizon * nodes)

    def forward(self, history: Tensor) -> Tensor:
        tokens = self.embed(history) + self.position
        *earlier, last = self.layers
        for layer in earlier:
            tokens = layer(tokens)
        return self.head(_last_token(last, tokens)).unflatten(1, (self.horizon, self.nodes))


def _last_token(layer: nn.Module, tokens: Tensor) -> Tensor:
    """`layer(tokens)[:, -1]`, without computing the tokens that nothing reads."""
    assert isinstance(layer, nn.TransformerEncoderLayer)
    keys = layer.norm1(tokens)
    token = tokens[:, -1] + layer.self_attn(keys[:, -1:], keys, keys, need_weights=False)[0][:, 0]
    return token + layer.linear2(layer.linear1(layer.norm2(token)).relu())
