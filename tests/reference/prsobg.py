"""PRSOBG as its equations read: one GCNConv a layer, ghosts as nodes, states (batch, node, hidden).

It copies the weights of one of our models. Only the layout of the ghosts is taken from ours.
"""

import copy

import torch
from torch import nn
from torch_geometric.nn import GCNConv

from hydrolib.models.open_boundary.ghosts import GAP, LAYOUTS
from hydrolib.models.open_boundary.refiners import DAMPING


def refined_ghost(ghost, boundary, neighbour, alpha, beta, weights):
    """§III-C's closed form."""
    residual, on_ghost, on_boundary, on_neighbour = weights
    kappa = 1 / (1 / residual + 1 / on_ghost + alpha**2 / on_boundary + beta**2 / on_neighbour)
    return ghost - kappa / on_ghost * (ghost - alpha * boundary - beta * neighbour)


def pcg(times, y, x, diagonal, iterations):
    r = y - times(x)
    z = p = r / diagonal
    for _ in range(iterations):
        kp, rz = times(p), (r * z).sum(1, keepdim=True)
        step = rz / ((p * kp).sum(1, keepdim=True) + 1e-30)
        x, r = x + step * p, r - step * kp
        z = r / diagonal
        p = z + (r * z).sum(1, keepdim=True) / (rz + 1e-30) * p
    return x


