"""Made-up contents for ScienceBase's release, LamaH's archive and a coastal model's output."""

import io
import tarfile

import h5netcdf
import numpy as np
import pandas as pd
import xarray as xr
from services.glofas import zipped
from services.server import Reply, file_reply

from hydrolib.datasets.christina import SEGMENTS
from hydrolib.datasets.original.sciencebase import FLOW, ITEMS, MODEL, TEMPERATURE
from hydrolib.simulate import random_network, simulate_river
from hydrolib.simulate.estuary import rectangular_bay, simulate_bay


def release():
    """The three tables, for the last five years, with one segment from outside the Christina."""
    days, rng = pd.date_range("2011-10-01", "2016-12-31"), np.random.default_rng(0)
    model = pd.MultiIndex.from_product([[*SEGMENTS, 3558], days], names=["seg_id_nat", "date"])
    model = model.to_frame(index=False)
    season, size = (
        -np.cos(model["date"].dt.day_of_year / 58.1),
        0.1 * (1 + model["seg_id_nat"] % 40),
    )
    rain, noise = rng.exponential(0.003, len(model)), rng.standard_normal(len(model))
    model = model.assign(
        seg_rain=rain,
        seg_tave_air=12 + 12 * season + noise,
        seginc_potet=0.1 + 0.08 * season,
        seginc_swrad=170 + 80 * season,
        seg_ccov=0.5 + 0.05 * noise.clip(-3, 3),
        seg_humid=0.7,
        seg_shade=0.0,
        seg_outflow=size * (1 + 100 * rain),
        seg_tave_water=12 + 10 * season + noise / 2,
        seginc_sroff=rain,
        seginc_ssflow=2 * rain,
        seginc_gwflow=0.03 - 0.01 * season,
    )
    model = model.round(dict.fromkeys(model.columns[2:], 5))
    seen = model[model["seg_id_nat"] % 3 > 0].sample(frac=0.5, random_state=0)
    place = seen[["seg_id_nat", "date"]]
    return {
        MODEL: model,
        TEMPERATURE: place.assign(mean_temp_c=(seen["seg_tave_water"] + 2).round(2)),
        FLOW: place.assign(discharge_cms=(1.2 * seen["seg_outflow"]).round(3)),
    }


def zipped_table(name, table):
    return zipped({name.replace(".zip", ".csv"): table.to_csv(index=False)})


class ScienceBase:
    """The model's file is held in the cloud, and listed under a facet."""

    def __init__(self, tables):
        self.files = {name: zipped_table(name, table) for name, table in tables.items()}

    def __call__(self, request):
        last = request.path.rpartition("/")[2]
        if last in self.files:
            return file_reply(request, self.files[last])
        files = [
            {"name": name, "size": len(self.files[name]), "url": f"{request.base}/file/{name}"}
            for name, item in ITEMS.items()
            if item == last
        ]
        if last == ITEMS[MODEL]:
            moved = files[0] | {"url": f"{request.base}/login", "publishedS3Uri": files[0]["url"]}
            return Reply({"files": [], "facets": [{"files": [moved]}]})
        return Reply({"files": files}, 200 if files else 404)


HOURS = pd.date_range("2016-12-25", "2017-12-31 23:00", freq="h")
#: Gauge, the next one down, km and metres to it. Gauge 400 is below the outlet, and 9 elsewhere.
LINKS = [
    (1, 2, 10.0, 30),
    (2, 3, 5.0, 20),
    (3, 399, 20.0, 10),
    (4, 3, 8.0, 40),
    (5, 399, 12.0, 24),
    (6, 5, 7.0, 14),
    (7, 5, 9.0, 9),
    (8, 399, 9.0, 9),
    (9, 10, 3.0, 3),
    (399, 400, 30.0, 5),
]


def hourly_flows():
    """Gauge 2 has a gap before the years that are used, 7 runs dry once, and 8 lacks weather."""
    flows = simulate_river(random_network(12, scale=0.2), 372, hourly=True, noise=0.005)
    flows = pd.DataFrame(flows["discharge"].values.round(3) + 1, HOURS, [*range(1, 11), 399, 400])
    flows.iloc[3, 1], flows.iloc[500, 6] = -999, 0
    return flows


def lamah(flows):
    clock = pd.DataFrame({"YYYY": HOURS.year, "MM": HOURS.month, "DD": HOURS.day, "hh": HOURS.hour})
    basins, gauges = "B_basins_intermediate_all", "D_gauges"
    tables = {"A_basins_total_upstrm/2_timeseries/hourly/ID_1.csv": clock[:5]}
    for gauge in flows:
        series = f"2_timeseries/hourly/ID_{gauge}.csv"
        tables[f"{gauges}/{series}"] = clock.assign(mm=0, qobs=flows[gauge].to_numpy(), ckhs=1)
        tables[f"{basins}/{series}"] = clock.assign(prec=0)[: -1 if gauge == 8 else None]
    links = pd.DataFrame(LINKS, columns=["ID", "NEXTDOWNID", "dist_hdn", "elev_diff"])
    tables[f"{basins}/1_attributes/Stream_dist.csv"] = links.assign(strm_slope=1)
    place = np.arange(flows.shape[1])
    tables[f"{gauges}/1_attributes/Gauge_attributes.csv"] = pd.DataFrame(
        {
            "ID": flows.columns,
            "name": "Mühle",
            "lon": 45e5 + 1e4 * place,
            "lat": 27e5 + 9e3 * (place % 3),
        }
    )
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz", compresslevel=1) as archive:
        for name, table in tables.items():
            content, member = table.to_csv(sep=";", index=False).encode(), tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def bay(days=2):
    return simulate_bay(rectangular_bay(10, 4), days)


def write_mesh(path, bay, degrees):
    east, north = (
        (bay["lon"] - 76, bay["lat"] + 37) if degrees else (1000 * bay["x"], 1000 * bay["y"])
    )
    nodes = enumerate(zip(east.values, north.values, bay["depth"].values, strict=True), 1)
    opened = np.flatnonzero(bay["open_boundary"].values) + 1
    lines = ["a bay", f"{bay.sizes['face']} {bay.sizes['node']}"]
    lines += [f"{number} {x} {y} {depth}" for number, (x, y, depth) in nodes]
    lines += [f"{n} 3 {a} {b} {c}" for n, (a, b, c) in enumerate(bay["triangle"].values + 1, 1)]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(map(str, [*lines, 1, len(opened), len(opened), *opened])))


def write_levels(path, levels, first=0, **time):
    """As SCHISM writes them if the name starts with out2d, and else as ADCIRC does."""
    name, nodes = ("elevation", "nSCHISM_hgrid_node") if "out2d" in path.name else ("zeta", "node")
    seconds = "time", 1800.0 * (first + 1 + np.arange(len(levels))), time
    xr.Dataset({name: (("time", nodes), levels)}, {"time": seconds}).to_netcdf(
        path, engine="h5netcdf"
    )
    if name == "zeta":  # a count, and a dimension of the same name
        with h5netcdf.File(path, "a") as file:
            file.dimensions["neta"] = 4
            file.create_variable("neta", (), "i4", data=4)
            file.create_variable("nbdv", ("neta",), "i4", data=np.arange(4))
