"""The `hydrolib` command. Heavy libraries are imported only by the commands that use them."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from hydrolib.errors import HydrolibError

MOST_WORKERS = 256

app = typer.Typer(
    help="Do river graphs help? Re-run the study, or try its models on your own gauges.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
data_app = typer.Typer(help="The records that the book uses.", no_args_is_help=True)
app.add_typer(data_app, name="data")

Chapters = Annotated[list[str] | None, typer.Argument(help="Default: every chapter.")]
Profile = Annotated[str | None, typer.Option(help="quick (default), cpu or paper.")]
Data = Annotated[str | None, typer.Option(help="simulated (default), open or original.")]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")]
Workers = Annotated[
    str | None,
    typer.Option(metavar="N|auto", help="Train in N local processes; auto: one a GPU or core."),
]
Scheduler = Annotated[str | None, typer.Option(help="The address of a Dask cluster to train on.")]
Out = Annotated[Path, typer.Option(help="The site goes to OUT/html.")]
Flows = Annotated[Path, typer.Argument(help="A file of gauge records, or a folder of them.")]
Network = Annotated[Path | None, typer.Option(help="A table with id and downstream.")]
Horizon = Annotated[int | None, typer.Option(help="Steps ahead. Default: 7, or 30 under a day.")]
Variable = Annotated[str | None, typer.Option(help="The column or variable to read.")]
Units = Annotated[str | None, typer.Option(help="Of series that state none, such as cfs.")]
DayFirst = Annotated[
    bool | None, typer.Option("--day-first/--month-first", help="How to read 01/02/2024.")
]
Decimal = Annotated[str | None, typer.Option(help="The decimal mark: . or ,")]
Timezone = Annotated[
    str | None, typer.Option(help="Of times that have none, such as Europe/Berlin.")
]
Step = Annotated[str | None, typer.Option(help="Average over this step, such as 1h or 1d.")]
Missing = Annotated[list[float] | None, typer.Option(help="A further value that marks a gap.")]


@app.command()
def reproduce(
    chapters: Chapters = None,
    profile: Profile = None,
    data: Data = None,
    out: Out = Path("_build"),
    device: Device = "auto",
    workers: Workers = None,
    scheduler: Scheduler = None,
    recorded: Annotated[
        bool, typer.Option("--recorded", help="Use the published summaries; train nothing.")
    ] = False,
    publish: Annotated[
        bool, typer.Option("--publish", help="Update the published record in this checkout.")
    ] = False,
) -> None:
    """Train what is missing, execute the chapters and render the site."""
    from hydrolib.report import build

    where: dict[str, Any] = {"device": device, "workers": _count(workers), "scheduler": scheduler}
    page = build.reproduce(
        chapters, profile, data, out, recorded=recorded, publish=publish, log=_log, **where
    )
    typer.echo(page)


@app.command()
def train(
    chapters: Chapters = None,
    profile: Profile = None,
    data: Data = None,
    device: Device = "auto",
    workers: Workers = None,
    scheduler: Scheduler = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List what is stored and what remains.")
    ] = False,
) -> None:
    """Fill the run store, and nothing else. Run it again to resume."""
    from hydrolib import studies
    from hydrolib.studies import plan
    from hydrolib.training.store import open_store

    chosen, profile, data = studies.chosen(chapters), profile or "quick", data or "simulated"
    if dry_run:
        for line in plan.lines(chosen, profile, data):
            typer.echo(line)
        return
    with open_store(device, _count(workers), scheduler) as store:
        for study in chosen:
            results = study.results(profile, data, store=store, log=_log)
            typer.echo(next(iter(results.files.values())).parent)


@app.command()
def book(out: Out = Path("_build")) -> None:
    """Render the published record, without training or executing anything."""
    from hydrolib.report import site

    typer.echo(site.render(site.stage(out)))


@app.command()
def inspect(
    context: typer.Context,
    flows: Flows,
    network: Network = None,
    csv: Annotated[bool, typer.Option("--csv", help="Print the values as a wide table.")] = False,
    variable: Variable = None,
    units: Units = None,
    day_first: DayFirst = None,
    decimal: Decimal = None,
    timezone: Timezone = None,
    step: Step = None,
    missing: Missing = None,
) -> None:
    """Say what is read from your own records."""
    from hydrolib.data.reading import description

    typer.echo(description.inspect(flows, network, csv=csv, **_reading(context)))


@app.command()
def compare(
    context: typer.Context,
    flows: Flows,
    out: Annotated[Path, typer.Option(help="The folder for report.html and the scores.")],
    network: Network = None,
    models: Annotated[
        str | None, typer.Option(help="Such as freshet,var-ridge; or all. Default: the fast ones.")
    ] = None,
    horizon: Horizon = None,
    device: Device = "auto",
    variable: Variable = None,
    units: Units = None,
    day_first: DayFirst = None,
    decimal: Decimal = None,
    timezone: Timezone = None,
    step: Step = None,
    missing: Missing = None,
) -> None:
    """Find out which model forecasts your gauges best."""
    from hydrolib import gauges

    options: dict[str, Any] = _reading(context) | {
        "horizon": horizon,
        "device": device,
        "log": _log,
    }
    typer.echo(gauges.compare(flows, network, out=out, models=models, **options))


@app.command()
def fit(
    context: typer.Context,
    flows: Flows,
    out: Annotated[Path, typer.Option(help="The folder to save the model in.")],
    network: Network = None,
    model: Annotated[str, typer.Option(help="Any model that `compare` knows.")] = "freshet",
    horizon: Horizon = None,
    device: Device = "auto",
    variable: Variable = None,
    units: Units = None,
    day_first: DayFirst = None,
    decimal: Decimal = None,
    timezone: Timezone = None,
    step: Step = None,
    missing: Missing = None,
) -> None:
    """Train one model on your gauges, and save it."""
    from hydrolib import gauges

    options: dict[str, Any] = _reading(context) | {
        "horizon": horizon,
        "device": device,
        "log": _log,
    }
    typer.echo(gauges.fit(flows, network, out=out, model=model, **options))


@app.command()
def forecast(
    context: typer.Context,
    model: Annotated[Path, typer.Argument(help="A folder that `fit` made.")],
    flows: Flows,
    variable: Variable = None,
    units: Units = None,
    day_first: DayFirst = None,
    decimal: Decimal = None,
    timezone: Timezone = None,
    step: Step = None,
    missing: Missing = None,
) -> None:
    """Print forecasts from the last row, with 90% intervals, as CSV."""
    from hydrolib.gauges import forecasting

    table = forecasting.forecast(model, flows, log=_log, **_reading(context))
    typer.echo(forecasting.as_csv(table), nl=False)


@data_app.command("list")
def list_data() -> None:
    """Show each source with its size and terms."""
    from hydrolib.datasets import ORIGINALS, registry

    for name, source in registry.SOURCES.items():
        files = registry.remote_files(name)
        fetched = all((registry.download_folder() / file.path).exists() for file in files)
        size = f"{sum(file.size for file in files) / 1e6:.1f} MB"
        typer.echo(f"{name}: {source.title} ({size}, {'fetched' if fetched else 'not fetched'})")
        typer.echo(f"  credit: {source.credit}\n  terms:  {source.terms}")
    for name, original in ORIGINALS.items():
        typer.echo(f"{name}: {original.title} ({original.size}; for --data original)")
        typer.echo(f"  credit: {original.credit}\n  terms:  {original.terms}")


@data_app.command("fetch")
def fetch_data(names: Annotated[list[str], typer.Argument(metavar="NAME...")]) -> None:
    """Download sources and check them. Run it again to resume."""
    from hydrolib import datasets

    for name in names:
        if name in datasets.SOURCES:
            typer.echo(datasets.fetch(name)[0].parent)
        else:
            found = datasets.load(name)
            typer.echo(f"{name}: {found.sizes['node']} nodes. {found.attrs['note']}")


def _reading(context: typer.Context) -> dict[str, Any]:
    """The options that a command passes on to `data.read`."""
    names = "variable", "units", "day_first", "decimal", "timezone", "step", "missing"
    return {name: context.params[name] for name in names if context.params[name] is not None}


def _count(workers: str | None) -> int | None:
    """0 stands for `auto`."""
    if workers is None or workers == "auto":
        return None if workers is None else 0
    if not (workers.isdecimal() and 1 <= int(workers) <= MOST_WORKERS):
        raise HydrolibError(f"--workers takes auto or 1 to {MOST_WORKERS}, not {workers!r}.")
    return int(workers)


def _log(message: str) -> None:
    typer.echo(message, err=True)


def main() -> None:
    """Run a command; a fault that the user can put right is one line, not a traceback."""
    try:
        app()
    except (HydrolibError, OSError) as error:
        _log(f"Error: {error}")
        sys.exit(1)
