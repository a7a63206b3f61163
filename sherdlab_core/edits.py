"""Values that were given to single cells, in a spreadsheet or on the home page."""

from collections.abc import Iterable
from dataclasses import dataclass

# In the place of a table's file name, which never holds a slash.
HOME_PAGE, UNDONE = "/home page", "/undone"


@dataclass(frozen=True, slots=True)
class Edit:
    sequence: int
    drawing_id: str
    column: str
    value: str
    file: str
    made_at: str
    """In UTC."""

    @property
    def cell(self) -> tuple[str, str]:
        return self.drawing_id, self.column


def page_id_of(drawing_id: str) -> str:
    return drawing_id.rpartition("-")[0]


def without_undone(edits: Iterable[Edit]) -> list[Edit]:
    """Undoing takes back a cell's last edit, as if it had never been made. Oldest first."""
    of_cell: dict[tuple[str, str], list[Edit]] = {}
    for edit in edits:
        earlier = of_cell.setdefault(edit.cell, [])
        if edit.file == UNDONE:
            del earlier[-1:]
        else:
            earlier.append(edit)
    return sorted((edit for kept in of_cell.values() for edit in kept), key=lambda edit: edit.sequence)


def latest_of(edits: Iterable[Edit]) -> dict[tuple[str, str], Edit]:
    return {edit.cell: edit for edit in edits}


def values_of(edits: Iterable[Edit]) -> dict[str, dict[str, str]]:
    """The latest, by drawing id and column."""
    values: dict[str, dict[str, str]] = {}
    for edit in edits:
        values.setdefault(edit.drawing_id, {})[edit.column] = edit.value
    return values
