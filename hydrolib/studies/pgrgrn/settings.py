"""The chapter's sizes at each profile, its names, and its margins."""

from dataclasses import dataclass

from hydrolib.training.member import Recipe

TEMPERATURE, FLOW = "water_temperature", "discharge"
PROCESS, PRETRAINED, FULL = "Process model", "PGRGrN-ptr", "PGRGrN-ptr,ctr"
METHODS = ("ANN", "RNN", "RNN-ptr", "RGrN", PRETRAINED, FULL)
TRIO = ("RNN", "RGrN", FULL)  # the paper's choice for its smaller tables
SHARES = (0.001, 0.02, 1.0)
FEW = 0.02  # the share of labels in the paper's Figures 5 and 7
FLOW_CLASSES = ("low", "medium-low", "medium-high", "high")

# All were fixed before the first run.
ROBUST_MARGIN = 5.0  # percent of RMSE
CELL_MARGIN = 10.0  # percent of an RMSE in the paper's tables, on its own data
EMULATION_MARGIN = 0.9  # the NSE at which a model "matches" the simulation
BUDGET_MARGIN = 1.0  # percent of RMSE; no verdict if the shortened budget surely costs more


def row(method: str, share: float, *variant: str) -> str:
    """The name of some runs in a summary."""
    return ", ".join([method, f"{100 * share:g}%", *variant])


@dataclass(frozen=True)
class Settings:
    """The defaults are the `paper` profile.

    Tables I and II take the paper's `epochs` at its `learning_rate`. The other experiments take
    `shortening` times fewer, at falling rates that add up to the same total.
    """

    seeds: tuple[int, ...] = (0, 1, 2, 3, 4)  # the first one chooses γ and λ
    hidden: int = 20
    train_years: int = 24
    test_years: int = 12
    epochs: tuple[int, int] = (200, 300)  # for temperature and for flow
    learning_rate: float = 5e-4
    shortening: int = 1
    # The paper gives no budget for these two.
    pretraining: Recipe = Recipe(7200, 1, 5e-3, 0, check_every=36, decay=True)
    local: Recipe = Recipe(2400, 12, 2e-2, 0, check_every=12, decay=True)
    gammas: tuple[float, ...] = (0.001, 0.01, 0.1, 1.0)
    lambdas: tuple[float, ...] = (0.001, 0.01, 0.1, 1.0)
    paces: tuple[float, ...] = (0.01, 0.03, 0.1, 0.3, 1.0)  # factors on the rate, for one control
    delays: tuple[int, ...] = (1, 2, 3, 4, 5)
    held_out: int = 5
    simulated_segments: int = 42

    @property
    def work(self) -> float:
        """Roughly in proportion to the time that training takes."""
        return (
            len(self.seeds) * self.hidden * self.train_years * self.epochs[0] / self.shortening**0.5
        )


PROFILES = {
    "quick": Settings(
        seeds=(0, 1),
        hidden=4,
        train_years=2,
        test_years=2,
        epochs=(2, 4),
        learning_rate=3e-2,
        shortening=2,
        pretraining=Recipe(6, 1, 1e-1, 0, check_every=2, decay=True),
        local=Recipe(4, 2, 1e-1, 0, check_every=2, decay=True),
        gammas=(0.01, 0.1),
        lambdas=(0.1, 1.0),
        paces=(0.3, 1.0),
        delays=(1, 2),
        held_out=2,
        simulated_segments=8,
    ),
    "cpu": Settings(
        seeds=(0, 1, 2),
        shortening=5,
        pretraining=Recipe(1440, 1, 1e-2, 0, check_every=36, decay=True),
        local=Recipe(360, 12, 3e-2, 0, check_every=12, decay=True),
    ),
    "paper": Settings(),
}
