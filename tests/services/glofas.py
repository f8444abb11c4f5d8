"""EWDS, Open-Meteo and the map of areas, as they are documented, over three made-up rivers."""

import functools
import io
import json
import zipfile

import numpy as np
import pandas as pd
import xarray as xr
from services.server import Reply, file_reply

from hydrolib.datasets.registry import TABLES
from hydrolib.simulate import random_network, simulate_river

KEY, RIVERS = "secret-token-123", ("yangtze", "pearl", "yellow")
DAYS = pd.date_range("2014-12-01", "2025-02-01")
LON, LAT = (
    (np.arange(1900, 2440) / 20 + 0.025).round(3),
    (np.arange(840, 440, -1) / 20 + 0.025).round(3),
)


@functools.cache
def truth(river):
    """Each point's cell, which lies one north of the listed place, its area, and its flows."""
    stations = pd.read_csv(TABLES / f"{river}_stations.csv", index_col="id")
    known = stations.get("area", pd.Series(np.nan, stations.index)).copy()
    known.iloc[0] = known.fillna(1e5).iloc[0]
    cells = pd.DataFrame(
        {
            "lon": [LON[np.abs(LON - lon).argmin()] for lon in stations["lon"]],
            "lat": [LAT[np.abs(LAT - lat).argmin() - 1] for lat in stations["lat"]],
            "area": known.interpolate(),
        }
    )
    flows = simulate_river(random_network(len(cells), branching=0), len(DAYS))["discharge"]
    return cells, pd.DataFrame(flows.values.round(2) + 1, DAYS, cells.index)


def points():
    for cells, flows in map(truth, RIVERS):
        for name, lon, lat, area in cells.itertuples():
            yield lon, lat, area, flows[name]


def netcdf(dataset):
    encoding = {name: {"zlib": True, "complevel": 1} for name in dataset.data_vars}
    return bytes(dataset.to_netcdf(engine="h5netcdf", encoding=encoding))


@functools.cache
def area_map():
    areas = xr.DataArray(25e6, [("latitude", LAT), ("longitude", LON)]).astype("f4")
    for lon, lat, area, _ in points():
        areas.loc[lat, lon] = area * 1e6
    return netcdf(areas.to_dataset(name="uparea"))


def grid(stamps, area, old=False):
    """A stamp marks the end of the day that was averaged."""
    north, west, south, east = area
    lat, lon = LAT[(south <= LAT) & (north >= LAT)], LON[(west <= LON) & (east >= LON)]
    values = xr.DataArray(0.01, [("valid_time", stamps), ("latitude", lat), ("longitude", lon)])
    for x, y, _, flows in points():
        if x in lon and y in lat:
            values.loc[:, y, x] = flows.reindex(stamps - pd.Timedelta(days=1)).to_numpy()
    dataset = values.to_dataset(name="avg_dis")
    return (
        dataset.rename(avg_dis="dis24", valid_time="time", latitude="lat", longitude="lon")
        if old
        else dataset
    )


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


class Ewds:
    """`shift` is 1 if asking for a day gives the next day's stamp: nobody has confirmed which."""

    def __init__(self, most_months=12, shift=0, old=False, zip=False, licensed=True, last="2025"):
        self.most_months, self.shift, self.old, self.zip = most_months, shift, old, zip
        self.last, self.licensed, self.files, self.file_faults = last, licensed, [], []

    def __call__(self, request):
        *_, parent, last = parts = request.path.split("/")
        if last.startswith("uparea"):
            return file_reply(request, area_map())
        if "catalogue" in parts:
            return Reply({"messages": []})
        if parent == "files":
            return self.file_faults.pop() if self.file_faults else Reply(self.files[int(last)])
        if (token := request.headers["PRIVATE-TOKEN"]) != KEY:
            return Reply({"title": f"invalid token {token}"}, 401)
        if last == "execution":
            return self.submit(request, json.loads(request.body)["inputs"])
        if last == "results":
            file = {"href": f"/files/{parent}", "file:size": len(self.files[int(parent)])}
            return Reply({"asset": {"value": file}})
        return Reply({"status": "successful"} if parent == "jobs" else {"id": last})

    def submit(self, request, asked):
        if not self.licensed:
            return Reply({"title": "required licences not accepted"}, 403)
        variable = ["average_river_discharge_in_the_last_24_hours"]
        if asked["variable"] != variable or asked.get("timespan") != ["time_mean"]:
            return Reply({"title": "invalid request"}, 400)
        if asked["year"][0] > self.last:
            return Reply({"title": "invalid request"}, 400)
        if len(asked["month"]) > self.most_months:
            return Reply({"title": "cost limits exceeded"}, 403)
        days = DAYS[
            DAYS.strftime("%Y").isin(asked["year"])
            & DAYS.strftime("%m").isin(asked["month"])
            & DAYS.strftime("%d").isin(asked["day"])
        ]
        content = netcdf(grid(days + pd.Timedelta(days=self.shift), asked["area"], self.old))
        self.files.append(zipped({"data_0.nc": content}) if self.zip else content)
        job = f"{request.base}/retrieve/v1/jobs/{len(self.files) - 1}"
        return Reply({"links": [{"rel": "monitor", "href": job}]}, 201)


class OpenMeteo:
    """Its grid is `offset` degrees off the map's, and it has nulls after `last`."""

    def __init__(self, offset=0.0, last="2022-07-31"):
        self.offset, self.last = offset, last

    def __call__(self, request):
        if "uparea" in request.path:
            return file_reply(request, area_map())
        asked = request.query
        if asked["start_date"] < "1984" or asked["models"] != "consolidated_v4":
            return Reply({"error": True, "reason": "out of allowed range"}, 400)
        days = pd.date_range(asked["start_date"], asked["end_date"])
        place = float(asked["longitude"]) + self.offset, float(asked["latitude"])
        flows = pd.Series(0.01, days)
        for lon, lat, _, series in points():
            if np.allclose(place, (lon, lat), rtol=0, atol=0.01):
                flows = series.reindex(days).fillna(series.mean())
        values = [None if day > pd.Timestamp(self.last) else value for day, value in flows.items()]
        return Reply({"daily": {"time": [*days.strftime("%F")], "river_discharge": values}})
