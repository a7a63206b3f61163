"""Joins a sherdlab catalogue to the finds, by inventory number."""

from pathlib import Path

import pandas as pd

from converters.finds.names import columns_for
from converters.finds.sheet import Sheet
from sherdlab_core.errors import SherdlabError
from sherdlab_core.profiles import COLUMNS, FURTHER_COLUMNS

PREFIX = "catalogue_"
_OF_THE_FIND = ("id", "description", "type", "rim_diameter_cm", "height_cm", "width_cm")


def _keys(sheet: Sheet, column: str) -> "pd.Series[str]":
    return pd.Series(sheet.values(column), dtype=str).str.casefold().str.replace(" ", "").str.lstrip("0")


def join_catalogue(finds: Sheet, inventory: str | None, file: Path, notes: list[str]) -> None:
    """Adds the catalogue's columns. Where several drawings have one number, only what they agree on is taken."""
    if inventory is None:
        raise SherdlabError(f"No column of {finds.name} looks like an inventory number. Name it with --inventory.")

    def key_columns(columns: list[str]) -> list[str]:
        return [*columns_for("inventory", columns), *(c for c in columns if c.casefold() == inventory.casefold())]

    catalogue = Sheet(file, lambda row: bool(key_columns(row)), "an inventory number")
    ours = _keys(finds, inventory)
    matches = {
        key: int((ours.isin(_keys(catalogue, key)) & (ours != "")).sum()) for key in key_columns(catalogue.columns)
    }
    key = next((key for key, count in matches.items() if count), None)
    if key is None:
        raise SherdlabError(
            f"No {inventory} of {finds.name} is in {file.name} under {' or '.join(matches)}. Check --inventory."
        )
    columns = [c for c in catalogue.columns if c in _OF_THE_FIND or c not in (*COLUMNS, *FURTHER_COLUMNS, key)]
    theirs = _keys(catalogue, key)
    by_key = catalogue.cells[columns][theirs != ""].groupby(theirs)
    agreed = by_key.first().where(by_key.nunique() == 1, "").add_prefix(PREFIX)
    joined = agreed.reindex(ours, fill_value="").reset_index(drop=True)
    joined = joined.drop(columns=finds.columns, errors="ignore")
    finds.cells, finds.written = finds.cells.join(joined), finds.written.join(joined)
    notes.append(
        f"{matches[key]:,} rows were joined by {inventory} (--inventory) to the {key} of {file.name}. "
        f"{(~theirs.isin(ours) | (theirs == '')).sum():,} of its drawings match no find."
    )
