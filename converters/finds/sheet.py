"""A table's cells as values and as numbers, with every way of writing "not known" taken out."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from converters.tables import IsHeader, read_table
from sherdlab_core.analysis.finds.points import Column, Positions
from sherdlab_core.errors import SherdlabError

_MISSING = r"|#?n[/.]?a\.?|nan|null|n[/.]?d\.?|[-?.*]+|#[a-z/0]+[!?]|-9{4,}([.,][09]*)?"
_CODE = re.compile(r"-?9{2,}(\.9*0*)?|-?8{3,}(\.0)?|-?0\.0|-1\.0|-3276[78]\.0")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?P<group>[.,' ])\d{3}((?P=group)\d{3})*((?!(?P=group))[.,]\d+)?")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_LARGEST = 1e11


def _number(cell: str) -> float:
    """One point or comma is a decimal one."""
    cell = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")
    if not _NUMBER.fullmatch(cell):
        if not (grouped := _GROUPED.fullmatch(cell)):
            return np.nan
        cell = cell.replace(grouped["group"], "")
    return number if abs(number := float(cell.replace(",", "."))) < _LARGEST else np.nan


def _codes(numbers: Positions) -> Positions:
    """Which are codes like 999 or 0. As a grid can begin at 1000, such a number counts where it is at home."""
    suspects = [number for number in np.unique(numbers).tolist() if _CODE.fullmatch(str(number))]
    is_suspect, is_code = np.isin(numbers, suspects), np.zeros(numbers.shape, bool)
    for axis, column in enumerate(numbers.T):
        others = column[~is_suspect[:, axis] & np.isfinite(column)]
        if len(others) < 5:
            continue
        (low, high), commonest = np.quantile(others, [0.01, 0.99]), np.unique(others, return_counts=True)[1].max()
        for suspect in suspects:
            here, is_small = column == suspect, abs(suspect) <= 1
            is_far = max(low - suspect, suspect - high) > (high - low) * (3 if is_small else 0.5)
            is_far &= not (is_small and max(abs(low), abs(high)) < 10)
            is_code[:, axis] |= here & (is_far or (not is_small and here.sum() > 2 * commonest + 2))
    is_threefold = is_suspect[:, 0] & (numbers == numbers[:, :1]).all(axis=1) & (numbers.shape[1] > 1)
    # One find may well lie at 0, 0, 0, if the others lie round it.
    rest = numbers[~is_threefold & np.isfinite(numbers).all(axis=1)]
    is_amid = len(rest) > 0 and ((rest.min(axis=0) <= 0) & (rest.max(axis=0) >= 0)).all()
    if not (is_amid and is_threefold.sum() == 1 and not numbers[is_threefold].any()):
        is_code[is_threefold] = True
    return is_code


class Sheet:
    def __init__(self, file: Path, is_header: IsHeader, wanted: str, missing: Iterable[str] = ()) -> None:
        rows = read_table(file, is_header, wanted, every_column=True)
        self.name = file.name
        self.places = np.array([row.place for row in rows])
        self.cells = pd.DataFrame([row.cells for row in rows]).fillna("")
        self.written = pd.DataFrame([row.written for row in rows]).fillna("")
        self._missing = re.compile("|".join([_MISSING, *(re.escape(code.strip()) for code in missing)]), re.IGNORECASE)
        self._missing_numbers = [_number(code.strip()) for code in missing]

    @property
    def columns(self) -> list[str]:
        return list(self.cells.columns)

    def _is_missing(self, cell: str) -> bool:
        return bool(self._missing.fullmatch(cell)) or _number(cell) in self._missing_numbers

    def values(self, column: str | None) -> Column:
        """Empty where missing. Values that differ only in case, spaces or a stop take their commonest spelling."""
        if column is None:
            return np.full(len(self.cells), "", object)
        commonest: dict[str, str] = {}
        spelt = {}
        for cell, _ in Counter(self.cells[column].tolist()).most_common():
            words = " ".join("".join(c if c.isprintable() else " " for c in cell).split())
            key = unicodedata.normalize("NFKC", words).casefold().rstrip(".")
            is_missing = self._is_missing(cell) or _number(cell) == -999
            spelt[cell] = "" if is_missing else commonest.setdefault(key, words)
        return self.cells[column].map(spelt).to_numpy(object)

    def numbers(self, column: str) -> tuple[Column, Column]:
        """The numbers, with NaN for the rest, and which cells hold something that is neither a number nor missing."""
        cell_of, cells = pd.factorize(self.cells[column])
        is_missing = np.array([self._is_missing(cell) for cell in cells])
        numbers = np.where(is_missing, np.nan, [_number(cell) for cell in cells])
        return numbers[cell_of], (np.isnan(numbers) & ~is_missing)[cell_of]

    def coordinates(self, columns: Sequence[str]) -> tuple[Positions, Positions]:
        """As `numbers`, for several columns of lengths."""
        numbers, is_unreadable = (np.column_stack(each) for each in zip(*map(self.numbers, columns), strict=True))
        for column, found in zip(columns, numbers.T, strict=True):
            self._refuse_doubtful_marks(column, found)
        return np.where(_codes(numbers), np.nan, numbers), is_unreadable

    def _refuse_doubtful_marks(self, column: str, numbers: Column) -> None:
        """Beside 987, is 1,234 a little more, or very much less?"""
        cells = self.cells[column][np.isfinite(numbers)]
        is_marked, is_doubtful = cells.str.contains("[.,]"), cells.str.fullmatch(r"-?[1-9]\d?[.,]\d{3}")
        whole = np.abs(numbers[cells.index[~is_marked]])
        if is_doubtful.any() and is_doubtful.equals(is_marked) and len(set(whole[(whole >= 100) & (whole < 999)])) > 2:
            first = cells.index[is_doubtful][0]
            raise SherdlabError(
                f"{cells[first]!r} in {self.places[first]} of {self.name} may be thousands or a decimal. "
                f"Save the column {column} without thousands separators."
            )
