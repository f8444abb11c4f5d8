"""A seeded river simulator: weather, then snow and soil, then routing with known travel times."""

from hydrolib.simulate.network import random_network
from hydrolib.simulate.river import simulate_river

__all__ = ["random_network", "simulate_river"]
