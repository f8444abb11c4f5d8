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
# # Head to head: which model, and does the graph help?
#
# Each paper beats baselines of its own choosing, on its own data, by its own score. Here all four meet the simple
# alternatives under one protocol, on several rivers. They also meet **Freshet**, a small forecaster of our own.

# %% tags=["parameters"]
profile = "quick"  # quick, cpu or paper
data = "simulated"  # simulated, open or original
recorded = False  # True, with cpu and open, reads the published runs and trains nothing
device = "auto"
folder = None  # where to save tables and claims

# %%
import pandas as pd

from hydrolib import studies
from hydrolib.report import text
from hydrolib.report.comparison import averaged
from hydrolib.report.head_to_head import claims, figures, graphs, tables
from hydrolib.report.head_to_head.basins import Basins
from hydrolib.report.page import Page
from hydrolib.studies.head_to_head import lineup
from hydrolib.studies.head_to_head.experiments import NO_CALENDAR, SQUARED
from hydrolib.studies.head_to_head.lineup import (
    FRESHET,
    MAP,
    MEDIAN,
    OTHERS,
    PAPERS,
    PERSISTENCE,
    TREES,
    VAR,
)
from hydrolib.studies.head_to_head.settings import COVERAGE_LIMITS, LEAST_GAIN, MEAN_GAIN

results = studies.load("head_to_head").results(profile, data, recorded=recorded, device=device)
page, basins = Page(results, folder), Basins(results)
main, controlled = text.listed(basins.main), text.listed(basins.graphs)
page.banner()

# %%
judged = claims.judge(page)
over_ridge = tables.savings(basins.main, VAR)
floods, lows = (tables.savings(basins.main, VAR, subset) for subset in ("flood", "low"))
gains, covered = tables.gains(basins), tables.intervals(basins)
ingredients = tables.ingredients(basins)
mean_gain = averaged(one.saving(FRESHET, VAR) for one in basins.daily.values()).interval()
worth = graphs.savings(basins.graphs, [OTHERS, MAP])
informative = worth[[graphs.learned(basins.graphs[basin], name) for basin, name in worth.index]]
mixing = informative[~informative.index.isin(lineup.EDGES_ONLY, "model")].dropna()
along_edges = informative[informative.index.isin(lineup.EDGES_ONLY, "model")]
winners = {
    basin: min(one.names, key=lambda name: one.mae(name).mean) for basin, one in basins.main.items()
}
seconds = [one.seconds(FRESHET) for one in basins.main.values()]


def each(values: pd.Series, digits: int = 0) -> str:
    return text.listed(
        f"{text.percent(value, digits)} on `{name}`" for name, value in values.items()
    )


def span(values: pd.Series, digits: int = 0) -> str:
    return text.gain_span(values, digits) if len(values) else "an unknown share"


findings = f"""
    - **Do other gauges help? {page.answer(mixing[OTHERS])}** On {controlled}, a model that may hear every gauge saves
      {span(mixing[OTHERS])} of the mean absolute error (MAE) that it makes on each gauge alone.
    - **Does the river graph help beyond that? {page.answer(mixing[MAP])}** Giving the same model the true links
      saves {span(mixing[MAP], 1)} more. RGrN, which hears others only along its edges, can need them: they
      save it {each(worth[MAP].xs(lineup.RGRN, level="model"))}.
    - **Do the papers' models beat a tuned ridge regression? {page.answer(over_ridge.loc[list(PAPERS)].values.flat)}** Adapted to
      one task, and at our small budget, they are {text.tally(over_ridge.loc[list(PAPERS)].values.flat)}.
    - **What to use.** Freshet, our own small network, has the lowest MAE on
      {list(winners.values()).count(FRESHET)} of {len(winners)} rivers. On the daily ones it saves {text.percent(mean_gain, 1)}
      of the ridge's, and it trains in {text.span(seconds, 0)} seconds on one core. We designed it on the open rivers; on {len(basins.fresh)} fresh records
      it saves {span(gains["MAE saved (%)"][list(basins.fresh)])}. On floods it measurably beats the ridge on only {sum(gain.low > 0 for gain in floods.loc[FRESHET])} of {len(winners)}.
"""
page.keep("headline.md", page.with_basis(findings, main))
missed = [name for name in basins.daily if gains["MAE saved (%)"][name].estimate < LEAST_GAIN]
outside = covered.index[~covered["covered (%)"].between(*COVERAGE_LIMITS)]
page.verdicts(f"""{findings.rstrip()}
    - **Its targets.** We aimed to save {MEAN_GAIN:g}% on average ({"met" if mean_gain.estimate >= MEAN_GAIN else "missed"}),
      and {LEAST_GAIN:g}% on each daily river ({f"missed on {text.listed(missed)}" if missed else "met"}). Its 90% intervals
      cover {text.span(covered["covered (%)"], 1, "%")}; the aim was {text.span(COVERAGE_LIMITS, 0, "%")}
      ({f"missed on {text.listed(outside)}" if len(outside) else "met"}). These are estimates; the verdicts below ask more, that a
      whole interval meet the target.
    - **On records that its design never saw**, where it met only the ridge and persistence, it saves {each(gains["MAE saved (%)"][list(basins.fresh)], 1)}.
""")

