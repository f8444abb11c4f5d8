"""PRSOBG: the backbone with ghost nodes, a boundary refiner and a global physics refiner."""

from typing import Any, Literal

from torch import Tensor

from hydrolib.data.domain import Domain
from hydrolib.errors import HydrolibError
from hydrolib.models.open_boundary import refiners
from hydrolib.models.open_boundary.ghosts import Ghosts, Kind
from hydrolib.models.open_boundary.rollout import Layer, Update
from hydrolib.models.open_boundary.stgnn import STGNN

REFINERS = {  # for a river, and for a mesh
    "explicit": (refiners.RiverExplicit, refiners.MeshExplicit),
    "convexified": (refiners.RiverConvexified, refiners.MeshConvexified),
}


class PRSOBG(STGNN):
    """With `ghost=None` and `refiner=None` it is the backbone, weight for weight.

    `ghost="default"` is "upstream" on a river and "implicit" on a mesh. The paper does not say
    what becomes of a refined ghost, so every proxy is refined before it is used. The global refiner
    acts at each rollout step, on the GRU's state with that state's own ghosts. `physics` holds its
    starting values (`step`, `gravity`, `smoothing`) and its `iterations`.
    """

    def __init__(
        self,
        domain: Domain,
        lookback: int,
        horizon: int,
        ghost: Kind | Literal["default"] | None = "default",
        boundary_refiner: bool = True,
        refiner: Literal["explicit", "convexified"] | None = "convexified",
        physics: dict[str, Any] | None = None,
        proxy_width: int | None = None,
        proxy_depth: int = 2,
        **settings: Any,
    ) -> None:
        super().__init__(domain, lookback, horizon, **settings)
        if refiner and refiner not in REFINERS:
            raise HydrolibError(
                f"There is no refiner {refiner!r}; choose from {', '.join(REFINERS)}."
            )
        if ghost == "default":
            ghost = "implicit" if domain.is_mesh else "upstream"
        self.ghosts = self.refiner = None
        if ghost:
            proxy = proxy_width or self.hidden, proxy_depth
            self.ghosts = Ghosts(
                domain, ghost, self.hidden, self.coupling, boundary_refiner, *proxy
            )
            domain = self.ghosts.domain
        if refiner:
            kind = REFINERS[refiner][domain.is_mesh]
            self.refiner = kind(domain, self.hidden, self.coupling, **physics or {})

    def encoder(self) -> Layer:
        return self.ghosts.encoder(self.convolutions) if self.ghosts else super().encoder()

    def refinement(self) -> Update:
        if not self.refiner:
            return super().refinement()
        refine = self.refiner()
        if not self.ghosts or self.ghosts.kind == "implicit":  # no ghost is a node
            return refine
        inject = self.ghosts.injection()

        def with_ghosts(state: Tensor, previous: Tensor) -> Tensor:
            previous = inject(previous) if self.domain.is_mesh else previous  # a river's is unused
            return refine(inject(state), previous)[: len(state)]

        return with_ghosts
