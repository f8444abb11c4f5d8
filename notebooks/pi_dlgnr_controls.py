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
# # PI-DLGNR: controls and sensitivity
#
# This page continues the [PI-DLGNR chapter](pi_dlgnr.ipynb). It first runs experiments that the
# paper's §5.3 calls outstanding (not those on channel distances, transfer or operational use), then the supplementary analyses that its main text describes.
# Intervals are 95%, over time and seeds, and are not corrected for the number of comparisons: expect
# about one in twenty to exclude zero by chance.

# %% tags=["parameters"]
profile = "quick"  # quick, cpu or paper
data = "simulated"  # simulated, open or original
recorded = False  # True, with cpu and open, reads the published runs and trains nothing
device = "auto"
folder = None  # where to save tables and claims

# %%
import pandas as pd

from hydrolib import studies
from hydrolib.report import plots, text
from hydrolib.report.page import Page
from hydrolib.report.pi_dlgnr import controls
from hydrolib.report.pi_dlgnr.common import (
    FULL,
    RIDGE,
    reported_steps,
    share,
)
from hydrolib.report.tables import by_step

results = studies.load("pi_dlgnr").results(profile, data, recorded=recorded, device=device)
page, settings = Page(results, folder), results.settings
original, paper = page.evidence("original"), page.reported("scalars", "name")["value"]
page.banner()

# %% [markdown]
# ## Does the graph help?
#
# First, how good is the inferred graph? An edge lies on a true flow path if its source drains to its
# target, perhaps past other gauges.

# %%
page.table(
    "graph_accuracy",
    controls.graph_accuracy(page),
    "The inferred graph against the true network. The rule is given the gauges upstream first.",
    digits=2,
    dataset=page.every_basin,
)

# %% [markdown]
# Next we swap the graph and change nothing else. *Shuffled* keeps the true targets and draws wrong
# sources, afresh for each seed. The ridge penalty and the learning rate are chosen on validation data
# with the inferred graph, and every model trains until validation levels off. The direction penalty is
# off throughout, because it follows the edges too and would punish a wrong graph for a reason other than
# its messages.
#
# VAR-Ridge reads every gauge, so a PI-DLGNR without edges still sees the whole river. We therefore repeat
# the comparison on a backbone that reads only its own gauge. There the message is the only way in for
# another gauge, and without edges the model sees one gauge alone.

# %%
graphs = {"True edges": "true", "Inferred edges": "inferred", "Shuffled edges": "shuffled"}
on_all = controls.on_each_basin(page, {k: (f"all/{g}", "all/none") for k, g in graphs.items()})
on_own = controls.on_each_basin(page, {k: (f"own/{g}", "own/none") for k, g in graphs.items()})
page.figure(
    "graph",
    plots.forests(on_all, "MAE saved (%)"),
    """PI-DLGNR with each graph against PI-DLGNR with no edges. Right of zero, the edges help. Mind
    the scales.""",
    alt="Intervals for the MAE saved by true, inferred and shuffled edges in three basins",
    dataset=page.every_basin,
)

# %%
page.figure(
    "graph_one_gauge",
    plots.forests(on_own, "MAE saved (%)"),
    """The same on a backbone that reads one gauge. If true edges do better than shuffled ones here,
    the network carries information. If they do not, it may be that this message, a weighted mean of
    upstream levels, cannot carry it: the table's last comparison shows what a ridge regression finds.""",
    alt="Intervals for the MAE saved by each graph when the backbone reads one gauge",
    dataset=page.every_basin,
)

# %%
contrasts = {
    "True edges against none": ("all/true", "all/none"),
    "Inferred edges against none": ("all/inferred", "all/none"),
    "Shuffled edges against none": ("all/shuffled", "all/none"),
    "True against shuffled edges": ("all/true", "all/shuffled"),
    "True against inferred edges": ("all/true", "all/inferred"),
    "No edges against the backbone alone": ("all/none", "all/backbone"),
    "One-gauge backbone: true edges against none": ("own/true", "own/none"),
    "One-gauge backbone: true against shuffled": ("own/true", "own/shuffled"),
    "Ridge on all gauges against ridge on one": ("all/backbone", "own/backbone"),
}
structure = controls.on_each_basin(page, contrasts)
page.table(
    "graph",
    structure,
    "MAE saved by the first model over the second (%).",
    dataset=page.every_basin,
)
rows = {label: structure.xs(label, level=1).values.ravel() for label in contrasts}
summary = "\n    ".join(
    f"- **{label}:** {text.tally(gains)}, from {text.gain_span(gains, 2)}."
    for label, gains in rows.items()
)
page.say(f"""
    Over the three basins and steps:

    {summary}

    {controls.unfinished(page, "structure")}

    The last comparison depends on how good the one-gauge ridge is. On `{page.main}` its MAE is
    {text.numbers(page.evidence("structure").score("own/backbone", "mae"), 0)} m³/s at the three steps,
    and that of persistence is {text.numbers(original.score("Persistence", "mae"), 0)}. A ridge pulls
    its forecasts towards the training mean, which costs most when the test years are unlike the
    training years; other gauges may then just be telling it the new level.
""")

