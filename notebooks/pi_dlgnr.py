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
# # PI-DLGNR: a graph correction to a linear forecast
#
# A replication of *Prior-Informed Directed-Lag Graph Neural Residual Learning for Multi-Step
# Streamflow Forecasting*. The paper forecasts daily flow one to seven days ahead along the Yangtze.
# It is frank that its gain over its own linear backbone is small, and it lists what it left
# untested. This page reruns its 5 tables and 15 figures; the [next](pi_dlgnr_controls.ipynb) runs
# its supplementary analyses and most of the experiments that it leaves open.

# %% tags=["parameters"]
profile = "quick"  # quick, cpu or paper
data = "simulated"  # simulated, open or original
recorded = False  # True, with cpu and open, reads the published runs and trains nothing
device = "auto"
folder = None  # where to save tables and claims

# %%
import pandas as pd

from hydrolib import metrics, studies
from hydrolib.report import maps, text
from hydrolib.report.page import Page
from hydrolib.report.pi_dlgnr import budget, claims, controls, diagram, figures, tables
from hydrolib.report.pi_dlgnr.common import (
    BASIN_RIVALS,
    FULL,
    RIDGE,
    reported_steps,
    starting_kernels,
)
from hydrolib.report.tables import by_step

results = studies.load("pi_dlgnr").results(profile, data, recorded=recorded, device=device)
page, settings = Page(results, folder), results.settings
main, second, third = results.basins
original, selected = page.evidence("original"), page.evidence("selected")
river, paper = original.dataset, page.reported("table_3", "model", "step")
page.banner()

# %%
judged = claims.judge(page)


def saved(first: str, second: str, experiment: str = "structure") -> pd.DataFrame:
    """The MAE that one model saves over another, by basin and step."""
    return controls.on_each_basin(page, {"": (first, second)}, experiment).droplevel(1)


def span(gains: pd.DataFrame | pd.Series, digits: int = 1) -> str:
    return text.gain_span(gains.to_numpy().flat, digits)


def wins(gains: pd.DataFrame) -> str:
    won = gains.map(lambda gain: gain.low > 0)
    where = text.listed(f"`{basin}`" for basin in won.index[won.any(axis=1)])
    return f"{won.sum(axis=None)} of {won.size}" + f" (on {where})" * bool(won.any(axis=None))


over_ridge, after_selection = (
    saved(FULL, RIDGE, protocol) for protocol in ("original", "selected")
)
inferred, true, shuffled = (saved(f"all/{g}", "all/none") for g in ("inferred", "true", "shuffled"))
other_gauges = saved("all/backbone", "own/backbone")
passes = page.evidence("passes").gain(FULL, RIDGE, "mae", percent=True)
lead, counts = budget.mean_lead(page), judged["verdict"].value_counts()
page.verdicts(f"""
    **In short.** Each comparison is one basin at 1, 3 or 7 days ahead, judged by its 95% interval.
    Savings are in mean absolute error (MAE).

    - **Does the correction beat its own ridge regression? {page.answer(over_ridge.values.flat)}**
      The paper reports a saving of {text.span(reported_steps(page, "mae_gain"), 1, "%")}, and none that
      is reliable once both are tuned on validation data. We find
      {text.listed(f"{span(gains)} on `{basin}`" for basin, gains in over_ridge.iterrows())}; tuned,
      {span(after_selection)}. With 12 passes over `{main}` instead of the paper's number of steps, it is
      {span(pd.Series(passes))}.
    - **Does the river graph help? {page.answer([*inferred.values.flat, *true.values.flat])}** Over the
      same model without edges, the paper's inferred graph saves {span(inferred)} and the true network
      {span(true)}. But shuffled edges save {span(shuffled)}, and true edges beat shuffled ones in
      {wins(saved("all/true", "all/shuffled"))}.
    - **Do other gauges help? {page.answer(other_gauges.values.flat)}** With no graph at all, a ridge
      regression on every gauge saves {span(other_gauges, 0)} over one that reads only its own.
    - **How much of the lead over the neural baselines is training budget?** The paper's main table stops
      them after 8 or 12 epochs. On `{main}`, training our versions until validation levels off removes
      {text.span(lead["Budget lifted: lead gone (%)"], 0, "%")} of PI-DLGNR's lead in NSE over their mean.
    - **Verdicts** on the paper's claims, by basin and step:
      {text.listed(f"{count} {verdict}" for verdict, count in counts.items())}.
""")

