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
# # PGRGrN: a recurrent graph guided by a process model
#
# A replication of Jia et al. (2020), *Physics-Guided Recurrent Graph Networks for Predicting Flow and
# Temperature in River Networks*. This paper does not forecast. It predicts water temperature and flow
# in every river segment from the weather, and says that a graph and a process model let it learn from
# very few observations. This page reruns its 6 tables and 7 figures.

# %% tags=["parameters"]
profile = "quick"  # quick, cpu or paper
data = "simulated"  # simulated, open or original
recorded = False  # True, with cpu and open, reads the published runs and trains nothing
device = "auto"
folder = None  # where to save tables and claims

# %%
import pandas as pd

from hydrolib import studies
from hydrolib.data.reconstruction import Labels
from hydrolib.report import plots, text
from hydrolib.report.page import Page
from hydrolib.report.pgrgrn import claims, controls, drawings, figures, tables
from hydrolib.report.pgrgrn.errors import FEWEST_OBSERVATIONS, SNTEMP, Errors, both
from hydrolib.report.pgrgrn.tables import paper_row
from hydrolib.studies.pgrgrn.protocols import lowest
from hydrolib.studies.pgrgrn.settings import FEW, FULL, METHODS, PROCESS, SHARES, row

results = studies.load("pgrgrn").results(profile, data, recorded=recorded, device=device)
page, settings = Page(results, folder), results.settings
heat, flow = variables = both(results)
paper, few = page.reported("text", "name"), SHARES[0]
page.banner()

# %%
judged = claims.judge(page, variables)
graphs = controls.savings(variables, controls.GRAPHS)
ingredients = controls.savings(variables, controls.INGREDIENTS, SHARES[:2])
regressions = controls.over_regressions(variables)


def span(gains: pd.DataFrame | pd.Series) -> str:
    return text.gain_span(gains.to_numpy().flat, 0)


def each(gains: list) -> str:
    return text.listed(
        f"{text.percent(gain)} on {errors.title.lower()}"
        for gain, errors in zip(gains, variables, strict=True)
    )


over_rnn = [errors.saved(paper_row(FULL, few), paper_row("RNN", few)) for errors in variables]
over_guide = [errors.saved(paper_row(FULL, few), PROCESS) for errors in variables]
labels = [int(errors.problem.labels(Labels(share=few), 0).count()) for errors in variables]
no_edges = graphs.filter(like="no edges", axis=0)
shuffled = graphs.filter(like="shuffled", axis=0)
guidance = ingredients.loc[:, ["+ intermediate variables", "+ the contrastive loss"], :]
chosen = {
    errors.title: lowest(results["tuning"]["rmse"].sel(target=errors.variable))
    for errors in variables
}
at_edge = sum(
    v == min(getattr(settings, f"{k}s")) for own in chosen.values() for k, v in own.items()
)
pretraining = [
    errors.saved(paper_row("RNN-ptr", few), paper_row("RNN", few)) for errors in variables
]
tuned = controls.tuned_rates(variables)
after_tuning = tuned["full method saves (%)"]
over_sntemp = ""
beside_sntemp = bool(heat.sntemp_segments) and not heat.guided_by_sntemp
if beside_sntemp:
    ten = heat.sntemp_segments
    full, guide = (heat.saved(name, SNTEMP, ten) for name in (paper_row(FULL, few), PROCESS))
    over_sntemp = f"""On the {int(heat.observed.sel(node=ten).count())} temperatures for which we have the real
      PRMS-SNTemp, it saves {text.percent(full)}, but our own process model already saves {guide.estimate:.0f}%."""
