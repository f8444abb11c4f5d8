"""DynaSTG-Former and TGCN as they are usually written: edge lists, `GCNConv`s and whole layers.

The benchmarks time these too.
"""

import torch
from torch import nn
from torch.nn.functional import dropout, interpolate, linear
from torch_geometric.nn import GCNConv
from torch_geometric.utils import to_undirected


def graphs(series, edges, no_flow):
    """Eqs. 1 and 2 and the static graph, for one sample's (time, node) series."""
    flows, nodes = series - no_flow, series.shape[1]
    static = torch.zeros(nodes, nodes, dtype=series.dtype)
    for i, j in edges:
        static[i, j] = static[j, i] = 1
    size = flows.square().sum(0).sqrt()
    cosine = flows.T @ flows / torch.outer(size, size)
    return {"pearson": torch.corrcoef(series.T), "cosine": cosine, "static": static}


class DynaSTGFormer(nn.Module):
    """Computes what `model` does, with the same parameters."""

    def __init__(self, model, edges):
        super().__init__()
        self.model, self.edges = model, edges
        if model.graph:
            self.convolutions = nn.ModuleList()
            for layer in (model.first, model.second):
                sizes = layer.in_features, layer.out_features
                self.convolutions.append(GCNConv(*sizes, bias=False))
                self.convolutions[-1].lin.weight = layer.weight

    def edge_list(self, series):
        """Eqs. 3 to 5 and the threshold. A row of the fused graph is what one gauge receives."""
        graph = self.model.graph
        raw, weights = graphs(series, self.edges, graph.no_flow), torch.softmax(graph.logits, 0)
        fused = sum(
            weight * raw[name] / (raw[name].abs().sum(1, keepdim=True) + 1e-8)
            for weight, name in zip(weights, graph.channels, strict=True)
        )
        static = weights[-1] if "static" in graph.channels else 0
        target, source = torch.nonzero(fused > graph.threshold * (1 - static)).T
        return torch.stack([source, target]), fused[target, source]

    def forward(self, history, records=None):
        """`records` holds each sample's series from the start, for expanding graphs."""
        model, (batch, _, nodes) = self.model, history.shape
        if model.graph:
            lists = [self.edge_list(series) for series in (history if records is None else records)]
            index = torch.cat([own + b * nodes for b, (own, _) in enumerate(lists)], 1)
            weight = torch.cat([own for _, own in lists])
        forecasts = []
        for _ in range(model.horizon):
            x = history
            if model.graph:
                first, second = self.convolutions
                h = first(x.mT.flatten(0, 1), index, weight).relu()
                h = second(dropout(h, 0.3, model.training), index, weight)
                x = x + model.to_window(h.view(batch, nodes, -1)).mT
            forecasts.append(model.transformer.head(self.streams(x)[:, -1]))
            history = torch.cat([history[:, 1:], forecasts[-1][:, None]], 1)
        return torch.stack(forecasts, 1)

    def streams(self, x):
        """Eqs. 9 to 15, at every step."""
        encoder = self.model.transformer
        tokens = linear(x, encoder.embed.weight, encoder.embed.bias)
        steps, hidden = tokens.shape[1:]
        fused = tokens + encoder.position
        for layer in encoder.layers:
            fused = layer(fused)
        for scale in self.model.local:
            kernel = scale.convolution.weight.view(hidden, scale.kernel, hidden).mT
            recent = tokens[:, steps % scale.kernel :].mT
            patches = torch.conv1d(recent, kernel, scale.convolution.bias, scale.kernel).mT
            attended = scale.attention(patches, patches, patches)[0]
            fused = fused + interpolate(attended.mT, steps, mode="linear").mT / len(
                self.model.local
            )
        return fused


class TGCN(nn.Module):
    """One `GCNConv` call for each gate at each step."""

    def __init__(self, nodes, horizon, edges, hidden):
        super().__init__()
        self.index = to_undirected(torch.tensor(edges).T, num_nodes=nodes)
        self.convolutions = nn.ModuleList(GCNConv(1, hidden, cached=True) for _ in range(3))
        self.layers = nn.ModuleList(nn.Linear(2 * hidden, hidden) for _ in range(3))
        self.head = nn.Linear(hidden, horizon)

    def states(self, history):
        h = history.new_zeros(len(history), history.shape[2], self.head.in_features)
        for x in history.unbind(1):

            def gate(number, state, x=x):
                convolved = self.convolutions[number](x[..., None], self.index)
                return self.layers[number](torch.cat([state, convolved], -1))

            update, reset = torch.sigmoid(gate(0, h)), torch.sigmoid(gate(1, h))
            h = update * h + (1 - update) * torch.tanh(gate(2, reset * h))
            yield h

    def forward(self, history):
        *_, last = self.states(history)
        return self.head(last).mT

    def folded_into(self, model):
        """Give our TGCN the weights that compute the same function."""
        rows = []
        for convolution, layer in zip(self.convolutions, self.layers, strict=True):
            on_state, on_input = layer.weight.chunk(2, 1)
            bias = on_input @ convolution.bias + layer.bias
            rows.append(torch.cat([on_state, on_input @ convolution.lin.weight, bias[:, None]], 1))
        model.gates.data = torch.cat(rows).detach()
        model.head.load_state_dict(self.head.state_dict())
        return model
