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
# # PRSOBG: ghost nodes and physics refiners
#
# A replication of *Physics-Refined Spatiotemporal Forecasting on Open-Boundary Hydrologic Graphs*. The paper
# forecasts 358 Danube gauges and a mesh of Chesapeake Bay up to 30 steps ahead, feeding each forecast back in.
# It blames the drift of such forecasts on what enters unseen at headwaters and from the sea, and adds learned
# "ghost" nodes there and two corrections modelled on physics. This page reruns its 6 tables and 3 figures.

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
from hydrolib.report.prsobg import bay, claims, controls, drawings, figures, tables
from hydrolib.report.prsobg.errors import Errors, probed
from hydrolib.studies.prsobg import experiments, probe, rows
from hydrolib.studies.prsobg.rows import BACKBONE, FULL, GHOST, GRU, PERSISTENCE, VAR
from hydrolib.studies.prsobg.settings import HORIZONS, RIVER, ROLES, whole_mesh

results = studies.load("prsobg").results(profile, data, recorded=recorded, device=device)
page, settings = Page(results, folder), results.settings
river, daily, tree, mesh, chain = (Errors(results, role) for role in ROLES)
varied, control, split, longer = (
    Errors(results, RIVER, name) for name in ("sensitivity", "controls", "split", "longer")
)
simulated = mesh.basin.startswith("sim-")
paper = {number: page.reported(f"table_{number}", "model") for number in range(1, 6)}
page.banner()

# %%
judged = claims.judge(page)
parts = controls.by_basin([river, daily], controls.PARTS)
simple = controls.by_basin([river, daily], {name: (FULL, name) for name in rows.SIMPLE})
boundary = controls.true_boundary([control, tree, mesh])
graphs = controls.graphs(control)
budget = controls.budget(river, longer, [PERSISTENCE, VAR])
signals = tables.signals(results)


def saves(gains: pd.Series) -> str:
    return text.listed(map(text.percent, gains))