page.verdicts(f"""
    **In short.** Savings are in root mean square error (RMSE), with 95% intervals. "Very few labels" is
    0.1% of the training observations: {labels[0]} of temperature, or {labels[1]} of flow. With so few, and
    {len(settings.seeds)} seeds, the intervals are wide.

    - **With very few labels, does the full method beat an LSTM? {page.answer(over_rnn)}** It saves
      {each(over_rnn)}; the paper reports {text.numbers(paper.loc["over_rnn"][:2], 0, "%")}. Plain
      pre-training of that LSTM, from the authors' earlier work, saves {each(pretraining)}.
    - **Does it beat the process model that guided it? {page.answer(over_guide)}** It saves
      {each(over_guide)}; the paper reports {text.numbers(paper.loc["over_process"][:2], 0, "%")} over its
      PRMS-SNTemp. With its learning rate tuned on simulated data, it saves
      {each([errors.saved(row(FULL, few, "tuned"), PROCESS) for errors in variables])}. {over_sntemp}
    - **Does it beat a simple regression on the same few labels? {page.answer(regressions.iloc[:, 0])}** Over a
      regression on the weather it saves {each(regressions.iloc[:, 0].xs("Weather regression", level=1))}. With
      every label it saves {span(regressions.iloc[:, -1])} over that and over a corrected process model.
    - **Does the river graph help on these data? {page.answer(shuffled.values.flat)}** Against shuffled edges,
      the river's are {text.tally(shuffled.values.flat)}. Against no edges they are
      {text.tally(no_edges.values.flat)}. {"These runs have a shortened budget." * (settings.shortening > 1)}
      {"Our weather data leaves a graph less to add than the paper's did." * (data == "open")}
    - **Do the two new losses help? {page.answer(guidance.values.flat)}** With few labels, adding one is
      {text.tally(guidance.values.flat)}. That is at the weights that did best on simulated data, and {at_edge} of
      those 4 were the smallest on offer, where a loss is nearly off.
    - **Verdicts** on the {judged["claim"].nunique()} claims, by basin and case:
      {text.listed(f"{count} {verdict}" for verdict, count in judged["verdict"].value_counts().items())}.
""")

# %% [markdown]
# ## Claims
#
# Each claim is a sentence of the paper in our words. A tile gives our figure with its 95% interval over
# water years and seeds. Our copy of the paper has lost nearly all the values in its tables, so most
# claims are orderings from its text, without a size. Where a claim covers several rivals, the tile
# names the one least favourable to it. Verdicts follow [fixed rules](../method.md#verdicts).

# %%
page.claims(judged)

# %% [markdown]
# ## The method
#
# One LSTM serves all segments and reads each one's weather and geometry. **RGrN** adds a single term:
# before the forget gate $f$ acts, segment $i$'s cell takes in a state $q_j$ from every segment upstream.
#
# $$
# q_j^{t} = \tanh(W_q h_j^{t} + b_q),
# $$
#
# $$
# c_i^t = f_i^t \otimes \Big(c_i^{t-1} + \sum_{j} A_{ji}\, q_j^{t-1}\Big) + g_i^t \otimes \bar c_i^t .
# $$
#
# The weight is $A_{ji} = 1 / (1 + e^{d})$, where $d$ is the standardised river distance. A headwater
# receives nothing, and so is a plain LSTM, which the paper calls **RNN**.

# %%
page.figure(
    1,
    drawings.architecture(),
    "One day of RGrN at a segment *i* below two others, in our own drawing.",
    alt="Diagram: the states of two upstream segments are weighted and added to a third's LSTM cell",
    dataset="",
)

# %% [markdown]
# A process model guides it in two ways.
#
# - **Pre-training (ptr).** The network first learns to give the simulated flow or temperature, on every
#   day and segment. In **PGRGrN-ptr**, a linear map of $q$ must also give seven of the process model's
#   inner variables, with weight $\lambda$. Then it is fine-tuned on the observations.
# - **The contrastive loss (ctr).** Each segment gets its own small LSTM, trained on the simulation. During
#   fine-tuning, with weight $\gamma$, the state $h_i$ must pick out its own segment's local state
#   $\tilde h_i$ from all the others. All models share the local ones' output layer.
#
# $$
# L_{\mathrm{ctr}} = -\frac{1}{NT} \sum_{i,t} \log
# \frac{\exp(h_i^{t\top} W \tilde h_i^t)}{\sum_j \exp(h_i^{t\top} W \tilde h_j^t)} .
# $$
#
# We call **PGRGrN-ptr,ctr**, which has both, the full method.

# %%
page.figure(
    2,
    drawings.pretraining(),
    "Pre-training, in our own drawing. Dashed arrows are the two paths of the error back into the network.",
    alt="Diagram: one loss on the simulated target and one on inner variables both reach the state",
    dataset="",
)

