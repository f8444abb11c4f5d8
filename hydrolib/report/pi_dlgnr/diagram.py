"""Our drawing of PI-DLGNR's architecture."""

from matplotlib.figure import Figure

from hydrolib.report.diagrams import (
    ACROSS_THEN_UP,
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    UP_THEN_ACROSS,
    diagram,
    junction,
)

BOXES = (
    (0, 20, 15, 21, GREY, "Last 30 days", "standardised\nlog flows $z$\nat all gauges"),
    (
        21,
        43,
        48,
        10,
        BLUE,
        "VAR-Ridge backbone",
        "one linear map from all gauges, solved once and frozen",
    ),
    (21, 28, 23, 11, ORANGE, "Own history", "shared encoder, $z_t$,\n$z_t - z_{t-1}$, position"),
    (21, 14, 23, 11, ORANGE, "Message $M$", "upstream flows through\nlag kernels $\\pi$"),
    (50, 20, 19, 13, ORANGE, "Residual head", "starts at zero;\nscaled by $\\eta$"),
    (84, 29, 16, 14, GREY, "Forecast", "7 days at\nall gauges"),
    (
        0,
        0,
        44,
        10,
        GREEN,
        "Inferred graph",
        "edges from list order, longitude and mean flow;\nlag priors from distance",
    ),
    (
        56,
        0,
        44,
        10,
        GREEN,
        "Training loss",
        "squared error, with soft penalties on flow\norder, curvature and lag",
    ),
)
ARROWS = (
    ((7.5, 41), (21, 48), UP_THEN_ACROSS),
    ((15, 33.5), (21, 33.5), None),
    ((15, 22), (21, 22), None),
    ((44, 31), (50, 31), None),
    ((44, 22), (50, 22), None),
    ((32.5, 10), (32.5, 14), None),
    ((69, 48), (76, 38.5), ACROSS_THEN_UP),
    ((69, 26.5), (76, 33.5), ACROSS_THEN_UP),
    ((78.5, 36), (84, 36), None),
    ((92, 29), (92, 10), None),
)


def architecture() -> Figure:
    """Figure 3."""
    figure, axes = diagram(53, BOXES, ARROWS)
    junction(axes, (76, 36))
    return figure