# %% [markdown]
# ## Do delays help?
#
# A kernel of support $K$ reads the last $K$ days upstream, so $K = 1$ is the instantaneous message: the
# flow on the day of issue. The paper fixes $K$ at 7, the same as its horizon. Here only $K$ changes.

# %%
supports = {
    f"K = {k}": (f"all/K={k}" if k != 7 else "all/inferred", "all/K=1") for k in (3, 7, 14, 30)
}
delays = controls.on_each_basin(
    page, supports | {"K = 7, one-gauge\nbackbone, true edges": ("own/true", "own/true, K=1")}
)
page.figure(
    "delays",
    plots.forests(delays, "MAE saved (%)"),
    "Delayed against instantaneous messages. Right of zero, the delay kernel helps.",
    alt="Intervals for the MAE saved by delay kernels of four supports over instantaneous messages",
    dataset=page.every_basin,
)
page.save("delays", delays.rename(lambda label: label.replace("\n", " ")), dataset=page.every_basin)
nominal, alone = (
    delays.xs(label, level=1).values.ravel() for label in delays.index.unique(1)[[1, -1]]
)
page.say(f"""
    Against the instantaneous message, the paper's kernel is {text.tally(nominal)}, from
    {text.gain_span(nominal, 2)}. On the one-gauge backbone it is
    {text.tally(alone)}, from {text.gain_span(alone, 2)}.
""")

# %% [markdown]
# ## Are the learned lags travel times?
#
# This is a controlled experiment on a **simulated** chain of 13 gauges, whatever data the rest of the
# page uses. Its reaches take 1 to 6 days, drawn without regard to their length, so the distance prior is
# no guide. Water that arrives tomorrow after $\tau$ days left at lag index $\tau$, so a kernel that has
# found the travel time has that mean. The second column tunes the learning rate, the ridge penalty and the
# stopping step on validation data. Each later one is tuned too, and removes one more obstacle: the prior
# (a flat start and no delay penalty); the backbone that already reads upstream; and the later steps, which
# need other lags from the same kernel.

# %%
lags = results["lags"]
page.figure(
    "lags",
    controls.lag_recovery(lags),
    """Each point is one edge and seed. On the top diagonal a kernel has found the travel time; a rise
    in the bottom row means that it follows its prior.""",
    alt="Learned mean lags against true travel times and against priors, under five kinds of training",
    dataset=page.SIMULATED,
)

# %%
recovery = controls.lag_table(lags)
page.table(
    "lags",
    recovery,
    "Correlation of the learned mean lags with the truth and with the prior, averaged over seeds.",
    digits=2,
    dataset=page.SIMULATED,
)
as_published, freest = recovery.iloc[0], recovery.iloc[-1]
lag_runs = [results[group] for group in ("lag_runs", "lag_runs_step_1")]
doubtful = sum(int((runs["improving"] | (runs["status"] == "diverged")).sum()) for runs in lag_runs)
page.say(f"""
    As published, the lags correlate at {text.number(as_published["correlation with prior"], 2)} with their prior and
    at {text.number(as_published["correlation with truth"], 2)} with the truth. With every obstacle removed, they
    correlate at {text.number(freest["correlation with truth"], 2)} with the truth and miss it by
    {freest["mean error (days)"]:.1f} days on average. The paper itself warns against reading its kernels
    as travel times. {f"{doubtful} of these runs diverged or were still improving." * bool(doubtful)}
""")

# %% [markdown]
# ## Does the result depend on the test period?
#
# Rolling-origin validation repeats the validation-selected comparison four times. Each fold tests on the
# next 15% of the record, after fitting and selecting on all that comes before.

