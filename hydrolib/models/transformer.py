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
        state = self.last_state(self.embed(history))
        return self.head(state).unflatten(1, (self.horizon, self.nodes))

    def last_state(self, tokens: Tensor) -> Tensor:
        """The encoder's output at the last step. Its last layer computes no other."""
        tokens = tokens + self.position
        for layer in self.layers:
            assert isinstance(layer, nn.TransformerEncoderLayer)
            last = layer is self.layers[-1]
            attended = self_attention(layer.self_attn, layer.norm1(tokens), last)
            tokens = (tokens[:, -1:] if last else tokens) + attended
            tokens = tokens + layer.linear2(layer.linear1(layer.norm2(tokens)).relu())
        return tokens[:, 0]


def self_attention(layer: nn.MultiheadAttention, tokens: Tensor, last_only: bool) -> Tensor:
    """`layer(tokens, tokens, tokens)` without its checks and copies, perhaps for one query."""
    projected = nn.functional.linear(tokens, layer.in_proj_weight, layer.in_proj_bias)
    query, key, value = projected.unflatten(-1, (3, layer.num_heads, -1)).unbind(2)
    if last_only:  # with one query, matrix products would each be too small to pay
        weights = ((query[:, -1:] * layer.head_dim**-0.5) * key).sum(-1, keepdim=True).softmax(1)
        return layer.out_proj((weights * value).sum(1, keepdim=True).flatten(2))
    heads = (part.transpose(1, 2) for part in (query, key, value))
    return layer.out_proj(
        nn.functional.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2)
    )