# %% [markdown]
# ## Claims
#
# These are our own questions and targets, judged by [the same rules](../method.md#verdicts) as the papers' claims.
# "Corrected" intervals hold at 95% together, for all the cases of a claim (Bonferroni).

# %%
page.claims(judged)
page.keep("gain.csv", tables.gain_file(basins).to_csv(float_format="%.4f", lineterminator="\n"))

# %% [markdown]
# ## The protocol
#
# Every model reads the last 30 steps of all gauges, and forecasts every gauge from every origin of the last 30% of the record.
# Of the first 70%, the last 15% is for validation. Flows are given as standardised $\log(1 + Q)$, which Freshet and the trees transform again, and stages on one scale. No model
# sees the weather. Freshet, the trees and climatology also read the date, which the papers' models have no input for;
# [Freshet without it](#where-the-gain-comes-from) is the like-for-like row.
#
# The main score is the **MAE** over all gauges and leads, in m³/s or metres, so large rivers count most. **Skill** is the share of
# persistence's MAE that a model saves. NSE and KGE are taken at each gauge and then averaged.

# %%
page.table(
    "records",
    tables.records(basins),
    "The records. Those named early are the fresh ones, on which only Freshet, VAR-Ridge and persistence run.",
    dataset="",
)

# %% [markdown]
# | Model | As entered | Its three candidates |
# |---|---|---|
# | [PI-DLGNR](pi_dlgnr.ipynb) | On the tuned VAR-Ridge, with the true links | With its direction penalty; free of it at two rates |
# | [DynaSTG-Former](dynastg_former.ipynb) | Graphs over the record so far | As published; with a skip at two rates |
# | [RGrN](pgrgrn.ipynb) | Our adaptation: it reads flows and their changes, and a linear head gives all leads | With a skip, at three rates |
# | [PRSOBG](prsobg.ipynb) | Ghosts and both refiners | As published; with a skip at two rates |
# | LSTM | One layer over all gauges | Plain; with a skip at two rates |
# | Boosted trees | Freshet's features and loss, and the three gauges that best lead each one | Three rates |
# | VAR-Ridge, one-gauge ridge | Linear in the history of all gauges, or of one | Sixteen penalties, since they are cheap |
# | Climatology | Up to four annual harmonics | None |
# | Freshet | [See below](#freshet) | None: one setting for all rivers |
#
# A **skip** makes a network predict the change from the last value. It is our addition, offered because it helps most of them. Validation
# MAE chooses the candidate on each river, with the first seed, and then the step at which each seed's weights are kept. Every network's
# weights are averaged over its recent steps.

# %%
page.table(
    "choices",
    tables.choices(basins),
    "What validation chose: a learning rate or a ridge penalty α.",
    dataset=main,
)

# %% [markdown]
# ## Which model is best?

# %%
page.figure(
    "ranking",
    figures.ranking(over_ridge, "MAE saved over tuned VAR-Ridge (%)"),
    f"Right of the line is better than the ridge. The {over_ridge.size} intervals, climatology's included, hold together.",
    "For each river, the percentage of VAR-Ridge's error that each model saves, with intervals.",
    dataset=main,
)

# %%
stuck = [
    f"{name} on `{basin}`"
    for basin, one in basins.main.items()
    for name in PAPERS
    if abs(one.saving(name, PERSISTENCE).mean) < 1
]
page.say(f"""
    {" ".join(f"{name} saves {span(over_ridge.loc[name])} of the ridge's MAE." for name in (FRESHET, TREES, *PAPERS))}
    Within 1% of persistence, which is where a network with a skip starts: {text.listed(stuck)}.
""")