# %% [markdown]
# ## Data and the process model


# %%
def described(errors: Errors) -> str:
    problem = errors.problem
    series, day = (
        problem.dataset[problem.variable],
        problem.dataset["time"].dt.strftime("%B %Y").values,
    )
    return (
        f"`{errors.basin}` ({problem.dataset.attrs['credit']}): {series.sizes['node']} segments, with "
        f"{int(series[problem.train].count()):,} observations for training from {day[problem.train.start]} "
        f"and {int(errors.observed.count()):,} for testing from {day[problem.test.start]} to "
        f"{day[problem.test.stop - 1]}"
    )


top = heat.observed.sel(node=list(tables.held_out(heat).values())).count() / heat.observed.count()
means = flow.problem.dataset[flow.variable][flow.problem.train].mean("time").values
squared = flow.sums(paper_row(FULL, 1))["squared"].sum(["run", "year"])
page.say(f"""
    **Temperature** is from {described(heat)}. The {settings.held_out} best observed segments hold
    {float(top):.0%} of the test observations, and so decide the pooled RMSE.
    {
    '''These are the paper's own segments and, within 0.4%, its observations. But only ten segments
    have the paper's weather and its process model, PRMS-SNTemp. The others borrow the weather of the
    nearest of the ten, at most about 11 km away.'''
    * (data == "open")
}

    **Flow** is from {described(flow)}. Mean flows are {text.span(means, 0)} m³/s, where the paper's
    highest class begins at 5 m³/s{
    "" if flow.has_small_streams else ", so claims about low-flow segments are not tested"
}. One gauge makes
    {float(squared.max() / squared.sum()):.0%} of the full method's squared error.
    {
    '''Each gauge's weather is the mean over its whole catchment. It already holds what happens
    upstream, which leaves a graph less to add than in the paper.'''
    * (data == "open")
}
""")

# %%
page.figure(
    "basins",
    figures.observations(heat, flow),
    "The two networks. Grey segments have no observation; note how uneven the others are.",
    alt="Maps of the temperature basin's segments by number of observations, and of the flow gauges",
    dataset=page.every_basin,
)

# %% [markdown]
# Pre-training needs a simulation of every segment. On the paper's own data the guide is its PRMS-SNTemp. On any other it is
# [our own process model](../guide/library.md#the-process-model): snow, soil and groundwater stores,
# routing, and an energy balance for each reach. It runs on the real weather with round parameters that
# were never fitted to an observation. The paper's PRMS-SNTemp was uncalibrated too.

# %%
if beside_sntemp:
    guides = controls.guide_against_sntemp(heat)
    harder = "harder" if guides["rmse"].iloc[1] < guides["rmse"].iloc[0] else "easier"
    page.table(
        "guide",
        guides,
        f"""The two process models on the ten segments that have both, over all years, in °C. By the first two
        rows, our guide is {harder} to beat than the paper's.""",
        digits=2,
    )

# %%
page.table(
    "emulation",
    controls.emulation(variables),
    """How well each model that learns from the simulation reproduces it in the test years, before any
    observation (RMSE in °C or m³/s).""",
    digits={"rmse": 2},
    dataset=page.every_basin,
)

# %% [markdown]
# ## Learning from few labels
#
# Each seed draws its own 0.1% or 2% of the training observations, and every method gets that same draw.
# No other observation is used, not even to stop training. Cells are the mean and standard deviation over
# seeds. The last two rows are ours, fitted to the same labels by least squares: $a + b \times$ the
# simulation, and a regression on air temperature (for flow, on area, rain and evaporative demand).

# %%
table_1 = tables.by_share(heat)
page.table(
    1,
    table_1,
    "Temperature RMSE (°C) by share of labels. The paper's values are not available to us.",
    reported=tables.surviving(table_1),
    digits=2,
)

# %%
table_2 = tables.by_share(flow)
page.table(
    2,
    table_2,
    "Flow RMSE (m³/s) by share of labels. The paper's values are not available to us.",
    reported=tables.surviving(table_2),
    digits=1,
    dataset=flow.basin,
)


def winners(table: pd.DataFrame) -> str:
    best = table.map(lambda cell: cell.mean).idxmin()
    return text.listed(f"{method} at {share}" for share, method in best.items())