# %% [markdown]
# ## Claims
#
# Each claim is a sentence of the paper in our words. A tile gives our figure, its 95% interval over
# time and seeds, and the paper's figure. "Step 3" is the forecast for three days ahead. Where a claim
# covers several rivals or variants, the tile names the one least favourable to it. Verdicts follow
# [fixed rules](../method.md#verdicts) and are computed, not typed. A verdict on other rivers says
# whether a finding carries over, not whether the paper's own numbers are right. The paper also
# makes claims against its own model, so "contradicted" can be good news for PI-DLGNR.

# %%
page.claims(judged)

# %% [markdown]
# ## The method
#
# Flows are logged and standardised per gauge, $z = (\log(1 + Q) - \mu) / \sigma$, with training
# statistics. A ridge regression, **VAR-Ridge**, maps the last 30 days at all gauges to the next 7 days
# at all gauges. It is solved once and frozen. A small network then corrects it, one gauge $j$ at a time:
#
# $$
# \hat z_{j,t+s} = \hat z^{\mathrm{AR}}_{j,t+s} + \eta\,\psi(g_{j,t})_s ,
# $$
#
# $$
# g_{j,t} = \big[\phi(z_{j,t-29:t}),\; z_{j,t},\; \Delta z_{j,t},\; M_{j,t},\; c_j\big] .
# $$
#
# Here $\phi$ encodes the gauge's own history and $c_j$ is its position. The last layer of $\psi$
# starts at zero, so training starts from the ridge forecast. The graph enters through the message $M$:
# the mean over upstream neighbours $U(j)$ of their last seven days, weighted by a learned kernel.
#
# $$
# M_{j,t} = \frac{1}{\max(1, |U(j)|)} \sum_{i \in U(j)} \sum_{k=1}^{7} \pi_{ij,k}\, z_{i,t-k+1} .
# $$
#
# The **graph is inferred**. Each gauge links to the first later gauge in the list that lies no more
# than 0.1° to its west and carries at least 98% of its mean flow. A kernel starts around a prior lag,
# the straight distance at 80 km a day. The loss is a squared error that weights later days more, plus
# three weak penalties: on forecast flow that falls downstream, on zigzags, and on mean lags that leave
# their prior.

# %%
page.table(
    1,
    page.reported("table_1", "Model"),
    """The paper's own classification of related models; nothing is run for it. PI-DLGNR's claim
    to novelty is the combination, not any one part.""",
    dataset="",
)

# %% [markdown]
# ## Data

# %%
true_links = controls.graph_accuracy(page).loc[main]
dates = river["time"].dt.strftime("%Y-%m-%d").values
split = original.problem.split
page.say(f"""
    The paper uses the GloFAS reanalysis, which is smooth model output, at 25 points on the Yangtze,
    and repeats its comparison on the Pearl and the Yellow River. Our main basin is `{main}`
    ({river.attrs["title"]}; {river.attrs["credit"]}): {river.sizes["node"]} gauges from {dates[0]}
    to {dates[-1]}, with {float(river["discharge"].isnull().mean()):.1%} of values missing. The first
    {len(split.train):,} forecast origins train and the last {len(split.test):,} test. Mean flow in the
    test years is {float(original.observed.mean() / original.problem.training.series.mean()):.2f} times
    that in training; the further from 1, the more the test is one of extrapolation.

    We list gauges upstream first. The rule only links a gauge to a later one, so **this order already
    hands it part of the topology**. It finds {true_links["inferred edges"]:.0f} edges, of which
    {true_links["in both"]:.0f} are among the {true_links["true links"]:.0f} true links.
""")

# %%
page.figure(
    1,
    maps.network_map(river, original.edges),
    """The gauges and the inferred graph. Where a river loses water or turns west, the rule skips
    gauges or gives up.""",
    alt="Map of the main basin's gauges, with true links as lines and inferred edges as arrows",
)

