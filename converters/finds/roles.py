"""Which column of a table of finds says what."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from converters.finds.catalogue import PREFIX
from converters.finds.choices import NO_COLUMN, TableChoices
from converters.finds.names import column_called, columns_for, is_bookkeeping, plain
from converters.finds.sheet import Sheet
from converters.finds.squares import square_indices
from sherdlab_core.analysis.finds.points import Column
from sherdlab_core.analysis.finds.site import OTHER
from sherdlab_core.errors import SherdlabError

_MOST_ATTRIBUTES, _MOST_VALUES, _MOST_CLASSES = 20, 30, 12


@dataclass(frozen=True, slots=True)
class Roles:
    axes: list[str]
    """Two, for a table without heights."""
    unit: str | None
    level: str | None
    category: str | None
    square: str | None
    inventory: str | None


def _chosen(sheet: Sheet, role: str, name: str | None, candidates: list[str]) -> str | None:
    if name is None:
        return next((column for column in candidates if (sheet.values(column) != "").any()), None)
    return None if name.casefold() == NO_COLUMN else column_called(name, sheet.columns, f"--{role}")


def _axes(sheet: Sheet, choices: TableChoices) -> list[str]:
    def is_text(column: str) -> bool:
        numbers, is_unreadable = sheet.numbers(column)
        return bool(np.isfinite(numbers).sum() <= is_unreadable.sum())

    x, y, z = (
        _chosen(sheet, axis, name, sorted(columns_for(axis, sheet.columns), key=is_text))
        for axis, name in (("x", choices.x), ("y", choices.y), ("z", choices.z))
    )
    if not (x and y):
        if choices.sectors and not (x or y):
            return []  # every find was sieved
        raise SherdlabError(f"{sheet.name} has no numbers in a column for {'y' if x else 'x'}. Name it with --x, --y.")
    if z is None and choices.z is None:
        with_decimals = (c for c in sheet.columns if c not in (x, y) and (sheet.numbers(c)[0] % 1 > 0).mean() > 0.2)
        if maybe := ", ".join(with_decimals):
            raise SherdlabError(
                f"No column of {sheet.name} has a usual name for the height. Name it with --z (is it among "
                f"{maybe}?), or give --z {NO_COLUMN} to analyse the plan alone."
            )
    axes = [x, y, *([z] if z else [])]
    if len(set(axes)) < len(axes):
        raise SherdlabError(f"The coordinates need a column each, but they are {', '.join(axes)}. Give --x, --y, --z.")
    return axes


def _names_squares(sheet: Sheet, column: str) -> bool:
    """To American excavators a unit is a square. Layers seldom have so many letters and numbers."""
    cells = sheet.values(column)
    indices = square_indices(cells[cells != ""])
    named = indices[np.isfinite(indices[:, 0])]
    if plain(column) != "unit" or len(named) < 0.6 * len(indices) or not len(named):
        return False
    across, along = (len(np.unique(axis)) for axis in named.T)
    return min(across, along) > 1 and (across * along >= 16 or np.median(named[:, 1]) > 5)


def roles_in(sheet: Sheet, choices: TableChoices) -> Roles:
    axes = _axes(sheet, choices)
    free = [column for column in sheet.columns if column not in axes]
    squares = columns_for("square", free) or [c for c in columns_for("unit", free) if _names_squares(sheet, c)]
    units = [column for column in columns_for("unit", free) if column not in squares]
    # A column of levels with hundreds of values holds heights.
    levels = [column for column in columns_for("level", free) if sheet.cells[column].nunique() <= 100]
    kinds = [
        column for column in columns_for("category", free) if 2 * sheet.cells[column].nunique() <= len(sheet.cells)
    ]
    return Roles(
        axes,
        _chosen(sheet, "unit", choices.unit, units),
        _chosen(sheet, "level", choices.level, levels),
        _chosen(sheet, "category", choices.category, kinds),
        next(iter(squares), None),
        _chosen(sheet, "inventory", choices.inventory, columns_for("inventory", free)),
    )


def _is_measurement(sheet: Sheet, column: str, rows: Column) -> bool:
    numbers, is_text = (each[rows] for each in sheet.numbers(column))
    return bool(
        len(np.unique(numbers[np.isfinite(numbers)])) > _MOST_CLASSES and np.isfinite(numbers).sum() > is_text.sum()
    )


def _is_attribute(sheet: Sheet, column: str, rows: Column) -> bool:
    if is_bookkeeping(column.removeprefix(PREFIX)):
        return False
    values = sheet.values(column)[rows]
    kinds, filled = len(set(values) - {""}), (values != "").sum()
    return (
        0 < 3 * kinds <= filled and kinds <= 150 and len(set(values)) > 1 and not _is_measurement(sheet, column, rows)
    )


def _classes(sheet: Sheet, column: str, rows: Column) -> Column:
    if _is_measurement(sheet, column, rows):
        quarters = pd.qcut(pd.Series(sheet.numbers(column)[0][rows]), 4, duplicates="drop")
        return (
            quarters.cat.rename_categories(lambda q: f"up to {q.right:g}").astype("string").fillna("").to_numpy(object)
        )
    values = sheet.values(column)[rows]
    rare = pd.Series(values[values != ""]).value_counts().index[_MOST_VALUES:]
    return np.where(pd.Series(values).isin(rare), OTHER, values)


def attributes_in(sheet: Sheet, roles: Roles, choices: TableChoices, rows: Column, notes: list[str]) -> pd.DataFrame:
    columns = [column_called(name, sheet.columns, "--attribute") for name in choices.attributes]
    if len(columns) > _MOST_ATTRIBUTES:
        raise SherdlabError(f"Give at most {_MOST_ATTRIBUTES} attributes.")
    if not columns:
        taken = {*roles.axes, roles.unit, roles.level, roles.square, roles.inventory}
        columns = [column for column in sheet.columns if column not in taken and _is_attribute(sheet, column, rows)]
        columns = columns[:_MOST_ATTRIBUTES]
        notes.append(
            f"The attributes are {', '.join(columns)} (--attribute)."
            if columns
            else "No column looks like an attribute, so there are no factors or networks (--attribute)."
        )
    table = pd.DataFrame({column: _classes(sheet, column, rows) for column in columns}, range(len(rows)), dtype=object)
    if pooled := [column for column in columns if (table[column] == OTHER).any()]:
        notes.append(f"In {', '.join(pooled)}, all but the {_MOST_VALUES} commonest values count as {OTHER}.")
    if measured := [column for column in columns if _is_measurement(sheet, column, rows)]:
        notes.append(f"The numbers in {', '.join(measured)} are cut into quarters.")
    return table