page.say(f"""
    The lowest temperature error belongs to: {winners(table_1)}. The lowest flow error: {winners(table_2)}.
""")

# %%
page.figure(
    "labels",
    figures.label_curves(heat, flow),
    """The two tables as a picture, on a log scale. A network is worth its trouble where it lies under
    both black lines and the process model.""",
    alt="RMSE against the share of labels for six networks, two regressions and the process model",
    dataset=page.every_basin,
)

# %%
page.table(
    "segments",
    controls.segment_means(heat),
    f"""Temperature again, as the mean of the segments' own RMSEs (°C), over those with
    {FEWEST_OBSERVATIONS} test observations or more. Here the seldom observed segments count as
    much as the others.""",
    digits=2,
)

# %%
if beside_sntemp:
    page.table(
        "sntemp",
        tables.by_share(heat, heat.sntemp_segments, first=(SNTEMP,)),
        f"""Temperature RMSE (°C) on the segments that have the real PRMS-SNTemp
        ({int(heat.observed.sel(node=heat.sntemp_segments).count())} test observations). The networks were
        guided by our process model, so compare its row before crediting them with the gap to the first.""",
        digits=2,
    )

# %%
page.figure(
    3,
    figures.examples(heat, flow),
    """Predictions with every label (first seed): temperature in the two best observed segments (a, b), and
    flow at the largest and the smallest gauge (c, d). Look for the process model's bias and its slow
    response to storms, which the paper also describes.""",
    alt="Observed and predicted temperature in two segments, and flow at two gauges",
    dataset=page.every_basin,
)

# %%
page.figure(
    4,
    figures.by_flow_class(flow),
    """Flow errors with every label, by quartile of mean flow (number of gauges in brackets). A box holds
    gauges, years and seeds; whiskers reach the 5th and 95th percentiles. Each panel has its own scale.
    Even our lowest class is high in the paper's terms.""",
    alt="Box plots of flow RMSE for seven methods in four flow classes",
    dataset=flow.basin,
)

# %% [markdown]
# ## Segments without observations
#
# Each of the best observed segments is left out of training in turn, and scored alone. All flow gauges
# are equally well observed, so there we keep the outlet in. From here on, most
# runs have a [shortened budget](#the-shortened-budget).

# %%
table_3 = tables.unseen_segments(heat)
page.table(
    3,
    table_3,
    """Temperature RMSE (°C) with and without the segment's own observations. The one value left of the
    paper's is printed beneath ours. Its Seg A is a headwater, and need not be ours.""",
    reported=tables.surviving(table_3, paper[heat.variable]["segment_a"]),
    digits=2,
)

# %%
table_4 = tables.unseen_segments(flow)
page.table(
    4,
    table_4,
    """Flow RMSE (m³/s) with and without the gauge's own observations. Compare the gauges that have others
    upstream with the headwaters, to which a graph can pass nothing.""",
    reported=tables.surviving(table_4, paper[flow.variable]["segment_a"]),
    digits=2,
    dataset=flow.basin,
)

# %% [markdown]
# ## Before and after fine-tuning

# %%
page.figure(
    5,
    figures.fine_tuning(heat, flow),
    """PGRGrN before any observation (dashed), and after fine-tuning on 2% of them (first seed). The dashed
    line should follow the process model, and the fine-tuned one the dots.""",
    alt="Temperature and flow from the process model, the pre-trained model and the fine-tuned model",
    dataset=page.every_basin,
)

# %% [markdown]
# ## Where the errors are

# %%
mapped = {
    m: heat.by_segment(paper_row(m, 1), figures.FEWEST_MAPPED).dropna("node") for m in METHODS
}
page.figure(
    6,
    figures.error_maps(heat, flow),
    f"""RMSE with every label, less the process model's, for temperature (a) and flow (b). Blue is better
    than the process model; grey has under {figures.FEWEST_MAPPED} test observations. In temperature RGrN
    is ahead of the RNN in {int((mapped["RGrN"] < mapped["RNN"]).sum())} of {mapped["RNN"].size} segments,
    and the full method in {int((mapped[FULL] < mapped["RNN"]).sum())}. We have no river lines for the flow
    gauges.""",
    alt="Maps of the change in RMSE by segment for three models, in the two basins",
    dataset=page.every_basin,
)

