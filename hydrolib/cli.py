"""The `hydrolib` command. Heavy libraries are imported only by the commands that use them."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from hydrolib.errors import HydrolibError

app = typer.Typer(
    help="Do river graphs help? Re-run the study and build its site.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
data_app = typer.Typer(help="The open records that the book uses.", no_args_is_help=True)
app.add_typer(data_app, name="data")

Chapters = Annotated[list[str] | None, typer.Argument(help="Default: every chapter.")]
Profile = Annotated[str | None, typer.Option(help="quick (default), cpu or paper.")]
Data = Annotated[str | None, typer.Option(help="simulated (default) or open.")]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")]
Out = Annotated[Path, typer.Option(help="The site goes to OUT/html.")]


@app.command()
def reproduce(
    chapters: Chapters = None,
    profile: Profile = None,
    data: Data = None,
    out: Out = Path("_build"),
    device: Device = "auto",
    recorded: Annotated[
        bool, typer.Option("--recorded", help="Use the published summaries; train nothing.")
    ] = False,
    publish: Annotated[
        bool, typer.Option("--publish", help="Update the published record in this checkout.")
    ] = False,
) -> None:
    """Train what is missing, execute the chapters and render the site."""
    from hydrolib.report import build

    page = build.reproduce(
        chapters, profile, data, out, device=device, recorded=recorded, publish=publish, log=_log
    )
    typer.echo(page)


@app.command()
def train(
    chapters: Chapters = None, profile: Profile = None, data: Data = None, device: Device = "auto"
) -> None:
    """Fill the run store, and nothing else. Run it again to resume."""
    from hydrolib import studies

    for study in studies.chosen(chapters):
        results = study.results(profile or "quick", data or "simulated", device=device, log=_log)
        typer.echo(next(iter(results.files.values())).parent)


@app.command()
def book(out: Out = Path("_build")) -> None:
    """Render the published record, without training or executing anything."""
    from hydrolib.report import site

    typer.echo(site.render(site.stage(out)))


@app.command()
def inspect(
    flows: Annotated[Path, typer.Argument(help="A file of gauge records, or a folder of them.")],
    network: Annotated[Path | None, typer.Option(help="A table with id and downstream.")] = None,
    csv: Annotated[bool, typer.Option("--csv", help="Print the values as a wide table.")] = False,
    variable: Annotated[str | None, typer.Option(help="The column or variable to read.")] = None,
    units: Annotated[
        str | None, typer.Option(help="Of series that state none, such as cfs.")
    ] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read 01/02/2024.")
    ] = None,
    decimal: Annotated[str | None, typer.Option(help="The decimal mark: . or ,")] = None,
    timezone: Annotated[
        str | None, typer.Option(help="Of times that have none, such as Europe/Berlin.")
    ] = None,
    step: Annotated[
        str | None, typer.Option(help="Average over this step, such as 1h or 1d.")
    ] = None,
    missing: Annotated[
        list[float] | None, typer.Option(help="A further value that marks a gap.")
    ] = None,
) -> None:
    """Say what is read from your own records."""
    from hydrolib.data.reading import description

    options = {"variable": variable, "units": units, "day_first": day_first, "decimal": decimal}
    when = {"timezone": timezone, "step": step}
    typer.echo(
        description.inspect(flows, network, csv=csv, missing=missing or (), **options, **when)
    )


@data_app.command("list")
def list_data() -> None:
    """Show each source with its size and terms."""
    from hydrolib.datasets import registry

    for name, source in registry.SOURCES.items():
        files = registry.remote_files(name)
        fetched = all((registry.download_folder() / file.path).exists() for file in files)
        size = f"{sum(file.size for file in files) / 1e6:.1f} MB"
        typer.echo(f"{name}: {source.title} ({size}, {'fetched' if fetched else 'not fetched'})")
        typer.echo(f"  credit: {source.credit}\n  terms:  {source.terms}")


@data_app.command("fetch")
def fetch_data(names: Annotated[list[str], typer.Argument(metavar="NAME...")]) -> None:
    """Download sources and check them against their checksums."""
    from hydrolib.datasets import registry

    for name in names:
        typer.echo(registry.fetch(name)[0].parent)


def _log(message: str) -> None:
    typer.echo(message, err=True)


def main() -> None:
    """Run a command; a fault that the user can put right is one line, not a traceback."""
    try:
        app()
    except (HydrolibError, OSError) as error:
        _log(f"Error: {error}")
        sys.exit(1)
