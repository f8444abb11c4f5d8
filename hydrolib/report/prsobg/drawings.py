"""Our drawings of PRSOBG."""

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from hydrolib.data.domain import Domain
from hydrolib.data.model import edges_of
from hydrolib.models.open_boundary.ghosts import LAYOUTS
from hydrolib.report.diagrams import ACROSS_THEN_UP, BLUE, GREEN, GREY, ORANGE, diagram
from hydrolib.report.plots import legend, panels
from hydrolib.report.style import BOUNDARY, COLOURS
from hydrolib.simulate.estuary import rectangular_bay
from hydrolib.studies.prsobg.rows import GHOST


def pipeline() -> Figure:
    """Figure 2."""
    boxes = (
        (0, 2, 14, 13, GREY, "Levels", "at all nodes,\nat one time"),
        (19, 2, 22, 13, BLUE, "Graph layers", "three, with messages\nfrom the ghosts"),
        (46, 2, 11, 13, BLUE, "GRU", "a state for\neach node"),
        (62, 2, 20, 13, GREEN, "Physics refiner", "explicit, or two\nPCG steps"),
        (87, 2, 13, 13, GREY, "Readout", "the next\nlevels"),
        (8, 24, 24, 13, ORANGE, "Ghost proxy", "from a boundary node\nand its neighbours"),
        (38, 24, 26, 13, ORANGE, "Boundary refiner", "pulls the ghost towards\na Robin condition"),
    )
    arrows = (
        *(((x, 8.5), (x + 5, 8.5), None) for x in (14, 41, 57, 82)),
        ((23, 15), (23, 24), None),
        ((32, 30.5), (38, 30.5), None),
        ((44, 24), (37, 15), None),
        ((64, 30.5), (72, 15), ACROSS_THEN_UP),
        ((93.5, -3), (7, 2), ACROSS_THEN_UP),
    )
    figure, axes = diagram(45, boxes, arrows)
    axes.set_ylim(-8, 38)
    axes.plot([93.5, 93.5], [2, -3], color="#444444", lw=1)
    axes.text(50, -3.7, "fed back, up to 30 times", ha="center", va="top", size=8)
    axes.text(22, 19.5, "before each layer", ha="right", va="center", size=8)
    return figure


def ghosts() -> Figure:
    """The layouts that the code makes, on a small river and a small mesh."""
    patch = rectangular_bay(3, 4)
    sheared = np.c_[patch["x"] - patch["y"] / 2, patch["y"]]
    mesh = Domain.mesh(sheared, edges_of(patch), np.arange(4), patch["depth"].values)
    river = Domain.river(5, ((0, 2), (1, 2), (2, 4), (3, 4)))
    on_river = np.array(
        [[0, 0], [1.4, 0], [0.7, 1], [2.8, 0], [1.7, 2], [0, -1], [1.4, -1], [2.8, -1]]
    )
    titles = {
        "upstream": "River",
        "implicit": "Variant 1",
        "mirror": "Variant 2",
        "learnable": "Variant 3",
    }
    figure, (row,) = panels(1, 4, 2.2)
    for axes, (kind, title) in zip(row, titles.items(), strict=True):
        real = river if kind == "upstream" else mesh
        whole = LAYOUTS[kind](real).domain
        place = on_river if whole.positions is None else whole.positions
        colours = np.where(whole.arcs.max(1) < real.nodes, "#999999", COLOURS[GHOST])
        axes.add_collection(LineCollection(list(place[whole.arcs]), colors=colours, lw=0.8))
        axes.plot(*place[: real.nodes].T, "o", mfc="white", mec="#444444", label="Interior")
        fused = (
            {"mec": COLOURS[GHOST], "mew": 2, "ms": 7} if kind == "implicit" else {"mec": "#444444"}
        )
        axes.plot(*place[real.boundary].T, "o", mfc=BOUNDARY, ls="", label="Boundary", **fused)
        axes.plot(*place[real.nodes :].T, "o", color=COLOURS[GHOST], label="Ghost")
        axes.set_title(title, loc="center")
        axes.axis("off")
    for axes in row[1:3]:
        axes.set(xlim=row[3].get_xlim(), ylim=row[3].get_ylim())
    legend(figure, row[0])
    return figure
