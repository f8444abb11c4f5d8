import os
import subprocess
import sys

import pytest

from hydrolib.datasets import ORIGINALS, SOURCES
from hydrolib.gauges import SAMPLE


def hydrolib(*arguments, python=(), **environment):
    command = [sys.executable, *python, "-c", "from hydrolib.cli import main; main()", *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def imported(*arguments):
    lines = hydrolib(*arguments, python=["-X", "importtime"]).stderr.splitlines()
    return {line.split("|")[-1].strip() for line in lines}


@pytest.mark.parametrize("arguments", [["--help"], ["data", "list"]])
def test_light_commands_import_nothing_heavy(arguments):
    modules = imported(*arguments)
    assert "typer" in modules
    assert not modules & {"numpy", "pandas", "torch", "xarray"}


def test_training_needs_no_jupyter_or_cartopy():
    modules = imported("train", "--profile", "unknown")
    assert "torch" in modules
    assert not modules & {"IPython", "papermill", "cartopy", "dask", "distributed", "matplotlib"}


def test_data_list_gives_sizes_and_terms():
    listing = hydrolib("data", "list").stdout
    assert "danube: Upper Danube network, daily gauge records (1.1 MB" in listing
    assert listing.count("terms:") == len(SOURCES) + len(ORIGINALS)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["data", "fetch", "nile"], "no data set 'nile'"),
        (["data", "fetch", "danube"], "Could not get danube/danube.rda"),
        (["reproduce", "pi-dlgnr"], "no chapter 'pi-dlgnr'; choose from pi_dlgnr"),
        (["data", "fetch", "coast"], "Put your mesh"),
        (["train", "--workers", "many"], "--workers takes auto or 1 to 256"),
        (["inspect", "absent.csv"], "no file or folder absent.csv"),
        (["forecast", "absent", "absent.csv"], "absent has no model.json"),
    ],
)
def test_an_error_is_one_line_and_a_failing_exit(tmp_path, arguments, message):
    done = hydrolib(*arguments, HYDROLIB_MIRROR=str(tmp_path), HYDROLIB_HOME=str(tmp_path))
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert message in line


def test_inspect_passes_its_options_on(tmp_path):
    (path := tmp_path / "flows.csv").write_text(
        "date,0042\n01/02/2024,1500\n01/03/2024,7\n01/04/2024,2\n"
    )
    options = "--csv", "--month-first", "--units", "l/s", "--missing", "7"
    done = hydrolib("inspect", str(path), *options)
    assert done.stdout == "time,0042\n2024-01-02,1.5\n2024-01-03,\n2024-01-04,0.002\n"
    assert "torch" not in imported("inspect", str(path), *options)


def test_fit_then_forecast_prints_only_the_table(tmp_path):
    flows, model = str(SAMPLE / "flows.csv"), str(tmp_path / "model")
    fitted = hydrolib("fit", flows, "--model", "persistence", "--horizon", "1", "--out", model)
    assert fitted.stdout == f"{model}\n" and "01414000 was set aside" in fitted.stderr
    assert not imported("forecast", model, flows) & {"torch_geometric", "sklearn"}
    header, *rows = hydrolib("forecast", model, flows).stdout.splitlines()
    assert header == "node,time,lead,forecast,lower,upper" and len(rows) == 11
    assert any(row.startswith("01463500,1981-01-01,1,") for row in rows)
