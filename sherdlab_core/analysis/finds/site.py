"""The finds that are analysed, each with its place in the excavation."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sherdlab_core.analysis.finds.points import METRES, Column, Positions
from sherdlab_core.analysis.finds.sectors import NO_SECTOR, Sectors

NO_UNIT = "(no unit)"
OTHER = "(other)"
"""The rare values of an attribute that has very many."""


def parts(values: Column) -> dict[str, Column]:
    """The finds of each value, with `2` before `10`. An empty value makes no part."""
    found = pd.Series(values).groupby(values).indices

    def natural(name: str) -> tuple[bool, str]:
        return name == NO_UNIT, re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.casefold())

    return {name: np.asarray(found[name]) for name in sorted(map(str, found), key=natural) if name}


@dataclass(frozen=True, slots=True)
class Site:
    rows: Column
    """Each find's row in the table, from 0."""
    names: Column
    points: Positions
    recorded: Positions
    """NaN for a find that is known only by its sector, and the middle for one that is known by ranges."""
    ranges: Positions
    length_unit: str
    is_stray: Column
    sector: Column
    sectors: Sectors
    unit: Column
    level: Column
    category: Column
    attributes: pd.DataFrame
    """Text, which is empty where a value is missing or does not apply."""

    @property
    def is_sieved(self) -> Column:
        return np.asarray(np.isnan(self.recorded).any(axis=1) | self.ranges.any(axis=1))

    def placed_again(self, random: np.random.Generator) -> Positions:
        points: Positions = self.recorded + random.uniform(-0.5, 0.5, self.ranges.shape) * self.ranges
        lost = np.isnan(points).any(axis=1)
        points[lost] = self.sectors.places_in(self.sector[lost], random)
        return points

    def unit_table(self) -> pd.DataFrame:
        """Finds, volume and density. A grid's cell is shared out among the units of the finds in it."""
        boxes_m3 = self.sectors.sizes.prod(axis=1) * METRES[self.length_unit] ** 3
        is_housed = self.sector != NO_SECTOR
        if self.sectors.units is None:
            owners, shares_m3 = self.unit, (boxes_m3 / np.bincount(self.sector))[self.sector]
        else:
            owners, shares_m3 = self.sectors.units, boxes_m3
        rows = []
        for name in parts(np.concatenate([self.unit, owners])):
            here, volume_m3 = self.unit == name, shares_m3[owners == name].sum()
            is_known = volume_m3 > 0 and np.ptp(self.points[:, 2]) > 0
            rows.append(
                {
                    "unit": name,
                    "level": ", ".join(parts(self.level[here])),
                    "finds": here.sum(),
                    "sieved": (here & self.is_sieved).sum(),
                    "volume_m3": volume_m3 if is_known else np.nan,
                    "finds_per_m3": (here & is_housed).sum() / volume_m3 if is_known else np.nan,
                }
            )
        return pd.DataFrame(rows)
