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
# its supplementary analyses and the experiments that it leaves open.

# %% tags=["parameters"]
profile = "quick"  # quick, cpu or paper
data = "simulated"  # simulated or open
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

results = studies.load("pi_dlgnr").results(profile, data, recorded=recorded, device=device)
page, settings = Page(results, folder), results.settings
main, second, third = results.basins
original, selected = page.evidence("original"), page.evidence("selected")
river, paper = original.dataset, page.reported("table_3", "model", "step")
page.banner()

# %%
judged = claims.judge(page)
over_ridge = controls.on_each_basin(page, {"": (FULL, RIDGE)}, "original").droplevel(1)
saved = text.listed(
    f"{text.span([gain.estimate for gain in gains], 1, '%')} on `{basin}`"
    for basin, gains in over_ridge.iterrows()
)
inferred, true, over_shuffled, other_gauges = (
    controls.on_each_basin(page, {"": pair}).values.ravel()
    for pair in [
        ("all/inferred", "all/none"),
        ("all/true", "all/none"),
        ("all/true", "all/shuffled"),
        ("all/backbone", "own/backbone"),
    ]
)
lead, counts = budget.mean_lead(page), judged["verdict"].value_counts()
page.verdicts(f"""
    **In short.** Each comparison is one basin at 1, 3 or 7 days ahead, judged by its 95% interval.

    - **Does the correction beat its own ridge regression? {page.answer(over_ridge.values.flat)}**
      The paper reports {text.span(reported_steps(page, "mae_gain"), 1, "%")} less mean absolute error
      (MAE). We find {saved}. PI-DLGNR is {text.tally(over_ridge.values.flat)}.
    - **Does the river graph help? {page.answer([*inferred, *true])}** Against the same model without
      edges, the paper's inferred graph saves {text.span([gain.estimate for gain in inferred], 1, "%")}
      of MAE. The true network saves {text.span([gain.estimate for gain in true], 1, "%")}; it is
      {text.tally(true)}. It beats shuffled edges in {sum(gain.low > 0 for gain in over_shuffled)}.
    - **Do other gauges help? {page.answer(other_gauges)}** With no graph at all, a ridge regression on
      every gauge saves {text.span([gain.estimate for gain in other_gauges], 0, "%")} of MAE over one
      that reads only its own.
    - **How much of the lead over the neural baselines is training budget?
      {text.span(lead["Budget lifted: lead gone (%)"], 0, "%")}.** The paper stops them after 8 or 12
      epochs. On `{main}`, more steps and nothing else remove that much of PI-DLGNR's mean lead in NSE.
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
    {len(split.train):,} forecast origins train and the last {len(split.test):,} test.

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
    chosen.join(tables.chosen_settings(selected).rename("chosen"), on="model"),
    """Test scores after selection, with standard deviations over seeds. The last column gives the
    ridge penalty α, the forest's leaf size, or the learning rate and each seed's best step.""",
    digits={"NSE s.d.": 4, "MAE s.d.": 1},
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
    {observed_rate:.0%} of the time, so a lower bar is not a truer forecast.""",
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
    f"""{basins[second].dataset.attrs["title"]}, in place of the Pearl. We list one tributary
    after another, so the first eligible gauge is often simply the next one down: the order does much of the rule's work.""",
    alt="Map of the second basin's gauges, true links and inferred edges",
    dataset=second,
)

# %%
page.figure(
    13,
    maps.network_map(basins[third].dataset, basins[third].edges),
    f"""{basins[third].dataset.attrs["title"]}, in place of GloFAS for the Yellow River. A gauge has no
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
    f"""The weighted loss terms at the end of training. Together the penalties are
    {text.number(100 * final[1:].sum() / final["data"])}% of the data term; the paper has
    {scalars["penalty_share"]}%.""",
    alt="Bars of the data term and three penalties, and of the penalties as shares of the data term",
)

# %% [markdown]
# ## How much of the lead is training budget?
#
# PI-DLGNR starts from a solved regression; its neural rivals start from random weights and get 88 or
# 132 steps. So we lift the budget and change nothing else: each network trains until its validation NSE
# levels off. Stopping needs a validation period, so all three protocols here fit on the same, shorter
# training period.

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
    under the other two protocols.""",
    digits=dict.fromkeys(lead.columns[:3], 3) | dict.fromkeys(lead.columns[3:], 0),
)
page.table(
    "budget_gains",
    budget.budget_gains(page),
    "Test NSE gained from more steps alone, with 95% intervals.",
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
# - **Data.** The rivers are not the paper's series, so its absolute scores are not tested. In the inputs
#   a gap is filled with the last value before it; targets are never filled. Forecasts are cut off at zero.
# - **The split.** We leave out six origins after each boundary, so that no target date is on both sides.
#   The paper's Table 3 leaves out none; the next page scores it that way too.
# - **PI-DLGNR's free choices.** Encoder and head each have two layers with ReLU. Kernel logits start at
#   $-|k - \tau^0| / 4$, a width chosen to give mean lags in the range that the paper reports.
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
runs, full_size = page.provenance(), studies.load("pi_dlgnr").profiles["paper"]
page.say(f"""
    ```bash
    hydrolib reproduce pi_dlgnr --recorded   # from the published summaries
    hydrolib reproduce pi_dlgnr --profile {profile} --data {data}   # train everything again
    ```

    The two pages show {len(runs)} runs, of which {int((runs["status"] == "diverged").sum())} diverged.
    They took {runs["seconds"].sum() / 60:.0f} minutes in all on {text.listed(sorted(set(runs["device"])))},
    not counting the candidates that lost, at commit {text.listed(sorted(set(runs["commit"])))}.

    | Setting | This page | `paper` profile |
    |---|---|---|
    | Seeds | {text.listed(settings.seeds)} | {text.listed(full_size.seeds)} |
    | Hidden width | {tables.widths(settings)} | {tables.widths(full_size)} |
    | Trees | {settings.trees} | {full_size.trees} |
    | Most steps with the budget lifted | {settings.converged.steps:,} | {full_size.converged.steps:,} |
    | Most steps in the controls | {settings.controls.steps:,} | {full_size.controls.steps:,} |
    | Shapley samples | {settings.shapley_samples} | {full_size.shapley_samples} |
    | Years of simulated river | {settings.simulated_years} | {full_size.simulated_years} |
    | Candidate learning rates | {text.listed(settings.learning_rates)} | {text.listed(full_size.learning_rates)} |
    | Candidate ridge penalties | {text.listed(settings.alphas)} | {text.listed(full_size.alphas)} |
    | Candidate leaf sizes | {text.listed(settings.leaves)} | {text.listed(full_size.leaves)} |
""")
