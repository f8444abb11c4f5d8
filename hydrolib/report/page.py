"""What a notebook writes with: prose, tables and figures that name their data and profile."""

import base64
import io
import json
import re
from collections.abc import Iterable, Mapping
from html import escape
from inspect import cleandoc
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import HTML, Markdown, display
from markdown_it import MarkdownIt
from matplotlib.figure import Figure
from PIL import Image

from hydrolib.datasets import ORIGINALS
from hydrolib.files import SOURCES
from hydrolib.report import style, tables, text
from hydrolib.report.claims import Claim, claims_table, why_no_verdicts
from hydrolib.report.evidence import Evidence
from hydrolib.report.text import DATA
from hydrolib.stats import Interval
from hydrolib.studies.study import Results, group_name

RUN_FACTS = ["key", "status", "improving", "seconds", "commit", "device", "made"]


class Page:
    """One notebook's output. With a `folder`, tables and claims are also saved there."""

    #: The `dataset` of an experiment on the simulator, whatever data the page uses.
    SIMULATED = "simulated river"

    def __init__(self, results: Results, folder: str | None = None) -> None:
        self.results = results
        self.folder = Path(folder) / results.chapter if folder else None
        self.main = next(iter(results.basins))
        real = [name for name in results.basins if self.kinds(name) != ["simulated"]]
        self.every_basin = text.listed(real or results.basins)
        self._evidence: dict[str, Evidence] = {}
        plt.rcParams.update(style.RC)

    def evidence(self, group: str, basin: str | None = None) -> Evidence:
        """A summary together with its data set. `basin` picks that experiment on another one."""
        group = group_name(group, basin or self.main, self.main)
        if group not in self._evidence:
            summary = self.results[group]
            self._evidence[group] = Evidence(summary, self.results.basins[summary.attrs["dataset"]])
        return self._evidence[group]

    def kinds(self, datasets: str) -> list[str]:
        """Which kinds of data some data sets are, named as in a caption."""
        if datasets == self.SIMULATED:
            return ["simulated"]
        found = {_kind(n) for n in re.findall(r"[\w-]+", datasets) if n in self.results.basins}
        return [kind for kind in DATA if kind in found] or [self.results.data]

    def judged(self, claims: Iterable[Claim]) -> pd.DataFrame:
        """`claims_table`, in which each row has its own kind of data."""
        table = claims_table(claims, self.results.profile, self.results.data)
        return table.assign(data=[text.listed(self.kinds(name)) for name in table["dataset"]])

    def reported(self, name: str, *index: str) -> pd.DataFrame:
        """One of the paper's tables, or the numbers from its `text`."""
        path = SOURCES / "notebooks" / "reported" / self.results.chapter / f"{name}.csv"
        return pd.read_csv(path).set_index(list(index))

    def say(self, prose: str) -> None:
        """Show Markdown, typically an f-string of results."""
        display(Markdown(cleandoc(prose)))

    def banner(self) -> None:
        """Say what the page rests on."""
        results = self.results
        named = {
            kind: [f"`{name}`" for name in results.basins if self.kinds(name) == [kind]]
            for kind in DATA
        }
        lines = [
            f"This page was made with the **{results.profile}** profile on "
            f"**{DATA[results.data]}** ({text.listed(named.pop(results.data))})."
        ]
        if why_no_verdicts(results.profile, results.data):
            lines.append(
                "It checks the pipeline, says nothing about the paper and gives no verdicts."
            )
        elif results.data == "open":
            lines.append("It is a replication, not a rerun on the paper's own data set.")
        lines += [
            f"It also uses {DATA[kind]} ({text.listed(names)})."
            for kind, names in named.items()
            if names
        ]
        notes: dict[str, list[str]] = {}
        for name, basin in results.basins.items():
            notes.setdefault(basin.attrs.get("note", ""), []).append(f"`{name}`")
        lines += [f"\n\n{text.listed(names)}: {note}" for note, names in notes.items() if note]
        if results.moved_on:
            lines.append("The code has moved on since these runs were recorded.")
        self._box(" ".join(lines), "basis")

    def answer(self, gains: Iterable[Interval]) -> str:
        """`text.answer`, on a page that may give one."""
        withheld = why_no_verdicts(self.results.profile, self.results.data)
        return "No verdict." if withheld else text.answer(gains)

    def with_basis(self, prose: str, dataset: str) -> str:
        """Markdown that ends by naming its data and profile."""
        return f"{cleandoc(prose)}\n\n*{self._basis(dataset)}*\n"

    def verdicts(self, prose: str) -> None:
        """Show the chapter's findings, and save them."""
        prose = self.with_basis(prose, self.every_basin)
        self._box(prose, "verdicts")
        self.keep("findings.md", prose)

    def claims(self, claims: pd.DataFrame) -> None:
        """Show the claims with their verdicts, and save them."""
        display(HTML(tables.claims_html(claims)))
        self.keep(
            "claims.csv", claims.to_csv(index=False, float_format="%.6g", lineterminator="\n")
        )

    def table(
        self,
        name: int | str,
        table: pd.DataFrame,
        caption: str,
        reported: pd.DataFrame | None = None,
        digits: Mapping[str, int] | int | None = None,
        dataset: str | None = None,
    ) -> None:
        """Show and save the paper's table `name`, if that is a number, or else one of ours."""
        link = f' <a href="../results/{self.results.chapter}/table_{name}.csv" download>CSV</a>'
        heading = self._caption("Table", name, caption, dataset, link if self.folder else "")
        display(
            HTML(self._anchor("table", name) + heading + tables.table_html(table, reported, digits))
        )
        self.save(name, table, reported, dataset)

    def save(
        self,
        name: int | str,
        table: pd.DataFrame,
        reported: pd.DataFrame | None = None,
        dataset: str | None = None,
    ) -> None:
        """Save a table, or the numbers behind a figure, as `table_<name>.csv`."""
        saved = tables.flat(table)
        if reported is not None:
            # Match whole rows: a join would pair them on the levels whose names agree.
            saved = saved.assign(
                **tables.flat(reported).reindex(table.index).add_prefix("reported_")
            )
        if dataset != "":
            where = self.main if dataset is None else dataset
            data = text.listed(self.kinds(where))
            saved = saved.assign(dataset=where, data=data, profile=self.results.profile)
        self.keep(f"table_{name}.csv", saved.to_csv(float_format="%.6g", lineterminator="\n"))

    def figure(
        self,
        name: int | str,
        figure: Figure | list[Image.Image],
        caption: str,
        alt: str,
        dataset: str | None = None,
        keep: bool = False,
    ) -> None:
        """Show the paper's figure `name`, if that is a number, or else one of ours. One a cell.

        A list of frames becomes an animation, which rests on its last frame before it repeats.
        `keep` also saves the picture, for another page.
        """
        picture, kind = io.BytesIO(), "png" if isinstance(figure, Figure) else "gif"
        if isinstance(figure, Figure):
            figure.savefig(picture, format=kind, metadata={"Software": None})
            plt.close(figure)
        else:
            pace = [250] * (len(figure) - 1) + [2500]
            figure[0].save(
                picture, kind, save_all=True, append_images=figure[1:], duration=pace, loop=0
            )
        if keep:
            self.keep(f"figure_{name}.{kind}", picture.getvalue())
        display(HTML(self._anchor("figure", name)))
        bundle = {f"image/{kind}": base64.b64encode(picture.getvalue()).decode(), "text/plain": alt}
        display(bundle, raw=True)
        display(HTML(self._caption("Figure", name, caption, dataset)))

    def how_to_rerun(self) -> None:
        """The commands, and what the runs took."""
        runs, results = self.provenance(), self.results
        command = f"hydrolib reproduce {results.chapter}"
        self.say(f"""
            ```bash
            {command} --recorded  # trains nothing
            {command} --profile {results.profile.split()[0]} --data {results.data}
            ```

            The chapter shows {len(runs)} runs, of which {(runs["status"] == "diverged").sum()}
            diverged. They took {runs["seconds"].sum() / 60:.0f} min, added up, on
            {text.listed(sorted(set(runs["device"])))}, at commit
            {text.listed(sorted(set(runs["commit"])))}. Runs that only prepare these, such as the
            candidates that lost, come on top.
        """)

    def provenance(self) -> pd.DataFrame:
        """A row for each run that the chapter shows; where they came from is saved."""
        summaries = [group for group in self.results.groups.values() if "key" in group]
        runs = pd.concat(group[RUN_FACTS].to_dataframe() for group in summaries).drop_duplicates(
            "key"
        )
        record = {
            "profile": self.results.profile,
            "data": self.results.data,
            "datasets": list(self.results.basins),
            "runs": len(runs),
            "training_seconds": round(runs["seconds"].sum()),
            "status": runs["status"].value_counts().to_dict(),
            "commits": sorted(set(runs["commit"])),
            "devices": sorted(set(runs["device"])),
            "first_run": runs["made"].min(),
            "last_run": runs["made"].max(),
            "code_moved_on": self.results.moved_on,
        }
        self.keep("provenance.json", json.dumps(record, indent=2) + "\n")
        return runs

    def keep(self, name: str, content: str | bytes) -> None:
        """Write a file among the chapter's results, if the page has a folder."""
        if self.folder:
            self.folder.mkdir(parents=True, exist_ok=True)
            data = content.encode() if isinstance(content, str) else content
            (self.folder / name).write_bytes(data)

    def _basis(self, dataset: str) -> str:
        kinds = text.listed(DATA[kind] for kind in self.kinds(dataset))
        data = "" if dataset == self.SIMULATED else f"; {kinds}"
        return f"Data: {dataset}{data}. Profile: {self.results.profile}."

    def _caption(
        self, kind: str, name: int | str, caption: str, dataset: str | None, link: str = ""
    ) -> str:
        """`dataset` defaults to the main one; empty means that no data went in."""
        title = f"{kind} {name}." if isinstance(name, int) else f"Added {kind.lower()}."
        words = MarkdownIt().renderInline(" ".join(caption.split()))
        basis = "" if dataset == "" else escape(self._basis(dataset or self.main))
        return f'<p class="legend"><b>{title}</b> {words} <small>{basis}{link}</small></p>'

    def _anchor(self, kind: str, name: int | str) -> str:
        anchor = f"{self.results.chapter}-{kind}-{name}".replace("_", "-")
        return f'<div id="{anchor}" class="anchor"></div>'

    def _box(self, prose: str, kind: str) -> None:
        display(HTML(f'<div class="{kind}">{MarkdownIt().render(prose)}</div>'))


def _kind(dataset: str) -> str:
    if dataset.startswith("sim-"):
        return "simulated"
    return "original" if dataset.startswith(tuple(ORIGINALS)) else "open"
