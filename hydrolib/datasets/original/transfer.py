"""What the services' downloaders share: a notice, patient requests, and files that resume."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import filelock
import requests
from requests.adapters import HTTPAdapter, Retry
from tqdm import tqdm

from hydrolib.datasets.original import ORIGINALS, Order
from hydrolib.errors import HydrolibError

#: After a 429 or 5xx, wait as long as the server asks, or else 0, 2, 4… times `PAUSE` seconds.
RETRIES, PAUSE, TIMEOUT = 6, 2.0, 120
#: A transfer that was cut, which is worth taking up again.
CUT = (requests.ConnectionError, requests.exceptions.ChunkedEncodingError)
_announced: set[Order] = set()
_allowed = ContextVar("downloads allowed", default=True)


class NotFetched(Exception):
    """A download was needed where they are `forbidden`."""


@contextmanager
def forbidden() -> Iterator[None]:
    """Use only what is at hand."""
    token = _allowed.set(False)
    try:
        yield
    finally:
        _allowed.reset(token)


def say(message: str) -> None:
    """Tell the user, without breaking a progress bar."""
    tqdm.write(message, sys.stderr)


def announce(order: Order) -> None:
    """Say, once and before the first request, what a download takes and on what terms."""
    source = ORIGINALS[order.name]
    if not _allowed.get():
        raise NotFetched(f"{order.name} ({source.size})")
    if order in _announced:
        return
    _announced.add(order)
    say(
        f"Downloading {order.name}: {source.title}.\n  size:   {source.size}\n"
        f"  credit: {source.credit}\n  terms:  {source.terms}\n"
        "  If it stops, run the same command again to resume."
    )


def get(url: str, **options: Any) -> requests.Response:
    """`requests.get`, which waits and tries again while a server is busy."""
    busy = (429, 500, 502, 503, 504)
    retry = Retry(RETRIES, backoff_factor=PAUSE, status_forcelist=busy, raise_on_status=False)
    with requests.Session() as session:
        session.mount(url, HTTPAdapter(max_retries=retry))
        try:
            return session.get(url, timeout=TIMEOUT, **options)
        except requests.RequestException as error:
            raise HydrolibError(f"Could not reach {url} ({type(error).__name__}).") from None


def chunks(url: str, start: int = 0) -> Iterator[bytes]:
    """A file's bytes from `start` on, with progress. A cut connection goes on where it broke."""
    stalled, name = 0, url.partition("?")[0].rpartition("/")[2]
    with tqdm(desc=name, initial=start, unit="B", unit_scale=True, disable=None) as bar:
        while stalled <= RETRIES:
            headers = {"Range": f"bytes={start}-", "Accept-Encoding": "identity"}
            with get(url, headers=headers, stream=True) as reply:
                if reply.status_code == 416:  # nothing is left
                    return
                _refuse_other_than_a_file(url, reply)
                # A server that ignores the range sends everything again.
                position, stalled = start * (reply.status_code == 206), stalled + 1
                bar.total = position + int(reply.headers.get("Content-Length", 0)) or None
                try:
                    for chunk in reply.iter_content(2**16):
                        new, position = chunk[max(0, start - position) :], position + len(chunk)
                        if new:
                            start, stalled = position, 0
                            bar.update(len(new))
                            yield new
                    return
                except CUT:
                    continue
    raise HydrolibError(f"The connection to {url} keeps breaking.")


def download(url: str, target: Path, check: Callable[[Path], object] = Path.stat) -> Path:
    """Fetch `target` unless it is there, perhaps by hand. `check` raises if a file is no good."""
    partial = target.with_name(f"{target.name}.part")
    target.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(target.with_name(f".{target.name}.lock")):
        if target.exists():
            return target
        try:
            with partial.open("ab") as file:
                file.writelines(chunks(url, file.tell()))
            _verify(url, partial, check)
        except HydrolibError as error:
            raise HydrolibError(f"{error} Try again, or save it by hand as {target}.") from None
        return partial.replace(target)


def _verify(url: str, partial: Path, check: Callable[[Path], object]) -> None:
    try:
        if not partial.stat().st_size:
            raise ValueError("it is empty")
        check(partial)
    except Exception as error:  # each format's reader has errors of its own
        partial.unlink()
        raise HydrolibError(f"{url} did not give the expected file: {error}.") from None


def _refuse_other_than_a_file(url: str, reply: requests.Response) -> None:
    if not reply.ok:
        raise HydrolibError(f"{url} answered {reply.status_code} {reply.reason}.")
    if "html" in reply.headers.get("Content-Type", ""):
        raise HydrolibError(f"{url} answered with a web page, such as a captcha, not a file.")
