"""The excavation as a stack of boxes."""

from dataclasses import dataclass, field
from itertools import count

import numpy as np
from scipy.spatial import KDTree

from sherdlab_core.analysis.finds.points import Column, Positions

NO_SECTOR = -1
_FINDS_A_SECTOR = 4


@dataclass(frozen=True, slots=True)
class Sectors:
    names: Column
    centres: Positions
    sizes: Positions
    units: Column | None = None
    """`None` for a regular grid, whose cells have no unit of their own."""
    axes: Positions = field(default_factory=lambda: np.eye(3))
    """The directions of the boxes' edges, as rows."""

    def places_in(self, sector: Column, random: np.random.Generator) -> Positions:
        offsets = random.uniform(-0.5, 0.5, (len(sector), 3)) * self.sizes[sector]
        return np.asarray(self.centres[sector] + offsets @ self.axes)

    def holding(self, points: Positions) -> Column:
        """The sector round each point. Where a square was dug whole in one spit, its box is just a wider one."""
        found = np.full(len(points), NO_SECTOR)
        turned, centres = points @ self.axes.T, self.centres @ self.axes.T
        stacks, stack_of = np.unique(np.c_[centres[:, :2], self.sizes[:, 0]].round(6), axis=0, return_inverse=True)
        above = KDTree(turned[:, :2]).query_ball_point(stacks[:, :2], stacks[:, 2] * 0.5001, p=np.inf)
        for stack, finds in enumerate(above):
            boxes = np.flatnonzero(stack_of == stack)
            outside = np.abs(turned[finds, 2:] - centres[boxes, 2]) - self.sizes[boxes, 2] / 2
            inside = outside.min(axis=1) < 1e-9
            found[np.array(finds, int)[inside]] = boxes[outside.argmin(axis=1)[inside]]
        return found


def regular_grid(points: Positions, side: float, height: float) -> tuple[Sectors, Column]:
    """The cells that hold a find, and the cell of each find."""
    size = np.array([side, side, height])
    cells, cell_of = np.unique(np.floor((points / size).round(6)).astype(int), axis=0, return_inverse=True)
    names = np.array([f"{i}/{j}/{k}" for i, j, k in cells.tolist()])
    return Sectors(names, (cells + 0.5) * size, np.tile(size, (len(cells), 1))), cell_of


def fitting_cell_m(points_m: Positions) -> tuple[float, float]:
    """The smallest of 25 by 5 cm, 50 by 10 cm and so on at which most finds have company."""
    for side in (0.25 * 2**doublings for doublings in count()):
        cell_of = regular_grid(points_m, side, side / 5)[1]
        if np.median(np.bincount(cell_of)[cell_of]) >= _FINDS_A_SECTOR or side > np.ptp(points_m, axis=0).max():
            break
    return side, side / 5