calm, first = Errors(results, RIVER, calm=True), HORIZONS[0]
by_block = river.runs(BACKBONE, HORIZONS[-1])["squared"].sel(place="all").mean("run")
in_floods = 1 - float(by_block.isel(calm.blocks).sum() / by_block.sum())
with_skip = controls.skip(river, control, [PERSISTENCE, VAR, "PDE-Refiner", "PhysicsCorrect"])
by_coupling, strongest = controls.couplings(control), max(settings.other_couplings)
over_backbone = parts.xs("All of it over the backbone", level="comparison")
steps = parts.loc[:, list(controls.PARTS)[:4], :]
by_part = judged[
    judged["id"].str.match(rf"(ghost|boundary-refiner|explicit|convexified)\.{river.basin}")
]
page.verdicts(f"""
    **In short.** Each comparison is one river at one horizon, judged by its 95% interval. Savings are in root
    mean square error (RMSE), over the first {text.listed(HORIZONS)} steps. **These findings are for {"our implementation" if data == "original" else "other rivers"} and
    its budget.** Our networks are {settings.hidden} wide and see {settings.river.steps * settings.river.batch_size:,} training
    windows; the paper's are 128 wide, and its released backbone sees up to 1.2 million. With {settings.longer} times our
    steps, PRSOBG saves {saves(budget.iloc[1])} of its own error.

    - **Does it beat its backbone? {page.answer(over_backbone.values.flat)}** The paper saves
      {text.numbers(paper[1].loc[FULL].filter(like="saved"), 0, "%")} on its river. We find
      {saves(over_backbone.loc[river.basin])} on `{river.basin}`, hourly, and
      {saves(over_backbone.loc[daily.basin])} on `{daily.basin}`, daily. Trained for six steps alone, and not for
      30, it saves {text.percent(varied.gain(FULL, BACKBONE, first))} on `{river.basin}`.
    - **Does that depend on the backbone?** With edges {strongest / settings.coupling:g} times as strong, which blur each gauge with those
      above it, the backbone's error changes by {-control.gain(f"{BACKBONE}, coupling {strongest:g}", BACKBONE, 30).estimate:+.0f}% over 30 hours.
      Over that backbone, PRSOBG saves {saves(by_coupling.iloc[-1].filter(like="saved"))}.
    - **Can we see any one part help? {page.answer(steps.loc[river.basin].values.flat)}** On `{river.basin}`, ghosts, the boundary
      refiner and the two global refiners, each against the step before it, are {text.tally(steps.loc[river.basin].values.flat)}.
      The intervals are wide: {by_part["reported"].between(by_part["low"], by_part["high"]).sum()} of {len(by_part)} contain the
      paper's gain. The most changeable fifth of the test period holds {in_floods:.0%} of the backbone's squared error.
    - **Does it beat a ridge regression? {page.answer(simple.xs(VAR, level="comparison").values.flat)}** The paper has
      no linear baseline, and no persistence. Over 30 hours PRSOBG saves {text.percent(simple.loc[river.basin, VAR].iloc[-1])}
      over the ridge, and {text.percent(simple.loc[river.basin, PERSISTENCE].iloc[-1])} over repeating the last value. It has no
      path from that value to its output; given one, it saves {text.percent(with_skip.iloc[4, -1])} and {text.percent(with_skip.iloc[3, -1])}.
    - **Does the boundary drive the drift? {page.answer(g for g in boundary.loc[river.basin] if g.high >= 0)}** Fed the true future values
      at the headwaters, the backbone saves {saves(boundary.loc[river.basin])} of its error below them; a loss there means that our control
      failed to use them. {len(river.domain.boundary)} of our {river.domain.nodes} gauges are headwaters, against 58% of the paper's.
      On a simulated tree like the paper's it saves {text.gain_span(boundary.loc[tree.basin], 0)}.
    - **Does the graph help? {page.answer(graphs.values.flat)}** Against no edges and shuffled ones, the river's own
      are {text.tally(graphs.values.flat)}.
    - **Does a ghost learn the unseen forcing?** On a simulated channel it correlates with it at
      {signals["correlation"][GHOST].mean:.2f} (paper: {paper[4]["correlation"][GHOST]:.2f}). An untrained ghost does so at
      {signals["correlation"][probe.UNTRAINED].mean:.2f}, and the boundary node's own level at {signals["correlation"][probe.OWN].mean:.2f}.
    - **Verdicts** on the {judged["claim"].nunique()} claims, by river and case:
      {text.listed(f"{count} {verdict}" for verdict, count in judged["verdict"].value_counts().items())}. Of the contradicted ones,
      {(judged["id"].str.match("best|correct") & (judged["verdict"] == "contradicted")).sum()} are against baselines that are mostly our
      own adaptations. {"The coastal results are not tested, since our bay is simulated." * simulated}
""")

# %% [markdown]
# ## Claims
#
# Each claim is a sentence of the paper in our words. A tile gives our figure, its 95% interval over time and
# seeds (time alone where there is one seed), and the paper's figure. $T$ is the number of steps that are scored together: hours on the first river, as
# in the paper, and days on the second. Where a claim covers several rivals, the tile names the one least
# favourable to it. Verdicts follow [fixed rules](../method.md#verdicts). They say whether a finding carries over to
# our records, budget and implementation, not whether the paper's own numbers are right.

# %%
page.claims(judged)

# %% [markdown]
# ## The problem and the data
#
# A **boundary** gauge has no gauge above it, so whatever it brings in comes unannounced. The paper's Figure 1 shows
# the error of a plain graph network, the **backbone** or STGNN, growing from there downstream.

