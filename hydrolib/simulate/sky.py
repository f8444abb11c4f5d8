"""Sunshine, cloud and humidity from the daily temperature range, where they were not measured."""

import numpy as np
import xarray as xr

SOLAR_CONSTANT = 1367.0  # W/m²
CLEAR_SKY = 0.75  # the share of the radiation above the atmosphere that a clear sky lets through


def saturation_pressure(temperature: np.ndarray) -> np.ndarray:
    """The vapour pressure of saturated air in kPa, at a temperature in °C (Tetens)."""
    return 0.6108 * np.exp(17.27 * temperature / (temperature + 237.3))


def extraterrestrial_radiation(day_of_year: np.ndarray, latitude: np.ndarray) -> np.ndarray:
    """The daily mean on a level surface above the atmosphere, in W/m²."""
    year, latitude = 2 * np.pi * day_of_year / 365, np.radians(latitude)
    declination = 0.409 * np.sin(year - 1.39)
    sunset = np.arccos(np.clip(-np.tan(latitude) * np.tan(declination), -1, 1))
    height = sunset * np.sin(latitude) * np.sin(declination)
    height += np.cos(latitude) * np.cos(declination) * np.sin(sunset)
    return SOLAR_CONSTANT / np.pi * (1 + 0.033 * np.cos(year)) * height


def with_sky(basin: xr.Dataset) -> xr.Dataset:
    """Add whichever of `solar_radiation`, `cloud_cover`, `humidity` and `shade` are missing.

    Radiation is Hargreaves', the dew point is the day's lowest temperature, and there is no shade.
    """
    if "temperature_range" not in basin:
        return basin
    air, swing = basin["air_temperature"].values, basin["temperature_range"].values.clip(min=0)
    let_through = np.minimum(0.16 * np.sqrt(swing), CLEAR_SKY)
    day = basin["time"].dt.dayofyear.values[:, None]
    sky = {
        "solar_radiation": let_through * extraterrestrial_radiation(day, basin["lat"].values),
        "cloud_cover": 1 - let_through / CLEAR_SKY,
        "humidity": saturation_pressure(air - swing / 2) / saturation_pressure(air),
        "shade": np.zeros_like(air),
    }
    return basin.assign({k: (("time", "node"), v) for k, v in sky.items() if k not in basin})
