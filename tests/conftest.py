import os
import socket
from pathlib import Path

import pytest
from hypothesis import settings

from hydrolib import datasets
from hydrolib.data.problem import Problem
from hydrolib.datasets.original import open_meteo, transfer
from hydrolib.simulate import random_network, simulate_river
from hydrolib.studies.pgrgrn.basins import basins
from hydrolib.studies.pgrgrn.protocols import problems_of
from hydrolib.studies.pgrgrn.settings import PROFILES

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """No test reads or writes the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HYDROLIB_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session", autouse=True)
def local_servers_only():
    """No test looks up another host, finds the user's keys, or waits before it tries again."""
    look_up = socket.getaddrinfo

    def local(host, *arguments, **options):
        if host not in ("127.0.0.1", "localhost", None):
            raise socket.gaierror(f"tests stay on this machine, and {host} is not")
        return look_up(host, *arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket, "getaddrinfo", local)
        patch.setattr(transfer, "PAUSE", 0)
        patch.setattr(open_meteo, "SECONDS_A_CALL", 0)
        patch.setenv("CDSAPI_RC", os.devnull)
        for name in list(os.environ):
            if name in ("CDSAPI_KEY", "API_USGS_PAT") or name.lower().endswith("_proxy"):
                patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def open_data():
    """`datasets.load`, where a mirror makes that possible without the network."""
    if not Path(os.environ.get("HYDROLIB_MIRROR") or "/nowhere").is_dir():
        pytest.skip("set HYDROLIB_MIRROR to test on the real records")
    return datasets.load


@pytest.fixture(scope="session")
def river():
    return simulate_river(random_network(6, branching=0.5, seed=3), 900, noise=0.05, seed=3)


@pytest.fixture(scope="session")
def gappy_river(river):
    gappy = river.copy(deep=True)
    gappy["discharge"][:45, 0] = float("nan")
    gappy["discharge"][200:230, 2] = float("nan")
    gappy["discharge"][[300, 590, 700, 701], 4] = float("nan")
    return gappy


@pytest.fixture(scope="session")
def problem(gappy_river):
    return Problem(gappy_river, validation_fraction=0.15)


@pytest.fixture(scope="session")
def heat():
    """Water temperature in eight simulated segments: two years to train and two to test."""
    settings = PROFILES["quick"]
    return problems_of(basins("simulated", settings), settings)["water_temperature"]
