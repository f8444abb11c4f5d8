import importlib
import os
import subprocess
import sys

import pytest

from hydrolib import fingerprint
from hydrolib.errors import HydrolibError

MODEL = (
    '"""A model."""\nimport numpy\nfrom own_layers import WIDTH\n\ndef size():\n    return WIDTH\n'
)


def digest_in_new_process(folder, model, layers):
    (folder / "own_model.py").write_text(model)
    (folder / "own_layers.py").write_text(layers)
    code = "from hydrolib.fingerprint import source_digest; print(source_digest('own_model'))"
    return subprocess.check_output([sys.executable, "-c", code], cwd=folder)


def test_code_counts_through_imports_but_comments_do_not(tmp_path):
    first = digest_in_new_process(tmp_path, MODEL, "WIDTH = 3")
    reworded = MODEL.replace("A model.", "Our model.") + "# a remark\n"
    assert digest_in_new_process(tmp_path, reworded, "WIDTH  =  3  # wide") == first
    assert digest_in_new_process(tmp_path, MODEL, "WIDTH = 4") != first
    assert (
        digest_in_new_process(tmp_path, MODEL.replace("n WIDTH", "n -WIDTH"), "WIDTH = 3") != first
    )


@pytest.mark.parametrize("used_before", [False, True])
def test_an_edit_under_a_running_kernel_is_refused(tmp_path, monkeypatch, used_before):
    monkeypatch.syspath_prepend(tmp_path)
    name = f"edited_{used_before}"
    (tmp_path / f"{name}.py").write_text("WIDTH = 3")
    os.utime(tmp_path / f"{name}.py", (1e9, 1e9))
    importlib.import_module(name)
    if used_before:
        fingerprint.source_digest(name)
    (tmp_path / f"{name}.py").write_text("WIDTH = 40")
    with pytest.raises(HydrolibError, match="restart the kernel"):
        fingerprint.source_digest(name)
