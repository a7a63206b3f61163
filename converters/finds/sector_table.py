"""The table of sectors: square, sub-square, spit, top, bottom and unit."""

import math
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.linalg import orthogonal_procrustes

from converters.finds.names import column_for, columns_for, plain
from converters.finds.sheet import Sheet
from converters.finds.squares import square_indices
from sherdlab_core.analysis.finds.points import Column, Positions
from sherdlab_core.analysis.finds.sectors import NO_SECTOR, Sectors
from sherdlab_core.analysis.finds.site import NO_UNIT
from sherdlab_core.errors import SherdlabError

_KEY = ("square", "sub-square", "spit")
_FEWEST_TO_FIT = 10


def _keys(sheet: Sheet, columns: list[str | None]) -> Column:
    """`K 10`, `05` and `3.0` name what `k10`, `5` and `3` do."""
    cells = (pd.Series(sheet.values(column), dtype=str).str.upper() for column in columns if column)
    tidy = (each.str.replace(r"\.0+$|[ _-]|(?<![0-9.])0+(?=[0-9])", "", regex=True) for each in cells)
    return np.array(["/".join(key) if key[0] else "" for key in zip(*tidy, strict=True)], object)


@dataclass(frozen=True, slots=True)
class _Fit:
    centres: Positions
    turn: Positions
    misses: Column
    """How far each plotted find is from the middle of its sector, along the grid."""


def _fitted(nominal: Positions, sector: Column, plan: Positions) -> _Fit:
    """Moves, turns and mirrors the grid, so that the plotted finds lie in the sectors that they name."""
    named = nominal[sector]
    turn = orthogonal_procrustes(named - named.mean(axis=0), plan - plan.mean(axis=0))[0]
    if np.abs(turn - turn.round()).max() < math.sin(math.radians(1)):
        turn = turn.round()
    offsets = plan @ turn.T - named
    shift = np.quantile(offsets, [0.02, 0.98], axis=0).mean(axis=0)
    return _Fit((nominal + shift) @ turn, turn, np.abs(offsets - shift).max(axis=1))


