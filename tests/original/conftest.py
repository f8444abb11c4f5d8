import hashlib
from contextlib import ExitStack

import pytest
from services.server import file_reply, serving

from hydrolib.datasets.original import ewds, glofas, lamah, open_meteo, sciencebase


@pytest.fixture(autouse=True)
def downloads(tmp_path, monkeypatch):
    monkeypatch.setenv("HYDROLIB_HOME", str(tmp_path / "home"))
    monkeypatch.setattr("hydrolib.datasets.original.transfer._announced", set())
    return tmp_path / "home" / "downloads"


class Services:
    """Each method starts a local server, and points a downloader at it."""

    def __init__(self, stack, monkeypatch):
        self.stack, self.patch = stack, monkeypatch.setattr

    def glofas(self, answer):
        server = self.stack.enter_context(serving(answer))
        self.patch(glofas, "AREA_MAP", f"{server.url}/uparea_glofas_v4_0.nc")
        self.patch(ewds, "URL", server.url)
        self.patch(open_meteo, "URL", f"{server.url}/v1/flood")
        return server

    def usgs(self, answer):
        from dataretrieval import configure, waterdata

        server = self.stack.enter_context(serving(answer))
        settings = waterdata.WaterdataConfiguration(base_url=server.url, retries=0)
        self.stack.enter_context(configure(settings))
        return server

    def sciencebase(self, answer):
        server = self.stack.enter_context(serving(answer))
        self.patch(sciencebase, "URL", f"{server.url}/catalog/item")
        return server

    def zenodo(self, content):
        server = self.stack.enter_context(serving(lambda request: file_reply(request, content)))
        self.patch(lamah, "URL", f"{server.url}/1_LamaH-CE_daily_hourly.tar.gz")
        self.patch(lamah, "SPAN", range(2017, 2018))
        self.patch(lamah, "MD5", hashlib.md5(content).hexdigest())
        return server


@pytest.fixture
def serve(monkeypatch):
    with ExitStack() as stack:
        yield Services(stack, monkeypatch)
