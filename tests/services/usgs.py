"""The Water Data API's `continuous` collection, as it is documented, over a made-up Delaware."""

import functools
from urllib.parse import urlencode

import numpy as np
import pandas as pd
from services.server import Reply

from hydrolib.simulate import random_network, simulate_river

SITES = (
    "01417000",
    "01420500",
    "01425000",
    "01427207",
    "01434000",
    "01440000",
    "01453000",
    "01463500",
)
TIMES = pd.date_range("2023-01-01", "2025-01-01", freq="15min")
UNITS = {"00060": "ft^3/s", "00065": "ft"}


@functools.cache
def readings(site, code):
    """(series, time, value) rows in feet. A gauge that is not listed has none."""
    if site not in SITES:
        return []
    hourly = _river()[:, SITES.index(site)]
    flow = 35.3 * np.interp(np.arange(len(TIMES)) / 4, np.arange(len(hourly)), hourly) + 1
    values = (flow if code == "00060" else 0.2 * flow**0.4).round(2)
    return list(zip(["a"] * len(TIMES), _stamps(), map(str, values), strict=True))


@functools.cache
def _river():
    return simulate_river(random_network(len(SITES)), 732, hourly=True)["discharge"].values


@functools.cache
def _stamps():
    return TIMES.strftime("%Y-%m-%dT%H:%M:%S+00:00").tolist()


class WaterData:
    def __init__(self, rows=readings, page=50_000, units=UNITS):
        self.rows, self.page, self.units = rows, page, units

    def __call__(self, request):
        columns = ["time_series_id", "time", "value", "unit_of_measure"]
        if request.path.endswith("/schema"):
            return Reply({"properties": {name: {} for name in columns}})
        asked = request.query
        assert request.path == "/ogcapi/v1/collections/continuous/items"
        start, end = (one[:19] for one in asked["time"].split("/"))
        if (pd.Timestamp(end) - pd.Timestamp(start)).days > 1100:
            return Reply({"code": "InvalidQuery", "description": "over three years"}, 400)
        site, code = asked["monitoring_location_id"].removeprefix("USGS-"), asked["parameter_code"]
        rows = [row for row in self.rows(site, code) if start <= row[1][:19] <= end]
        first = int(asked.get("offset", 0))
        features = [
            {
                "id": str(number),
                "geometry": None,
                "properties": dict(zip(columns, (*row, self.units[code]), strict=True)),
            }
            for number, row in enumerate(rows[first : first + self.page], first)
        ]
        following = (
            f"{request.base}{request.path}?{urlencode(asked | {'offset': first + self.page})}"
        )
        links = [{"rel": "next", "href": following}] * (first + self.page < len(rows))
        return Reply({"features": features, "links": links, "numberReturned": len(features)})