# %%
folds = {controls.period(fold): fold for fold in (page.evidence(f"fold_{n}") for n in range(1, 5))}
rolling = {
    f"{name} against {over}": by_step(
        {label: fold.gain(name, over, "mae", True) for label, fold in folds.items()}
    )
    for name, over in ((FULL, RIDGE), (RIDGE, "Persistence"))
}
page.figure(
    "rolling",
    plots.forests(pd.concat(rolling), "MAE saved (%)"),
    "What the correction adds to the backbone (left), and the backbone to persistence (right).",
    alt="Intervals for the MAE saved in four successive test periods",
)
page.save("rolling", pd.concat(rolling, names=["comparison", "test period"]))
kept = [f"{int(fold.runs(FULL)['best_step'].median())}" for fold in folds.values()]
page.say(f"""
    Against its backbone, PI-DLGNR is {text.tally(rolling[f"{FULL} against {RIDGE}"].values.flat)}.
    In the four folds, validation kept the correction of gradient step {text.listed(kept)} (the median
    over seeds). After only a few steps it is still close to zero, and the model is its backbone.
""")

# %% [markdown]
# ## The paper's supplementary analyses
#
# These use the original protocol unless they say otherwise. We lack the supplement, so the grids are ours.
#
# ### Edge thresholds and rewiring

# %%
grid, thresholds = results["threshold_grid"].to_dataframe(), page.evidence("thresholds")
page.figure(
    "thresholds",
    controls.threshold_grid(grid),
    "How much of the nominal graph (0.1°, 0.98) each pair of thresholds shares.",
    alt="Heat map of Jaccard similarity to the nominal graph over forty pairs of thresholds",
)
page.say(f"""
    The {len(grid)} pairs give {grid["graph"].nunique()} distinct graphs, with a Jaccard similarity as low
    as {grid["jaccard"].min():.2f} (paper: {paper["threshold_graphs"]:.0f} graphs and
    {paper["threshold_jaccard"]}). Refitting on each changes mean NSE by at most
    {controls.nse_changes(thresholds).abs().max(axis=None):.6f} (paper: {paper["threshold_nse_change"]:.6f}).
    In these refits a new graph changes the direction penalty as well as the messages.
""")

# %%
rewired = results["rewiring"].mean("seed")
effects = {
    "Every source reassigned, mean of draws": rewired["shuffled"].mean("draw"),
    "One edge removed, largest in size": abs(rewired["removed"]).max("edge"),
}
names = {"moved": "RMS change of forecasts", "mae": "change in MAE"}
page.table(
    "rewiring",
    pd.concat(
        {k: v.to_pandas().rename(names) for k, v in effects.items()}, names=["change"]
    ).add_prefix("Step "),
    f"""Changing the graph of the fitted model, weights fixed (m³/s). For scale, its MAE is
    {text.numbers(original.score(FULL, "mae"), 0)}. Reassigning every source moved the paper's Step 7
    forecasts by {paper["rewiring_rms"]} and its MAE of {page.reported("table_3", "model", "step")["mae"][FULL, 7]:,.0f}
    by {paper["rewiring_mae"]}.""",
    digits=3,
)

# %% [markdown]
# ### The speed prior

# %%
speed = page.evidence("speed")
in_paper = {
    "40 km/day": "lag_slow",
    "nominal": "lag_nominal",
    "160 km/day": "lag_fast",
    "no delay penalty": "lag_no_penalty",
    "flat start, no penalty": "lag_no_prior",
}
page.table(
    "speed",
    controls.nse_changes(speed)
    .add_prefix("NSE change, ")
    .assign(**{"mean lag index": controls.mean_lags(speed)}),
    """The nominal prior is 80 km/day. Compare how far the lags move with how far the skill does. The
    paper's lags stand small under ours; we chose our starting kernels to resemble them, so compare
    only how they change.""",
    reported=pd.DataFrame(
        {"mean lag index": {row: paper[name] for row, name in in_paper.items()}}
    ).rename_axis("variant"),
    digits={f"NSE change, Step {step}": 6 for step in (1, 3, 7)} | {"mean lag index": 3},
)

# %% [markdown]
# ### The residual scale and the penalty weights

# %%
weights = page.evidence("weights")
page.table(
    "weights",
    controls.gains(weights, {name: (name, "nominal") for name in weights.names[1:]}).rename_axis(
        "variant"
    ),
    """MAE saved over the nominal settings (%), on the **validation** period as in the paper. With
    η = 0 the model is its backbone; the nominal η is 0.12.""",
)

# %%
penalties = page.evidence("penalties")
off = controls.gains(penalties, {name: (name, "nominal") for name in penalties.names[1:]})
page.table(
    "penalties",
    off.assign(**{"mean lag index": controls.mean_lags(penalties)}).rename_axis("variant"),
    f"""MAE saved on the test period by switching penalties off (%), under the validation-selected
    protocol with each seed's number of steps held fixed. With all three on, the mean lag index is
    {controls.mean_lags(penalties)["nominal"]:.2f}.""",
)
page.say(f"Without a penalty the model is {text.tally(off.values.flat)}.")