# %%
page.figure(
    2,
    figures.record(original),
    """The record and its split. Compare the level of the test years with that of the training
    years, and see whether mean flow grows downstream, as the graph rule and one penalty assume.""",
    alt="Mean discharge over time, a heat map of discharge by gauge, and each gauge's mean",
)

# %% [markdown]
# ## The benchmark

# %%
page.figure(
    3,
    diagram.architecture(),
    """PI-DLGNR, in our own drawing. The backbone reads every gauge whatever the graph says; the
    graph only shapes the correction.""",
    alt="Diagram: history feeds a ridge backbone and a residual network, whose outputs are added",
    dataset="",
)

# %%
page.table(
    2,
    page.reported("table_2", "item")
    .set_axis(["paper"], axis=1)
    .assign(ours=tables.settings_used(page)),
    "Settings of the original protocol. Ours are read from the model and the recipe.",
)

# %% [markdown]
# ### The original protocol
#
# PI-DLGNR and the LSTM train for 12 epochs and the other networks for 8, with no validation. On the
# paper's record that is 132 or 88 gradient steps, and we match the steps. The paper has one seed; we
# average the scores of several. RMSE, MAE and Peak-MAE are in m³/s.

# %%
table_3 = original.table(list(paper.columns))
page.table(
    3,
    table_3,
    """Mean test scores over gauges. The paper's Yangtze value stands small under ours: compare the
    order of the models, not the sizes. DVR and MBR measure forecast flow that falls along an
    inferred edge.""",
    reported=paper.swaplevel(),
)
low_flow = original.by_gauge(RIDGE, "low_flow_nse").sel(lead=7).squeeze()
worst = river["name"].sel(node=low_flow.idxmin()).item()
page.say(f"""
    The highest NSE belongs to {text.by_steps(table_3["nse"].unstack().idxmax(axis=1).to_dict())}. The
    lowest MAE belongs to {text.by_steps(table_3["mae"].unstack().idxmin(axis=1).to_dict())}.

    Read LowFlow-NSE with care. Low flows are a tenth of training days by definition, but
    {original.regime_share("low"):.1%} of test days at the median gauge, and NSE divides by the variance
    of those few days. For VAR-Ridge at Step 7 it is {text.number(float(low_flow.min()))} at {worst}
    and {text.number(float(low_flow.median()))} at the median gauge; {int(low_flow.isnull().sum())}
    gauges have no score. The next page has steadier measures.
""")

# %%
page.figure(
    4,
    figures.benchmark(original),
    """All models (a), and PI-DLGNR against its backbone (b, c) with 95% intervals. Right of zero
    favours PI-DLGNR. Note how much finer the scales of (b) and (c) are.""",
    alt="Bars of NSE for eleven models, and intervals for PI-DLGNR's gain over VAR-Ridge",
)

# %%
fewer_steps = int(page.evidence("passes").runs(FULL)["steps"][0])
recipe = settings.twelve_epochs
matched = {
    f"Steps matched ({recipe.steps} steps)": original.gain(FULL, RIDGE, "mae", percent=True),
    f"Epochs matched ({fewer_steps} steps)": passes,
}
page.table(
    "passes",
    by_step(matched).rename_axis("budget"),
    f"""MAE saved by PI-DLGNR over VAR-Ridge (%) under two readings of "12 epochs". On this record
    {recipe.steps} steps are {recipe.steps * recipe.batch_size / len(split.train):.0f} passes over the
    training data, which gives the correction more room to overfit. The verdicts use the first row.""",
    digits=2,
)

# %% [markdown]
# ### The validation-selected protocol
#
# The paper's revision holds out the last 15% of the training origins. Every trainable model gets four
# candidate settings, ranked by validation NSE over all seven steps. Networks train for up to 40 epochs
# (400 steps) and stop after 6 without improvement. Seed 42 chooses; seeds 17, 42 and 73 are scored.

# %%
chosen = selected.table(["nse", "kge", "mae"])
chosen.insert(1, "NSE s.d.", selected.spread("nse"))
chosen.insert(4, "MAE s.d.", selected.spread("mae"))
page.table(
    "selected",
    chosen,
    "Test scores after selection, with their standard deviations over seeds.",
    digits={"NSE s.d.": 4, "MAE s.d.": 1},
)
page.table(
    "chosen",
    tables.chosen_settings(selected).rename_axis("model").to_frame("chosen"),
    """What validation chose: the ridge penalty α, the forest's leaf size, or the learning rate and
    each seed's best gradient step.""",
)