# %%
page.table(
    "benchmark",
    tables.benchmark(basins.main),
    "All scores, over all leads, with the lowest MAE first. MAE is in m³/s, or in metres for stage.",
    digits={tables.SKILL: 1, tables.OVER_RIDGE: 1},
    dataset=main,
)

# %%
by_lead = tables.by_lead(basins.main)
page.save("by_lead", by_lead, dataset=main)
page.figure(
    "leads",
    figures.leads(by_lead, basins.main),
    "The same scores by lead. Skill below −40% is cut off. Climatology is left out.",
    "Skill, NSE, KGE and MAE against lead time, for each river and model.",
    dataset=main,
)

# %%
nse, kge = (tables.efficiency_gains(basins.main, score) for score in ("nse", "kge"))
page.save("nse_gained", nse, dataset=main)
page.save("kge_gained", kge, dataset=main)
page.say(f"""
    The score matters. A model trained on the absolute error forecasts the median, and so gives up rare rises that NSE and KGE reward.
    Against the ridge, with corrected intervals, Freshet's NSE is {text.tally(nse.loc[FRESHET])}, and its KGE is
    {text.tally(kge.loc[FRESHET])}. The papers' models' NSE is {text.tally(nse.loc[list(PAPERS)].values.flat)}, and their KGE is
    {text.tally(kge.loc[list(PAPERS)].values.flat)}. KGE also rewards the
    right variance, which a cautious forecast lacks: persistence's KGE is {text.tally(kge.loc[PERSISTENCE])}.
""")

# %% [markdown]
# ### Floods and low flows
#
# A flood is an observation above the gauge's 90th percentile in training, and a low flow is one below its 10th.

# %%
page.save("floods", floods, dataset=main)
page.figure(
    "floods",
    figures.ranking(floods, "MAE on floods saved over VAR-Ridge (%)"),
    f"On floods Freshet is {text.tally(floods.loc[FRESHET])}. Floods are {text.span([100 * one.share('flood') for one in basins.main.values()], 0, '%')} of the test observations.",
    "The error that each model saves over VAR-Ridge on floods.",
    dataset=main,
)

# %%
page.save("low_flows", lows, dataset=main)
page.figure(
    "low_flows",
    figures.ranking(lows, "MAE on low flows saved over VAR-Ridge (%)", 80),
    f"On low flows it is {text.tally(lows.loc[FRESHET])}. They are {text.span([100 * one.share('low') for one in basins.main.values()], 0, '%')} of the test observations. Note the wider axis.",
    "The error that each model saves over VAR-Ridge on low flows.",
    dataset=main,
)

# %% [markdown]
# ### Accuracy against training time

# %%
times = {
    basin: {name: one.seconds(name) for name in one.names} for basin, one in basins.main.items()
}
page.save("seconds", pd.DataFrame(times).rename_axis("model"), dataset=main)
page.figure(
    "cost",
    figures.cost(basins.main),
    "Up and left is better. A time is for one seed of the chosen candidate, on one core beside other work; tuning comes on top, and so does PI-DLGNR's shared ridge.",
    "Skill over persistence against seconds of training, for each river.",
    dataset=main,
)

# %% [markdown]
# ## Does the graph help?
#
# "The graph helps" can mean two things: that other gauges carry information, or that it pays to know which drains to which. So we
# train each model three times: on each gauge alone, with the other gauges but not the true links, and with those links.
#
# Freshet, PI-DLGNR and DynaSTG-Former can hear every gauge without any edge, so their second version has no edges. DynaSTG-Former keeps the graphs
# that it makes from the flows. RGrN and PRSOBG hear others only along edges, so their second version has the river's tree with the gauges
# shuffled on it. For them the links also decide *which* gauges are heard.

# %%
page.save("answer", worth.dropna(), dataset=controlled)
page.figure(
    "answer",
    figures.answer(worth, basins.graphs),
    "Both panels have the same scale, and the intervals of a panel hold together. VAR-Ridge has no use for links.",
    "Two panels: the error saved by hearing other gauges, and the further error saved by the true links.",
    dataset=controlled,
    keep=True,
)

