"""Filters and sorts the catalogue's rows by any column."""

import operator
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from exporters.columns import AMOUNTS, column_called
from sherdlab_core.errors import SherdlabError
from sherdlab_core.reading.numbers import ROMAN, roman_value

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
Rank = tuple[tuple[bool, float, str], ...]
"""For each run of digits or of letters: whether it is text, its value, and its letters."""


def plainly(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def rank_of(column: str, cell: str) -> Rank:
    """Puts pit 9 before pit 10, plate IX before X, figure 2.9 before 2.10, and 2.10 cm before 2.9 cm."""
    if column in ("plate", "printed_page") and re.fullmatch(ROMAN, cell.upper()):
        cell = str(roman_value(cell))
    if column not in ("plate", "number") and re.fullmatch(r"[-+]?[0-9]*[.,]?[0-9]+", cell):
        return ((False, float(cell.replace(",", ".")), ""),)
    bare = "".join(sign for sign in unicodedata.normalize("NFKD", plainly(cell)) if not unicodedata.combining(sign))
    return tuple((bool(text), float(digits or 0), text) for digits, text in re.findall("([0-9]+)|([^0-9]+)", bare))


@dataclass(frozen=True, slots=True)
class Order:
    column: str
    descending: bool

    @classmethod
    def parse(cls, text: str, columns: Sequence[str]) -> Self:
        return cls(column_called(text.strip().removeprefix("-"), columns), text.strip().startswith("-"))

    def key(self, row: Mapping[str, str]) -> tuple[bool, Rank, str]:
        """For a sort that is reversed if `descending`. Empty cells come last either way."""
        cell = row.get(self.column, "")
        return bool(cell) == self.descending, rank_of(self.column, cell), plainly(cell)


@dataclass(frozen=True, slots=True)
class Filter:
    column: str
    sign: str
    values: tuple[str, ...]
    """Any one of them will do."""

    @classmethod
    def parse(cls, text: str, columns: Sequence[str]) -> Self:
        match = re.fullmatch(r"(.+?)(!=|!~|<=|>=|=|~|<|>)(.*)", text, re.DOTALL)
        if not match:
            raise SherdlabError(
                f"The filter {text!r} needs a column, one of = != ~ !~ < <= > >= and a value, as in type=ENT."
            )
        found = cls(column_called(match[1], columns), match[2], tuple(map(plainly, match[3].split("|"))))
        if found.sign in _COMPARISONS and not all(map(found._is_number, found.values)):
            raise SherdlabError(f"The filter {text!r} needs a number after {found.sign}.")
        return found

    def _is_number(self, text: str) -> bool:
        rank = rank_of(self.column, text)
        return bool(rank) and not rank[0][0]

    def _holds(self, cell: str, value: str) -> bool:
        if compare := _COMPARISONS.get(self.sign):
            return self._is_number(cell) and compare(rank_of(self.column, cell), rank_of(self.column, value))
        if self.sign.endswith("~"):
            return value in cell
        if self.column in ("plate", *AMOUNTS):
            return rank_of(self.column, cell) == rank_of(self.column, value)
        return cell == value

    def passes(self, row: Mapping[str, str]) -> bool:
        cell = plainly(row.get(self.column, ""))
        return any(self._holds(cell, value) for value in self.values) != self.sign.startswith("!")
