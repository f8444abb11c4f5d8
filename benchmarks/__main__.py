"""Run the benchmarks and write them as CSV: `python -m benchmarks [FILE]`."""

import sys
import timeit
from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.case import Case
from benchmarks.reading import reading
from benchmarks.ridges import ridge
from benchmarks.scoring import bootstrap, scoring
from benchmarks.training import dynastg, prsobg, rgrn, stack, tgcn
from hydrolib.training.provenance import provenance


def cases() -> Iterator[Case]:
    """The sizes that the book needs, then smaller and larger ones."""
    yield scoring((4811, 358, 7))
    yield scoring((4811, 358, 7), gaps=0.05)
    yield scoring((365, 5, 1))
    yield bootstrap((4811, 25, 3))
    yield bootstrap((365, 5, 1))
    yield ridge(gauges=31, years=50)
    yield ridge(gauges=6, years=5)
    yield stack(gauges=6, batch=32, seeds=32)
    yield stack(gauges=21, batch=1024, seeds=3)
    yield rgrn(segments=42, models=9)
    yield rgrn(segments=42, models=9, tuned=True)
    yield rgrn(segments=42, models=1)
    yield rgrn(segments=6, models=16, years=4)
    yield rgrn(segments=456, models=1, years=4)
    yield tgcn(nodes=45, batch=64, hidden=64)
    yield tgcn(nodes=6, batch=64, hidden=32)
    yield tgcn(nodes=358, batch=16, hidden=64)
    yield dynastg(nodes=45, batch=64, hidden=64, horizon=1)
    yield dynastg(nodes=45, batch=64, hidden=64, horizon=6)
    yield dynastg(nodes=6, batch=64, hidden=32, horizon=3)
    yield dynastg(nodes=358, batch=16, hidden=64, horizon=1)
    yield prsobg(nodes=358, sources=209, batch=32, hidden=128)
    yield prsobg(nodes=31, sources=6, batch=32, hidden=32)
    yield prsobg(nodes=2000, sources=1000, batch=4, hidden=64)
    yield reading(gauges=30, years=30, step="D")
    yield reading(gauges=358, years=18, step="h")


def main() -> None:
    """Time each side three times, taking turns, and keep its fastest."""
    rows = []
    for task, size, baseline, *sides in cases():
        rounds = [[timeit.timeit(side, number=1) for side in sides] for _ in range(3)]
        ours, theirs = np.min(rounds, axis=0)
        rows.append((task, size, baseline, theirs / ours, ours, theirs))
    columns = ["task", "size", "baseline", "ratio", "seconds", "baseline_seconds"]
    table = pd.DataFrame(rows, columns=columns).assign(hardware=provenance("cpu")["device"])
    table.to_csv(sys.argv[1] if sys.argv[1:] else sys.stdout, index=False, float_format="%.3g")


if __name__ == "__main__":
    main()
