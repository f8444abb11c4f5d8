"""The data model, and the way from a record to training windows.

`read` and `inspect` take your own files. They are imported on first use, so that a host that only
trains needs none of their libraries.
"""

from hydrolib import lazy

__getattr__, __dir__ = lazy.attributes(
    __name__, {"read": "reading.record", "inspect": "reading.description"}
)