# %%
tested = {
    one.basin: one.dataset["time"][int(0.7 * one.dataset.sizes["time"])].dt.strftime("%B %Y").item()
    for one in (river, daily)
}
trained_on = river.series[: int(0.6 * river.series.sizes["time"])]
deviation = float(trained_on.var("time").mean() ** 0.5)
page.table(
    "data",
    pd.DataFrame(
        {
            one.basin: {
                "series": one.series.name.replace("_", " "),
                "step": f"{pd.Timedelta(one.dataset['time'].diff('time').values[0]) / pd.Timedelta('1h'):g} h",
                "nodes": one.domain.nodes,
                "boundary": len(one.domain.boundary),
                "steps": one.dataset.sizes["time"],
                "seeds": len(getattr(settings, one.experiment).seeds),
            }
            for one in (river, daily, tree, mesh, chain)
        }
    ).T.rename_axis("data set"),
    """Our data sets. Each is split in time: 60% to train, 10% to validate and 30% to test. The paper's river has 358
    gauges of hourly discharge, 209 of them on the boundary, and its mesh 51,215 nodes.""",
    dataset="",
)
page.say(f"""
    The real test is `{river.basin}` ({river.dataset.attrs["credit"]}), tested from {tested[river.basin]}. It has the
    paper's hourly step{", but stage where the paper has discharge" * (data == "open")}. `{daily.basin}`
    ({daily.dataset.attrs["credit"]}), tested from {tested[daily.basin]}, has daily discharge, so its horizons are far
    longer than the paper's. `{tree.basin}` has the paper's size and step.

    All errors are in standard deviations of the training period, pooled over windows, leads and nodes, as in the
    released code. Each gauge's discharge has its own deviation. Water levels share one, since otherwise a few gauges that
    weirs hold almost still would make up most of the score.
    {f"On `{river.basin}` it is {deviation:.2f} m." * (data == "open")} Test scores are on a fixed random sample of the test
    windows, the same for all models: {river.summary(6).attrs["windows"]:,} on `{river.basin}`.
""")

# %%
page.figure(
    1,
    figures.amplification([river, daily, tree]),
    f"""The main river (a), and the backbone's RMSE over 30 steps at each gauge (dots) by its distance from the farthest
    headwater (b). In the paper the line rises. We add persistence: where its line has the same shape, the pattern is the
    river's and not the model's. `{tree.basin}` is simulated, and its networks have by far the least training.""",
    alt="Map of the gauges with the headwaters marked, and error against distance from the boundary on three rivers",
    dataset=page.every_basin,
)

# %% [markdown]
# ## The method
#
# At each time, three graph convolutions feed a GRU that all nodes share, and an MLP reads the next level from its
# state. That is the backbone. PRSOBG adds three parts, each of which can be switched off.
#
# A **ghost** outside each boundary node $b$ is computed from that node and the mean of its interior neighbours $n$, and
# sends messages like any other node:
#
# $$
# h_g = \Phi\big([h_b,\ h_n,\ h_b - h_n]\big).
# $$
#
# The **boundary refiner** moves it, by a closed-form least-squares step, towards a learned mix of the two:
#
# $$
# \tilde h_g = h_g - \frac{\kappa}{\lambda_g}\,(h_g - \alpha h_b - \beta h_n).
# $$
#
# Here $\kappa / \lambda_g$, between 0 and 1, follows from learned weights on how far each of the three may move.
#
# A **global refiner** then corrects every node's state before it is read and fed back. On a river its model is advection,
# with upwind differences $D_1$ and their slope-weighted form $D_2$. The *explicit* one takes a step:
#
# $$
# h^\star = \tilde h - \Delta t\, \sigma\big(\tilde h \odot D_1 \tilde h W_1 + \hat g D_2 \tilde h W_2\big).
# $$
#
# The *convexified* one, which is the full model, takes two preconditioned conjugate-gradient (PCG) steps towards
#
# $$
# \arg\min_h \|A h - b\|^2 + \lambda\, h^\top L h + \mu \|h - \tilde h\|^2 ,
# $$
#
# with $A = I + \Delta t \operatorname{diag}(\tilde h) D_1$ and $b = \tilde h - \Delta t\, \hat g D_2 \tilde h$. On a
# mesh the model is a damped wave, and the system is $(I + \beta L)\,h = y$. All of this acts on hidden states, not on
# water: nothing is conserved, and $\hat g$ is not 9.81.

# %%
page.figure(
    2,
    drawings.pipeline(),
    "PRSOBG, in our own drawing. The blue boxes and the readout are the backbone.",
    alt="Diagram: graph layers with ghost proxies feed a GRU, a physics refiner and a readout, whose output is fed back",
    dataset="",
)

# %%
page.figure(
    "ghosts",
    drawings.ghosts(),
    """Where the code puts ghosts. A river gets one above each headwater. On a mesh, Variant 1 adds the ghost to the boundary
    node's own state, Variant 2 mirrors the first interior row, and Variant 3 learns the weights of its links to the nearest
    mirrored ghosts.""",
    alt="Four small graphs showing ghost nodes above headwaters and mirrored outside a mesh boundary",
    dataset="",
)

