"""What made a result: the commit, the device and the time."""

import functools
import platform
import shutil
import subprocess
from datetime import UTC, datetime
from importlib.metadata import version

import torch

from hydrolib.errors import HydrolibError
from hydrolib.files import SOURCES


def choose_device(name: str = "auto") -> str:
    """`auto` is CUDA where there is one, else the CPU."""
    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    available = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if (f"{name}:0" if name == "cuda" else name) not in available:
        raise HydrolibError(f"There is no device {name!r} here; use auto, {', '.join(available)}.")
    return name


@functools.cache
def commit() -> str:
    """The checkout's commit, marked if the library has uncommitted edits; else the release."""
    if not (shutil.which("git") and (SOURCES / ".git").exists()):
        return f"version {version('hydrolib-book')}"

    def git(*arguments: str) -> str:
        done = subprocess.run(["git", *arguments], cwd=SOURCES, capture_output=True, text=True)
        return done.stdout.strip()

    edited = git("status", "--porcelain", "hydrolib")
    return git("rev-parse", "--short=12", "HEAD") + (" with edits" if edited else "")


def provenance(device: str) -> dict[str, str]:
    """The record for work that has just been done on `device`."""
    processor = f"{platform.machine()} CPU (threads: {torch.get_num_threads()})"
    return {
        "commit": commit(),
        "device": processor if device == "cpu" else torch.cuda.get_device_name(device),
        "torch": str(torch.__version__),
        "made": datetime.now(UTC).isoformat(timespec="seconds"),
    }
