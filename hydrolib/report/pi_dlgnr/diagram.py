"""Our drawing of PI-DLGNR's architecture."""

from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

from hydrolib.report.plots import panels

GREY, BLUE, ORANGE, GREEN = "#EEEEEE", "#D6E9F5", "#FBE3D1", "#DDEFE3"
#: Left, bottom, width, height, colour, heading and text.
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
    ((7.5, 41), (21, 48), "angle,angleA=90,angleB=0"),
    ((15, 33.5), (21, 33.5), None),
    ((15, 22), (21, 22), None),
    ((44, 31), (50, 31), None),
    ((44, 22), (50, 22), None),
    ((32.5, 10), (32.5, 14), None),
    ((69, 48), (76, 38.5), "angle,angleA=0,angleB=90"),
    ((69, 26.5), (76, 33.5), "angle,angleA=0,angleB=90"),
    ((78.5, 36), (84, 36), None),
    ((92, 29), (92, 10), None),
)


def architecture() -> Figure:
    """Figure 3."""
    figure, ((axes,),) = panels(1, 1, 4.05)
    axes.set(xlim=(-1, 101), ylim=(-1, 54), aspect="equal")
    axes.axis("off")
    for left, bottom, width, height, colour, heading, words in BOXES:
        shape = "round,pad=0,rounding_size=1"
        axes.add_patch(
            FancyBboxPatch((left, bottom), width, height, shape, fc=colour, ec="#777777", lw=0.7)
        )
        centre, middle = left + width / 2, bottom + height / 2 + 1.1 * words.count("\n")
        axes.text(centre, middle + 0.7, heading, ha="center", va="bottom", weight="bold")
        axes.text(centre, middle - 0.2, words, ha="center", va="top", size=8)
    for start, end, bend in ARROWS:
        style = {"arrowstyle": "-|>", "color": "#444444", "shrinkA": 0, "shrinkB": 0}
        axes.annotate("", end, start, arrowprops=style | {"connectionstyle": bend or "arc3"})
    axes.text(
        76, 36, "+", size=13, ha="center", va="center", bbox={"boxstyle": "circle", "fc": "white"}
    )
    return figure