# %% [markdown]
# The paper puts percentile intervals on the MAE gain with a paired circular block bootstrap. They cover
# time but not seeds, and its 98.33% level is Bonferroni's correction for the three steps.

# %%
intervals = {
    name: tables.bootstrap_table(results[f"{name}_bootstrap"], "mae")
    for name in ("original", "selected")
}
page.table(
    "bootstrap",
    pd.concat(intervals, names=["protocol"]),
    f"""MAE saved by PI-DLGNR over VAR-Ridge (%), from {settings.replicates:,} replicates. Look for
    intervals that exclude zero at every block length. The paper's stand small under ours.""",
    reported=tables.reported_intervals(page),
    digits=2,
)

# %% [markdown]
# ### Forecasts against observations

# %%
page.figure(
    5,
    figures.scatter(original, results["series"], step=1),
    """One day ahead, all gauges. Points are evenly spaced origins of the first seed; the scores use
    all origins and seeds. We add VAR-Ridge, which the paper leaves out: compare the last two panels.""",
    alt="Scatter plots of forecast against observed discharge one day ahead for six models",
)

# %%
page.figure(
    6,
    figures.scatter(original, results["series"], step=3),
    "Three days ahead. A cloud flatter than the diagonal is a forecast pulled towards the mean.",
    alt="Scatter plots of forecast against observed discharge three days ahead for six models",
)

# %%
page.figure(
    7,
    figures.scatter(original, results["series"], step=7),
    "Seven days ahead. See how much of the difference between the models is left.",
    alt="Scatter plots of forecast against observed discharge seven days ahead for six models",
)

# %%
page.figure(
    8,
    figures.hydrographs(original, results["series"]),
    f"""Forecasts at the last gauge, {river["name"].values[-1]}, over the test period and around its
    highest flow (first seed). Persistence is the observed curve, late by the lead time. Where
    dashed PI-DLGNR covers VAR-Ridge, the correction does nothing visible.""",
    alt="Observed and forecast hydrographs at the outlet, in full and around the highest flow",
)

# %% [markdown]
# ### Flow order, lags and gauges

# %%
observed_rate = float(
    metrics.dvr(sim=original.observed.dropna("time"), edges=original.edges).mean()
)
page.figure(
    9,
    figures.violations(original, observed_rate),
    f"""How often forecast flow falls along an inferred edge. The observations themselves do so
    {observed_rate:.0%} of the time, so a lower bar is not a truer forecast. (In the paper, persistence
    does so {paper["dvr"]["Persistence", 1]:.0%} of the time.)""",
    alt="Bars of the directed violation rate for eleven models, with the observed rate as a line",
)

# %%
start = starting_kernels(results["kernels"])
page.figure(
    10,
    figures.kernels(results["kernels"], start, river["name"].values),
    f"""Lag kernels of six edges, averaged over seeds. We add where each started: over all edges and
    seeds, training moved no weight by more than
    {float(abs(results["kernels"]["kernel"] - start).max()):.3f}.""",
    alt="Bar charts of six learned lag kernels, with their starting weights marked",
)

# %%
compared = ["Persistence", "CNN", "HCGCN", RIDGE, FULL]
page.figure(
    11,
    figures.gauge_skill(original, compared),
    """NSE at each gauge, upstream first. Dips that all models share belong to the gauge: none of
    them is told about rain or dam releases.""",
    alt="Lines of NSE along the river for five models at three steps",
)

# %%
page.table(
    4,
    tables.gauge_summary(original, compared),
    """NSE across gauges. The paper's value stands small under ours; its last gauge is Xuliujing,
    and it has no VAR-Ridge row.""",
    reported=page.reported("table_4", "step", "model"),
    digits=3,
)