class SectorTable:
    def __init__(self, file: Path, missing: list[str]) -> None:
        needed = ("square", "spit", "top")
        self._sheet = sheet = Sheet(
            file, lambda row: all(columns_for(role, row) for role in needed), ", ".join(needed), missing
        )
        self._key = [column_for(role, sheet.columns) for role in _KEY]
        self.names = _keys(sheet, self._key)
        self._refuse(self.names == "", "names no square")
        self._refuse(pd.Series(self.names).duplicated().to_numpy(), "names a sector for the second time")
        unit, level = (sheet.values(column_for(role, sheet.columns)) for role in ("unit", "level"))
        self.levels, unit = level, np.where(unit == "", level, unit)
        self.units = np.where(unit == "", NO_UNIT, unit)

    def _refuse(self, is_wrong: Column, cause: str) -> None:
        if is_wrong.any():
            raise SherdlabError(f"In {self._sheet.name}, {self._sheet.places[is_wrong][0]} {cause}. Correct it.")

    def named_by(self, finds: Sheet, square: str | None) -> tuple[Column, Column]:
        """The name of the sector that each find gives, if any, and its place in this table."""
        columns = [square, *(column_for(role, finds.columns) for role in _KEY[1:])]
        if any(ours and not theirs for ours, theirs in zip(self._key, columns, strict=True)):
            return finds.values(None), np.full(len(finds.cells), NO_SECTOR)
        keys = _keys(finds, [ours and theirs for ours, theirs in zip(self._key, columns, strict=True)])
        return keys, pd.Index(self.names).get_indexer(pd.Index(keys))

    def _heights(self) -> tuple[Column, Column]:
        """A spit with no bottom ends at the top of the next, and the last is as thick as most."""
        sheet = self._sheet
        columns = [column for role in ("top", "bottom") if (column := column_for(role, sheet.columns))]
        heights, is_unreadable = zip(*(sheet.coordinates([column]) for column in columns), strict=True)
        top = heights[0][:, 0]
        self._refuse(np.isnan(top) | np.any(is_unreadable, axis=(0, 2)), "has no number for a height")
        stack = [name.rpartition("/")[0] for name in self.names]
        spits = pd.DataFrame({"stack": stack, "spit": sheet.numbers(str(self._key[2]))[0], "top": top})
        following = spits.sort_values(["spit", "top"], ascending=[True, False]).groupby("stack")["top"].shift(-1)
        bottom = pd.Series(heights[1][:, 0] if len(heights) > 1 else np.nan, spits.index).fillna(following)
        bottom = bottom.fillna(spits["top"] + (bottom - top).median())
        self._refuse(bottom.isna().to_numpy(), "needs a bottom")
        return top, bottom.to_numpy()

    def _sub_squares(self) -> tuple[Positions, Column]:
        """From the middle of the square, in the order of reading, and the share of the square's side."""
        names = [name.split("/")[1] if self._key[1] else "" for name in self.names]
        order = {"": 0} | {key: at + 1 for at in range(25) for key in (str(at + 1), chr(65 + at))}
        order |= {"NW": 1, "NE": 2, "SW": 3, "SE": 4}
        self._refuse(np.array([name not in order for name in names]), "has a sub-square that is no number or letter")
        numbers = np.array([order[name] for name in names])
        across = max(math.ceil(math.sqrt(numbers.max())), 2)
        rows, columns = np.divmod(numbers - 1, across)
        return ((np.c_[columns, rows] + 0.5) / across - 0.5) * (numbers > 0)[:, None], np.where(numbers, 1 / across, 1)

    def _plan(self, side: float, sector: Column, plan: Positions, notes: list[str]) -> tuple[Positions, Positions]:
        sheet, (within, shares) = self._sheet, self._sub_squares()
        axes = [column for axis in "xy" if (column := column_for(axis, sheet.columns))]
        if len(axes) == 2:
            given = np.column_stack([sheet.numbers(column)[0] for column in axes])
            self._refuse(np.isnan(given).any(axis=1), "has no number for x or y")
            return given + ("min" in plain(axes[0])) * side * shares[:, None] / 2, np.eye(2)
        squares = square_indices(sheet.values(self._key[0]))
        self._refuse(np.isnan(squares[:, 0]), "has a square that is not named like K10, and no x and y")
        if not len(plan):
            notes.append("No find is plotted, so the letters of the squares run east and their numbers south.")
            return (squares + within) * side * [1, -1], np.eye(2)
        remedy = f"add to {sheet.name} the columns x and y, with the middle of each sector."
        is_named = sector != NO_SECTOR
        if is_named.sum() < _FEWEST_TO_FIT:
            raise SherdlabError(f"Too few plotted finds name their sector to place the squares. Name it, or {remedy}")
        sector, plan = sector[is_named], plan[is_named]
        numberings = (within[:, ::step] * signs for step in (1, -1) for signs in product((1, -1), repeat=2))
        fits = (_fitted((squares + each) * side, sector, plan) for each in numberings)
        fit = min(fits, key=lambda fit: round(float(fit.misses.mean()), 9))
        inside = (fit.misses <= 0.55 * side * shares[sector]).mean()
        if inside < 0.8:
            raise SherdlabError(
                f"At best {inside:.0%} of the plotted finds lie in the sector that they name. "
                f"Check --square-size, or {remedy}"
            )
        notes.append(
            f"The squares, of side {side:g} (--square-size), were laid where {inside:.0%} of the plotted finds "
            "lie in the sector that they name."
        )
        return fit.centres, fit.turn

    def laid_out(self, side: float, upwards: int, sector: Column, points: Positions, notes: list[str]) -> Sectors:
        """`points` are the plotted finds, and `sector` what they name. `upwards` is -1 if heights are depths."""
        (top, bottom), axes = self._heights(), np.eye(3)
        plan, axes[:2, :2] = self._plan(side, sector, points[:, :2], notes)
        sides = side * self._sub_squares()[1]
        centres, sizes = np.c_[plan, upwards * (top + bottom) / 2], np.c_[sides, sides, np.abs(top - bottom)]
        sectors = Sectors(self.names, centres, sizes, self.units, axes)
        if len(points) and (inside := (sectors.holding(points) != NO_SECTOR).mean()) < 0.5:
            raise SherdlabError(
                f"Only {inside:.0%} of the plotted finds lie in a sector of {self._sheet.name}. "
                "Give both tables the same datum and unit of length."
            )
        return sectors
