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
# # DynaSTG-Former: changing graphs and a Transformer
#
# A replication of Li et al. (2025), *Dynamic Graph Transformer with Spatio-Temporal Attention for
# Streamflow Forecasting*. The paper forecasts flow at 45 gauges of the Delaware from past flows alone, one,
# three and six steps of 12 hours ahead. It credits its lead over five neural baselines to graphs that change
# with the flows. This page reruns its 7 tables and 13 figures.

# %% tags=["parameters"]
profile = "quick"  # quick, cpu or paper
data = "simulated"  # simulated, open or original
recorded = False  # True, with cpu and open, reads the published runs and trains nothing
device = "auto"
folder = None  # where to save tables and claims

# %%
import json

import pandas as pd

from hydrolib import studies
from hydrolib.report import maps, plots, text
from hydrolib.report.dynastg_former import claims, controls, drawings, figures, homogeneity, tables
from hydrolib.report.dynastg_former.gauges import Gauges
from hydrolib.report.dynastg_former.scores import KGE, Scores, View
from hydrolib.report.page import Page
from hydrolib.studies.dynastg_former.settings import BASELINES, FULL, SIMPLE, STEPS
from hydrolib.studies.study import group_name

results = studies.load("dynastg_former").results(profile, data, recorded=recorded, device=device)
page, settings = Page(results, folder), results.settings
main, second = basins = [Scores(page, basin) for basin in results.basins]
gauges, paper = Gauges(main), page.reported("table_6", "model", "step")
page.banner()

# %%
judged = claims.judge(page, main, second, gauges)
over_networks = controls.against(basins, BASELINES, "rmse")
over_simple = controls.against(basins, SIMPLE, "rmse")
over_ridge = over_simple.xs("VAR-Ridge", level="over")
graphs, readings = controls.pairs(basins, controls.GRAPHS), controls.readings(basins)
module = graphs.xs("Full over no graph module", level="comparison")["Pooled"]
shuffled = graphs.loc[:, ["River only over shuffled", "TGCN + own over shuffled"], :]["Pooled"]
forms = {step: controls.kge_forms(main, gauges, step) for step in STEPS}
in_seeds = controls.against_seeds(main)
paper_4 = page.reported("table_4", "model")
moves = {kind: readings["moves (%)"].filter(like=kind) for kind in ("Expanding", "Sliding")}
sized = judged["reported"].gt(0) & ~judged["id"].str.startswith(
    "ltpe."
)  # that one claims no change
open_cases = judged[sized & (judged["verdict"] == "inconclusive")]
at_72_hours = forms[6 if data == "original" else 3]
over_last = over_simple.xs("Persistence", level="over").loc[main.basin]


def chosen(scores: Scores) -> str:
    used = json.loads(scores.evidence(View(3)).runs(FULL)["settings"].values[0])
    window = "expanding" if used["expanding"] else "sliding"
    return f"the {window} graph with threshold {used['threshold']:g} on `{scores.basin}`"