# %% [markdown]
# ## Other flows and another season

# %%
table_5 = tables.restricted(flow)
page.table(
    5,
    table_5,
    """Flow RMSE (m³/s) in the lowest flow class, after training on the upper two classes or on all gauges.
    None of ours is a small stream, so this gives no verdict.""",
    reported=tables.surviving(table_5, paper[flow.variable]["restricted_ann"]),
    digits=2,
    dataset=flow.basin,
)

# %%
table_6 = tables.restricted(heat)
page.table(
    6,
    table_6,
    """Temperature RMSE (°C) in June to August, after training without or with those months. Pre-trained
    models have seen simulated summers. Compare the two columns to see what the missing season costs.""",
    reported=tables.surviving(table_6, paper[heat.variable]["restricted_ann"]),
    digits=2,
)

# %% [markdown]
# ## Sensitivity
#
# The paper tunes $\gamma$ and $\lambda$ on simulated data, and our copy lacks their values. We choose them
# on a **simulated twin**: the same weather and the same places and days of labels, but with values from our
# process model under other parameters, plus noise. The twin is scored on the test years' weather,
# but no real observation takes part.

# %%
page.say(f"""
    The twin chose
    {text.listed(f"γ = {own['gamma']:g}, λ = {own['lambda']:g} for {title.lower()}" for title, own in chosen.items())}.
    Of these 4 values, {at_edge} are the smallest that we offered, which is the nearest to switching
    that loss off. On the real temperatures, RMSE is
    {text.listed(f"{heat.rmse(row(FULL, FEW, f'gamma {gamma:g}')).mean:.2f} °C at γ = {gamma:g}" for gamma in settings.gammas)}.
    We do not know the paper's range, and our losses are on standardised values, so its weights and ours
    cannot be compared.
""")

# %%
page.figure(
    7,
    figures.sensitivity(heat, flow),
    """Test RMSE with 2% of labels, as the mean and standard deviation over seeds, against each loss weight
    and against the delay on the edges. Dotted lines mark the chosen values. The paper finds a shallow
    minimum in γ and λ, and errors that grow with the delay.""",
    alt="RMSE against gamma, lambda and the delay, for temperature and for flow",
    dataset=page.every_basin,
)

# %% [markdown]
# ## Controls that the paper lacks
#
# ### A simple regression on the same labels

# %%
page.table(
    "regressions",
    regressions,
    """RMSE saved by the full method over each regression (%), by share of labels. A negative value means
    that a handful of coefficients did better.""",
    digits=0,
    dataset=page.every_basin,
)

# %% [markdown]
# ### No edges and shuffled edges
#
# RGrN without edges is the RNN. For temperature, shuffling gives each edge a wrong source but keeps its
# target and weight, so a segment still receives as much as before and can tell how far down the river it
# lies. The outlet of the small flow network has no wrong source to take, so there the gauges trade places.

# %%
page.save("graphs", graphs, dataset=page.every_basin)
page.figure(
    "graphs",
    plots.forests(graphs.add_suffix(" of labels"), "RMSE saved (%)"),
    """What the river's edges save, with 95% intervals. Only a gain over shuffled edges shows that it matters
    which segments are linked.""",
    alt="Intervals for the RMSE that true edges save over none and over shuffled ones",
    dataset=page.every_basin,
)

# %% [markdown]
# ### One ingredient at a time
#
# The paper's rows change two things at once: PGRGrN-ptr adds both the graph and the inner variables to
# RNN-ptr, and the full method adds both a fixed output layer and the contrastive loss to that. So a verdict on
# the full method against PGRGrN-ptr may be one on that layer. It comes from the local LSTMs, whose budget is ours.

# %%
page.save("ingredients", ingredients, dataset=page.every_basin)
page.figure(
    "ingredients",
    plots.forests(ingredients.add_suffix(" of labels"), "RMSE saved (%)"),
    "What each step from the RNN to the full method saves over the step before it, with 95% intervals.",
    alt="Intervals for the RMSE saved by pre-training, the graph, inner variables, a fixed layer and contrast",
    dataset=page.every_basin,
)

