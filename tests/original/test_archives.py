import numpy as np
import pandas as pd
import pytest
from services import archives
from services.server import CAPTCHA, OVERLOADED, TOO_MANY, Reply, file_reply

from hydrolib import datasets
from hydrolib.data.domain import Domain
from hydrolib.data.model import edge_lengths, edges_of
from hydrolib.datasets.original import coast, lamah
from hydrolib.datasets.original.sciencebase import FLOW, MODEL, TEMPERATURE
from hydrolib.errors import HydrolibError
from hydrolib.simulate.process import with_simulation

YEAR = 2017, 2017


@pytest.fixture(scope="module")
def release():
    tables = archives.release()
    return {name: table[table["date"] >= "2016-06"] for name, table in tables.items()}


@pytest.fixture(scope="module")
def danube():
    return (flows := archives.hourly_flows()), archives.lamah(flows)


@pytest.mark.parametrize("metres", [1, 0.0254])
def test_the_release_guides_all_42_segments(serve, open_data, release, metres, capsys):
    model, flow = release[MODEL].copy(), release[FLOW].copy()
    model.loc[model.index[1], "seg_tave_water"], flow.iloc[:, 2] = -99.9, -flow.iloc[:, 2]
    changed = {MODEL: model.assign(seginc_potet=model["seginc_potet"] * metres), FLOW: flow}
    server = serve.sciencebase(archives.ScienceBase(release | changed))
    server.faults += [TOO_MANY, None, OVERLOADED]
    basin = open_data("sciencebase_christina")
    assert (basin.sizes["node"], basin.sizes["edge"], basin.sizes["time"]) == (42, 41, 122)
    assert with_simulation(basin) is basin
    one, given = basin.sel(node="2005"), model[:122]
    np.testing.assert_allclose(one["precipitation"], 1000 * given["seg_rain"])
    np.testing.assert_allclose(
        one["potential_evaporation"], 25.4 * given["seginc_potet"], atol=1e-5
    )
    assert one["simulated_water_temperature"][1] == given["seg_tave_water"].iloc[0]
    seen = release[TEMPERATURE].query("seg_id_nat == 2005 and date < '2016-10'").sort_values("date")
    np.testing.assert_allclose(one["water_temperature"].dropna("time"), seen["mean_temp_c"])
    assert basin["discharge"].isnull().all()
    assert f"{FLOW}: 0.1 MB" in capsys.readouterr().err


@pytest.mark.parametrize("faults", [[CAPTCHA], [Reply({})], [None, CAPTCHA], [None, Reply(b"PK")]])
def test_a_captcha_says_where_to_save_the_file_by_hand(
    serve, open_data, release, downloads, faults
):
    server = serve.sciencebase(archives.ScienceBase(release))
    server.faults += faults
    with pytest.raises(HydrolibError, match=f"save it.* as .*sciencebase_christina.{TEMPERATURE}"):
        open_data("sciencebase_christina")
    for name, table in release.items():
        (downloads / "sciencebase_christina" / name).write_bytes(archives.zipped_table(name, table))
    server.requests.clear()
    assert open_data("sciencebase_christina").sizes["node"] == 42
    assert not server.requests


def test_a_release_without_a_column_is_refused(serve, open_data, release):
    serve.sciencebase(archives.ScienceBase(release | {MODEL: release[MODEL].iloc[:, :-1]}))
    with pytest.raises(HydrolibError, match="seginc_gwflow"):
        open_data("sciencebase_christina")


