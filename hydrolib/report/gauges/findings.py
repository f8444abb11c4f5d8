"""What a comparison on a user's record shows, as tables and in plain words."""

from functools import cached_property

import pandas as pd

from hydrolib.data.reading.regular import described
from hydrolib.data.series import step_of
from hydrolib.gauges.choosing import slug
from hydrolib.gauges.preparing import Prepared
from hydrolib.report import tables, text
from hydrolib.report.head_to_head.standings import Standings, corrected
from hydrolib.stats import Interval
from hydrolib.studies.head_to_head import lineup
from hydrolib.studies.head_to_head.lineup import PERSISTENCE
from hydrolib.studies.study import Part

SKILL, BEHIND = "skill (%)", "behind the best (%)"
LEAST_SKILL, CLOSE = 1, 20  # percent: worth a model at all, and near enough to the best to name


class Findings:
    """`names` are the models, the one with the lowest test MAE first."""

    def __init__(self, prepared: Prepared, summaries: Part) -> None:
        self.prepared, problem = prepared, prepared.problem
        self.standings = Standings(summaries["benchmark"], problem)
        self.intervals = Standings(summaries["intervals"], problem)
        self.graph = Standings(summaries["graph"], problem) if "graph" in summaries else None
        self.names = sorted(self.standings.names, key=lambda name: self.standings.mae(name).mean)
        self.best, self.units = self.names[0], prepared.series.attrs["units"]
        self.step = described(step_of(problem.dataset))

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """Over all gauges and leads. The intervals of a column hold together."""
        one, count = self.standings, max(1, len(self.names) - 1)
        rows = {}
        for name in self.names:
            ours, best = one.mae(name), one.mae(self.best)
            rows[name] = {
                "MAE": ours.mean,
                SKILL: corrected(one.saving(name, PERSISTENCE), count),
                BEHIND: corrected((ours - best).percent_of(best), count),
                "nse": one.gauge_mean(name, "nse").mean,
                "kge": one.gauge_mean(name, "kge").mean,
            }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")

    def flat_ranking(self) -> pd.DataFrame:
        """`ranking`, with headings that say what each score is taken over."""
        headings = {"MAE": "pooled_mae", SKILL: "skill", BEHIND: "behind_best"}
        table = tables.flat(self.ranking.rename(columns=headings))
        means = {score: f"gauge_mean_{score}" for score in ("nse", "kge")}
        return table.rename(columns=means).rename(columns=lambda name: name.replace(" ", "_"))

    def scores(self) -> pd.DataFrame:
        """Each model's MAE, NSE and KGE at each gauge and lead."""
        each = {
            name: pd.DataFrame(
                {m: self.standings.score(name, m).T.to_series() for m in ("mae", "nse", "kge")}
            )
            for name in self.names
        }
        return pd.concat(each, names=["model"]).assign(units=self.units)

    def gauges(self) -> pd.DataFrame:
        """Each gauge's record, and how the best model does there."""
        series, one = self.prepared.series, self.standings
        ids = series["node"].values
        below = {source: ids[target] for source, target in one.problem.training.links}
        by_gauge = self.scores().groupby(["model", "node"]).mean(numeric_only=True)
        table = {
            "gauge": ids,
            **({"name": series["name"].values} if "name" in series.coords else {}),
            "drains to": [below.get(node, "") for node in range(len(ids))],
            "missing (%)": 100 * series.isnull().mean("time").values,
            SKILL: one.gauge_savings(self.best, PERSISTENCE).values,
            "nse": by_gauge["nse"][self.best].reindex(ids).to_numpy(),
        }
        return pd.DataFrame(table, pd.RangeIndex(1, len(ids) + 1, name="no."))

    def recommendation(self) -> str:
        """Which model to use, and how sure that is."""
        ranking, best = self.ranking, self.best
        skill: Interval = ranking[SKILL][best]
        if best == PERSISTENCE or skill.estimate < LEAST_SKILL:
            tried = "no model did noticeably better" if self.names[1:] else "no other was tried"
            return f"Use the last value (--model persistence): {tried}."
        words = [f"Use {best} (--model {slug(best)})."]
        words.append(f"It has {skill.estimate:.0f}% less error than repeating the last value")
        words[-1] += "." if skill.low > 0 else ", but the test period cannot rule out chance."
        behind = ranking[BEHIND].drop([best, PERSISTENCE])
        close = [name for name, gap in behind.items() if not gap.low > 0 and gap.estimate < CLOSE]
        if close:
            words.append(f"{text.listed(close)} may be as good.")
        elif len(behind) and all(gap.low > 0 for gap in behind):
            words.append("It beats each of the other models measurably.")
        if doubts := [doubt for name in self.names if (doubt := self.standings.doubt(name))]:
            words.append(f"Note that {text.listed(doubts)}.")
        return " ".join(words)

    def graph_answer(self) -> str:
        """Whether other gauges help, and whether the links do."""
        if self.graph is None:
            if not self.prepared.problem.training.links:
                return "Not tested: there are no links between these gauges."
            return "Not tested: none of the models uses links. Add freshet to --models."
        name = self.graph.summary.attrs["model"]
        others, links = (
            corrected(self.graph.saving(*lineup.pairs(name)[question]), 2)
            for question in lineup.QUESTIONS
        )
        kind = "inferred" if self.prepared.inferred else "given"
        return (
            f"Do the other gauges help? {text.answer([others])} The share of {name}'s error that "
            f"they save is {text.percent(others, 1)}. Do the {kind} links help beyond that? "
            f"{text.answer([links])} Their share is {text.percent(links, 1)}."
        )

    def periods(self) -> str:
        """What was forecast, and the dates of the split."""
        problem = self.prepared.problem
        time, split = problem.dataset.indexes["time"], problem.split
        what = problem.variable.replace("_", " ").capitalize()
        return (
            f"{what} (units: {self.units}) at {problem.dataset.sizes['node']:,} gauges, in steps "
            f"of {self.step}, forecast 1 to {problem.horizon} steps ahead from the last "
            f"{problem.lookback}. Training starts on {time[0]:%Y-%m-%d} and validation on "
            f"{time[split.validation[0]]:%Y-%m-%d}. All scores are from the test period, "
            f"{time[split.test[0]]:%Y-%m-%d} to {time[-1]:%Y-%m-%d}."
        )

    def coverage(self) -> str:
        """How the best model's intervals held."""
        covered = self.intervals.mean(self.intervals.names[0], "covered").mean
        return f"Its 90% intervals held {covered:.0%} of the test observations."