page.verdicts(f"""
    **In short.** Each comparison is one basin at one horizon, judged by its 95% interval. Savings are in
    root mean square error (RMSE) over all gauges. The paper's hyperparameters are in a supplement that we lack, so
    all of this is about our implementation, on {"our own list of gauges" if data == "original" else "fewer gauges and, in the main basin, at twice its time step"}.

    - **Does it beat the five neural baselines? {page.answer(over_networks.values.flat)}** On `{main.basin}`
      it is {text.tally(over_networks.loc[main.basin].values.flat)}. On `{second.basin}` it is
      {text.tally(over_networks.loc[second.basin].values.flat)}. Our LSTM, GRU and Transformer read every gauge.
      The paper calls its own single-site, so ours may be the stronger rivals.
    - **Does it beat a ridge regression? {page.answer(over_ridge.values.flat)}** The paper has no linear
      baseline. Over a tuned one it saves
      {"; and ".join(f"{text.listed(map(text.percent, gains))} on `{basin}`" for basin, gains in over_ridge.iterrows())}.
    - **Does the graph help? {page.answer(module)}** In the paper the graph module saves
      {claims.implied(paper_4, FULL, "w/o Graph", "rmse"):.0f}% at three steps. We find
      {text.percent(module[main.basin])} on `{main.basin}`; the short second record gives {text.percent(module[second.basin])}.
      Against shuffled links, the river's own are {text.tally(shuffled)}.
    - **How dynamic is the graph?** Built from the whole record so far, it moves {text.span(moves["Expanding"], 1, "%")}
      of its weight in the test period. Built from the input window, it moves {text.span(moves["Sliding"], 0, "%")}.
      The four readings that we tried differ by at most
      {readings["validation NSE"].groupby("basin").agg(lambda nse: nse.max() - nse.min()).max():.3f} in validation NSE.
    - **How good is the headline KGE of {paper[KGE][FULL, 6]} at 72 hours?** It appears to pool gauges of very
      different size. Pooled in that way on our `{main.basin}` gauges, repeating the last value scores
      {at_72_hours["Pooled"]["Persistence"]:.2f} three days ahead, and our DynaSTG-Former {at_72_hours["Pooled"][FULL]:.2f}. At
      the median gauge they score {at_72_hours["Median gauge"]["Persistence"]:.2f} and {at_72_hours["Median gauge"][FULL]:.2f}.
      KGE flatters persistence, though: in RMSE the model saves {text.gain_span(over_last, 0)} over it.
    - **Verdicts** on the {judged["claim"].nunique()} claims, by basin and case:
      {text.listed(f"{count} {verdict}" for verdict, count in judged["verdict"].value_counts().items())}. Of
      the {len(open_cases)} inconclusive cases for which the paper gives a size,
      {(open_cases["high"] < open_cases["reported"]).sum()} have an interval wholly under that size; many of them share runs.
""")

# %% [markdown]
# ## Claims
#
# Each claim is a sentence of the paper in our words. A tile gives our figure, its 95% interval over time
# and seeds, and the paper's figure. A step is 12 hours, as in the paper, except in a main basin of daily
# records. Where a claim covers several rivals or groups, the tile names the one least favourable to it, and the
# paper's figure is its margin over its own best rival.
# Verdicts follow [fixed rules](../method.md#verdicts). They say whether a finding carries over to our
# records and our implementation, not whether the paper's own numbers are right.

# %%
page.claims(judged)

# %% [markdown]
# ## The method
#
# Three graphs link the gauges: the river itself, the **Pearson** correlation of their flows, and the
# **cosine** between their flows. Each is normalised by row, and three learned weights fuse them:
#
# $$
# A = \sum_k \operatorname{softmax}(\alpha)_k\, \frac{A_k}{\sum_j |A_{k,\cdot j}|} .
# $$
#
# Weak edges are dropped. Two graph convolutions then turn each gauge's last 20 values $X$ into a change
# that is added to them:
#
# $$
# X' = X + \hat A \operatorname{ReLU}(\hat A X W_1) W_2 W_3 .
# $$
#
# A linear map makes one token from all the gauges at each step, so **the model reads every gauge whatever
# the graph says**. A Transformer encoder and a branch for short patterns, **LTPE**, read the tokens and
# predict the next step. That prediction joins the window, and the model goes round again. Each horizon
# has its own model, trained on squared error.

# %%
page.figure(
    1,
    drawings.architecture(),
    "DynaSTG-Former, in our own drawing. The graph only adjusts the window that the two streams read.",
    alt="Diagram: three graphs are fused for a graph convolution, whose output is added to the input window",
    dataset="",
)

# %%
page.figure(
    2,
    drawings.streams(),
    "The two streams, in our own drawing. The lower one sees the window in patches of three lengths.",
    alt="Diagram: tokens pass through a Transformer and, beside it, through patch attention; the results are added",
    dataset="",
)

# %%
page.table(
    1,
    tables.definitions(),
    """The scores. *r* is the correlation, α the ratio of standard deviations and β the ratio of means. The
    paper's Table 1 defines the form that we call KGE′, and its later text appears to use the other. We use KGE′
    unless we say otherwise.""",
    dataset="",
)