# %% [markdown]
# ## On a river
#
# Every network has the same width, batches, choice of learning rates and rule for its steps. The paper does not say how it adapted
# its seven outside baselines, so **those rows are [our adaptations](#our-baselines) of their core ideas**, and no test of
# the original methods.

# %%
table_1 = tables.comparison(river, rows.TABLE_1)
page.table(
    1,
    table_1,
    """RMSE over the first 6, 16 and 30 steps (mean and standard deviation over seeds), and the share of the backbone's
    that is saved. The paper's values stand small under ours and are for another river: compare the savings. The last
    three rows are ours.""",
    reported=paper[1],
    digits=tables.DIGITS,
)


def leaders(table: pd.DataFrame) -> str:
    means = table.filter(like="RMSE").map(lambda cell: cell.mean)
    networks = means.drop(list(rows.SIMPLE), errors="ignore")
    beaten = (networks < means.loc[PERSISTENCE]).sum()
    return (
        f"The lowest RMSE belongs to {' or '.join(dict.fromkeys(means.idxmin()))}. At the three horizons, the full "
        f"model ranks {text.listed(networks.rank().loc[FULL].astype(int))} of the {len(networks)} networks, and "
        f"{text.listed(beaten)} of them beat persistence."
    )


page.say(leaders(table_1))

# %%
page.save("parts", parts, dataset=page.every_basin)
page.figure(
    "parts",
    plots.forests(parts, "RMSE saved (%)"),
    """What each part adds, with 95% intervals. In the paper, every one of these rows lies right of zero at every horizon.""",
    alt="Intervals for the RMSE that each part of PRSOBG saves, on two rivers at three horizons",
    dataset=page.every_basin,
)

# %%
page.figure(
    "leads",
    figures.by_lead(river),
    """The error at each single lead. These networks output the level itself, and have to rebuild it through their hidden
    state. Look at the first hour, where persistence is almost exact: a network that misses it, perhaps because it is only a thirtieth of
    the training loss, pays for that in its six-step score. Table 6's models are trained for six steps.""",
    alt="RMSE against lead time for six models, at boundary and interior gauges",
)

# %%
page.figure(
    "flood",
    figures.flood(river),
    f"""Thirty-hour forecasts, about one a day, up to the test period's highest level at the outlet (first seed). A line
    that starts away from the grey one has lost the level that it was given. In training, the outlet never passed
    {float(trained_on[:, -1].max()):.1f} on this axis, and a network that outputs the level cannot go far beyond what it has seen.""",
    alt="Observed levels and short forecast traces at a headwater and at the outlet during a flood",
)

# %%
repeated = tables.comparison(daily, rows.MAIN)
page.table(
    "daily",
    repeated,
    """The main rows on daily discharge. Without rain as an input little can be foreseen weeks ahead, so no model could save much. Each row
    keeps its learning rate from the hourly river, and rows with different rates get no verdict against each other.""",
    reported=paper[1].loc[rows.MAIN].filter(like="saved"),
    digits=tables.DIGITS,
    dataset=daily.basin,
)
page.say(leaders(repeated))

# %%
large = tables.comparison(tree, rows.MAIN)
page.table(
    "tree",
    large,
    """The main rows on a simulated hourly river of the paper's size, where most gauges are on the boundary. It gives no
    verdict. A network that loses to persistence by far has not learned to carry the level within our budget, and its rank says little.""",
    reported=paper[1].loc[rows.MAIN].filter(like="saved"),
    digits=tables.DIGITS,
    dataset=tree.basin,
)
page.say(leaders(large))

# %% [markdown]
# ## On a mesh

# %%
chart = bay.BayMap(whole_mesh(data), mesh.dataset)
page.say(
    """
    The paper's water levels are not public, so we simulate some: the linear shallow-water equations with friction, on the
    whole mesh and its depths, every 30 minutes. The open boundary follows five tidal constituents of three coastal stations,
    plus a random surge that no model is given. **These data obey the very equation on which the paper's mesh refiner is
    modelled**, with no wind, rivers or drying. So this section shows that the method runs on a mesh, and gives no verdict.
    """
    if simulated
    else f"The paper's water levels are not public. These are the reader's own, at {mesh.domain.nodes:,} nodes."
)

