"""The report of `hydrolib compare`."""