# %% [markdown]
# ## Data


# %%
def described(scores: Scores) -> str:
    river, evidence = scores.river, scores.evidence(View(STEPS[0]))
    day = river["time"].dt.strftime("%B %Y").values
    return (
        f"`{scores.basin}` ({river.attrs['credit']}): {river.sizes['node']} gauges from {day[0]} to "
        f"{day[-1]}, tested from {day[evidence.origins.start]}"
    )


variance = main.evidence(View(1)).observed.var(["time", "lead"])
filled = second.river["filled_discharge"].count() - second.river["discharge"].count()
if data == "original":
    step = (
        "It is prepared like the second basin and, as in the paper, has no gauge above a reservoir."
    )
else:
    step = f"""{"It is the paper's basin and years, but at" if data == "open" else "It has"}
    a **daily** step. So our Steps 1, 3 and 6 are days, and only our Step 3 has the lead of one of the paper's:
    its Step 6, 72 hours. The paper leaves out gauges above reservoirs; we keep those
    {gauges.table["above_reservoir"].sum():.0f}, and also score without them."""
removed = {"open": "one gauge of the Delaware, and "}.get(data, "")
rhine = f"""That removes {removed}Philippsburg and Raunheim from the eight of the Rhine. The
    Rhine's test period is its last 30%, since its last 20% is all drought. Its known faults, stuck values at
    Lauffen and a few spikes at Düsseldorf, are left in, as the paper has no step that would remove them."""
page.say(f"""
    The main basin is {described(main)}. {step} The largest gauge has
    {float(variance.max() / variance.sum()):.0%} of the gauges' summed variance, so it weighs most in a pooled score.

    The second basin has the paper's 12-hour step. It is {described(second)}. We prepare it as in the paper's §2.3,
    but causally: a gap in stage is bridged only if it closes within the same 12 hours, and the curve that turns
    stage into missing flow is fitted on the training period. That fills {int(filled)} values, which serve as inputs
    and are never scored.

    Both basins pass the paper's screening, which drops a gauge with over 5% missing.
    {rhine * (data != "simulated")}
""")

# %%
page.figure(
    3,
    maps.network_map(main.river),
    "The main basin's gauges, numbered upstream first. Links are drawn straight, not along the river.",
    alt="Map of the main basin's gauges and their links",
)

# %%
page.figure(
    4,
    maps.topology(main.river),
    "The same links as a tree that drains to the right. The static graph is this tree without its direction.",
    alt="Tree diagram of the gauges, with those above reservoirs shaded",
)

# %% [markdown]
# ### Is the record homogeneous?
#
# The paper tests rescaled adjusted partial sums (RAPS) of each gauge for a trend (Mann–Kendall, with Sen's
# slope) and a break (Pettitt), and finds none. It does not say at which time step; we use annual means.

# %%
trends = homogeneity.summary(main.river)
page.table(
    "trends",
    trends,
    f"""The share of gauges with p < 0.05, and the range of Mann–Kendall's z and Sen's slope (per year). The
    paper has z from −0.89 to 1.19 and slopes from −0.034 to 0.076. A running sum wanders even when its terms do
    not: with the years in random order, the test on RAPS finds a trend {trends["trend (%)"].iloc[2]:.0f}% of the
    time, not 5%. The middle row is the one to trust. Compare it with the paper's ranges: the paper may well have
    tested the standardised means themselves.""",
    digits={name: 0 if "%" in name else 2 for name in trends},
)

# %%
page.figure(
    "trends",
    homogeneity.figure(main.river),
    f"""RAPS (a) and the trend polygons of IPTA (b), with the outlet dark. A month above the diagonal was wetter in
    the second half of the record. In the average month {homogeneity.agreement(main.river):.0%} of the gauges change
    in the same direction; the paper also finds the basin to change as one.""",
    alt="Running sums of annual flow anomalies, and polygons of monthly flow in the two halves of the record",
)