# %% [markdown]
# ## Ablation
#
# V1 is PI-DLGNR and V2 its backbone. V3 to V7 are small regressions for each gauge, so they test
# features and not parts of the network. V3 has the gauge's own lags. V4 adds the latest upstream flow,
# and V5 the upstream flow at the prior lag instead. V6 adds high- and low-flow terms to V5, and V7
# raises V6's forecasts until none falls downstream. The paper admits that its V4 read the day *after*
# the forecast was issued. We run V4 both ways; **the look-ahead row is not a forecast**.

# %%
ablation, paper_5 = page.evidence("ablation"), page.reported("table_5", "step", "model")
page.table(
    5,
    ablation.table(list(paper_5.columns)),
    "The ablation. The paper's value stands small under ours.",
    reported=paper_5,
)

# %%
pairs = {
    "Look-ahead against valid V4": ("V4 with look-ahead", "V4"),
    "Look-ahead V4 against PI-DLGNR": ("V4 with look-ahead", "V1"),
    "Valid V4 against PI-DLGNR": ("V4", "V1"),
}
page.table(
    "look_ahead",
    controls.on_each_basin(page, pairs, "ablation"),
    """What the leak is worth: MAE saved by the first model over the second (%). It can only pay where
    tomorrow's flow at a gauge's inferred neighbour says something about its own. In the paper the
    leaking V4 has a lower MAE than PI-DLGNR at Steps 1 and 3.""",
    dataset=page.every_basin,
)

# %% [markdown]
# ## Other basins
#
# As in the paper, every model is trained afresh in each basin under the original protocol.

# %%
basins = {basin: page.evidence("original", basin) for basin in results.basins}
page.figure(
    12,
    maps.network_map(basins[second].dataset, basins[second].edges),
    f"""{basins[second].dataset.attrs["title"]}{", in place of the Pearl" * (data != "original")}. We list gauges
    upstream first, so the first eligible gauge is often simply the next one down: the order does much of the rule's work.""",
    alt="Map of the second basin's gauges, true links and inferred edges",
    dataset=second,
)

# %%
page.figure(
    13,
    maps.network_map(basins[third].dataset, basins[third].edges),
    f"""{basins[third].dataset.attrs["title"]}{", in place of GloFAS for the Yellow River" * (data != "original")}. A gauge has no
    outgoing edge if every later one carries over 2% less water.""",
    alt="Map of the third basin's points, true links and inferred edges",
    dataset=third,
)

# %%
replicated = [*BASIN_RIVALS, RIDGE, FULL]
page.figure(
    14,
    figures.taylor_diagrams(basins, replicated),
    """Taylor diagrams; nearer the star is better. The angle is the correlation and the radius the
    ratio of standard deviations, both averaged over gauges. Dotted arcs mark the centred RMSE in
    observed deviations. Each panel has its own zoom. We add VAR-Ridge.""",
    alt="Nine Taylor diagrams, for three basins and three steps, of eight models",
    dataset=page.every_basin,
)

# %%
nse = {
    basin: evidence.table(["nse"], replicated)["nse"].unstack(0)
    for basin, evidence in basins.items()
}
page.table(
    "basins",
    pd.concat(
        {basin: scores.loc[replicated] for basin, scores in nse.items()}, names=["basin"]
    ).add_prefix("Step "),
    "Mean NSE in each basin. Compare one model across basins, then the models within one.",
    digits=3,
    dataset=page.every_basin,
)
page.say(f"""
    The headline NSE belongs to the record as much as to the model. A week ahead, PI-DLGNR scores
    {text.listed(f"{text.number(scores[7][FULL], 3)} on `{basin}`" for basin, scores in nse.items())}, where
    persistence scores {text.numbers([scores[7]["Persistence"] for scores in nse.values()], 3)}. The paper
    reports {paper["nse"][FULL, 7]:.3f} for the Yangtze, against {paper["nse"]["Persistence", 7]:.3f} for
    persistence, and {reported_steps(page, "yellow_nse")[7]:.3f} for the Yellow River.
    {"Like GloFAS, `niger` is smooth model output; `yellow` and `danube` are gauges." * (data == "open")}
""")

# %% [markdown]
# ## The loss terms

