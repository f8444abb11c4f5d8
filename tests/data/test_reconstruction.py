from dataclasses import replace

import numpy as np
import pytest

from hydrolib.data.reconstruction import Labels
from hydrolib.errors import HydrolibError


def dates(problem, days):
    return problem.dataset["time"][days].dt.strftime("%Y-%m-%d").values


def test_windows_score_each_day_of_the_water_years_once(heat):
    assert dates(heat, heat.train)[[0, -1]].tolist() == ["2001-10-01", "2003-09-30"]
    assert dates(heat, heat.test)[[0, -1]].tolist() == ["2003-10-01", "2005-09-30"]
    assert heat.windows[heat.scored].tolist() == list(range(heat.train.start, heat.test.stop))


def test_a_record_that_starts_with_its_first_year_loses_no_day(heat):
    cut = replace(heat, dataset=heat.dataset.sel(time=slice("2001-10-01", None)))
    assert cut.windows[cut.scored].tolist() == list(range(1461))


def test_a_share_is_redrawn_by_seed_from_the_training_years_alone(heat):
    total = heat.dataset[heat.variable][heat.train].count()
    first, again, other = (heat.labels(Labels(share=0.02), seed) for seed in (1, 1, 2))
    assert first.count() == first[heat.train].count() == other.count() == int(0.02 * total)
    assert first.equals(again)
    assert not first.equals(other)
    assert (first == heat.dataset[heat.variable]).sum() == first.count()


def test_held_out_segments_and_summers_give_no_label(heat):
    held, every = heat.dataset["node"].item(1), heat.labels(Labels(), 0)
    without = heat.labels(Labels(without=(held,)), 0)
    assert without.sel(node=held).count() == 0
    assert without.drop_sel(node=held).equals(every.drop_sel(node=held))
    months = heat.labels(Labels(summer=False), 0).groupby("time.month").count().sum("node")
    assert months["month"][months == 0].values.tolist() == [6, 7, 8]


def test_only_simulated_throughout_reaches_the_test_years(heat):
    own, throughout = (heat.labels(Labels(s), 0) for s in ("simulated", "simulated throughout"))
    assert (own.count(), own[heat.test].count()) == (730 * 8, 0)
    assert throughout.count() == 1461 * 8


def test_scales_come_from_training_weather_and_no_observation(heat):
    altered = heat.dataset.copy(deep=True)
    altered[heat.variable] += 5
    for name in ("air_temperature", "simulated_water_temperature"):
        altered[name][heat.test] *= 3
    other = replace(heat, dataset=altered)
    assert other.scaler == heat.scaler
    for series in ("drivers", "intermediates"):
        ours, theirs = (getattr(problem, series)[heat.train] for problem in (heat, other))
        assert np.array_equal(ours, theirs)


def test_bad_input_is_named(heat):
    with pytest.raises(HydrolibError, match="4 whole water years"):
        replace(heat, train_years=3)
    with pytest.raises(HydrolibError, match="simulated_discharge"):
        replace(heat, dataset=heat.dataset.drop_vars("simulated_discharge"))
    with pytest.raises(HydrolibError, match="no segment nowhere"):
        heat.labels(Labels(without=("nowhere",)), 0)
    with pytest.raises(HydrolibError, match="too few"):
        heat.labels(Labels(without=tuple(heat.dataset["node"].values)), 0)
    gappy = heat.dataset.assign(precipitation=heat.dataset["precipitation"].shift(time=1))
    with pytest.raises(HydrolibError, match="gaps in precipitation"):
        _ = replace(heat, dataset=gappy).drivers