# %% [markdown]
# ### Kinds of gauge
#
# The paper sorts its gauges into seven clusters by k-means, partly on its own model's scores, and reports the
# gauge nearest to each centre. We do the same with training flows and **validation** scores, so that no test
# score picks a gauge.

# %%
page.table(
    2,
    tables.clusters(gauges),
    """Clusters from the smallest flows up, with the medians of their members (flow in m³/s; CV is the coefficient
    of variation of the flow). Our clusters are not the paper's, so their numbers do not correspond.""",
    digits={"mean flow": 1, "CV": 2, "KGE′ at Step 1": 2, "lost by Step 6": 2},
)

# %% [markdown]
# ## DynaSTG-Former's forecasts

# %%
page.table(
    3,
    tables.by_representative(main, gauges),
    """Test scores, as means over seeds (RMSE and MAE in m³/s). "Overall" pools the gauges. The paper's values
    stand small under ours, and are for half our lead times. In both, the overall KGE′ tends to lie above that of
    the single gauges.""",
    reported=tables.reported_overall(page.reported("table_3", "step", "gauge")),
    digits={"rmse": 2, "mae": 2},
)

# %%
page.figure(
    5,
    figures.scatter(main),
    """Forecast against observed flow at all gauges (first seed). Points under the diagonal at the right are floods
    that the model did not see coming: it is told nothing about rain.""",
    alt="Scatter plots of forecast against observed discharge at three horizons",
)

# %%
page.figure(
    6,
    figures.training(main),
    """Training of the three models, with a line for each seed. We add the validation loss, which decides the
    weights that are kept. Once it stops falling, a lower training loss is overfitting.""",
    alt="Training and validation loss against gradient steps for the one-, three- and six-step models",
)

# %% [markdown]
# ## Ablation
#
# All at Step 3. The paper prints one row as "P"; from its abbreviation and purpose it is the LTPE branch with
# the Transformer, "w/o Graph". The plain Transformer is the full model without both.

# %%
page.table(
    4,
    tables.spreads(main, list(paper_4.index), View.ablation()),
    f"""Pooled scores, as the mean and standard deviation over seeds, with the paper's one value beneath. Compare the
    gaps between rows with the spread within one. The LTPE branch saves
    {text.percent(main.gain(FULL, "w/o LTPE", "rmse", View.ablation()), 1)} of RMSE. All rows have the full model's
    learning rate, except the Transformer, which as a baseline chose its own.""",
    reported=paper_4,
    digits={"rmse": 1, "mae": 2},
)

# %%
page.figure(
    7,
    figures.degradation(main),
    """What each removal costs, with 95% intervals, and what it cost in the paper. Right of zero, the part that was
    removed had helped.""",
    alt="Intervals for the loss in RMSE, MAE and KGE from each ablation, with the paper's values marked",
)

# %%
ours, theirs = (in_seeds.filter(like=kind).abs() for kind in ("ours", "paper"))
page.table(
    "seeds",
    in_seeds,
    f"""Does an ablation exceed the luck of the seed? Each effect is given in standard deviations of the difference
    between two single runs of ours. Beyond ±2, one run of each would be enough to see it. That holds for
    {(ours > 2).sum(axis=None)} of our {ours.size} effects, and would hold for {(theirs > 2).sum(axis=None)} of the
    paper's if its runs varied as ours do.""",
    digits=1,
)

# %%
paper_5 = page.reported("table_5", "cluster")
page.table(
    5,
    tables.by_cluster(main, gauges, list(paper_5.columns)),
    """Mean KGE′ of each cluster's gauges. The mean of the paper's clusters stands small under ours. In the paper
    nearly every row falls from left to right.""",
    reported=paper_5.mean().to_frame(tables.MEAN).T,
    digits=3,
)

# %% [markdown]
# ## Against the baselines
#
# Every network has the same width and the same choice of learning rates, and trains until its validation NSE
# stops rising. We add persistence, and ridge regressions on the same 20 steps of all gauges (VAR-Ridge) or of
# one, with the penalty chosen on validation.

