"""Our drawings of RGrN and of its pre-training."""

from matplotlib.figure import Figure

from hydrolib.report.diagrams import (
    ACROSS_THEN_UP,
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    Arrow,
    diagram,
    draw_arrows,
    junction,
)

RED = "#B2182B"


def architecture() -> Figure:
    """Figure 1."""
    boxes = (
        (0, 35, 19, 10, GREY, "Segment $a$", "yesterday's $h_a$"),
        (0, 22, 19, 10, GREY, "Segment $b$", "yesterday's $h_b$"),
        (24, 35, 17, 10, ORANGE, "Transfer", "$A_{ai}\\,q_a$"),
        (24, 22, 17, 10, ORANGE, "Transfer", "$A_{bi}\\,q_b$"),
        (0, 9, 19, 10, BLUE, "Segment $i$", "yesterday's $c_i$"),
        (56, 9, 24, 10, BLUE, "LSTM cell", "forgets, then adds"),
        (52, -3, 32, 8.5, GREY, "Inputs", "weather, and yesterday's $h_i$"),
        (85, 9, 15, 10, GREEN, "Output", "$\\hat y_i$ from $h_i$"),
    )
    arrows = (
        ((19, 40), (24, 40), None),
        ((19, 27), (24, 27), None),
        ((41, 40), (49, 16.5), ACROSS_THEN_UP),
        ((41, 27), (47, 16.3), ACROSS_THEN_UP),
        ((19, 14), (45.5, 14), None),
        ((50.5, 14), (56, 14), None),
        ((68, 5.5), (68, 9), None),
        ((80, 14), (85, 14), None),
    )
    figure, axes = diagram(49, boxes, arrows)
    axes.set_ylim(-4, 46)
    junction(axes, (48, 14))
    river = {"a": ((72, 80), (43, 34)), "b": ((90, 80), (43, 34)), "i": ((80, 81), (34, 24))}
    for name, (x, y) in river.items():
        axes.plot(x, y, color="#4A90C2", lw=3.5 if name == "i" else 2, solid_capstyle="round")
        axes.text(sum(x) / 2 + (-3.5 if name == "a" else 2), sum(y) / 2 - 1.5, f"${name}$", size=11)
    return figure


def pretraining() -> Figure:
    """Figure 2."""
    boxes = (
        (0, 12, 14, 10, GREY, "Weather", "$x$"),
        (20, 12, 16, 10, BLUE, "RGrN", "state $h$"),
        (44, 24, 20, 10, BLUE, "Output", "$\\hat y = W_y h + b_y$"),
        (44, 0, 20, 10, ORANGE, "Transfer", "$q$, then $W_s q + b_s$"),
        (72, 24, 28, 10, GREEN, "Target loss", "simulated flow or temperature"),
        (72, 0, 28, 10, GREEN, "Transfer loss × λ", "seven inner variables"),
    )
    forward: list[Arrow] = [
        ((14, 17), (20, 17), None),
        ((33, 22), (44, 28), None),
        ((33, 12), (44, 6), None),
    ]
    forward += [((64, y), (72, y), None) for y in (27.5, 6.5)]
    figure, axes = diagram(34, boxes, forward)
    backward = [((72, y), (64, y), None) for y in (30.5, 3.5)]
    backward += [((44, 31.5), (27, 22), None), ((44, 2.5), (27, 12), None)]
    draw_arrows(axes, backward, RED, "--")
    return figure