# %%
over_none = graphs.savings(basins.graphs, [f"over {lineup.NO_EDGES}"]).iloc[:, 0]
page.say(f"""
    For the three models that hear every gauge anyway, other gauges are {text.tally(mixing[OTHERS])}; the true links are
    {text.tally(mixing[MAP])}. For RGrN and PRSOBG, true links save {span(along_edges[MAP])} over shuffled ones, and are
    {text.tally(along_edges[MAP])}. These counts leave out any model that does not measurably beat
    persistence, since its controls then say little: {text.listed(f"{name} on `{basin}`" for basin, name in worth.index.difference(informative.index))}.
    They go by the intervals alone; the claims above also withhold a verdict where a run was still improving.

    Beating shuffled edges may only mean that wrong neighbours do harm. Over no edges at all, true links save
    {"; and ".join(f"{name} {each(over_none.xs(name, level='model'), 1)}" for name in lineup.EDGES_ONLY)}.
    Nor do other gauges help everywhere alike: VAR-Ridge saves
    {each(pd.Series({name: one.saving(VAR, lineup.ONE_GAUGE).interval() for name, one in basins.main.items()}))}
    over the one-gauge ridge, with plain intervals.
""")

# %%
others = [f"over {graph}" for graph in (lineup.NO_EDGES, lineup.SHUFFLED, lineup.REVERSED)]
page.table(
    "graphs",
    graphs.savings(basins.graphs, others),
    "MAE saved (%) by the true links over each other graph. Freshet and DynaSTG-Former read edges both ways, so reversing them is no control. PRSOBG's smoothing is also undirected. PI-DLGNR's direction penalty is off in all its controls.",
    digits=1,
    dataset=controlled,
)

# %%
places = {
    f"{place}: {question}": column
    for place in ("headwater", "downstream")
    for question, column in graphs.savings(basins.graphs, [OTHERS, MAP], place).items()
}
page.table(
    "places",
    pd.DataFrame(places),
    "The two panels above, for headwater gauges and for those with a gauge above them: MAE saved (%).",
    digits=1,
    dataset=controlled,
)

# %% [markdown]
# ## Freshet
#
# A freshet is a sudden rise of a stream. The model rests on four choices.
#
# 1. **Predict changes, in units of the usual change.** Flows become $u = \operatorname{asinh}(Q / k)$, with $k$ 5% of the gauge's mean. That is
#    like a logarithm, but takes zero and negative flows, and is the same in any unit. The forecast at lead $h$ is
#
#    $$\hat u_{t+h} = u_t + s_h \, v_t \, f_h ,$$
#
#    where $s_h$ is the gauge's mean absolute change over $h$ steps in training, $v_t$ grows with how lively the window is, and $f_h$ is the
#    network's output.
# 2. **One network for all gauges**, 32 wide, with a few weights of each gauge's own. It reads changes over twelve spans, the distance to recent
#    medians, the level, the season, the day of the week and the time of day.
# 3. **Let gauges meet in a bottleneck.** In each of three blocks they write to 16 shared slots and read from them. The cost is linear in the number
#    of gauges, and no links are needed. If there are links, a gauge also reads its neighbours' features.
# 4. **Train on the absolute error**, weighted by the square root of the flow, with the pinball loss for the 5% and 95% quantiles. Weight decay is strong, and stronger
#    on short records.
#
# Water levels keep their own scale: they get neither the asinh nor the weight.

# %%
page.figure("freshet", figures.freshet(), "Freshet.", "A diagram of Freshet's parts.", dataset="")

# %% [markdown]
# We chose all this on the validation periods of the five open rivers, in about a hundred trials. No other model had that much attention, and the other
# chapters had already shown these rivers' test years. So after fixing the design we scored it once on two records that no chapter had used: the Delaware
# in 1980–2009, and the Juniata before 1966. So one is earlier years of a design river, and only the other is a new river. Each is split like the rest.

# %%
page.table(
    "gain",
    gains,
    "Freshet against tuned VAR-Ridge, with plain 95% intervals. Seconds are for one seed on one core.",
    digits={"MAE saved (%)": 1, "at the median gauge": 1, "NSE gained": 3, "seconds": 0},
    dataset=page.every_basin,
)

# %% [markdown]
# ### Where the gain comes from

# %%
part = ingredients["daily mean"].map(lambda value: text.percent(value, 1))
page.say(f"""
    On the daily rivers Freshet saves {part[FRESHET]}. **The loss function alone**, given to the linear model, saves {part[MEDIAN]}. Freshet with a squared
    error in place of the absolute one saves {part[SQUARED]}. Without the date, and so with exactly the papers' inputs, it saves {part[NO_CALENDAR]}. The papers' models keep their own
    squared losses here; they too might gain from ours.
""")