# %%
final, scalars = figures.final_losses(original), page.reported("scalars", "name")["value"]
page.figure(
    15,
    figures.losses(
        final, scalars[["direction_share", "curvature_share", "delay_share", "penalty_share"]]
    ),
    f"""The weighted loss terms at the end of training. Our largest penalty is
    {final[1:].idxmax()}, at {text.number(100 * final[1:].max() / final["data"], 2)}% of the data term.
    The paper's is delay, at {scalars["delay_share"]}%, and its direction penalty is
    {scalars["direction_share"]}%. That one grows with how often the river itself breaks the assumed
    order (Figure 9).""",
    alt="Bars of the data term and three penalties, and of the penalties as shares of the data term",
)

# %% [markdown]
# ## How much of the lead is training budget?
#
# PI-DLGNR starts from a solved regression; its neural rivals start from random weights and get 88 or
# 132 steps. The paper's revision allows them 40 epochs, but gives those scores only in its supplement.
# Here we keep the original settings and lift the budget: each network trains until its validation NSE
# levels off, and its best checkpoint is scored, even one from before the original budget's end.
# Stopping needs a validation period, so all three protocols fit on the same, shorter training period.

# %%
page.figure(
    "budget",
    budget.budget_ladder(page),
    """Test NSE under three protocols. The longer a grey bar, the more a model's place in Table 3 was
    set by its training and not by its design.""",
    alt="Dot plots of each neural model's NSE at the original budget, with it lifted, and after selection",
)

# %%
page.table(
    "budget",
    lead,
    """PI-DLGNR's lead in NSE over the mean of the seven neural baselines, and how much of it goes
    under the other two protocols. These are our versions of the baselines, and the shares have no
    interval; the next table has one for each model.""",
    digits=dict.fromkeys(lead.columns[:3], 3) | dict.fromkeys(lead.columns[3:], 0),
)
page.table(
    "budget_gains",
    budget.budget_gains(page),
    f"""Test NSE gained by lifting the budget, with 95% intervals, and the gradient step that was kept
    (the median over seeds). {controls.unfinished(page, "converged")}""",
    digits=3,
    dataset=page.every_basin,
)

# %%
page.figure(
    "curves",
    budget.learning_curves(page),
    """Validation skill during training (first seed). A curve that still climbs at the dotted line was
    cut short by the original protocol.""",
    alt="Validation NSE against gradient steps for the neural models in three basins",
    dataset=page.every_basin,
)

# %% [markdown]
# ## Departures from the paper
#
# We had the paper's main text, but not its figures, supplement or code.
#
# - **Data.** The paper's absolute scores are tested only on GloFAS, where the list of points is still our own. In the inputs
#   a gap is filled with the last value before it; targets are never filled. Forecasts are cut off at zero.
# - **The split.** We leave out six origins after each boundary, so that no target date is on both sides.
#   The paper's Table 3 leaves out none; the next page scores it that way too.
# - **Budgets** match the paper's gradient steps in both protocols. On a shorter record that is more
#   passes over the data than the paper's epochs; a table above shows what that changes.
# - **PI-DLGNR's free choices.** Encoder and head each have two layers with ReLU. Kernel logits start at
#   $-|k - \tau^0| / 4$, a width chosen before any run to give mean lags in the range that the paper
#   reports. So agreement with its lags is no finding.
# - **Baselines.** Their architectures are in the supplement, so ours are compact standard forms, trained
#   on plain squared error. ST-GCN has one block with strided temporal convolutions. HCGCN is our
#   adaptation of the paper's description of it. The forest reads six lags of all gauges.
# - **Candidates.** The paper's four per model are in the supplement too. Ours are listed below; the ridge
#   grid was set to span the validation optima of all three basins.
# - **V3 to V7.** The features are our reading of their descriptions. Our V7 enforces the order fully, so
#   its DVR is zero; the paper's V7 has violations left.
# - **Low-flow claims** are not tested where under 2.5% of test days are low flows. We set that rule after
#   seeing the Yellow River's wet test years; it depends on the observations alone.
#
# ## How to re-run

# %%
page.how_to_rerun()
full_size = studies.load("pi_dlgnr").profiles["paper"]
page.table(
    "sizes",
    pd.DataFrame(
        {"this page": tables.sizes(settings), "paper profile": tables.sizes(full_size)}
    ).rename_axis("setting"),
    "This page's sizes and candidates, beside those of our profile for a GPU host.",
    dataset="",
)
