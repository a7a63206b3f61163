"""Which rows of a table are analysed, and why each of the others is not."""

import re

import numpy as np

from converters.finds.choices import TableChoices
from converters.finds.names import column_called, columns_for, is_no_find
from converters.finds.sheet import Sheet
from sherdlab_core.analysis.finds.points import Column
from sherdlab_core.errors import SherdlabError

_FILTER = re.compile(r"(?P<column>.+?)(?P<test><=|>=|[=<>])(?P<value>.*)")
_TOTAL = r"(grand |sub ?)?(totale?|sum|summe|somme|suma|mean|average):?"
_COMPARISONS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}


def _matching(sheet: Sheet, text: str, option: str) -> tuple[str, Column]:
    if not (parsed := _FILTER.fullmatch(text)):
        raise SherdlabError(f"{option} takes COLUMN=VALUE,VALUE or a comparison such as z>-2.5, not {text!r}.")
    column, value = column_called(parsed["column"], sheet.columns, option), parsed["value"].strip().casefold()
    if parsed["test"] != "=":
        try:
            return column, _COMPARISONS[parsed["test"]](sheet.numbers(column)[0], float(value.replace(",", ".")))
        except ValueError as error:
            raise SherdlabError(f"{option} {text} needs a number after {parsed['test']}.") from error
    cells = sheet.cells[column].str.casefold()
    known = set(cells)
    wanted = [value] if value in known else [each.strip() for each in value.split(",")]
    if unknown := [each for each in wanted if each not in known]:
        commonest = ", ".join(sheet.cells[column].value_counts().index[:12])
        raise SherdlabError(f"{option}: no row has {unknown[0]!r} in {column}. Its commonest values are {commonest}.")
    return column, cells.isin(wanted).to_numpy()


class Selection:
    def __init__(self, sheet: Sheet, choices: TableChoices, category: str | None) -> None:
        self.causes = sheet.values(None)
        """Empty for a row that is analysed."""
        self.leave_out(sheet.cells.iloc[:, 0].str.fullmatch(_TOTAL, case=False).to_numpy(), "a total")
        kept: dict[str, Column] = {}
        for text in choices.keep:
            column, matches = _matching(sheet, text, "--keep")
            if _FILTER.findall(text)[0][1] == "=":
                kept[column] = kept.get(column, False) | matches
            else:
                self.leave_out(~matches, f"not kept by --keep {text}")
        for column, matches in kept.items():
            self.leave_out(~matches, f"not kept by --keep on {column}")
        for text in choices.drop:
            self.leave_out(_matching(sheet, text, "--drop")[1], f"dropped by --drop {text}")
        kinds = dict.fromkeys([*([category] if category else []), *columns_for("category", sheet.columns)])
        for column in () if choices.all_rows else (column for column in kinds if column not in kept):
            values = sheet.values(column)
            for kind in filter(is_no_find, set(values)):
                self.leave_out(values == kind, f"survey point or sample ({column} is {kind})")

    def leave_out(self, rows: Column, cause: str) -> None:
        """The first cause stands."""
        self.causes[rows & self.is_in] = cause

    @property
    def is_in(self) -> Column:
        return np.asarray(self.causes == "")