@pytest.mark.parametrize(
    ("counts", "gauges", "note"),
    [
        ((6, 3), "1 3 399 4 5 6", "as many as the paper's"),
        ((7, 4), "1 3 399 4 5 6 7", "as many as the paper's"),
        ((358, 209), "1 3 399 4 5 6", "it has 6 gauges and 3 headwaters, where that has 358"),
    ],
)
def test_lamahs_graph_is_rebuilt_and_counted(serve, danube, monkeypatch, counts, gauges, note):
    flows, content = danube
    monkeypatch.setattr(lamah, "COUNTS", counts)
    serve.zenodo(content).faults += [
        TOO_MANY,
        lambda request: file_reply(request, content, 200_000),
    ]
    river = datasets.load("lamah", YEAR)
    ids, edges = river["node"].values.tolist(), edges_of(river)
    assert sorted(ids) == gauges.split()
    assert note in river.attrs["note"]
    np.testing.assert_array_equal(river["discharge"], flows.loc["2017", list(map(int, ids))])
    bridge = edges.index((ids.index("1"), ids.index("3")))
    assert edge_lengths(river, edges)[bridge] == 15
    assert Domain.of(river["discharge"], edges).slope[bridge] == pytest.approx(50 / 15)
    assert (river["name"] == "Mühle").all() and (abs(river["lat"] - 47.4) < 0.2).all()


def test_lamahs_archive_can_be_fetched_by_hand_and_deleted_afterwards(serve, danube, downloads):
    server, archive = serve.zenodo(danube[1]), downloads / "lamah" / lamah.URL.rpartition("/")[2]
    server.faults.append(Reply(b"another file"))
    with pytest.raises(HydrolibError, match="MD5"):
        datasets.load("lamah", YEAR)
    archive.write_bytes(danube[1][:-2000])
    with pytest.raises(HydrolibError, match="not LamaH-CE's whole hourly archive"):
        datasets.load("lamah", YEAR)
    archive.write_bytes(danube[1])
    river = datasets.load("lamah", YEAR)
    archive.unlink()
    assert datasets.load("lamah").identical(river)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("mesh", "output", "dry", "time"),
    [
        ("hgrid.gr3", "out2d_{}.nc", -9.995, {"base_date": " 2020  3  1  1.00  5.00"}),
        ("hgrid.ll", "out2d_{}.nc", -12, {"units": "seconds since 2020-03-01 01:00:00 -0500"}),
        ("FORT.14", "fort.63.{}.nc", -99999, {"units": "seconds since 2020-03-01 06:00 ! NCDATE"}),
        ("fort.14", "{}.nc", -99999, {"units": "seconds", "base_date": "2020-03-01 06:00:00"}),
    ],
)
def test_a_coastal_run_is_read_without_its_dry_parts(downloads, mesh, output, dry, time):
    bay, folder = archives.bay(), downloads / "coast"
    levels = bay["water_level"].values.copy()
    levels[3, 5], levels[10:, 32:36] = dry, dry  # a row of flats cuts off the last row
    archives.write_mesh(folder / mesh, bay, degrees=mesh != "hgrid.gr3")
    archives.write_levels(folder / output.format(2), levels[:50], **time)
    archives.write_levels(folder / output.format(10), levels[48:], 48, **time)
    ours = datasets.load("coast")
    levels[3, 5] = np.nan
    np.testing.assert_array_equal(ours["water_level"], levels[:, :32])
    assert ours["time"][0] == pd.Timestamp("2020-03-01 06:30")
    assert edges_of(ours) == tuple(edge for edge in edges_of(bay) if max(edge) < 32)
    assert (ours.sizes["face"], "lon" in ours.coords) == (42, mesh != "hgrid.gr3")
    assert float(ours["y"][4] - ours["y"][0]) == pytest.approx(6)


def test_a_coastal_run_that_cannot_be_used_says_why(downloads, monkeypatch):
    bay, folder, time = archives.bay(), downloads / "coast", {"units": "seconds since 2020-01-01"}
    levels, file = bay["water_level"].values, folder / "fort.63.nc"

    def refused(message):
        with pytest.raises(HydrolibError, match=message):
            datasets.load("coast")

    refused("Put your mesh")
    archives.write_mesh(folder / "fort.14", bay, degrees=True)
    file.write_text("not yet written")
    refused("not a NetCDF file")
    archives.write_levels(file, levels[:, 1:], **time)
    refused("has 39 nodes, but the mesh has 40")
    archives.write_levels(file, levels, units="seconds since cold start")
    refused("no start date")
    archives.write_levels(file, levels, **time)
    archives.write_levels(folder / "later.nc", levels, 100, **time)
    refused("equal steps")
    monkeypatch.setattr(coast, "MOST_VALUES", 5000)
    refused("With later.nc there are over 5,000")
