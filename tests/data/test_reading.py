"""Files as people save them give what a clean one gives, or say why they cannot."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from hydrolib import data
from hydrolib.data.model import edge_lengths, edges_of
from hydrolib.data.reading import regular
from hydrolib.data.reading.common import Options
from hydrolib.errors import HydrolibError

DAYS = pd.date_range("2024-01-10", periods=6, name="date")
FLOWS = pd.DataFrame(
    {
        "01013500": [4.25, 0, np.nan, -1.5, 1234.5, 7],
        "Düsseldorf": [np.nan, np.nan, 9, 9.5, 8, 2100],
    },
    DAYS,
)
CLEAN = FLOWS.to_csv()
LONG = FLOWS.rename_axis(columns="site").stack().rename("discharge").reset_index()
CFS = 0.028316846592


@pytest.fixture
def read(tmp_path):
    def call(content, name="flows.csv", links=None, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        if links is not None:
            (tmp_path / "links.csv").write_text(links, "utf-8")
        return data.read(tmp_path / name, links and tmp_path / "links.csv", **options)

    return call


def assert_flows(river, expected=FLOWS):
    table = river["discharge"].to_pandas()
    assert sorted(table) == sorted(expected)
    assert list(table.index) == list(expected.index)
    np.testing.assert_allclose(table[list(expected)], expected, rtol=1e-12)


def with_parts(*names):
    parts = pd.DataFrame(dict(zip(names, (DAYS.year, DAYS.month, DAYS.day), strict=True)), DAYS)
    return parts.join(FLOWS).to_csv(index=False)


SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": FLOWS.to_csv(sep=";", decimal=","),
    "quoted decimal commas": FLOWS.to_csv(decimal=","),
    "tabs": FLOWS.to_csv(sep="\t"),
    "spaces": FLOWS.to_csv(sep=" ", na_rep="NA"),
    "aligned columns": "Daily flows, 2024\n"
    + FLOWS.reset_index().to_string(index=False)
    + "  \r\n",
    "spaces, long and quoted": LONG.dropna().to_csv(sep=" ", index=False, quoting=2),
    "padded bars": CLEAN.replace(",", " | "),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": FLOWS.to_csv(sep="\t").encode("utf-16"),
    "titles": "sep=,\n2024 flows, by the agency\nExported,2024-03-01\n\n# a remark\n" + CLEAN,
    "empty rows and columns": "\n,,,\n"
    + "".join(f",{line},\n,,,\n\n" for line in CLEAN.splitlines()),
    "short rows": FLOWS.iloc[:, ::-1].to_csv().replace(",\n", "\n"),
    "footer": CLEAN + "Total,1245.25,2126.5\nSource: the agency\n",
    "a row without units": CLEAN.replace("\n", "\nyyyy-mm-dd,-,-\n", 1),
    "decomposed accents": CLEAN.replace("ü", "u\u0308"),
    "rows about the gauges": CLEAN.replace("\n", "\nlat,50.7,50.9\narea,140901,144232\n", 1),
    "pivoted": LONG.pivot(index="date", columns="site").to_csv(),
    "helper columns": FLOWS.assign(year=2024, month=1, day=DAYS.day, doy=1)
    .reset_index()
    .set_axis([2, 5, 6, 9, 11, 12])
    .to_csv(),
    "read by hand": FLOWS.set_axis(
        DAYS + pd.to_timedelta([450, 490, 475, 510, 455, 480], "min")
    ).to_csv(),
    "thousands first": FLOWS.iloc[[4, 0, 1, 2, 3, 5]].to_csv().replace("1234.5", '"1,234.5"'),
    "unsorted": FLOWS.iloc[[3, 0, 5, 1, 4, 2]].to_csv(),
    "equal duplicates": CLEAN + CLEAN + "2024-01-10,,\n",
    "date last": FLOWS.reset_index().iloc[:, ::-1].to_csv(index=False),
    "unnamed dates": FLOWS.rename_axis(None).to_csv(),
    "row numbers": FLOWS.reset_index().to_csv(),
    "remarks": FLOWS.assign(Comment=["", "rating 2b", *[""] * 4], flag="A").to_csv(),
    "thousands": CLEAN.replace("1234.5", '"1,234.5"').replace("2100.0", '"2,100"'),
    "european thousands": FLOWS.to_csv(sep=";", decimal=",")
    .replace("1234", "1.234")
    .replace("2100,0", "2 100"),
    "exponents": FLOWS.to_csv(float_format="%.6E").replace(",-", ",−"),
    "year, month, day": with_parts("Year", "MONTH", "day"),
    "spreadsheet days": FLOWS.set_axis(pd.Index(range(45301, 45307), name="Date")).to_csv(),
    "long": LONG.to_csv(index=False),
    "long, shuffled": LONG.assign(agency="USGS", quality=1)
    .sample(frac=1, random_state=0)
    .rename(columns=str.upper)
    .to_csv(index=False),
    "long, unusual value": LONG.rename(
        columns={"discharge": "Messung", "site": "Station ID"}
    ).to_csv(index=False),
}
SAVED |= {
    f"gaps as {marker}": FLOWS.to_csv(na_rep=marker)
    for marker in (
        "Ice",
        "NA",
        "#DIV/0!",
        "-",
        "***",
        "-999",
        "-9999.0",
        "-999.99",
        "-999999",
        "99999",
        "9.96921e36",
    )
}
SAVED |= {
    form: FLOWS.to_csv(date_format=form)
    for form in (
        *("%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%-m/%-d/%y", "%Y/%m/%d", "%Y%m%d", "%d-%m-%Y"),
        *("%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%a, %d %b %Y", "%Y%m%d0000", "%d. %B %Y"),
        *(
            "%Y-%m-%d 00:00:00",
            "%Y-%m-%dT00:00:00.000+01:00",
            "%m/%d/%Y 12:00 AM",
            "%d.%m.%Y 07:00",
        ),
    )
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_gives_the_clean_result(read, content):
    assert_flows(read(content))


@pytest.mark.parametrize("table", [FLOWS.reset_index(), LONG], ids=["wide", "long"])
def test_excel_and_parquet(tmp_path, table):
    with pd.ExcelWriter(tmp_path / "flows.xlsx") as book:
        pd.DataFrame(["Read me"]).to_excel(book, sheet_name="Notes")
        table.to_excel(book, sheet_name="Data", startrow=3, startcol=1, index=False)
    table.set_index("date").to_parquet(tmp_path / "flows.parquet")
    assert_flows(data.read(tmp_path / "flows.parquet"))
    assert_flows(river := data.read(tmp_path / "flows.xlsx"))
    assert "sheet Notes" in river.attrs["notes"]


def test_a_file_or_a_sheet_for_each_gauge(tmp_path):
    (folder := tmp_path / "gauges").mkdir()
    with pd.ExcelWriter(tmp_path / "flows.xlsx") as book:
        for name, flows in FLOWS.items():
            table = flows.dropna().to_frame("Flow").assign(stage=1.0)
            table.to_csv(folder / f"{name}.csv")
            table.to_excel(book, sheet_name=name)
    (folder / "README.txt").write_text("Flows from 2024-01-10 to 2024-01-15.\n")
    (folder / "links.csv").write_text("id,downstream\n01013500,Düsseldorf\n", "utf-8")
    assert_flows(data.read(tmp_path / "flows.xlsx"))
    assert_flows(river := data.read(folder, folder / "links.csv"))
    assert edges_of(river) == ((0, 1),)
    assert (data.read(folder, variable="Stage")["water_level"].max("time") == 1).all()


def test_netcdf_keeps_our_links_and_takes_other_layouts(tmp_path, river):
    river.to_netcdf(tmp_path / "ours.nc", engine="h5netcdf")
    again = data.read(tmp_path / "ours.nc")
    xr.testing.assert_equal(again["discharge"].drop_vars("source_units"), river["discharge"])
    assert edges_of(again) == edges_of(river)
    foreign = xr.Dataset(
        {
            "streamflow": (("station", "date"), FLOWS.T.fillna(-999), {"units": "ft3 s-1"}),
            "code": ("station", list(FLOWS), {"cf_role": "timeseries_id"}),
        },
        {"date": DAYS},
    )
    foreign.to_netcdf(tmp_path / "theirs.nc", engine="scipy")
    assert_flows(data.read(tmp_path / "theirs.nc"), FLOWS * CFS)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (FLOWS.add_suffix(" (cfs)").to_csv(na_rep="-999999"), {}),
        (FLOWS.add_suffix(" [ft³/s]").to_csv(), {"units": "m3/s"}),
        (FLOWS.add_suffix("_cfs").to_csv(), {}),
        (CLEAN.replace("\n", "\n,cfs,ft^3/s\n", 1), {}),
        (LONG.assign(unit="ft3/s").to_csv(index=False), {}),
        (FLOWS.add_suffix("..cfs.").to_csv(), {}),
        (FLOWS.assign(unit="cfs").to_csv(), {"units": "m3/s"}),
        (CLEAN, {"units": "CFS"}),
    ],
)
def test_stated_units_are_converted_after_markers_are_masked(read, content, options):
    river = read(content, **options)
    assert_flows(river, FLOWS * CFS)
    assert river["discharge"].attrs["units"] == "m3 s-1"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (FLOWS.to_csv(sep=" "), "row 2: there are 2 fields under 3 headings"),
        ("date St Louis\n2024-01-01 1\n2024-01-02 2\n", "row 2: there are 2 fields under 3"),
        ("time a\n2024-01-01 06:00 1\n2024-01-01 07:00 2\n", "row 2: there are 3 fields under 2"),
    ],
)
def test_spaces_never_shift_a_value_to_another_gauge(read, content, message):
    with pytest.raises(HydrolibError, match=message):
        read(content)


def test_an_nrfa_file_names_its_station_and_unit_above_the_values(read):
    facts = (
        "file,timestamp,2024-03-05T18:11:35\nstation,id,39001\nstation,name,A river, at a town\n"
        "dataType,parameter,Flow\ndataType,units,m3/s\ndata,first,2024-01-10\ndata,last,2024-01-12\n"
    )
    river = read(facts + "2024-01-10,5.748\n2024-01-11,,M\n2024-01-12,4.5,E\n")
    assert_flows(river, pd.DataFrame({"39001": [5.748, np.nan, 4.5]}, DAYS[:3]))
    assert river["discharge"].attrs["units"] == "m3 s-1"


def test_odd_names_are_gauges_and_not_comments_or_units(read):
    renamed = LONG.replace({"01013500": "#1"})[["site", "date", "discharge"]]
    assert_flows(read(renamed.to_csv(index=False)), FLOWS.rename(columns={"01013500": "#1"}))
    letters = pd.DataFrame(1.0, DAYS, list("KLMNOPQ"))
    assert_flows(read(letters.to_csv()), letters)
    assert read("date,cfs\n2024-01-01,1\n2024-01-02,2\n")["discharge"].sel(node="flows")[
        0
    ] == pytest.approx(CFS)


def test_units_are_never_guessed(read):
    river = read(CLEAN.replace("Düsseldorf", "Frankfurt (Oder)"))
    assert (river["discharge"].attrs["units"], river["node"][1]) == ("unknown", "Frankfurt (Oder)")
    assert read(FLOWS.add_suffix(" (cm)").to_csv())["water_level"].max() == 21


def test_a_value_that_could_be_real_is_a_marker_only_far_from_the_others(read):
    flows = pd.DataFrame(
        {
            "tidal": [-99, -40, 60],
            "dry": [-99, 0, 5],
            "large": [9999, 8000, 9000],
            "small": [9999, 1, 2],
        },
        DAYS[:3],
    )
    assert read(flows.to_csv())["discharge"][0].isnull().values.tolist() == [
        False,
        True,
        False,
        True,
    ]
    assert read(flows.to_csv(), missing=[9999])["discharge"][0, 2].isnull()


AUTUMN = pd.date_range("2023-10-28 22:00", periods=6, freq="h", tz="UTC", name="time")
HOURLY = pd.DataFrame({"a": np.arange(6.0)}, AUTUMN)
BERLIN = HOURLY.tz_convert("Europe/Berlin")


@pytest.mark.parametrize(
    ("content", "timezone"),
    [
        (BERLIN.to_csv(), None),
        (BERLIN.to_csv(date_format="%d.%m.%Y %H:%M %Z"), None),
        (BERLIN.tz_localize(None).to_csv(), "Europe/Berlin"),
        (BERLIN.tz_localize(None)[::-1].to_csv(), "Europe/Berlin"),
        (HOURLY.to_csv(date_format="%m/%d/%Y %I:%M:%S %p"), None),
        (HOURLY.to_csv(date_format="%Y%m%dT%H%MZ"), "Asia/Tokyo"),
        (
            "Date,Time,a\n"
            + "".join(f"{t:%Y-%m-%d,%H:%M},{v}\n" for t, v in HOURLY["a"].items()).replace(
                "29,00:00", "28,24:00"
            ),
            None,
        ),
    ],
)
def test_a_clock_change_shifts_nothing(read, content, timezone):
    assert_flows(read(content, timezone=timezone), HOURLY.tz_localize(None))


def test_finer_gauges_are_averaged_where_three_quarters_of_a_step_are_covered(read):
    hours = pd.date_range(DAYS[0], periods=24 * 12, freq="h", name="time")
    table = pd.DataFrame(
        {"fine": np.arange(288.0), "daily": np.where(hours.hour == 0, 5, np.nan)}, hours
    )
    table.iloc[24:30, 0] = table.iloc[48:55, 0] = np.nan
    table.iloc[73:96:2, 0] = np.nan  # for one day it reports every two hours
    river = read(table.to_csv())
    assert river["discharge"][:4, 0].values == pytest.approx(
        [11.5, 38.5, np.nan, 83.5], nan_ok=True, abs=0.1
    )
    assert (river["discharge"][:, 1] == 5).all()
    assert read(table[["fine"]].to_csv(), step="6h")["discharge"][0, 0] == pytest.approx(2.5)


@given(
    st.lists(st.one_of(st.none(), st.floats(0, 90)), min_size=12, max_size=40),
    st.sampled_from([900, 3600, 86400]),
)
def test_a_regular_series_is_left_as_it_is(values, step):
    values = np.array([1, 1, *values, 1, 1], float)
    known = np.flatnonzero(~np.isnan(values))
    options = Options(step=f"{step}s")
    table = regular.on_one_step({"a": (known * step, values[known])}, known * step, options)
    np.testing.assert_array_equal(table["a"], values)


def test_a_drifting_clock_and_unequal_steps_lose_no_value(read):
    hours = pd.date_range(DAYS[0], periods=50, freq="h", name="time")
    exact = pd.DataFrame({"a": np.arange(50.0)}, hours)
    drift = pd.to_timedelta(np.random.default_rng(0).integers(-2, 3, 50), "s")
    assert_flows(read(exact.set_axis(hours + drift).to_csv()), exact)
    steps = {
        f"{n}": pd.Series(1.0, pd.date_range(DAYS[0], periods=180 // n, freq=f"{n}min"))
        for n in (10, 15)
    }
    assert read(pd.DataFrame(steps).to_csv())["discharge"].values.tolist() == [[1, 1]] * 6


def test_a_time_zone_never_moves_a_daily_value_off_its_day(read):
    assert_flows(read(CLEAN, timezone="Europe/Berlin"))
    in_utc = FLOWS.tz_localize("Australia/Sydney").tz_convert("UTC").to_csv()
    assert_flows(read(in_utc, timezone="Australia/Sydney"))
    hourly = "".join(f"2024-01-10 {hour:02}:00,fine,1\n" for hour in range(24))
    mixed = read(LONG.to_csv(index=False) + hourly, timezone="Europe/Berlin", step="1d")
    assert_flows(mixed.drop_sel(node="fine").sel(time=DAYS.values))


def test_typed_cells_keep_their_meaning(tmp_path):
    hourly = HOURLY.tz_localize(None) + 1.234
    apart = {"Date": hourly.index.normalize(), "Time": hourly.index.time, "a": hourly["a"].values}
    pd.DataFrame(apart).to_excel(tmp_path / "flows.xlsx", index=False)
    assert_flows(data.read(tmp_path / "flows.xlsx"), hourly)
    with pytest.raises(HydrolibError, match="not a number with the decimal mark ','"):
        data.read(tmp_path / "flows.xlsx", decimal=",")
    FLOWS.to_period("D").to_parquet(tmp_path / "flows.parquet")
    assert_flows(data.read(tmp_path / "flows.parquet", decimal=","))


def test_a_gauges_years_are_joined_and_stage_is_not_mixed_with_flow(tmp_path):
    (tmp_path / "Bonn_2023.csv").write_text("date,Q\n2023-12-30,1\n2023-12-31,2\n")
    (tmp_path / "Bonn_2024.csv").write_text("date,Q\n2024-01-01,3\n")
    assert data.read(tmp_path)["discharge"].sel(node="Bonn").values.tolist() == [1, 2, 3]
    (tmp_path / "Koeln.csv").write_text("date,stage\n2024-01-01,3\n")
    with pytest.raises(HydrolibError, match="cannot be made the same"):
        data.read(tmp_path)


EARLY = FLOWS.set_axis(pd.date_range("2024-02-01", periods=6, name="date"))
THOUSANDS = 'date,a\n2024-01-01,"1,234"\n2024-01-02,987\n'


def test_options_settle_what_is_ambiguous(read):
    assert_flows(read(EARLY.to_csv(date_format="%d/%m/%Y"), day_first=True), EARLY)
    assert_flows(read(EARLY.to_csv(date_format="%m/%d/%Y"), day_first=False), EARLY)
    assert [read(THOUSANDS, decimal=mark)["discharge"][0] for mark in ".,"] == [1234, 1.234]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            EARLY.to_csv(date_format="%d/%m/%Y"),
            "row 2: '01/02/2024' .* --day-first or --month-first",
        ),
        (THOUSANDS, "row 2: '1,234' could be decimal or in thousands: pass --decimal"),
        ("date;a\n2024-01-01;1.234\n2024-01-02;987\n", "row 2: '1.234' could be decimal"),
        (CLEAN.replace("9.5", '"9,5"'), "row 5: '9,5' is not a number"),
        (CLEAN.replace("9.5", "<0.1"), "row 5: '<0.1' is not a number"),
        (CLEAN.replace("9.5", "9,5"), "row 5: a value stands in a column without a heading"),
        (
            CLEAN + "2024-01-13,-1.5,9.6\n",
            "Düsseldorf has two different values at 2024-01-13: .*row 5 and .*row 8",
        ),
        (BERLIN.tz_localize(None).to_csv(), "pass --timezone"),
        (CLEAN.replace("2024-01-12", "0224-01-12"), "row 4: '0224-01-12' is not from 1800"),
        (CLEAN.replace("2024-01-10", "20240-01-10"), "row 2: '20240-01-10' is not a date"),
        (
            CLEAN.replace("2024-01-12", "2004-01-12"),
            "row 4: 2004-01-12 is over a year from the rest",
        ),
        (CLEAN.replace("2024-01-12", "2024-02-30"), "row 4: '2024-02-30' is not a possible date"),
        (CLEAN.replace("2024-01-12", ""), "row 4: '' is not a date"),
        (FLOWS.to_csv(date_format="%y-%m-%d"), "needs a year of four digits"),
        (FLOWS.to_csv(header=False), "row 1: the dates have no row of headings"),
        (CLEAN + FLOWS.iloc[:, ::-1].to_csv(), "row 8: a second header differs"),
        (CLEAN.replace("dorf", "dorf (cfs)"), "units cannot be made the same.*--units"),
        (
            LONG.assign(b=1.0).rename(columns={"discharge": "a"}).to_csv(),
            r"several series \(a, b\).*--variable",
        ),
        (
            FLOWS.set_axis(pd.date_range("2020", periods=6, freq="MS")).to_csv(),
            "longest step is a week",
        ),
        ("date,a\n2024-01-01,1\n", "No gauge has values at two times"),
        (CLEAN.replace("9.5", '"ice'), "row 5: a quotation mark is not closed"),
        (CLEAN.replace("2024-01-13", "13/01/2024"), "row 5: '13/01/2024' is spelt unlike other"),
        (
            EARLY.set_axis(EARLY.index + pd.Timedelta(days=3)).to_csv(date_format="%y/%m/%d"),
            "four digits",
        ),
        ("date\tflow\tstage\n1\t2024-01-13\t100\t1.5\n2\t2024-01-14\t90\t1.4\n", "row.names"),
        ("date\ta\n2024-01-01\t1.234\n2024-01-02\t987\n", "could be decimal"),
        (
            "date,a,date,b\n2024-01-01,1,2024-02-01,2\n2024-01-02,1,2024-02-02,2\n",
            "row 2: two columns",
        ),
        (LONG.assign(parameter=[1, 2] * 6).to_csv(), "mixes 1, 2: choose with --variable"),
        ("date,a\n13 marraskuu 2024,1\n", "not a possible date"),
        ("date,a\n", "no table with a column of dates"),
        ("a,b\n1,2\n3,4\n", "no table with a column of dates"),
        ("", "Empty CSV file"),
    ],
)
def test_a_fault_or_an_ambiguity_is_named(read, content, message):
    with pytest.raises(HydrolibError, match=message):
        read(content)


def test_too_long_a_record_is_refused_before_it_is_allocated(read):
    rows = [f"{year}-01-01 00:0{minute},1,1,1\n" for year in (1800, 2020) for minute in range(9)]
    with pytest.raises(HydrolibError, match=r"every 1 min from 1800-01-01 .* over the limit"):
        read("time,a,b,c\n" + "".join(rows))


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.nc", "a.csv"])
def test_a_damaged_file_is_named(read, name):
    with pytest.raises(HydrolibError, match=name):
        read(np.random.default_rng(0).bytes(3000), name)


THREE = FLOWS.assign(Basel=1.0).to_csv()


def test_links_survive_a_spreadsheet_and_bridge_gauges_without_a_series(read):
    links = (
        "My network\nID;Downstream;Lon;Lat;Distance (km)\n1013500;weir;7,5;47,25;10\n"
        "WEIR;düsseldorf;7;48;5,5\nDüsseldorf;;6,75;51,2;\n"
    )
    river = read(THREE, links=links)
    assert river["node"].values.tolist() == ["01013500", "Düsseldorf", "Basel"]
    assert edges_of(river) == ((0, 1),)
    assert edge_lengths(river, edges_of(river)) == [15.5]
    assert river["lon"].values[:2].tolist() == [7.5, 6.75]
    assert "does not list Basel" in river.attrs["notes"]


@pytest.mark.parametrize(
    ("links", "message"),
    [
        ("id,downstream\nBasel,Düsseldorf\nDüsseldorf,Basel\n", "cycle: (Basel|Düsseldorf) -> "),
        ("id,downstream\nBasel,Dusseldorf\n", "row 2: 'Dusseldorf' is neither"),
        ("id,downstream\nBasel,Düsseldorf\nBasel,01013500\n", "row 3: gauge Basel already drains"),
        ("id,downstream,lon,lat\nBasel,,4285776,2684573\n", "row 2: lon must be in degrees"),
        ("id,downstream\nx,y\ny,\n", "lists x, y, but the gauges are"),
        ("a,b\nBasel,Düsseldorf\n", "needs a header with the columns id and downstream"),
    ],
)
def test_faulty_links_are_named(read, links, message):
    with pytest.raises(HydrolibError, match=message):
        read(THREE, links=links)


RDB = """# Data for 2 sites
agency_cd site_no datetime 11_00065_00003 11_00065_00003_cd 12_00060_00003 12_00060_00003_cd
5s 15s 20d 14n 10s 14n 10s
USGS 00000001 2020-01-01 2.1 A 100 A:e
USGS 00000001 2020-01-02 2.2 A Ice P
USGS 00000001 2020-01-03 2.3 A 300 P
# The second site
agency_cd site_no datetime 7_00060_00003 7_00060_00003_cd
5s 15s 20d 14n 10s
USGS 00000002 2020-01-02 5 A
USGS 00000002 2020-01-03 6 A
""".replace(" ", "\t").replace("#\t", "# ")


def test_an_rdb_file_with_several_sites_and_parameters(read):
    flows = {"00000001": [100, np.nan, 300], "00000002": [np.nan, 5, 6]}
    river = read(RDB, "sites.rdb")
    assert_flows(river, CFS * pd.DataFrame(flows, pd.date_range("2020", periods=3)))
    assert "'Ice' (1)" in river.attrs["notes"]


def test_hourly_lamah_files_with_their_links(tmp_path):
    for gauge in (7, 9):
        rows = "".join(
            f"2001;2;3;{h};0;{'-999' if h == 1 else f'{gauge}.125'};1;0;0\n" for h in range(4)
        )
        (tmp_path / f"ID_{gauge}.csv").write_text("YYYY;MM;DD;hh;mm;qobs;ckhs;qceq;qcol\n" + rows)
    (links := tmp_path / "Stream_dist.csv").write_text(
        "ID;NEXTDOWNID;dist_hdn;elev_diff;strm_slope\n9;8;2.5;1;1\n8;7;4;1;1\n7;30;9;1;1\n"
    )
    river = data.read(tmp_path, links)
    hours = pd.date_range("2001-02-03", periods=4, freq="h")
    assert_flows(
        river, pd.DataFrame(np.outer([1, np.nan, 1, 1], [7.125, 9.125]), hours, ["7", "9"])
    )
    assert (river["node"].values.tolist(), edge_lengths(river, edges_of(river))) == (
        ["9", "7"],
        [6.5],
    )


def test_files_as_the_services_wrote_them(open_data):
    folder = Path(os.environ["HYDROLIB_MIRROR"]) / "formats"
    if not folder.is_dir():
        pytest.skip("this mirror has no samples of the services' formats")
    daily = data.read(folder / "usgs" / "dv_02177000.rdb")["discharge"]
    assert daily.sel(time="2012-09-03", node="02177000") == pytest.approx(409 * CFS)
    fine = data.read(folder / "usgs" / "iv_15min_01432055.rdb")["discharge"][:, 0].to_pandas()
    assert fine["2021-06-10 19:30"] == pytest.approx(1300 * CFS)
    assert fine["2021-11-07 04:00":"2021-11-07 08:00"].count() == 17  # across the clock change
    lamah = data.read(folder / "lamah" / "ID_399.csv", folder / "lamah" / "Stream_dist.csv")
    assert lamah["discharge"].sel(node="399")[0] == 1912.792


def test_inspect_says_what_was_read_and_its_table_reads_back(tmp_path, read):
    (path := tmp_path / "in.csv").write_text(
        FLOWS.assign(**{"=1+1": np.nan}).to_csv(na_rep="Ice"), "utf-8"
    )
    said = data.inspect(path)
    assert "Gauges: 3; links: 0\nTimes: 6 every 1 d, from 2024-01-10 to 2024-01-15" in said
    assert "Read as missing: 'Ice' (9)." in said
    table = data.inspect(path, csv=True)
    assert table.startswith("time,01013500,Düsseldorf,'=1+1\n2024-01-10,4.25,,\n")
    assert_flows(read(table).isel(node=[0, 1]))


def test_a_gauge_chosen_by_its_id_keeps_it(tmp_path):
    (path := tmp_path / "flows.csv").write_text("date,0042,0043\n2024-01-01,1,2\n2024-01-02,3,4\n")
    assert data.read(path, variable="0043")["discharge"].sel(node="0043").values.tolist() == [2, 4]


def test_lamah_positions_become_degrees(tmp_path):
    files = {
        "D_gauges/series/ID_7.csv": "YYYY;MM;DD;qobs;ckhs\n2000;1;1;5;1\n2000;1;2;6;1\n",
        "B/1_attributes/Stream_dist.csv": "ID;NEXTDOWNID;dist_hdn\n7;8;1.5\n",
        # The origin of EPSG:3035.
        "D_gauges/1_attributes/Gauge_attributes.csv": "ID;name;lon;lat\n7;Mitte;4321000;3210000\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    river = data.read(tmp_path / "D_gauges/series", tmp_path / "B/1_attributes/Stream_dist.csv")
    assert (river["lon"].item(), river["lat"].item()) == pytest.approx((10, 52))
    assert river["name"].item() == "Mitte"
