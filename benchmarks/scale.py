"""Time and peak memory of the commands on your gauges: `python -m benchmarks.scale [FILE]`."""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
import scipy.signal

#: Gauges, years, the step, and the commands. The hourly ones are 1× and 10× in gauges and years.
CASES = (
    (6, 3, "D", ("inspect", "compare", "fit", "forecast")),
    (30, 30, "D", ("compare", "fit", "forecast")),
    (36, 1.8, "h", ("fit",)),
    (358, 1.8, "h", ("fit",)),
    (36, 18, "h", ("fit",)),
    (358, 18, "h", ("inspect", "fit", "forecast", "compare --models freshet")),
)


def write_record(path: Path, gauges: int, years: float, step: str) -> None:
    """Shared and local storms through a linear store. Each gauge has one gap, of 2% of the span."""
    start, rng = pd.Timestamp("1990"), np.random.default_rng(0)
    time = pd.date_range(start, start + pd.Timedelta(days=365.25 * years), freq=step)
    storms = rng.gamma(0.1, size=(len(time), 1)) + rng.gamma(0.05, size=(len(time), gauges))
    flows = scipy.signal.lfilter([1], [1, -0.9], storms, axis=0) * rng.uniform(1, 50, gauges) + 1
    for gauge, first in enumerate(rng.integers(len(time) * 9 // 10, size=gauges)):
        flows[first : first + len(time) // 50, gauge] = np.nan
    columns = [f"{gauge:08}" for gauge in range(gauges)]
    pd.DataFrame(flows.round(2), time.rename("time"), columns).to_csv(path)


def measure(command: str, folder: Path) -> dict[str, float]:
    """The whole command, start-up included, in a process of its own."""
    verb, *options = command.split()
    places = {"compare": "flows.csv --out report", "fit": "flows.csv --out model"}
    places |= {"inspect": "flows.csv", "forecast": "model flows.csv"}
    arguments = [verb, *places[verb].split(), *options]
    program, started = [sys.executable, "-c", "import hydrolib.cli as c; c.main()"], perf_counter()
    child = subprocess.Popen([*program, *arguments], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"hydrolib {command} failed.")
    seconds, peak = perf_counter() - started, usage.ru_maxrss * 1024 / 1e9
    return {"seconds": round(seconds), "peak_gigabytes": round(peak, 1)}


def main() -> None:
    """No links are given, so each command also infers them."""
    rows = []
    for gauges, years, step, commands in CASES:
        size = {"gauges": gauges, "years": years, "step": {"D": "day", "h": "hour"}[step]}
        with tempfile.TemporaryDirectory() as folder:
            # In a child, since a process that starts from a large parent inherits its peak.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(write_record, Path(folder, "flows.csv"), gauges, years, step).result()
            rows += [{"command": one} | size | measure(one, Path(folder)) for one in commands]
    table = pd.DataFrame(rows)
    table.to_csv(sys.argv[1] if sys.argv[1:] else sys.stdout, index=False)


if __name__ == "__main__":
    main()