# %%
if simulated:
    m2 = bay.m2(mesh.dataset)
    checked = m2[m2["coastal"] == 0]
    page.save("tides", m2, dataset=mesh.basin)
    page.figure(
        "tides",
        bay.tides(chart),
        f"""The mesh of {chart.mesh.sizes["node"]:,} nodes, {int(chart.mesh["open_boundary"].sum())} of them on the open
        boundary, and the {mesh.domain.nodes:,} that the models see. """
        + f"""Right: the main lunar tide, M2, at {len(checked)} NOAA stations up the bay that the forcing does not use. With
        one round value for friction and no calibration, its amplitude is off by
        {100 * (checked["simulated amplitude"] - checked["amplitude"]).abs().mean():.0f} cm and its phase by
        {checked["phase error"].abs().mean():.0f}° on average. The mesh is from {mesh.dataset.attrs.get("credit")}."""
        * (data != "simulated"),
        alt="Map of the bay's depths and open boundary, and simulated against observed tidal amplitude and phase",
        dataset=mesh.basin,
    )

# %%
table_2 = tables.comparison(mesh, rows.TABLE_2)
page.table(
    2,
    table_2,
    """As Table 1, on the mesh. The refiners use Variant 1. With few seeds, only large gaps between rows mean anything.
    A tide is a sum of sines, which a linear model of each node's own past can continue. Our PhysicsCorrect imposes a wave equation
    that is fitted on the coarse graph; where its error grows past that of persistence, that equation is probably at fault and not the method.""",
    reported=paper[2],
    digits=tables.DIGITS,
    dataset=mesh.basin,
)
page.say(leaders(table_2))

# %%
page.figure(
    3,
    figures.drift([river, daily, tree], mesh, chart),
    """RMSE over 30 steps, down the rivers (a) and over the bay (b), where each of the model's nodes colours the part of
    the mesh nearest to it. In the paper, PRSOBG stays low where the backbone drifts. On the simulated data sets,
    which have few seeds and little training, the order of the two models says nothing of the method.""",
    alt="Error against distance from the boundary on three rivers, and maps of error in the bay for both models",
    dataset=page.every_basin,
)

# %%
page.figure(
    "spreading",
    bay.spreading(chart, results["spread"]["rmse"]),
    """The error at each lead in turn. Error that comes from the boundary starts at the orange line and has to pass the
    bay's mouth; error that appears up the bay at once is the model's own.""",
    alt="Animation of forecast error over the bay from 1 to 30 steps ahead, for the backbone and PRSOBG",
    dataset=mesh.basin,
)

# %% [markdown]
# ## Cost

# %%
timed, (width, batch) = results["cost"], settings.timed
page.table(
    3,
    tables.cost(results),
    f"""Time and memory as multiples of the backbone's, at {tree.domain.nodes} nodes, width {width}, 24 steps in and 6 out, on
    {timed.attrs["device"]}. The backbone trains {batch / float(timed["train"][0]):.1f} windows a second. Memory is what a window
    keeps for its gradient. We run the ghost's MLP before every layer at every time, as Eq. 2 says, for
    {len(tree.domain.boundary)} ghosts. The released code uses a small MLP once a step, on single values, which would be nearly free.
    Our code's own speed, and its memory on a mesh of the paper's size, are on the guide's speed page.""",
    reported=paper[3],
    digits=2,
    dataset=tree.basin,
)

# %% [markdown]
# ## Does a ghost learn the forcing?
#
# Ten nodes along a channel obey the linear shallow-water equations. The level one reach above the first is a slow sine plus
# pulses, which the models never see. The paper does not say how a hidden ghost becomes a signal, so we fit the same linear
# probe, on training windows, to the ghost and to a virtual node that is joined to all ten. Three controls get that probe too.

