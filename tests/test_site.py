"""The published site, rendered from the wheel outside the checkout, and then read in a browser."""

import functools
import re
import shutil
import subprocess
import sys
import threading
import zipfile
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup
from hatchling.builders.wheel import WheelBuilder
from playwright.sync_api import expect, sync_playwright

from hydrolib.files import SOURCES

PAGES = sorted(
    path.relative_to(SOURCES).with_suffix(".html").as_posix()
    for pattern in ("*.md", "guide/*.md", "chapters/*.ipynb")
    for path in (SOURCES / "book").glob(pattern)
)
DESKTOP, PHONE = {"width": 1280, "height": 900}, {"width": 375, "height": 740}
#: Whatever reaches past the window's edge, unless a box inside the window lets one scroll to it.
SPILLING = """() => [...document.querySelectorAll("article :is(table,img,pre,.math,p,dt)")]
    .filter(element => {
        for (let box = element; box.tagName != "ARTICLE"; box = box.parentElement) {
            const scrolls = ["auto", "scroll"].includes(getComputedStyle(box).overflowX);
            if (scrolls && box.getBoundingClientRect().right <= innerWidth) return false;
        }
        return element.getBoundingClientRect().right > innerWidth + 1;
    }).map(element => element.outerHTML.slice(0, 200))"""


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    (wheel,) = WheelBuilder(str(SOURCES)).build(directory=str(folder), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
        return folder, archive.namelist()


@pytest.fixture(scope="module")
def site(unpacked):
    folder, _ = unpacked
    code = "from hydrolib import cli, files; print(files.SOURCES); cli.main()"
    printed = subprocess.check_output([sys.executable, "-c", code, "book"], cwd=folder, text=True)
    assert printed.startswith(str(folder / "hydrolib" / "_book"))
    return folder / "_build" / "html"


@pytest.fixture(scope="module")
def address(site):
    """Below a prefix, as on GitHub Pages."""
    handler = functools.partial(SimpleHTTPRequestHandler, directory=site.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/html/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("install Chromium to test the site in a browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def tab(browser, address):
    """An outside request is stopped. It fails the test, as does a missing file or any error."""
    tab, faults = browser.new_page(viewport=DESKTOP), []

    def stop(route):
        faults.append(route.request.url)
        route.abort()

    tab.route(lambda url: not url.startswith(address), stop)
    tab.on("response", lambda reply: reply.status < 400 or faults.append(reply.url))
    tab.on("pageerror", lambda error: faults.append(error.message))
    yield tab
    tab.close()
    assert not faults


def test_the_wheel_carries_the_book_and_the_sample_and_nothing_else(unpacked):
    _, names = unpacked
    assert {name.split("/")[0].split("_book-")[0] for name in names} == {"hydrolib"}
    assert "hydrolib/gauges/sample/flows.csv" in names
    carried = {name.removeprefix("hydrolib/_book/") for name in names}
    assert {"notebooks/pi_dlgnr.ipynb", "notebooks/pi_dlgnr.py"} <= carried


def test_every_link_leads_to_a_file_and_an_anchor_and_every_table_can_be_downloaded(site):
    parsed = functools.cache(lambda path: BeautifulSoup(path.read_text("utf-8"), "html.parser"))
    anchors = functools.cache(lambda path: {tag["id"] for tag in parsed(path).select("[id]")})
    broken, reached = [], set()
    for page in map(site.joinpath, PAGES):
        for link in {urlsplit(tag["href"]) for tag in parsed(page).select("a[href]")}:
            target = (page.parent / unquote(link.path)).resolve() if link.path else page
            if not link.scheme:
                reached.add(target.relative_to(site).as_posix())
                if not target.is_file() or (link.fragment and link.fragment not in anchors(target)):
                    broken.append((page.name, link.geturl()))
    assert not broken
    tables = (SOURCES / "book" / "results").glob("*/*.csv")
    assert {table.relative_to(SOURCES).as_posix() for table in tables} <= reached
    assert "_sources/book/chapters/pi_dlgnr.ipynb" in reached
    assert {"hydrolib.metrics.nse", "hydrolib.models.Freshet"} <= anchors(
        site / "book/guide/api.html"
    )


@pytest.mark.parametrize("page", PAGES)
def test_a_page_shows_its_pictures_and_maths_and_fits_a_desktop_and_a_phone(tab, address, page):
    tab.goto(address + page)
    expect(tab.locator("article .math:not(:has(mjx-container))")).to_have_count(0, timeout=30_000)
    expect(tab.locator("mjx-merror")).to_have_count(0)
    assert not tab.evaluate("[...document.images].filter(i => !i.naturalWidth).map(i => i.src)")
    mangled_maths_or_option = r"\$\$|[ (]–[a-z]"
    assert not re.search(mangled_maths_or_option, tab.inner_text("article"))
    for size in (DESKTOP, PHONE):
        tab.set_viewport_size(size)
        assert not tab.evaluate(SPILLING)
        assert tab.evaluate("document.documentElement.scrollWidth") <= size["width"]


def test_search_finds_a_chapter(tab, address):
    tab.goto(f"{address}book/index.html")
    tab.locator(".search-button-field:visible").first.click()
    tab.keyboard.type("ghost")
    tab.keyboard.press("Enter")
    tab.locator("#search-results a[href*='prsobg']").first.click()
    expect(tab.locator("article h1").first).to_contain_text("PRSOBG")


def test_the_phone_menu_leads_to_another_page(tab, address):
    tab.set_viewport_size(PHONE)
    tab.goto(f"{address}book/index.html")
    link = tab.locator(".bd-links a", has_text="Method")
    expect(link).not_to_be_in_viewport()
    tab.locator(".primary-toggle:visible").click()
    link.click()
    expect(tab.locator("article h1").first).to_contain_text("Method")
