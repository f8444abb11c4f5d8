"""What a benchmark is."""

from collections.abc import Callable

Work = Callable[[], object]
Case = tuple[str, str, str, Work, Work]  # task, size, baseline, our call, the baseline's
