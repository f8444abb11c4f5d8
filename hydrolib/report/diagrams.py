"""Box-and-arrow drawings of models, on a canvas 100 units wide."""

from collections.abc import Iterable

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

from hydrolib.report.plots import panels

GREY, BLUE, ORANGE, GREEN = "#EEEEEE", "#D6E9F5", "#FBE3D1", "#DDEFE3"
#: Bends: first vertical, or first horizontal.
UP_THEN_ACROSS, ACROSS_THEN_UP = "angle,angleA=90,angleB=0", "angle,angleA=0,angleB=90"

Box = tuple[
    float, float, float, float, str, str, str
]  # left, bottom, width, height, colour, heading, text
Point = tuple[float, float]
Arrow = tuple[Point, Point, str | None]


def diagram(height: float, boxes: Iterable[Box], arrows: Iterable[Arrow]) -> tuple[Figure, Axes]:
    """Draw on a canvas of this `height`; the axes take any further marks."""
    figure, ((axes,),) = panels(1, 1, 0.075 * height + 0.1)
    axes.set(xlim=(-1, 101), ylim=(-1, height + 1), aspect="equal")
    axes.axis("off")
    for left, bottom, width, tall, colour, heading, words in boxes:
        shape = "round,pad=0,rounding_size=1"
        axes.add_patch(
            FancyBboxPatch((left, bottom), width, tall, shape, fc=colour, ec="#777777", lw=0.7)
        )
        centre, middle = left + width / 2, bottom + tall / 2 + 1.1 * words.count("\n")
        axes.text(centre, middle + 0.7, heading, ha="center", va="bottom", weight="bold")
        axes.text(centre, middle - 0.2, words, ha="center", va="top", size=8)
    draw_arrows(axes, arrows)
    return figure, axes


def draw_arrows(
    axes: Axes, arrows: Iterable[Arrow], colour: str = "#444444", line: str = "-"
) -> None:
    """Arrows from a start to an end, straight or with a bend."""
    style = {"arrowstyle": "-|>", "color": colour, "shrinkA": 0, "shrinkB": 0, "linestyle": line}
    for start, end, bend in arrows:
        axes.annotate("", end, start, arrowprops=style | {"connectionstyle": bend or "arc3"})


def junction(axes: Axes, place: Point) -> None:
    """A plus sign in a circle about 2.5 units in radius."""
    circle = {"boxstyle": "circle", "fc": "white"}
    axes.text(*place, "+", size=13, ha="center", va="center", bbox=circle)
