"""A table of finds as a site, with an account of every row and of all that was assumed."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from converters.finds.catalogue import join_catalogue
from converters.finds.choices import TableChoices
from converters.finds.names import columns_for, is_depth, stated_length_unit, upper_end_of
from converters.finds.roles import Roles, attributes_in, roles_in
from converters.finds.sector_table import SectorTable
from converters.finds.selection import Selection
from converters.finds.sheet import Sheet
from converters.finds.squares import square_indices, unit_within_squares
from sherdlab_core.analysis.finds.points import METRES, Column, Positions, distinct, extents, likely_length_unit, strays
from sherdlab_core.analysis.finds.sectors import NO_SECTOR, fitting_cell_m, regular_grid
from sherdlab_core.analysis.finds.site import NO_UNIT, Site
from sherdlab_core.errors import SherdlabError
from sherdlab_core.records import Skipped

_FEWEST = 3


@dataclass(frozen=True, slots=True)
class FindsTable:
    sheet: Sheet
    site: Site
    causes: Column
    """Why each row is left out. Empty for a find."""
    skipped: list[Skipped]
    """The rows that are left out for a mistake in them."""
    notes: list[str]

    def left_out(self) -> dict[str, int]:
        return {str(cause): n for cause, n in pd.Series(self.causes[self.causes != ""]).value_counts().items()}


class _Reading:
    def __init__(self, file: Path, choices: TableChoices) -> None:
        self.choices = choices
        self.notes: list[str] = []
        self.skipped: list[Skipped] = []
        wanted = "the coordinates, as x and y or easting and northing, or as you name them with --x and --y"
        self.sheet = sheet = Sheet(file, self._is_header, wanted, choices.missing)
        self.roles = roles_in(sheet, choices)
        if choices.catalogue:
            join_catalogue(sheet, self.roles.inventory, choices.catalogue, self.notes)
        self.selection = Selection(sheet, choices, self.roles.category)
        self.points = np.full((len(sheet.cells), 3), np.nan)
        self.ranges = np.zeros_like(self.points)
        self.upwards, self.length_unit = 1, choices.length_unit or "m"
        if self.roles.axes:
            self._read_points()
        elif not choices.length_unit:
            self.notes.append("No find has coordinates. The sectors' lengths are taken to be in m (--length-unit).")

    def _is_header(self, row: list[str]) -> bool:
        cells, given = {cell.casefold() for cell in row}, {"x": self.choices.x, "y": self.choices.y}
        axes = (columns_for(axis, row) or (name and name.casefold() in cells) for axis, name in given.items())
        return all(axes) or bool(self.choices.sectors and columns_for("spit", row))

    def _skip(self, rows: Column, cause: str, cells: Column) -> None:
        rows = rows & self.selection.is_in
        places = zip(self.sheet.places[rows], cells[rows], strict=True)
        self.skipped += [Skipped(str(place), f"{cause}: {cell!r}") for place, cell in places]
        self.selection.leave_out(rows, cause)

    @property
    def is_plotted(self) -> Column:
        return np.asarray(np.isfinite(self.points).all(axis=1) & self.selection.is_in)

    def _read_points(self) -> None:
        axes, notes = self.roles.axes, self.notes
        self.points[:, 2] = 0
        self.points[:, : len(axes)], is_unreadable = self.sheet.coordinates(axes)
        for column, rows in zip(axes, is_unreadable.T, strict=True):
            self._skip(rows, f"{column} is not a number", self.sheet.cells[column].to_numpy())
        notes.append(f"The coordinates are {', '.join(axes)} (--x, --y, --z){'' if axes[2:] else ', with no heights'}.")
        for axis, column in enumerate(axes):
            if upper := upper_end_of(column, self.sheet.columns):
                self.ranges[:, axis] = np.nan_to_num(self.sheet.coordinates([upper])[0][:, 0] - self.points[:, axis])
                notes.append(f"A find that has both {column} and {upper} counts as sieved, and lies between them.")
        self.points += self.ranges / 2
        if self.is_plotted.any():
            self._unify_axes()

    def _unify_axes(self) -> None:
        axes, notes = self.roles.axes, self.notes
        if is_depth(axes[-1]) and np.median(self.points[self.is_plotted, 2]) > 0:
            self.upwards = -1
            self.points[:, 2] *= -1
            notes.append(f"{axes[2]} is measured downwards, so heights are its negative.")
        stated = [stated_length_unit(column) for column in axes]
        squares = square_indices(self.sheet.values(self.roles.square))
        taped = unit_within_squares(self.points[self.is_plotted, :2], squares[self.is_plotted])
        known = self.choices.length_unit or next(filter(None, stated[:2]), taped)
        self.length_unit = known or likely_length_unit(self.points[self.is_plotted] * [1, 1, not any(stated)])
        for axis, unit in enumerate(stated):
            if unit and unit != self.length_unit:
                for lengths in (self.points, self.ranges):
                    lengths[:, axis] *= METRES[unit] / METRES[self.length_unit]
                notes.append(f"{axes[axis]} was turned from {unit} into {self.length_unit}.")
        if not known:
            self._refuse_mixed_units()
            notes.append(f"Lengths are taken to be in {self.length_unit}, to judge by their size (--length-unit).")
        if taped:
            self.points[:, :2] += (squares - np.nanmin(squares, axis=0)) / METRES[self.length_unit]
            notes.append(
                "x and y start afresh in each square, so they were added to the square's corner, in "
                f"{self.length_unit}, with the letters of {self.roles.square} rising along x and its numbers along y. "
                "If your grid runs otherwise, give columns of site coordinates."
            )

    def _refuse_mixed_units(self) -> None:
        *plan, height = extents(self.points[self.is_plotted])
        if 0 < 10 * max(plan) < height:
            z = self.roles.axes[2]
            raise SherdlabError(
                f"The finds span {height:g} in {z} but only {max(plan):g} in plan, as if in different units. Give each "
                "column its unit, as in 'z (cm)', and turn degrees into metres. If all is right, give --length-unit."
            )

    def _strata(self, column: str | None) -> Column:
        values = pd.Series(self.sheet.values(column), dtype=str)
        return values.mask(values.str.casefold().isin(["none", "unknown"]), "").to_numpy(object)

    def _note_roles(self, roles: Roles) -> None:
        if roles.unit and roles.level:
            self.notes.append(f"The column {roles.unit} gives the unit, and {roles.level} the level (--unit, --level).")
        elif either := roles.unit or roles.level:
            self.notes.append(f"The column {either} gives both the unit and the level (--unit, --level).")
        elif not self.choices.sectors:
            self.notes.append("No column gives a unit or a level (--unit, --level).")
        source = f"The column {roles.category}" if roles.category else "No column"
        self.notes.append(f"{source} gives the category (--category).")

    def _rows(self, is_placed: Column) -> Column:
        self.selection.leave_out(~is_placed, "no coordinates")
        if (count := self.selection.is_in.sum()) < _FEWEST:
            causes = pd.Series(self.selection.causes[~self.selection.is_in]).value_counts()
            why = "".join(f" Left out: {rows} for {cause}." for cause, rows in causes.head(4).items())
            raise SherdlabError(
                f"{self.sheet.name} gives {count} finds with a position, and {_FEWEST} are the fewest.{why} "
                "Check --x, --y, --z and the filters, or give --all-rows."
            )
        return np.flatnonzero(self.selection.is_in)

    def _cell(self, points: Positions) -> tuple[float, float]:
        metres = METRES[self.length_unit]
        side, height = self.choices.grid or (round(length / metres, 6) for length in fitting_cell_m(points * metres))
        self.notes.append(
            f"The sectors are the cells of a grid, {side:g} {self.length_unit} wide and {height:g} high "
            "(--grid, --sectors)."
        )
        return side, height

    def site(self, random: np.random.Generator) -> Site:
        sheet, roles, choices = self.sheet, self.roles, self.choices
        self._note_roles(roles)
        unit, level = self._strata(roles.unit), self._strata(roles.level)
        if choices.sectors:
            table = SectorTable(choices.sectors, list(choices.missing))
            named, sector = table.named_by(sheet, roles.square)
            self._skip(~self.is_plotted & (named != "") & (sector == NO_SECTOR), "its sector is not listed", named)
            plotted, side = self.is_plotted, choices.square_size or 1 / METRES[self.length_unit]
            sectors = table.laid_out(side, self.upwards, sector[plotted], self.points[plotted], self.notes)
            unnamed = plotted & (sector == NO_SECTOR)
            sector[unnamed] = sectors.holding(self.points[unnamed])
            unit = np.where(sector == NO_SECTOR, unit, np.where(table.units == NO_UNIT, "", table.units)[sector])
            unit = np.where(unit == "", self._strata(roles.unit), unit)
            level = np.where((level == "") & (sector != NO_SECTOR), table.levels[sector], level)
            rows = self._rows(plotted | (sector != NO_SECTOR))
            sector = sector[rows]
        else:
            rows = self._rows(self.is_plotted)
            sectors, sector = regular_grid(self.points[rows], *self._cell(self.points[rows]))
        unit, level = (ours[rows] if any(ours[rows]) else other[rows] for ours, other in ((unit, level), (level, unit)))
        site = Site(
            rows=rows,
            names=np.where(sheet.values(roles.inventory) == "", sheet.places, sheet.values(roles.inventory))[rows],
            points=self.points[rows],
            recorded=self.points[rows],
            ranges=self.ranges[rows],
            length_unit=self.length_unit,
            is_stray=np.zeros(len(rows), bool),
            sector=sector,
            sectors=sectors,
            unit=np.where(unit == "", NO_UNIT, unit),
            level=level,
            category=sheet.values(roles.category)[rows],
            attributes=attributes_in(sheet, roles, choices, rows, self.notes),
        )
        points = site.placed_again(random)
        return replace(site, points=points, is_stray=strays(points))


def _remarks(site: Site, sheet: Sheet) -> list[str]:
    far, twins = sheet.places[site.rows[site.is_stray]], len(site.points) - len(distinct(site.points))
    named = ", ".join([*far[:8], *["others"] * (len(far) > 8)])
    remarks = (
        (twins, "Finds at the very position of an earlier one: {:,}. Each counts."),
        (len(far), "Finds far from all the rest: {:,} ({}). The pictures, tendency and factors leave them out."),
        ((site.sector == NO_SECTOR).sum(), "Plotted finds in no sector: {:,}. Networks and densities leave them out."),
    )
    return [remark.format(count, named) for count, remark in remarks if count]


def read_finds(file: Path, choices: TableChoices, seed: int) -> FindsTable:
    reading = _Reading(file, choices)
    site = reading.site(np.random.default_rng(seed))
    notes = [*reading.notes, *_remarks(site, reading.sheet)]
    return FindsTable(reading.sheet, site, reading.selection.causes, reading.skipped, notes)