class PRSOBG(nn.Module):
    def __init__(self, ours):
        super().__init__()
        self.ours = ours = copy.deepcopy(ours)
        for module in ours.modules():
            if isinstance(module, nn.Linear):
                module.__class__ = nn.Linear  # without our shortcut
        self.real, self.kind = ours.nodes, ours.ghosts and ours.ghosts.kind
        self.domain = ours.ghosts.domain if self.kind else ours.domain
        dtype = ours.embed.weight.dtype
        self.arcs = torch.tensor(self.domain.arcs.T.copy())
        self.weights = torch.tensor(self.domain.weights(ours.coupling), dtype=dtype)
        self.slope = torch.tensor(self.domain.slope, dtype=dtype)
        self.convs = nn.ModuleList()
        for layer in ours.convolutions:
            self.convs.append(
                conv := GCNConv(ours.hidden, ours.hidden, cached=self.kind != "learnable")
            )
            conv.lin.weight, conv.bias = layer[0].weight, layer[0].bias
        if self.kind:
            self.boundary = torch.tensor(ours.domain.boundary)
            self.owner = torch.tensor(LAYOUTS[self.kind](ours.domain).owner)
            boundary = set(ours.domain.boundary.tolist())
            pairs = [
                (place, j)
                for place, b in enumerate(ours.domain.boundary)
                for j in [j for i, j in ours.domain.arcs if i == b and j not in boundary] or [b]
            ]
            self.proxy_of, self.neighbour = torch.tensor(pairs).T
            # Any weights on [b, n, b − n] that add up to ours on [b, b − n].
            first = ours.ghosts.proxy[0]
            on_b, on_difference = first.weight.detach().chunk(2, 1)
            on_n = 0.1 * torch.randn_like(on_b)
            first.weight = nn.Parameter(torch.cat([on_b - on_n, on_n, on_difference + on_n], 1))

    def with_ghosts(self, h):
        """Eq. 2 and the boundary refiner."""
        if not self.kind:
            return h
        if self.kind == "virtual":
            b = n = h.mean(1, keepdim=True)
        else:
            b = h[:, self.boundary]
            n = torch.zeros_like(b).index_add(1, self.proxy_of, h[:, self.neighbour])
            n = n / self.proxy_of.bincount()[:, None]
        ghost = self.ours.ghosts.proxy(torch.cat([b, n, b - n], -1))
        if refiner := self.ours.ghosts.refiner:
            ghost = refined_ghost(ghost, b, n, *refiner.robin, refiner.log_weights.exp())
        if self.kind == "implicit":
            return h.index_add(1, self.boundary, ghost)
        return torch.cat([h, ghost if self.kind == "upstream" else ghost[:, self.owner]], 1)

    def message_weights(self):
        if self.kind != "learnable":
            return self.weights
        x, weights = torch.tensor(self.domain.positions).to(self.weights), []
        for (i, j), fixed in zip(self.arcs.T.tolist(), self.weights, strict=True):
            if (i < self.real) == (j < self.real):
                weights.append(fixed)
                continue
            offset = x[max(i, j)] - x[min(i, j)]
            gate = self.ours.ghosts.learned.gates[int(i > j)](
                torch.cat([offset, offset.norm()[None]])
            )
            weights.append(self.ours.coupling * gate[0].sigmoid() / (offset.norm() + GAP))
        return torch.stack(weights)

    def differences(self, h, weights, arcs=None):
        source, target = self.arcs if arcs is None else arcs
        return torch.zeros_like(h).index_add(
            1, target, weights[:, None] * (h[:, target] - h[:, source])
        )

    def refine(self, h, previous):
        r, w = self.ours.refiner, self.weights
        source, target = self.arcs
        if self.domain.is_mesh:
            degree = torch.ones(self.domain.nodes).to(w).index_add(0, target, w)
            a = torch.diag(1 / degree).index_put(
                (target, source), w / (degree[source] * degree[target]).sqrt()
            )
            y = r.a0 * (a @ h @ r.w0).tanh() + r.a1 * r.w1(a @ previous).tanh()
            if not hasattr(r, "pcg"):
                return y + r.gamma * r.w_delta(self.differences(h, w)).tanh()

            def k(x):
                return x + r.log_smoothing.exp() * self.differences(x, w)

        else:
            dt, g = r.log_scales.exp()
            d2h = self.differences(h, w * self.slope)
            if not hasattr(r, "pcg"):
                return h - dt * (h * r.w1(self.differences(h, w)) + g * r.w2(d2h)).tanh()

            def a_transposed(x):
                sent = w[:, None] * (dt * h * x)[:, target]
                return x.index_add(1, target, sent).index_add(1, source, -sent)

            def k(x):
                laplacian = self.differences(x, w) + self.differences(x, w, self.arcs.flip(0))
                a_x = x + dt * h * self.differences(x, w)
                return a_transposed(a_x) + r.log_smoothing.exp() * laplacian + DAMPING * x

            y = a_transposed(h - dt * g * d2h) + DAMPING * h
        return pcg(k, y, h, r.pcg.log_diagonal.exp() + 1e-6, r.pcg.iterations)

    def forward(self, history, clock=None):
        ours, weights = self.ours, self.message_weights()
        state = history.new_zeros(len(history), self.real, ours.hidden)
        levels = list(history.unbind(1))
        for step in range(ours.lookback - 1 + ours.horizon):
            x = levels[step][..., None]
            if clock is not None:
                known = (
                    ours.depth[:, None].expand_as(x),
                    clock[:, step, None].expand(-1, self.real, 2),
                )
                x = torch.cat([x, *known], -1)
            h = ours.embed(x)
            for conv, layer in zip(self.convs, ours.convolutions, strict=True):
                whole = self.with_ghosts(h[:, : self.real])
                if self.kind in ("mirror", "learnable") and h.shape[1] > self.real:
                    whole = torch.cat([whole[:, : self.real], (whole + h)[:, self.real :]], 1)
                h = layer[1:](conv(whole, self.arcs, weights))
            previous = state
            state = ours.cell(h[:, : self.real].flatten(0, 1), state.flatten(0, 1)).view_as(state)
            if step >= ours.lookback - 1:
                if ours.refiner:
                    if self.kind in ("upstream", "mirror", "learnable"):
                        state = self.with_ghosts(state)
                        previous = self.with_ghosts(previous) if clock is not None else None
                    state = self.refine(state, previous)[:, : self.real]
                levels.append(ours.head(state)[..., 0] + ours.skip * levels[-1])
        return torch.stack(levels[ours.lookback :], 1)
