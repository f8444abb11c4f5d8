"""The data model, and the way from a record to training windows.

`read` and `inspect` take your own files. They are imported on first use, so that a host that only
trains needs none of their libraries.
"""

import importlib
from typing import Any

_READERS = {"read": "reading.record", "inspect": "reading.description"}


def __getattr__(name: str) -> Any:
    if name not in _READERS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_READERS[name]}"), name)
