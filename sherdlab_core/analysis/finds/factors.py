"""Multiple factor analysis, by prince, scaled as FactoMineR scales it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import prince

from sherdlab_core.analysis.finds.points import Column, Positions
from sherdlab_core.errors import SherdlabError

DIMENSIONS = 5
NONE, POSITION = "(none)", "(position)"
_FEWEST, _SAMPLE = 30, 50_000


@dataclass(frozen=True, slots=True)
class Factors:
    eigenvalues: Column
    """All that are above zero."""
    group_contributions: pd.DataFrame
    """Percentages on the first five dimensions, which are numbered from 1."""
    contributions: pd.DataFrame
    """Likewise, by group and by each number column or value in it."""
    coordinates: pd.DataFrame
    """Of the rows."""
    positions: pd.DataFrame
    """Of each value, the mean of its rows. Of a number column, its correlation with the dimension."""

    @property
    def percent(self) -> Column:
        return np.asarray(100 * self.eigenvalues / self.eigenvalues.sum())


def mfa(table: pd.DataFrame, groups: Mapping[str, Sequence[str]]) -> Factors:
    """Each group names columns that are all numbers, which are standardised, or all text.

    Missing text is a value of its own. Columns that do not vary are passed over.
    """
    columns: dict[str, pd.Series[Any]] = {}
    coded: dict[str, list[str]] = {}
    terms: dict[str, tuple[str, str]] = {}
    for group, names in groups.items():
        if absent := [name for name in names if name not in table]:
            raise SherdlabError(f"The group {group!r} names the column {absent[0]!r}, which the table lacks.")
        are_numbers = {pd.api.types.is_numeric_dtype(table[name]) for name in names}
        if len(are_numbers) > 1 or (True in are_numbers and table[list(names)].isna().any(axis=None)):
            raise SherdlabError(f"The group {group!r} must be all text, or all numbers with none missing.")
        for name in names:
            column = table[name] if True in are_numbers else table[name].astype("string").fillna("").replace("", NONE)
            if column.nunique() < 2:
                continue
            # prince joins the names of columns and values into one string, so it is given codes that cannot clash.
            code = f"c{len(columns)}"
            coded.setdefault(group, []).append(code)
            if True in are_numbers:
                columns[code], terms[code] = table[name] - table[name].mean(), (group, name)
            else:
                columns[code], prefix = column.astype(str), f"{name}: " if len(names) > 1 else ""
                terms |= {f"{code}__{value}": (group, prefix + value) for value in column.unique()}
    if not coded:
        raise SherdlabError("No column of these groups varies, so there is nothing to factor.")
    frame = pd.DataFrame(columns)
    fitted = prince.MFA(n_components=min(len(terms), len(frame)), engine="scipy").fit(frame, groups=coded)
    eigenvalues = fitted.eigenvalues_[fitted.eigenvalues_ > 1e-10]
    dimensions = pd.RangeIndex(1, min(DIMENSIONS, len(eigenvalues)) + 1, name="dimension")
    rows = (fitted.svd_.U * fitted.svd_.s)[:, : len(dimensions)]  # its row_coordinates fails on a single group
    rows = rows * np.where((rows**3).sum(axis=0) < 0, -1, 1)  # the sign is free; this fixes it on every machine
    coordinates = pd.DataFrame(rows, table.index, dimensions)
    positions = {}
    for code, values in columns.items():
        if code in terms:
            positions[code] = coordinates.corrwith(values).to_numpy()
        else:
            means = coordinates.groupby(values.to_numpy()).mean()
            positions |= {f"{code}__{value}": mean.to_numpy() for value, mean in means.iterrows()}
    codes = [code for _, code in fitted.column_contributions_.index]
    index = pd.MultiIndex.from_tuples([terms[code] for code in codes], names=["group", "value"])
    shares = pd.DataFrame(100 * fitted.column_contributions_.to_numpy()[:, : len(dimensions)], index, dimensions)
    placed = pd.DataFrame([positions[code] for code in codes], index, dimensions)
    return Factors(eigenvalues, shares.groupby("group", sort=False).sum(), shares, coordinates, placed)


def factors_of(points: Positions, attributes: pd.DataFrame, random: np.random.Generator) -> Factors | None:
    """The coordinates are one group, and each attribute is another. `None` for few finds, or no attribute."""
    if len(points) < _FEWEST or not (attributes.nunique() > 1).any():
        return None
    axes = ["(x)", "(y)", "(z)"]
    table = attributes.join(pd.DataFrame(points, attributes.index, axes))
    if len(table) > _SAMPLE:
        table = table.sample(_SAMPLE, random_state=random)
    return mfa(table, {POSITION: axes, **{name: [name] for name in attributes.columns}})