# %%
table_6 = tables.comparison(main)
page.table(
    6,
    table_6,
    """Pooled scores, as the mean and standard deviation over seeds. The paper's values stand small under ours and
    are for half our lead times: compare the order of the models, not the sizes.""",
    reported=paper.swaplevel(),
    digits={"rmse": 1, "mae": 1},
)


def leaders(table: pd.DataFrame) -> str:
    means = table.map(lambda cell: cell.mean)
    lowest, highest = means["rmse"].unstack().idxmin(axis=1), means[KGE].unstack().idxmax(axis=1)
    return (
        f"The lowest RMSE belongs to {text.by_steps(lowest.to_dict())}. "
        f"The highest KGE′ belongs to {text.by_steps(highest.to_dict())}."
    )


page.say(f"""
    {leaders(table_6)} The two scores can pull apart. When the future is uncertain, squared error rewards a
    forecast that varies less than the river, and KGE punishes it. Persistence varies exactly as much.
""")

# %%
page.figure(
    8,
    figures.representatives(main, gauges),
    "Medians over the seven representative gauges. See whether the model that leads one panel leads the others.",
    alt="Bars of median RMSE, MAE and KGE for eight models at three steps",
)

# %%
page.figure(
    9,
    figures.decay(main, gauges),
    """Skill against lead time (a). We add the pooled score (b), on the same scale: the gap between the panels is
    what pooling adds.""",
    alt="Lines of KGE against the forecast step, for the median representative gauge and pooled",
)

# %%
page.figure(
    10,
    figures.groups(main, gauges),
    """Median scores in four groups of gauges: low or high flow (LF, HF), with high, medium or low variability (HV,
    MV, LV). The paper takes four of its clusters; ours do not fall that way, so we split at the median flow, and
    each half at its median CV. In the paper DynaSTG-Former leads
    in every group at Steps 3 and 6.""",
    alt="Median KGE, MAE and RMSE of eight models in four groups of gauges at three steps",
)

# %% [markdown]
# ### Three extreme gauges
#
# By the paper's rules: the outlet, the gauge whose KGE′ falls most from Step 1 to Step 6, and the one with the
# lowest at Step 1. We pick them on validation, and show their test scores.

# %%
page.table(
    7,
    tables.extremes(main, gauges),
    """DynaSTG-Former at the three gauges (mean flow in m³/s). The paper's three stand small under ours. Its CV is
    far below that of any daily flow here, and may be of annual means.""",
    reported=page.reported("table_7", "role"),
    digits={"mean": 1, "cv": 2, "decay (%)": 0} | {f"KGE′ {step}": 3 for step in STEPS},
)

# %%
page.figure(
    11,
    figures.at_extremes(main, gauges, [KGE, "rmse", "mae"]),
    "All models at the three gauges. In the paper, DynaSTG-Former leads at the outlet at every step.",
    alt="KGE, RMSE and MAE against the forecast step at three gauges",
)

# %%
page.figure(
    12,
    figures.at_extremes(main, gauges, ["r", "alpha", "beta"]),
    """The parts of KGE; each is best at 1. The paper credits its lead to β. Watch α, which falls as a model hedges
    towards the mean.""",
    alt="Correlation, variability ratio and bias ratio against the forecast step at three gauges",
)

# %%
flood_days = results["series_1"]["day"].dt.strftime("%B %Y").values
page.figure(
    13,
    figures.hydrographs(main, gauges),
    f"""Flows from {flood_days[0]} to {flood_days[-1]}, forecast one and
    six steps before (first seed). Check whether a forecast peak comes with the observed one, or one lead time after.""",
    alt="Observed and forecast hydrographs at three gauges, one and six steps ahead",
)

# %% [markdown]
# ## A second basin, at the paper's 12-hour step

# %%
repeated = tables.comparison(second)
page.table(
    "second_basin",
    repeated,
    """Table 6 again, in the second basin. The leads are the paper's, but the river is much larger and slower, so
    again only the order of the models can be compared.""",
    reported=paper.swaplevel(),
    digits={"rmse": 1, "mae": 1},
    dataset=second.basin,
)
page.say(leaders(repeated))

