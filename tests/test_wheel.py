import subprocess
import sys
import zipfile

from hatchling.builders.wheel import WheelBuilder

from hydrolib.files import SOURCES


def test_the_wheel_renders_the_published_book_outside_the_checkout(tmp_path):
    (wheel,) = WheelBuilder(str(SOURCES)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        archive.extractall(tmp_path)
    assert {name.split("/")[0].split("_book-")[0] for name in names} == {"hydrolib"}
    assert "hydrolib/gauges/sample/flows.csv" in names
    carried = {name.removeprefix("hydrolib/_book/") for name in names}
    assert {"notebooks/pi_dlgnr.ipynb", "notebooks/pi_dlgnr.py"} <= carried

    code = "from hydrolib import cli, files; print(files.SOURCES); cli.main()"
    printed = subprocess.check_output([sys.executable, "-c", code, "book"], cwd=tmp_path, text=True)
    assert printed.startswith(str(tmp_path / "hydrolib" / "_book"))
    page = tmp_path / "_build" / "html" / "book" / "chapters" / "pi_dlgnr.html"
    assert 'id="pi-dlgnr-figure-15"' in page.read_text("utf-8")
