"""One look for every figure: a colour and a marker per model, safe for colour-blind readers."""

from typing import Any

WIDTH = 7.4  # inches; about the page's text column
FLOW, CELSIUS = "m³ s⁻¹", "°C"

_MODELS = {
    "Persistence": ("#888888", "s"),
    "CNN": ("#999933", "v"),
    "Random Forest": ("#117733", "^"),
    "LSTM": ("#332288", "<"),
    "GRU": ("#AA4499", ">"),
    "TCN": ("#88CCEE", "p"),
    "Transformer": ("#882255", "P"),
    "ST-GCN": ("#DDCC77", "h"),
    "HCGCN": ("#44AA99", "X"),
    "VAR-Ridge": ("#0072B2", "D"),
    "PI-DLGNR": ("#D55E00", "o"),
    "TGCN": ("#66A61E", "v"),
    "A3T-GCN": ("#33BBEE", "^"),
    "DynaSTG-Former": ("#E69F00", "o"),
    "Process model": ("#56B4E9", "s"),
    "ANN": ("#B8A04A", "v"),
    "RNN": ("#332288", "<"),  # PGRGrN's name for an LSTM
    "RNN-ptr": ("#9A8FD8", ">"),
    "RGrN": ("#009E73", "^"),
    "PGRGrN-ptr": ("#F4A582", "D"),
    "PGRGrN-ptr,ctr": ("#B2182B", "o"),
    "STGNN": ("#444444", "^"),
    "Ghost only": ("#44BB99", "v"),
    "PRSOBG convexified": ("#CC3311", "o"),
    "Virtual node": ("#7755AA", "P"),
    "PRSOBG": ("#CC3311", "X"),
    "Freshet": ("#AA3377", "o"),
    "Boosted trees": ("#999933", "P"),
    "One-gauge ridge": ("#88CCEE", "d"),
    "Climatology": ("#BBBBBB", "h"),
}
COLOURS = {name: colour for name, (colour, _) in _MODELS.items()}
MARKERS = {name: marker for name, (_, marker) in _MODELS.items()}
#: For what is not a model: steps, protocols, basins.
SHADES = ("#A9BCD0", "#58759B", "#14213D")
BOUNDARY = "#F0A030"

RC: dict[Any, Any] = {
    "figure.constrained_layout.use": True,
    "savefig.dpi": 150,
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#E6E6E6",
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "lines.linewidth": 1.2,
    "lines.markersize": 4.5,
    "date.converter": "concise",
}


def look(model: str) -> dict[str, Any]:
    """The colour, marker and label of a model's line."""
    colour, marker = _MODELS.get(model, ("#111111", "x"))  # a user's own model
    return {"color": colour, "marker": marker, "label": model}
