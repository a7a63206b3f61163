"""Cells on the map. All coordinates are metres east and north, whatever the unit of the DTM's CRS."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from sherdlab_core.arrays import Pixels
from sherdlab_core.terrain.relief import CellSize

Bounds = tuple[float, float, float, float]
"""West, south, east, north."""
# Coordinates in a file's header are rounded.
_SLACK_CELLS = 1e-3


@dataclass(frozen=True, slots=True)
class Grid:
    west: float
    north: float
    width: int
    height: int
    cell_m: CellSize = (1, 1)

    @classmethod
    def over(cls, bounds: Bounds, cell_m: CellSize = (1, 1)) -> Self:
        west, south, east, north = bounds
        sides = ((east - west) / cell_m[0], (north - south) / cell_m[1])
        width, height = (max(1, math.ceil(side - _SLACK_CELLS)) for side in sides)
        return cls(west, north, width, height, cell_m)

    @property
    def bounds(self) -> Bounds:
        return self.west, self.north - self.height * self.cell_m[1], self.west + self.width * self.cell_m[0], self.north

    @property
    def shape(self) -> BaseGeometry:
        return shapely.box(*self.bounds)

    def part(self, column: int, row: int, width: int, height: int) -> Self:
        west, north = self.west + column * self.cell_m[0], self.north - row * self.cell_m[1]
        return replace(self, west=west, north=north, width=width, height=height)

    def cells_of(self, part: "Grid") -> tuple[slice, slice]:
        """Rows and columns."""
        column, row = round((part.west - self.west) / self.cell_m[0]), round((self.north - part.north) / self.cell_m[1])
        return slice(row, row + part.height), slice(column, column + part.width)

    def grown(self, cells: int, within: "Grid") -> "Grid":
        rows, columns = within.cells_of(self)
        left, top = max(0, columns.start - cells), max(0, rows.start - cells)
        right, bottom = min(within.width, columns.stop + cells), min(within.height, rows.stop + cells)
        return within.part(left, top, right - left, bottom - top)

    def steps_over(self, areas: list[Bounds], step: int) -> list[tuple[int, int]]:
        """The first row and column of each square of `step` cells that meets an area. They may lie outside."""

        def starts(near: float, far: float, cell_m: float) -> range:
            first, last = (near / cell_m + _SLACK_CELLS) // step, (far / cell_m - _SLACK_CELLS) // step
            return range(int(first) * step, int(last) * step + 1, step)

        return sorted(
            {
                (row, column)
                for west, south, east, north in areas
                for row in starts(self.north - north, self.north - south, self.cell_m[1])
                for column in starts(west - self.west, east - self.west, self.cell_m[0])
            }
        )

    def windows(self, areas: list[Bounds], side: int) -> list["Grid"]:
        return [
            self.part(column, row, min(side, self.width - column), min(side, self.height - row))
            for row, column in self.steps_over(areas, side)
        ]

    def centres(self) -> tuple[Pixels, Pixels]:
        """A row of eastings and a column of northings."""
        east = self.west + (np.arange(self.width) + 0.5) * self.cell_m[0]
        return east, self.north - (np.arange(self.height)[:, None] + 0.5) * self.cell_m[1]

    def inside(self, shape: BaseGeometry) -> Pixels:
        shapely.prepare(shape)
        return np.asarray(shapely.contains_xy(shape, *self.centres()))

    def on_map(self, in_cells: BaseGeometry) -> BaseGeometry:
        return affinity.affine_transform(in_cells, [self.cell_m[0], 0, 0, -self.cell_m[1], self.west, self.north])

    def in_cells(self, on_map: BaseGeometry) -> BaseGeometry:
        across, down = self.cell_m
        return affinity.affine_transform(on_map, [1 / across, 0, 0, -1 / down, -self.west / across, self.north / down])