# %% [markdown]
# ### Pre-training on the training years only
#
# The paper says openly that it pre-trains on the simulation of all years, the test years included. No test
# observation leaks, and that is fair for reconstructing a period whose weather is known. It would not be possible
# for years still to come, so we measure what it is worth.

# %%
page.table(
    "test_years",
    controls.savings(variables, controls.TEST_YEARS).droplevel(1),
    "RMSE that the full method saves by also pre-training on the test years (%), by share of labels.",
    digits=1,
    dataset=page.every_basin,
)

# %% [markdown]
# ### Equal effort for the baselines
#
# A fixed number of epochs on a few dozen labels invites overfitting, and only the full method has settings
# that were tuned. So here three methods each choose a factor on their learning rate, on the twin.

# %%
page.table(
    "tuned",
    tuned,
    f"""With 0.1% of labels (RMSE in °C or m³/s). The factors offered are {text.listed(f"{pace:g}" for pace in settings.paces)}.
    A choice at either end suggests that the best lies beyond. After tuning, the full method saves
    {each(after_tuning.xs("RNN", level=1))} over the RNN, and {each(after_tuning.xs("RNN-ptr", level=1))} over RNN-ptr.""",
    digits={"RMSE before": 2, "RMSE after": 2, "full method saves (%)": 0},
    dataset=page.every_basin,
)
page.table(
    "rehearsal",
    controls.rehearsal(variables),
    """Pre-training is also simply more training. With every label: the RMSE that it saves (%) over the same
    network without it, and over that network given the pre-training steps on the observations.""",
    digits=1,
    dataset=page.every_basin,
)

# %% [markdown]
# (the-shortened-budget)=
# ### The shortened budget

# %%
page.say(f"""
    Tables 1 and 2 and Figures 3 to 6 take {
    text.listed(settings.epochs)
} epochs for temperature and flow,
    at a learning rate of {settings.learning_rate:g}. The other runs take 1/{
    settings.shortening
} of those epochs{
    ", at rates that fall to zero and add up to the same total" * (settings.shortening > 1)
}. Where the
    full budget is surely more than 1% better for a method and share of labels, a claim that rests on its
    shortened runs is inconclusive.
""")
page.table(
    "budget",
    controls.budgets(variables),
    "RMSE that the full budget saves over the shortened one (%). Negative values favour the shortened one.",
    digits=0,
    dataset=page.every_basin,
)

# %% [markdown]
# ## Departures from the paper
#
# We had the paper's text, but not its figures, its code or most of its table values.
#
# - **Data and guide** are as described above. In the temperature basin, humidity and shade are constant in
#   the source. The Juniata has no channel geometry, so drainage area is its one static input and
#   distances are great circles; its sunshine, cloud and humidity follow from the daily temperature range.
# - **Batches.** The paper gives none. A gradient step is one water year of all segments, or two for flow.
#   Each year starts from a zero state about five weeks early, in training and in testing.
# - **Scales** come from the training years' weather and simulation. So even ANN, RNN and RGrN are told the
#   simulation's mean and standard deviation, and no scale uses an observation.
# - **Pre-training and the local LSTMs** have no budget in the paper. Ours are listed below, and the table of
#   how well they reproduce the simulation shows what they reach. The rule that a budget of ours must not
#   stop a model that is still improving cannot be applied to them, as they have no validation data.
# - **The shared output layer** is fitted with the local LSTMs and then stays fixed.
# - **Starting weights.** $W_q$ and the contrastive $W$ start at zero, so that RGrN starts as its seed's RNN.
# - **The ANN** has two ReLU layers, each as wide as the LSTM.
# - **γ and λ** are chosen with 2% of labels, one seed and the shortened budget, and used throughout.
# - **Shares of labels** that the paper does not state: all of them in Figures 3, 4 and 6, and 2% for the delays.
#
# ## How to re-run

# %%
page.how_to_rerun()
sizes = {"this page": settings, "paper profile": studies.load("pgrgrn").profiles["paper"]}
page.table(
    "sizes",
    pd.DataFrame({name: tables.sizes(own) for name, own in sizes.items()}).rename_axis("setting"),
    "This page's sizes, beside those of our profile for a GPU host.",
    dataset="",
)
