# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#     text_representation:
#       extension: .py
#       format_name: percent
#       format_version: '1.3'
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Your own gauges
#
# Four commands take you from a spreadsheet of flows to a forecast. This page walks through them on a sample that comes with the package: two years
# of daily flows at twelve gauges of the Delaware basin, by the U.S. Geological Survey (from the `pywatershed` package, CC0). The
# [guide](../guide/gauges.md) has every option and rule.
#
# ```bash
# cp -r "$(python -c 'from hydrolib.gauges import SAMPLE; print(SAMPLE)')" sample
# cd sample
# ```

# %% tags=["parameters"]
profile = "quick"  # quick or cpu; cpu is what the commands do
data = "simulated"  # not used: this chapter always reads the real sample
recorded = False  # True, with cpu and open, reads the published runs and trains nothing
device = "auto"
folder = None  # where to save tables

# %%
from textwrap import indent

import pandas as pd

from hydrolib import data as reader
from hydrolib import studies
from hydrolib.gauges.forecasting import as_csv
from hydrolib.gauges.preparing import prepare
from hydrolib.report import maps
from hydrolib.report.gauges import document, figures
from hydrolib.report.gauges.findings import Findings
from hydrolib.report.page import Page
from hydrolib.studies.your_gauges import FLOWS, LINKS

results = studies.load("your_gauges").results(profile, data, recorded=recorded, device=device)
page, prepared = Page(results, folder), prepare(results.basins["sample"])
found = Findings(prepared, results.groups)


def printed(lines: list[str]) -> None:
    page.say("\n" + indent("\n".join(["```text", *lines, "```"]), "    "))


page.say(
    f"Everything below is computed from that real sample, with the **{results.profile}** profile"
    + (", which trains too briefly to mean anything." if "quick" in profile else ".")
)

# %% [markdown]
# ## 1. See what is read
#
# The flows are a table with a column for each gauge. The links say which gauge drains to which; they are optional.

# %%
printed(
    [
        *(line[:69] + "…" for line in FLOWS.read_text().splitlines()[:3]),
        "",
        *LINKS.read_text().splitlines()[:3],
    ]
)

# %% [markdown]
# ```bash
# hydrolib inspect flows.csv --network links.csv
# ```

# %%
printed(reader.inspect(FLOWS, LINKS).splitlines())

# %% [markdown]
# The headings state their unit, so the flows are converted. One gauge has no values in these years. [Many other layouts](../guide/files.md) are read too.
#
# ## 2. Compare the models
#
# ```bash
# hydrolib compare flows.csv --network links.csv --out comparison
# ```
#
# This runs the [head-to-head protocol](head_to_head.ipynb#the-protocol) with the faster models, and a logarithm that is fitted to each gauge's size. It writes `comparison/report.html`, which starts with a recommendation:

# %%
page.say(f"> {found.recommendation()}\n\n{found.periods()} {prepared.notes[-1]}")

# %%
page.table("ranking", found.ranking, document.RANKING, digits=document.DIGITS, dataset="")

# %% [markdown]
# Two years are little. The test period is seven months long, so the intervals are wide. The winner is picked on those same months, so its margin is on the hopeful side;
# and Freshet was designed partly on later years of this river. The report goes on to the
# question of this book:

# %%
page.say(f"> {found.graph_answer()}")

# %%
page.figure(
    "skill",
    figures.skill(found),
    document.SKILL_BY,
    "Each model's skill by lead and by gauge.",
    dataset="",
)

# %%
page.figure(
    "hydrographs",
    figures.floods(found),
    f"{found.best} around the highest test flow. {found.coverage()}",
    "Observed and forecast flows at three gauges.",
    dataset="",
)

# %%
page.table(
    "gauges",
    found.gauges(),
    f"The gauges, with {found.best}'s scores over the leads.",
    digits=document.DIGITS,
    dataset="",
)

# %%
page.figure(
    "map",
    maps.network_map(prepared.problem.dataset),
    "The gauges and their links.",
    "A map of the sample's gauges.",
    dataset="",
)

# %% [markdown]
# Beside the report are `ranking.csv`, `scores.csv` with every gauge and lead, and the test forecasts in `forecasts.nc`.
#
# ## 3. Fit a model, and forecast
#
# ```bash
# hydrolib fit flows.csv --network links.csv --model freshet --out model
# hydrolib forecast model flows.csv
# ```
#
# `fit` trains on the first 85% of the record, calibrates on the rest, and saves a small folder. `forecast` needs only that folder and the last 30 days. It starts from the last row, and
# prints each gauge's forecast with a 90% interval, in the file's own unit: here ft³/s. These are the rows for Trenton:

# %%
table = pd.DataFrame(results["forecast"].to_dataframe())[
    ["node", "time", "lead", "forecast", "lower", "upper"]
]
printed(as_csv(table[table["node"] == table["node"].iloc[-1]]).splitlines())

# %% [markdown]
# No model here knows the weather, so none sees a flood coming before a gauge does.
#
# ## In Python
#
# ```python
# from hydrolib import gauges
#
# flows, links = gauges.SAMPLE / "flows.csv", gauges.SAMPLE / "links.csv"
# report = gauges.compare(flows, links, out="comparison", models=["freshet", "var-ridge"])
# model = gauges.fit(flows, links, out="model")
# table = gauges.forecast(model, flows)  # a pandas DataFrame
# ```
#
# You can also [add a model or a data set](../guide/extending.md) of your own.
#
# ## How to re-run

# %%
page.how_to_rerun()
