"""PGRGrN's equations, one segment and one day at a time."""

import math
import statistics

import torch


def adjacency(downstream, length, nodes):
    """§V-A. `downstream` maps a segment to the next, and `length[j]` is segment j's."""
    distance = {}
    for i in range(nodes):
        j, km = i, 0
        while j in downstream:
            j = downstream[j]
            km += length[j]
            distance[i, j] = km
    mean, deviation = statistics.mean(distance.values()), statistics.pstdev(distance.values())
    return {edge: 1 / (1 + math.exp((km - mean) / deviation)) for edge, km in distance.items()}


def lstm_gates(weights, x, h):
    """Eqs. 1 and 2: the forget, input and output gates, and the candidate state."""
    size = len(x)
    f, g, o, c = (w[:, :size] @ x + w[:, size] + w[:, size + 1 :] @ h for w in weights.chunk(4))
    return torch.sigmoid(f), torch.sigmoid(g), torch.sigmoid(o), torch.tanh(c)


def rgrn(model, x, edges, delay=1):
    """Eqs. 3 to 6 on x[t][i]. Returns h[t][i], q[t][i] and y[t][i]."""
    zero = torch.zeros(model.head.in_features, dtype=x.dtype)
    h, c, q, y = ({-1: dict.fromkeys(range(x.shape[1]), zero)} for _ in range(4))
    for t in range(len(x)):
        h[t], c[t], q[t], y[t] = {}, {}, {}, {}
        for i in range(x.shape[1]):
            f, g, o, candidate = lstm_gates(model.gates, x[t, i], h[t - 1][i])
            received = sum(
                a * q[t - delay][j] for (j, k), a in edges.items() if k == i and t >= delay
            )
            c[t][i] = f * (c[t - 1][i] + received) + g * candidate
            h[t][i] = o * torch.tanh(c[t][i])
            q[t][i] = torch.tanh(model.transfer.weight @ h[t][i] + model.transfer.bias)
            y[t][i] = model.head.weight[0] @ h[t][i] + model.head.bias[0]
    return [
        torch.stack([torch.stack(list(series[t].values())) for t in range(len(x))])
        for series in (h, q, y)
    ]


def data_loss(y, labels):
    """Eq. 7, and Eq. 10 when every label is there."""
    known = [(t, i) for t in range(len(y)) for i in range(y.shape[1]) if not labels[t, i].isnan()]
    return sum((labels[place] - y[place]) ** 2 for place in known) / len(known)


def transfer_loss(model, q, s):
    """Eq. 9."""
    days, nodes = q.shape[:2]
    w, b = model.decoder.weight, model.decoder.bias
    errors = (((s[t, i] - (w @ q[t, i] + b)) ** 2).sum() for t in range(days) for i in range(nodes))
    return sum(errors) / (nodes * days)


def contrastive_loss(model, h, local):
    """Eq. 12."""
    days, nodes = h.shape[:2]
    total = 0
    for t in range(days):
        for i in range(nodes):
            scores = [
                torch.exp(h[t, i] @ model.similarity.weight @ local[t, j]) for j in range(nodes)
            ]
            total += torch.log(scores[i] / sum(scores))
    return -total / (nodes * days)


def plain_loop(model, x):
    """RGrN on x (day, node, feature) as it is usually written, for the benchmarks to time."""
    features, hidden = x.shape[2], model.head.in_features
    gates = [w.split([features, 1, hidden], 1) for w in model.gates.chunk(4)]
    gates = [(on_input.T, bias.T, on_state.T) for on_input, bias, on_state in gates]
    h = c = q = x.new_zeros(x.shape[1], hidden)
    outputs = []
    for today in x.unbind():
        f, g, o, candidate = (today @ w + h @ u + b for w, b, u in gates)
        c = f.sigmoid() * (c + model.adjacency.T @ q) + g.sigmoid() * candidate.tanh()
        h = o.sigmoid() * c.tanh()
        q = model.transfer(h).tanh()
        outputs.append(model.head(h))
    return torch.stack(outputs)[..., 0]


def fused_loop(model, x):
    """The same with all gates in one product, and all that it can out of the loop."""
    features, hidden = x.shape[2], model.head.in_features
    on_input, bias, on_state = model.gates.split([features, 1, hidden], 1)
    on_state, received = on_state.T, model.adjacency.T
    h = c = q = x.new_zeros(x.shape[1], hidden)
    states = []
    for given in (x @ on_input.T + bias.T).unbind():
        gates, candidate = torch.addmm(given, h, on_state).split([3 * hidden, hidden], 1)
        f, g, o = torch.sigmoid(gates).chunk(3, 1)
        c = f * torch.addmm(c, received, q) + g * torch.tanh(candidate)
        h = o * torch.tanh(c)
        q = torch.tanh(model.transfer(h))
        states.append(h)
    return model.head(torch.stack(states))[..., 0]
