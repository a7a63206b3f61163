"""What a user can say about a table of finds. All else is worked out, and then said back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sherdlab_core.analysis.finds.points import METRES
from sherdlab_core.errors import SherdlabError

NO_COLUMN = "none"


@dataclass(frozen=True, slots=True)
class TableChoices:
    x: str | None
    y: str | None
    z: str | None
    unit: str | None
    level: str | None
    category: str | None
    attributes: Sequence[str]
    keep: Sequence[str]
    drop: Sequence[str]
    all_rows: bool
    missing: Sequence[str]
    length_unit: str | None
    sectors: Path | None
    square_size: float | None
    grid: tuple[float, float] | None
    catalogue: Path | None
    inventory: str | None

    def __post_init__(self) -> None:
        if self.length_unit not in (None, *METRES):
            raise SherdlabError(f"--length-unit is m, cm or mm, not {self.length_unit!r}.")
        lengths = [*(self.grid or ()), *([] if self.square_size is None else [self.square_size])]
        if not all(1e-4 <= length < math.inf for length in lengths):
            raise SherdlabError("--grid and --square-size take lengths above 0, in the unit of the coordinates.")
        if self.grid and self.sectors:
            raise SherdlabError("Give either --sectors or --grid.")