# %% [markdown]
# ### The size of the correction

# %%
correction = results["correction"].mean("node").to_dataframe(["lead", "regime"])
headings = {"size": "correction RMS (%)", "saved": "RMSE saved (%)"}
theirs = pd.DataFrame({name: reported_steps(page, f"correction_{name}") for name in headings})
page.table(
    "correction",
    correction.rename(columns=headings).rename_axis(["step", "flows"]),
    """Both columns are percentages of the backbone's RMSE, averaged over gauges. A correction can be
    sizeable and save nothing. The paper's value stands small under ours.""",
    reported=theirs.rename(columns=headings)
    .assign(flows="all")
    .rename_axis("step")
    .set_index("flows", append=True),
    digits=2,
)

# %% [markdown]
# ### Which histories does the forecast use?
#
# Shapley values divide each standardised forecast among the gauges' whole 30-day histories, at 48 evenly
# spaced test origins. A history that is left out is replaced by one from a training window, drawn from the
# same calendar month or, as a check, from any.

# %%
shapley = results["shapley"]
page.figure(
    "shapley",
    controls.shapley_matrix(shapley),
    """Each row is a forecast gauge, upstream first. The diagonal is its own history, left of it lies
    upstream, and right of it downstream.""",
    alt="Heat maps of the share of Shapley values from each gauge's history to each forecast gauge",
)

# %%
shares = {}
for background in shapley["background"].values:
    sums = shapley.sel(background=background)
    shares[f"Own history, {background}"] = share(sums["own"], sums["total"])
    shares[f"Backbone, {background}"] = share(sums["backbone"], sums["backbone"] + sums["residual"])
page.table(
    "shapley",
    by_step(shares).sort_index().rename_axis("source, background"),
    "Shares of the absolute Shapley values (%). The paper's value stands small under ours.",
    reported=by_step(
        {"Own history, same month": reported_steps(page, "own_history_share")}
    ).rename_axis("source, background"),
    digits=1,
)

# %% [markdown]
# ### The boundary audit
#
# The paper's original split lets the first six test origins share target dates with training. The same
# forecasts are scored here with none, six and seven origins left out.

# %%
audit = results["audit"].sel(name=[RIDGE, FULL]).to_dataframe(["lead", "name", "guard"])
page.table(
    "audit",
    audit[["origins", "nse", "mae"]].rename_axis(["step", "model", "origins left out"]),
    "The rows with none left out contain the paper's overlap; those with six are our Table 3.",
    digits={"nse": 4, "mae": 2},
)
shift = (results["audit"]["nse"].sel(guard=7) - results["audit"]["nse"].sel(guard=0)).sel(lead=7)
page.say(f"""
    At Step 7, leaving out seven origins changes PI-DLGNR's NSE by {text.number(float(shift.sel(name=FULL)), 4)}.
    It changes that of persistence by {text.number(float(shift.sel(name="Persistence")), 4)}. Persistence
    is not trained, so that much comes from scoring other days and not from the overlap.
""")

# %% [markdown]
# ### Low flows, and pooled scores
#
# Two measures avoid LowFlow-NSE's small denominator: NSE of log flows over the whole series, and the MAE on
# low flows as a fraction of the mean low flow in training. Pooled NSE takes all gauges as one series, so it
# gives credit for knowing that some carry more water than others.

# %%
columns = ["low_flow_nse", "log_nse", "low_flow_nmae", "nse", "pooled_nse"]
scores = {
    b: page.evidence("original", b).table(columns, ["Persistence", RIDGE, FULL])
    for b in results.basins
}
page.table(
    "low_flows",
    pd.concat(scores, names=["basin"]),
    "Low-flow scores, and the mean of the gauges' NSE beside the pooled one.",
    dataset=page.every_basin,
)
week = {basin: table.loc[7, FULL] for basin, table in scores.items()}
page.say(f"""
    A week ahead, pooling takes PI-DLGNR's NSE
    {text.listed(f"from {text.number(row['nse'], 3)} to {text.number(row['pooled_nse'], 3)} on `{basin}`" for basin, row in week.items())}.
    In the paper it goes from {page.reported("table_3", "model", "step")["nse"][FULL, 7]:.3f} to
    {reported_steps(page, "pooled_nse")[7]:.3f}.
""")
