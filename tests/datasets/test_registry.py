import functools
import hashlib
import http.server
import threading

import pytest

from hydrolib.datasets import registry
from hydrolib.errors import HydrolibError

CONTENT = b"river" * 1000


@pytest.fixture(params=["mirror", "server"])
def origin(request, tmp_path, monkeypatch):
    """The place of a one-file source, reached as a mirror or over HTTP on loopback."""
    (tmp_path / "origin" / "tiny").mkdir(parents=True)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "origin")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/tiny/a.bin"
        file = registry.RemoteFile(
            "tiny/a.bin", len(CONTENT), hashlib.sha256(CONTENT).hexdigest(), url
        )
        monkeypatch.setattr(registry, "remote_files", lambda name: [file])
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("HYDROLIB_HOME", str(tmp_path / "home"))
        monkeypatch.setenv(
            "HYDROLIB_MIRROR", str(tmp_path / "origin") if request.param == "mirror" else ""
        )
        yield tmp_path / "origin" / file.path
        server.shutdown()


def test_a_file_is_fetched_once(origin):
    origin.write_bytes(CONTENT)
    (path,) = registry.fetch("tiny")
    origin.unlink()
    assert registry.fetch("tiny") == [path]
    assert path.read_bytes() == CONTENT


def test_a_damaged_cache_is_fetched_again(origin):
    origin.write_bytes(CONTENT)
    registry.fetch("tiny")[0].write_bytes(b"damaged")
    assert registry.fetch("tiny")[0].read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("content", "message"), [(None, "Could not get"), (CONTENT[:99], "corrupt")]
)
def test_a_missing_or_cut_file_gives_one_error_and_leaves_nothing(origin, content, message):
    if content:
        origin.write_bytes(content)
    with pytest.raises(HydrolibError, match=message) as error:
        registry.fetch("tiny")
    assert "a.bin" in str(error.value)
    assert not [path for path in registry.download_folder().rglob("*") if path.is_file()]


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(HydrolibError, match="yellow, danube, niger"):
        registry.fetch("nile")