# %%
over_two = probed(results, probe.TWO_POINT, "rmse") - probed(results, GHOST, "rmse")
page.table(
    4,
    signals,
    f"""The probe's RMSE (m) and correlation with the true forcing, over six steps. The boundary controls read the levels that
    the ghost model is fed: observed at the first step, and its own forecast after that. A ghost is a function of the first two
    nodes' levels, and saves {text.percent(over_two.percent_of(probed(results, probe.TWO_POINT, "rmse")).interval())} over reading
    those two directly. Where the untrained ghost does as well, the table shows where a ghost sits, and not that it has learned.""",
    reported=paper[4],
    digits=3,
    dataset=chain.basin,
)

# %%
page.figure(
    "forcing",
    figures.forcing(chain),
    "What the probe reads at the issue time (first seed). The virtual node sees only the mean of the whole channel.",
    alt="The true forcing with the signals read from the ghost and from the virtual node",
    dataset=chain.basin,
)

# %% [markdown]
# ## High flows
#
# IW-RMSE weighs each window and gauge by $d^2 a$, where $d$ is the mean change a step and $a$ the sum of the "relative" flow
# in the input window, clipped to 0.1 to 10. We take flow relative to the gauge's training mean; for stage that depends on the
# gauge's datum.

# %%
clipped = {one.basin: one.summary(6)["clipped"].values for one in (river, daily)}
page.table(
    5,
    tables.high_flows(river),
    f"""Errors over six steps. With our reading, {clipped[river.basin][0]:.0%} of the weights are clipped, and a score whose weights
    are all at the floor is just RMSE times 0.32 (the last column). The paper's are clearly not at the floor. So IW-RMSE here, and in the verdicts, first divides the weights by their training
    mean; {clipped[river.basin][1]:.0%} are then clipped.""",
    reported=paper[5],
    digits={"saved (%)": 0, "IW saved (%)": 0}
    | dict.fromkeys(["RMSE", "IW-RMSE", "as written"], 3),
)

# %% [markdown]
# ## Sensitivity

# %%
learned = results["learned"]
page.table(
    6,
    tables.sensitivity(varied),
    f"""The full model, trained and scored on six leads, with {settings.sensitivity_steps:,} gradient steps. Widths are multiples of the model's own, so the paper's 128, 256 and 384
    are 1×, 2× and 3×. The three scales are learned, so a start that is 20% off need not last: Table 1's models, which start at
    1, end with Δt from {text.span(learned["step"].values, 2)}, ĝ from {text.span(learned["gravity"].values, 2)} and λ from
    {text.span(learned["smoothing"].values, 2)}. Trained in the same way, the backbone has an RMSE of {varied.rmse(BACKBONE, first).mean:.3f}, so the default saves
    {text.percent(varied.gain(FULL, BACKBONE, first))}.""",
    reported=page.reported("table_6", "part", "change"),
    digits={"RMSE": 3, "change (%)": 1},
)

# %% [markdown]
# ## Controls that the paper lacks
#
# All show the percentage of RMSE saved, with 95% intervals. A negative value is a loss; −100 is twice the error.
#
# ### Persistence and a linear model

# %%
page.table(
    "simple",
    simple,
    """The full model over persistence, and over ridge regressions on the same 24 steps of one gauge or of all (VAR-Ridge), with
    the penalty chosen on validation. The ridges forecast each lead directly, and have weights of their own for each gauge.""",
    digits=0,
    dataset=page.every_basin,
)
if "main stem" in river.summary(6)["place"]:
    rivals = (BACKBONE, GRU, PERSISTENCE, VAR)
    page.table(
        "main_stem",
        controls.within(river, {name: (FULL, name) for name in rivals}, "main stem"),
        "The full model over four rivals on the main stem alone, leaving out the impounded tributaries.",
        digits=0,
    )

# %% [markdown]
# ### Without the floods
#
# A few weeks of high water can decide a pooled RMSE. We added this table after seeing the results, so it gives no verdict.

# %%
page.table(
    "calm",
    controls.within(
        calm,
        controls.PARTS | {f"All of it over {name}": (FULL, name) for name in (PERSISTENCE, VAR)},
    ),
    f"""The main comparisons without the fifth of the test period in which the river moves most. That fifth holds
    {in_floods:.0%} of the backbone's squared error.""",
    digits=0,
)