# %%
page.table(
    "ingredients", ingredients, "MAE saved over tuned VAR-Ridge (%).", digits=1, dataset=main
)

# %% [markdown]
# ### Prediction intervals
#
# Freshet's own quantiles are stretched by one factor for each lead, so that they cover 90% of the validation period. For comparison, VAR-Ridge gets
# the quantiles of its validation errors at each gauge and lead.

# %%
page.table(
    "intervals",
    covered,
    "The share of test observations inside Freshet's 90% intervals: overall, when it forecast a flood, and when one was observed. Then the ridge's share overall. The pinball loss is the mean over the 5%, 50% and 95% quantiles, in the series' units.",
    digits=dict.fromkeys([*tables.COVERED, "saved over ridge (%)"], 1),
    dataset=page.every_basin,
)

# %%
page.say(f"""
    **Do not read these as flood warnings.** Of the floods that happened, the intervals held only {text.span(covered["flood observed"], 0, "%")}. Picking out
    high outcomes lowers the coverage of any honest interval, and without a weather forecast the start of a flood cannot be foreseen. When Freshet
    itself forecast a flood, they held {text.span(covered["flood forecast"], 0, "%")}.
""")

# %%
page.figure(
    "hydrographs",
    figures.floods({name: basins.intervals[name] for name in basins.main}),
    "The highest test value at each river's most variable gauge, with the first seed's forecasts. Sharp rises are forecast late or not at all, since no model knows the rain.",
    "Observed and forecast hydrographs around the highest test value of each river.",
    dataset=main,
)

# %% [markdown]
# ## Limits of this comparison

# %%
effort = results.settings.effort
shown = pd.concat(
    one.summary[["key", "name", "improving", "status"]].to_dataframe()
    for one in (*basins.main.values(), *basins.graphs.values())
).drop_duplicates("key")
tried = [one.runs(name) for one in basins.tuning.values() for name in PAPERS]
at_top = sum(int(runs["mae"].argmin("run")) == runs.sizes["run"] - 1 for runs in tried)
own = max(
    lineup.freshet_recipe(one.problem, min(1, effort.steps)).steps for one in basins.main.values()
)
improving = shown[shown["improving"].astype(bool)]["name"].value_counts()
limits_of_the_rivers = """On the Danube most water passes from gauge to gauge within a day, which daily steps can hardly resolve. The Rhine has
      20 months to train on and 10 to test. The Yellow River, with long reaches, has graph controls only in the PI-DLGNR chapter, where links do help a little."""
page.say(f"""
    - **The budget is small.** The papers' networks are {effort.hidden} wide, and take at most
      {text.listed(f"{round(rival.steps * effort.steps):,} steps of {rival.batch_size * effort.batch} windows ({name})" for name, rival in lineup.RIVALS.items() if name in PAPERS)}.
      Freshet takes at most {own:,} steps of 32. The slow ones get fewer windows: at the `cpu` profile PRSOBG sees about as many as a long record has, once. In {at_top} of {len(tried)} cases
      validation chose the highest rate on offer for that variant. With more steps or candidates, they may do better. Of the benchmark's and the graph controls' runs, {(shown["status"] == "diverged").sum()} diverged, and these were [still improving](../method.html#verdicts):
      {text.listed(f"{count} of “{name}”" for name, count in improving.items())}.
    - **Freshet is ours**, and the main score is the one that it was designed for. It and the trees also cap a forecast flow at twice the highest known one.
    - **These are our adaptations.** RGrN's paper predicts unobserved places from the weather, and PRSOBG's is about drift on graphs of hundreds of nodes and more.
    - **The graph controls** ran on {controlled}, with each model's settings as chosen with the true links. Our open rivers have few gauges, so
      a model can learn who follows whom. Links may be worth more with hundreds of gauges, or a short record.
      {limits_of_the_rivers * (data == "open")}
    - **{"GloFAS" if data == "original" else "`niger`"} is model output**, and far smoother than a gauge.
""")

# %% [markdown]
# ## How to re-run
#
# To run this comparison on a river of your own, see [Your own gauges](your_gauges.ipynb).

# %%
page.how_to_rerun()
