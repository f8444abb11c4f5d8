"""The runs of a comparison, trained side by side, and their summaries."""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stderr
from dataclasses import replace
from typing import Any

import joblib

from hydrolib.data.problem import Problem
from hydrolib.studies.head_to_head import lineup
from hydrolib.studies.head_to_head.contest import Contest, Runs
from hydrolib.studies.head_to_head.summary import Fits, summarise, summarise_intervals
from hydrolib.studies.study import Part
from hydrolib.training.store import RunStore

#: Each process holds a copy of the record, so a large one is trained in one.
MOST_PROCESSES, MOST_COPIED_VALUES = 4, 5_000_000


def contested(
    problem: Problem, names: Sequence[str], effort: lineup.Effort, store: RunStore
) -> tuple[Fits, Part]:
    """Each model's runs, and summaries of them, of the best one's intervals and of the graph."""
    contest = Contest(problem, effort, store)
    fits = store.named_fits(contest.runs(_with_persistence(names)))
    summaries = {"benchmark": summarise(fits)}
    errors = summaries["benchmark"]["pooled"].sel(subset="all").sum(["block", "lead"])
    best = str(errors.groupby("name").mean().idxmin("name").item())
    summaries["intervals"] = summarise_intervals({best: fits[best][:1]})
    if name := _controlled(problem, names):
        controls = store.named_fits(_controls(contest, name))
        summaries["graph"] = summarise(controls, detailed=False).assign_attrs(model=name)
    return fits, summaries


def train_ahead(
    problem: Problem,
    names: Sequence[str],
    effort: lineup.Effort,
    store: RunStore,
    log: Callable[[str], None],
) -> None:
    """Store what `contested` needs, a model to a core: threads do not speed up such small ones."""
    names, processes = _with_persistence(names), min(joblib.cpu_count(), MOST_PROCESSES)
    values = problem.dataset.sizes["time"] * problem.dataset.sizes["node"]
    added_here = set(names) - set(lineup.BENCHMARK)  # other processes do not know these
    if store.device != "cpu" or values > MOST_COPIED_VALUES or added_here:
        processes = 1
    sent = problem if processes == 1 else replace(problem)  # without what it has cached
    train = joblib.delayed(_train if processes == 1 else _train_quietly)

    def tasks() -> Iterator[Any]:
        for number, name in enumerate(names, 1):
            log(f"Training {name} ({number} of {len(names)})")
            yield train(sent, effort, store, name, False)
        if controlled := _controlled(problem, names):
            log(f"Training {controlled} without the links, and on each gauge alone")
            # Processes that ask a store for the same runs share them out.
            yield from [train(sent, effort, store, controlled, True)] * processes

    joblib.Parallel(processes, pre_dispatch="n_jobs", batch_size=1, max_nbytes=None)(tasks())


def _train(
    problem: Problem, effort: lineup.Effort, store: RunStore, name: str, controls: bool
) -> None:
    contest = Contest(problem, effort, store)
    store.named_fits(_controls(contest, name) if controls else contest.runs([name]))


def _train_quietly(*task: Any) -> None:
    """The progress bars of several processes would overwrite each other."""
    with redirect_stderr(io.StringIO()):
        _train(*task)


def _with_persistence(names: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*names, lineup.PERSISTENCE]))


def _controlled(problem: Problem, names: Sequence[str]) -> str | None:
    """The model that shows whether the graph helps."""
    return next((n for n in lineup.GRAPH_MODELS if n in names and problem.training.links), None)


def _controls(contest: Contest, name: str) -> Runs:
    wanted = {run for question in lineup.QUESTIONS for run in lineup.pairs(name)[question]}
    return {key: runs for key, runs in contest.controls(name).items() if key in wanted}