# %% [markdown]
# ### A skip from the last observation
#
# The released backbone has no path from the last observation to its output. With a skip, the head gives a change instead of
# the level. Our PDE-Refiner and PhysicsCorrect read the last level anyway, so the last rows compare like with like.

# %%
page.table(
    "skip",
    with_skip,
    f"""What the skip saves, and what the paper's parts add once the backbone has it. These models start as persistence. At the
    rates of Table 1 they stayed there on validation data, so they train at {settings.skip_rate:g}.""",
    digits=0,
)

# %% [markdown]
# ### The true boundary values
#
# The paper infers from Figure 1 that boundary error drives the drift, but has no run with a correct boundary. Here the backbone is
# trained and tested with the true future values at the boundary nodes. No forecaster could have them, so this shows
# what better boundary values could give this backbone. It can use them only as far as three graph layers pass them on.
# The control can also do harm: one set of weights must now serve nodes that are fed the truth and nodes that are fed their own forecast.

# %%
page.table("true_boundary", boundary.iloc[:1], "RMSE saved at the interior gauges.", digits=0)
page.table(
    "true_boundary_simulated",
    boundary.iloc[1:],
    "The same on two simulations, whose networks are little trained. With one seed, an interval covers time alone and is too narrow.",
    digits=0,
    dataset=text.listed(boundary.index[1:]),
)

# %% [markdown]
# ### No edges, shuffled edges and their weight

# %%
page.table(
    "graphs",
    graphs,
    "The river's edges against none, and against the same tree with every gauge in another's place.",
    digits=0,
)
page.table(
    "couplings",
    by_coupling,
    f"""The coupling is the weight of a median edge beside a node's own 1, in the graph layers and in the refiner. The released
    code's weights, one over the length in km, give about 0.05 on its river; we use {settings.coupling:g}. The larger it is, the more a
    graph layer blurs a gauge's own level with those above it. RMSE is over 30 steps, and savings are PRSOBG's over the backbone.""",
    digits={BACKBONE: 3, "PRSOBG": 3} | tables.DIGITS,
)

# %% [markdown]
# ### Shuffled, overlapping windows
#
# The released code deals one year's overlapping windows out at random for training, validation and test, so almost every held-out
# hour is also a training target. We do the same within our test period, and score both protocols on the same windows.
# **Nothing ties that code to the published tables**: it has no data, logs or weights, and it differs from the paper in many places.

# %%
page.table(
    "leak",
    controls.within(split, {"Shuffled split over ours": (experiments.LEAKY, BACKBONE)}),
    f"""What the shuffled split saves for the backbone. This counts both the overlap and having trained on the same season and
    floods. Our model passes over its windows about
    {settings.river.steps * settings.river.batch_size / (0.7 * 0.3 * river.series.sizes["time"]):.0f} times, and the released ones up to
    200 to 350 times, so they could memorise far more.""",
    digits=0,
)

# %% [markdown]
# ### A longer budget

# %%
page.table(
    "longer",
    budget,
    f"""The backbone and the full model with {settings.longer} times the steps. If the first two rows are far from zero, the main
    tables' networks had more to learn, and the third says whether their order would change.""",
    digits=0,
)

# %%
page.figure(
    "training",
    figures.training([river, longer]),
    """Validation error, with a line for each seed. Each budget ends at a low learning rate, at which a run levels off. That does not
    mean that more steps at a high rate would not help: compare the panels.""",
    alt="Validation RMSE against gradient steps for the backbone and PRSOBG under both budgets",
)

# %%
page.table(
    "rates",
    tables.rates(river),
    """Validation RMSE at each learning rate (first seed); the rate with the lower RMSE was chosen. "Improving" counts the seeds that our budget stopped
    while they were still improving, which makes any verdict on that row inconclusive. Seconds are for one run on one core.""",
    digits={"seconds": 0} | {f"at {rate:g}": 3 for rate in settings.learning_rates},
)

