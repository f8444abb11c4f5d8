"""PI-DLGNR's equations, transcribed one sample and one index at a time, in its own notation."""

import math

import numpy as np

OMEGA = [1, 1, 1.2, 1.5, 2, 2.5, 3]


def graph(x, mean_flow, epsilon=0.1, gamma=0.98):
    """Eq. 6, with j > i and only the first eligible target (§3.2)."""
    edges = []
    for i in range(len(x)):
        for j in range(i + 1, len(x)):
            if x[j] >= x[i] - epsilon and mean_flow[j] >= gamma * mean_flow[i]:
                edges.append((i, j))
                break
    return tuple(edges)


def kernel(logits):
    """Eq. 11."""
    return [math.exp(value) / sum(math.exp(other) for other in logits) for value in logits]


def message(z, j, edges, logits):
    """Eq. 12. `z` is (time, node), ending at the issue time t."""
    t = len(z) - 1
    incoming = [(i, kernel(logits[e])) for e, (i, target) in enumerate(edges) if target == j]
    total = sum(pi[k - 1] * z[t - k + 1, i] for i, pi in incoming for k in range(1, len(pi) + 1))
    return total / max(1, len(incoming))


def forecast(z, weights, edges, lon, lat, eta=0.12):
    """Eqs. 9 and 14-17, as (step, node)."""

    def layer(name, x):
        return weights[f"{name}.weight"] @ x + weights[f"{name}.bias"]

    nodes = z.shape[1]
    linear = weights["backbone.weight"][0].T @ z.ravel() + weights["backbone.bias"][0, 0]
    z_hat = linear.reshape(-1, nodes)
    for j in range(nodes):
        h = np.maximum(0, layer("encoder.2", np.maximum(0, layer("encoder.0", z[:, j]))))
        c = [(lon[j] - lon.mean()) / lon.std(), (lat[j] - lat.mean()) / lat.std()]
        m = message(z, j, edges, weights["message.logits"])
        g = np.array([*h, z[-1, j], z[-1, j] - z[-2, j], m, *c])
        z_hat[:, j] += eta * layer("head.2", np.maximum(0, layer("head.0", g)))
    return z_hat


def losses(z_hat, z, mu, sigma, edges, logits, tau):
    """Eqs. 19-23 for (batch, step, node) forecasts, each term with its weight."""
    batch, steps, nodes = z_hat.shape
    y = mu + sigma * z_hat
    data = direction = curvature = delay = 0
    for t in range(batch):
        for s in range(steps):
            for i, j in edges:
                direction += max(0, y[t, s, i] - y[t, s, j]) ** 2
            for j in range(nodes):
                data += OMEGA[s] * (z_hat[t, s, j] - z[t, s, j]) ** 2
                if 0 < s < steps - 1:
                    curvature += (y[t, s + 1, j] - 2 * y[t, s, j] + y[t, s - 1, j]) ** 2
    for e in range(len(edges)):
        delay += (sum(k * pi for k, pi in enumerate(kernel(logits[e]), 1)) - tau[e]) ** 2
    return {
        "data": data / (nodes * steps * batch),
        "direction": 0.02 * direction / (len(edges) * steps * batch),
        "curvature": 0.001 * curvature / (nodes * steps * batch),
        "delay": 0.0002 * delay / len(edges),
    }
