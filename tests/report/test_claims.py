import math

import pandas as pd
import pytest

from hydrolib.report import tables, text
from hydrolib.report.claims import Claim, beats, claims_table, least_favourable, lies_within
from hydrolib.report.comparison import Spread
from hydrolib.stats import Interval


def between(low, high):
    return Interval((low + high) / 2, low, high)


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [
        (1, 3, "supported"),
        (0.1, 1.1, "supported"),
        (0.1, 0.9, "weaker"),
        (-1, 3, "inconclusive"),
        (0, 0, "inconclusive"),
        (math.nan, math.nan, "inconclusive"),
        (-3, -0.1, "contradicted"),
    ],
)
def test_a_claimed_gain_of_two(low, high, verdict):
    assert beats(between(low, high), reported=2).verdict == verdict


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [
        (-0.5, 0.9, "supported"),
        (0.5, 2, "inconclusive"),
        (2, 3, "contradicted"),
        (-3, -2, "contradicted"),
    ],
)
def test_a_margin_of_one(low, high, verdict):
    assert lies_within(between(low, high), -1, 1).verdict == verdict


def test_beating_all_is_decided_by_the_least_favourable_rival():
    findings = {
        "a": beats(between(1, 2)),
        "b": beats(between(-1, 9)),
        "c": beats(between(0.1, 0.2)),
    }
    deciding = least_favourable(findings)
    assert (deciding.verdict, deciding.reason) == ("inconclusive", "b")
    assert findings["a"].doubted("a diverged").verdict == "inconclusive"


@pytest.mark.parametrize(
    ("profile", "data", "verdict"),
    [
        ("cpu", "open", "supported"),
        ("quick", "open", "not tested"),
        ("paper", "simulated", "not tested"),
    ],
)
def test_quick_runs_and_simulated_data_give_no_verdict(profile, data, verdict):
    claim = Claim("x", "§1", "A beats B.", "NSE", "river", {1: beats(between(1, 2))})
    assert claims_table([claim], profile, data)["verdict"].tolist() == [verdict]


def test_text():
    assert text.numbers([1.4712, -0.00084, 1234.5], unit="%") == "1.47%, −0.000840% and 1,234%"
    assert text.percent(Interval(12.2, -8, 16)).split() == ["12%", "[−8,", "16]"]
    assert text.number(-0.0001, 2) == "0.00"
    assert text.interval(Interval(0.1234, -0.05, 0.3)) == "0.12 [−0.05, 0.30]"
    assert text.tally([between(1, 2), between(-1, 2)]).startswith(
        "better in 1 of 2 comparisons, worse in 0"
    )


def test_table_cells_stay_text():
    table = pd.DataFrame({"<i>": ["<script>"]}, pd.Index(["<b>"], name="gauge"))
    assert not any(tag in tables.table_html(table) for tag in ("<script>", "<b>", "<i>"))


def test_reported_values_that_match_no_row_are_an_error():
    ours, theirs = (
        pd.DataFrame({"nse": [0.5]}, [name]) for name in ("Random Forest", "RandomForest")
    )
    assert "0.500<small>0.500</small>" in tables.table_html(ours, ours)
    with pytest.raises(ValueError, match="RandomForest"):
        tables.table_html(ours, theirs)


@pytest.mark.parametrize(
    ("sides", "answer"),
    [
        ([1, 1], "Yes."),
        ([1, 0], "Sometimes."),
        ([1, -1], "It depends."),
        ([0, 0], "Not measurably."),
        ([0, -1], "No."),
    ],
)
def test_answers(sides, answer):
    assert text.answer([between(side - 0.5, side + 0.5) for side in sides]) == answer


def test_by_steps():
    assert text.by_steps({1: "A", 3: "B", 7: "B"}) == "A at Step 1 and B at Steps 3 and 7"


def test_named_cases_get_their_own_column_and_tile():
    claim = Claim(
        "x", "§1", "A beats B.", "RMSE", "river", {"2% of <labels>": beats(between(1, 2))}
    )
    table = claims_table([claim], "cpu", "open")
    assert table["case"].item() == "2% of <labels>"
    assert "<b>2% of &lt;labels&gt;: supported</b>" in tables.claims_html(table)


def test_a_spread_shows_its_deviation_only_if_it_has_one_and_is_saved_as_numbers():
    table = pd.DataFrame({"rmse": [Spread(1.26, 0.5), Spread(2.0, math.nan)]}, ["a", "b"])
    html = tables.table_html(table)
    assert (">1.3 ± 0.5<" in html, ">2.0<" in html) == (True, True)
    assert tables.flat(table).loc["a"].to_dict() == {"rmse": 1.26, "rmse sd": 0.5}
