import random

import pytest
from services.server import CAPTCHA, OVERLOADED, TOO_MANY, Reply, file_reply, serving

from hydrolib.datasets.original import transfer
from hydrolib.errors import HydrolibError

CONTENT = random.Random(0).randbytes(300_000)


@pytest.fixture
def server():
    with serving(lambda request: file_reply(request, CONTENT)) as server:
        yield server


def cut_at(count):
    return lambda request: file_reply(request, CONTENT, count)


@pytest.mark.parametrize(
    "faults",
    [
        [TOO_MANY, OVERLOADED],
        [cut_at(70_000), cut_at(0), cut_at(140_000)],
        [cut_at(140_000), Reply(CONTENT, cut=70_000), Reply(CONTENT)],  # it ignores ranges
    ],
)
def test_a_file_arrives_whole_through_a_busy_server_and_cut_connections(server, tmp_path, faults):
    server.faults += faults
    assert transfer.download(server.url, tmp_path / "file").read_bytes() == CONTENT


def test_a_download_that_gave_up_resumes_where_it_stopped(server, tmp_path):
    server.faults += [cut_at(140_000), *[cut_at(0)] * (transfer.RETRIES + 1)]
    with pytest.raises(HydrolibError, match=r"keeps breaking.*by hand as .*file"):
        transfer.download(server.url, tmp_path / "file")
    assert not (tmp_path / "file").exists()
    assert transfer.download(server.url, tmp_path / "file").read_bytes() == CONTENT
    assert server.requests[-1].headers["Range"] == "bytes=131072-"


@pytest.mark.parametrize(
    ("faults", "message"),
    [
        ([CAPTCHA], "captcha"),
        ([Reply()], "it is empty"),
        ([Reply(status=404)], "404 Not Found"),
        ([OVERLOADED] * (transfer.RETRIES + 1), "503"),
        ([Reply(b"something else")], "not ours"),
    ],
)
def test_anything_but_the_file_is_refused_and_not_kept(server, tmp_path, faults, message):
    def check(path):
        if path.read_bytes() != CONTENT:
            raise ValueError("not ours")

    server.faults += faults
    with pytest.raises(HydrolibError, match=message):
        transfer.download(server.url, tmp_path / "file", check)
    assert transfer.download(server.url, tmp_path / "file", check).read_bytes() == CONTENT


def test_a_file_fetched_by_hand_is_not_asked_for(server, tmp_path):
    (tmp_path / "file").write_bytes(b"mine")
    assert transfer.download(server.url, tmp_path / "file").read_bytes() == b"mine"
    assert not server.requests