# %% [markdown]
# ## Controls that the paper lacks
#
# ### Persistence and a linear model

# %%
page.table(
    "simple",
    over_simple,
    "Pooled RMSE that DynaSTG-Former saves (%), with 95% intervals. Negative values favour the simple model.",
    digits=0,
    dataset=page.every_basin,
)
page.table(
    "median_gauge",
    controls.against(basins, [*BASELINES, *SIMPLE], "nse", "median"),
    """NSE that DynaSTG-Former gains at the median gauge. Training and validation weigh all gauges equally, so this
    is nearer to what the models were chosen for than a pooled score is.""",
    digits=2,
    dataset=page.every_basin,
)

# %% [markdown]
# ### What "overall KGE" means
#
# The paper does not say how it combines gauges. At Step 3 its overall KGE is above that of all seven representative
# gauges, which suggests one long series. Such a score gives credit for knowing that the outlet is larger than a
# brook. Nor does it say whether a horizon's score covers the steps before it.

# %%
page.table(
    "kge_forms",
    pd.concat(forms, names=["step"]),
    """KGE′ at step *h* under each reading. "Other form" is KGE with α. "Fewer gauges" leaves out those above
    reservoirs from the score, but not from the inputs. Compare each row's first and fifth columns.""",
    digits=2,
)

# %% [markdown]
# ### How dynamic is the graph?
#
# The paper calls its graphs both a "sliding window" and "from the initial timestep". We build both, from past values
# only, each with two thresholds, and validation chooses. A threshold of 1 drops the edges that are weaker than the dynamic
# graphs would make them if all gauges were equally alike, and 0.5 those under half of that. Negative edges always go.

# %%
facts = [results[group_name("graphs", scores.basin, main.basin)] for scores in basins]
page.table(
    "readings",
    readings,
    f"""Validation chose {text.listed(map(chosen, basins))}. RMSE is pooled, on test data at Step 3. The three fusion
    weights all start at 0.33. "Moves" is how far a step's graph is from the mean graph, as a share of its weight;
    "edges" is the share of all pairs that is kept. The verdicts rest on the chosen row, so see how static and how
    complete that graph is, and whether the others score differently.""",
    digits={"validation NSE": 3, "moves (%)": 1, "edges (%)": 0}
    | dict.fromkeys(["pearson", "cosine", "static"], 2),
    dataset=page.every_basin,
)
page.say(f"""
    The paper divides each row by its sum. Signed correlations can cancel: with the sliding window, a row's sum is under a
    tenth of its total size in {text.numbers([100 * float(f["cancelling"].mean("seed").max()) for f in facts], 1, "%")} of
    the rows in the two basins. We divide by the sum of sizes, which is the same where no correlation is negative.
""")

# %%
page.figure(
    "movement",
    figures.movement(basins),
    "The graph through the test period. A line near zero is a graph that is dynamic in name only.",
    alt="The share of graph weight that differs from the mean graph over time, for both readings",
    dataset=page.every_basin,
)

# %% [markdown]
# ### No edges and shuffled edges
#
# "No edges" keeps the graph module but links each gauge only to itself. "Shuffled" gives every gauge another's place in
# the graph. Since DynaSTG-Former reads all gauges anyway, we also test TGCN, which sees other gauges only through its
# edges. TGCN gets its own flow only blended with its neighbours', so "TGCN + own" is also given it unmixed.

# %%
overlap = [100 * float(f["overlap"].mean("seed").max()) for f in facts]
page.save("graphs", graphs, dataset=page.every_basin)
page.figure(
    "graphs",
    plots.forests(graphs, "RMSE saved at Step 3 (%)"),
    f"""What the edges save, with 95% intervals. The fused graph links most pairs, so shuffling leaves up to
    {max(overlap):.0f}% of its weight in place. The rows with the river alone are the sharper test of topology.""",
    alt="Intervals for the RMSE that true edges save over none and over shuffled ones, in two basins",
    dataset=page.every_basin,
)