# %% [markdown]
# ## Departures from the paper
#
# We built what the paper describes, and took what it omits from the current version of its released code (commit ecc223e). That version has
# no ghost nodes, no Robin refiner and no weight matrices in its refiners, which change only the value that is fed back. An earlier upload
# (4ec0fc7) is nearer the paper, with real ghost nodes and a Robin step, but has no convexified refiner.
#
# - **The backbone** follows the released code: three graph layers with layer norm and ReLU, a GRU, and a three-layer MLP that outputs the
#   level. We first embed the input, so that one ghost MLP serves all layers, and feed the last observation once, not twice.
# - **Training** is on the squared error of the whole rollout, with Adam and clipping. The learning rate rises, falls, and stays at 3% for the last
#   fifth of the steps. A run that is then [still improving](../method.md#verdicts) repeats that fifth, up to three times. The best check is kept.
#   In trials with the backbone on validation data, the released dropout did harm, and
#   its teacher forcing (0.2) did harm on the river and much good in the bay. So only the bay has teacher forcing. All rows are treated
#   alike, whereas the released ghost variants get more epochs, more teacher forcing and a weighted loss.
# - **Horizons.** At the `cpu` profile one model, trained on 30 steps, is scored at all three horizons. That can cost it much at six.
# - **Changed after seeing test scores:** the table without the floods, the claims on Figure 3 and on the average saving, judging PhysicsCorrect
#   apart from the other baselines, and withholding a verdict where the true boundary values do harm, or where two rows on the daily river have different learning rates.
# - **Learning rates** are chosen for each row on the hourly river, and kept for its controls (but for the skip), the daily river and the channel. On the tree and in
#   the bay, whose batches are small, all rows share one lower rate.
# - **Ghosts.** The paper does not say what becomes of a refined ghost; we refine every ghost before it is used. Ghosts in the graph layers
#   come before the GRU and have no memory. The global refiner has ghosts of the GRU's state, except under Variant 1. A mirrored ghost keeps what
#   it received in the layer before, or edges into ghosts would do nothing. Variant 3 links four ghosts to each boundary node.
# - **Lengths** are differences of river kilometre where both gauges have one on the same river, and great-circle distances elsewhere. Weights
#   are inverse lengths, capped at a node's own.
# - **$D_2$** is $D_1$ times each reach's slope in m/km, from the gauges' zero elevations. Where these are missing it uses the median known
#   slope, or 1 if there is none. Only five Rhine reaches have one, and on the other open rivers $D_2 = D_1$, so the slope term is hardly tested.
# - **Refiners.** $\sigma$ is tanh and $\mu$ is 0.01. The mesh refiners use the normalised adjacency matrix and start near the identity. PCG
#   treats each window and channel as a system of its own. The proxy has two layers, as in the paper's text; its Table VI has three.
# - **Hourly stage** is the median of each hour's four readings.
#
# (our-baselines)=
# ### Our baselines
#
# Our copy of the paper has no reference list, so we matched these by name and built them from their abstracts or from summaries. All share the
# backbone's embedding, readout and rollout.
#
# | Row | Our adaptation |
# |---|---|
# | GraphNODE | A graph ODE, in one Runge–Kutta step, replaces the graph layers |
# | GraphSSM | A diagonal state-space model, whose input is smoothed by the Laplacian and sets its step length, replaces the GRU |
# | CTDG | The name is a family's. After CTAN: each reading drives the node's memory along an antisymmetric graph ODE |
# | STPGNN | The best-connected fifth of the nodes get a convolution of their own beside the backbone's |
# | FAIR | A graph ODE forecasts every sixth step, and an MLP refines each of the backbone's steps from that |
# | PDE-Refiner | Each step is noised and denoised at three shrinking noise levels. The denoisers see the last level |
# | PhysicsCorrect | Without training, each step is projected onto the paper's own semi-implicit equation, with three coefficients a node fitted to the training period. That fixes the interior nodes, so the network supplies little but the boundary |
#
# ## How to re-run

# %%
page.how_to_rerun()
sizes = {"this page": settings, "paper profile": studies.load("prsobg").profiles["paper"]}
page.table(
    "sizes",
    pd.DataFrame({name: tables.budgets(own) for name, own in sizes.items()}).rename_axis("setting"),
    "This page's sizes, beside those of our profile for a GPU host. The paper does not say whether it trains a model for each horizon.",
    dataset="",
)
