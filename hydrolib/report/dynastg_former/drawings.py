"""Our drawings of DynaSTG-Former."""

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


def architecture() -> Figure:
    """Figure 1."""
    boxes = (
        (0, 37, 22, 9, GREEN, "Static graph", "the river, undirected"),
        (0, 26, 22, 9, GREEN, "Pearson graph", "flows so far"),
        (0, 15, 22, 9, GREEN, "Cosine graph", "flows so far"),
        (30, 24, 20, 13, GREEN, "Fusion", "three learned weights,\nthen a threshold"),
        (0, 2, 22, 9, GREY, "Last 20 steps", "at all gauges"),
        (30, 11, 20, 9, ORANGE, "Two GCN layers", "on each window"),
        (62, 0, 18, 13, BLUE, "Two streams", "see Figure 2"),
        (85, 0, 15, 13, GREY, "Next step", "at all gauges"),
    )
    arrows = (
        ((22, 41.5), (40, 37), ACROSS_THEN_UP),
        ((22, 30.5), (30, 30.5), None),
        ((22, 19.5), (30, 27), None),
        ((40, 24), (40, 20), None),
        ((22, 8.5), (30, 15.5), None),
        ((22, 6.5), (52.5, 6.5), None),
        ((50, 15.5), (55, 9), ACROSS_THEN_UP),
        ((57.5, 6.5), (62, 6.5), None),
        ((80, 6.5), (85, 6.5), None),
        ((92.5, -4), (11, 2), ACROSS_THEN_UP),
    )
    figure, axes = diagram(53, boxes, arrows)
    axes.set_ylim(-8, 47)
    axes.plot([92.5, 92.5], [0, -4], color="#444444", lw=1)
    axes.text(50, -4.7, "the window rolls on, up to six times", ha="center", va="top", size=8)
    junction(axes, (55, 6.5))
    return figure


def streams() -> Figure:
    """Figure 2."""
    boxes = (
        (0, 10, 18, 12, GREY, "Projection", "a step's gauges\nmake one token"),
        (
            25,
            22,
            44,
            10,
            BLUE,
            "Transformer encoder",
            "two layers and two heads, over all 20 steps",
        ),
        (25, 0, 21, 11, ORANGE, "LTPE patches", "of 3, 5 and 7 steps"),
        (50, 0, 19, 11, ORANGE, "Attention", "among patches"),
        (83, 10, 17, 12, GREY, "Linear map", "from the last step\nto all gauges"),
    )
    arrows = (
        ((9, 22), (25, 27), UP_THEN_ACROSS),
        ((9, 10), (25, 5.5), UP_THEN_ACROSS),
        ((46, 5.5), (50, 5.5), None),
        ((69, 27), (75, 18.5), ACROSS_THEN_UP),
        ((69, 5.5), (75, 13.5), ACROSS_THEN_UP),
        ((77.5, 16), (83, 16), None),
    )
    figure, axes = diagram(32, boxes, arrows)
    junction(axes, (75, 16))
    return figure