# %%
page.table(
    "direct",
    controls.pairs(
        basins, {"Iterated over direct": ("Transformer", "Transformer, direct")}
    ).droplevel(1),
    """DynaSTG-Former and the Transformer forecast step by step, and the other networks all steps at once. This is the
    RMSE that iterating saves for the Transformer at Step 3 (%).""",
    digits=0,
    dataset=page.every_basin,
)

# %% [markdown]
# ## Where the paper's text and tables differ
#
# We took the tables' values throughout.
#
# - The conclusions give a KGE of 0.951 at 36 hours. The abstract and Tables 3, 4 and 6 give 0.956.
# - §3.3.1 names the LSTM as second best at 72 hours. In Table 6 the Transformer's KGE is higher, 0.812 against 0.808.
# - §3.2 says that MAE rises without LTPE. In Table 4 it falls, from 8.98 to 8.49.
# - §3.2 puts the rise in RMSE without both dynamic graphs at 10.69%, and the loss of KGE without Pearson's at 2.49%.
#   Table 4 gives 8.3% and 2.0%.
# - §3.2 says that the full model is best in every cluster. In Table 5, Cluster 1 does better without the Pearson graph.
# - The discussion says that removing the river's topology hurts. No row removes it while keeping the dynamic graphs; the
#   nearest comparison, which does agree, also removes the convolution.
#
# ## Departures from the paper
#
# We had the paper's main text, but not its figures, appendix, supplement or code. Its hyperparameters are in the
# supplement, so widths, depths, batch size and thresholds are ours.
#
# - **Validation.** The paper mentions none. We hold out the last 15% of the training period to stop training and to choose
#   settings. Networks choose their learning rate once, at Step 3 with the first seed. DynaSTG-Former then also chooses
#   among four readings of its graph, a choice that the baselines do not get. Its ablations keep its settings.
# - **Baselines.** The paper's conclusions call its LSTM, GRU and Transformer single-site methods, although its ablation
#   treats the Transformer as the full model less two parts, which reads all gauges. All three of ours read all gauges.
#   Where one of them contradicts a claim, it may be a stronger rival than the paper's was.
# - **Scaling.** Each gauge is standardised, without a logarithm. Forecasts are not cut off at zero. Cosines are of
#   flows, since those of standardised series would be Pearson's correlation again.
# - **The graph module.** The paper does not say how its output returns to the shape of the window; we use a linear map,
#   $W_3$. Self-loops and normalisation are those of PyTorch Geometric's `GCNConv`. The graph of the issue time serves all
#   the iterated steps.
# - **The streams.** The equation that joins them is missing from our copy; we add them, averaging LTPE's three scales.
#   Patches are counted back from the newest step. The encoder has learned positions and normalises before each sublayer.
# - **Regularisation.** The main text names only the graph module's dropout, so no network has any other, or weight decay.
# - **TGCN** is the common form, which convolves the input but not the state. Our A3T-GCN scores each of its states with a
#   linear map and a term for the step.
# - **Origins.** All horizons are scored on the same forecast origins, and no target date is on both sides of a split.

# %%
unfinished = [
    f"{name} at Step {step} on `{scores.basin}`"
    for scores in basins
    for step in STEPS
    for name in (*BASELINES, FULL)
    if scores.doubt(View(step), name)
]
page.table(
    "rates",
    controls.chosen_rates(basins),
    f"""The learning rate that validation chose, and the gradient step that was kept at the three horizons (median over
    seeds). A rate of {max(settings.learning_rates):g} is the highest on offer, so the best may lie beyond. Stopped by our budget while still improving, or diverged: {text.listed(unfinished)}.""",
    dataset=page.every_basin,
)

# %% [markdown]
# ## How to re-run

# %%
page.how_to_rerun()
sizes = {"this page": settings, "paper profile": studies.load("dynastg_former").profiles["paper"]}
page.table(
    "sizes",
    pd.DataFrame({name: tables.sizes(own) for name, own in sizes.items()}).rename_axis("setting"),
    "This page's sizes, beside those of our profile for a GPU host. The paper's own learning rate, 0.0001, is tried only in the latter.",
    dataset="",
)
