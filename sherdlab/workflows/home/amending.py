"""Corrections that are made in the gallery and the table. They are stored as a spreadsheet's are."""

import unicodedata
from collections.abc import Iterable, Sequence

from exporters.entries import Entry
from sherdlab.workflows.home.ledger import OWN_COLUMNS, Ledger
from sherdlab_core.current import STEERING, folded
from sherdlab_core.edits import HOME_PAGE, UNDONE, latest_of
from sherdlab_core.errors import SherdlabError
from sherdlab_core.merging import LONGEST_CELL, Change, value_of
from sherdlab_core.profiles import NO_SECTION
from sherdlab_core.workspace import Workspace

_LONGEST_NAME = 60
Cell = tuple[str, str, str | None]
"""A drawing's id, a column and a value. For a class, `None` stands for the other one: it flips, mirrors or retypes."""


def _entry(ledger: Ledger, drawing_id: str) -> Entry:
    if drawing_id not in ledger.entries:
        raise SherdlabError("One of these drawings has been deleted meanwhile. Reload the page.")
    return ledger.entries[drawing_id]


def _other(ledger: Ledger, column: str, held: str) -> str:
    group = next((group for group in ledger.choices.profile.classes if group.name == column), None)
    if not group or not (values := [value for value in group.values if value != NO_SECTION]):
        raise SherdlabError(f"{column} has no other value to change to. Type one.")
    # A drawing whose class is unknown is shown as if it had the first.
    return values[(values.index(held) + 1 if held in values else 1) % len(values)]


def _change(ledger: Ledger, drawing_id: str, column: str, typed: str | None) -> Change:
    entry = _entry(ledger, drawing_id)
    if column not in ledger.editable:
        raise SherdlabError(f"There is no column {column!r} that can be changed.")
    held = entry.cells.get(column, "")
    text = _other(ledger, column, held) if typed is None else unicodedata.normalize("NFC", typed).strip()
    if len(text) > LONGEST_CELL:
        raise SherdlabError(f"Shorten the text to {LONGEST_CELL:,} characters, which is what a spreadsheet holds.")
    try:
        return Change(
            drawing_id, column, held, value_of(text, column, entry.verdict.page.sheet, ledger.choices.profile)
        )
    except ValueError as error:
        raise SherdlabError(f"Not saved: {error}.") from error


def amend(workspace: Workspace, ledger: Ledger, cells: Iterable[Cell]) -> list[Change]:
    """All are stored, or none. Returns those that differ from what the cell held."""
    wanted = {cell[:2]: _change(ledger, *cell) for cell in cells}
    changes = [change for change in wanted.values() if change.before != change.after]
    workspace.record_edits([(change.id, change.column, change.after) for change in changes], HOME_PAGE)
    return changes


def undo(workspace: Workspace, ledger: Ledger, changes: Sequence[Change]) -> None:
    """Takes back what `amend` returned. The cells then follow the model, the editor and each other as before."""
    for change in changes:
        last = latest_of(ledger.leaf_of(_entry(ledger, change.id)).edits).get((change.id, change.column))
        if not last or (last.file, last.value) != (HOME_PAGE, change.after):
            raise SherdlabError("That cannot be undone, since it has been changed again elsewhere.")
    cells = {(change.id, change.column): change.before for change in changes}
    workspace.record_edits([(*cell, before) for cell, before in cells.items()], UNDONE)


def add_column(workspace: Workspace, ledger: Ledger, name: str) -> None:
    """It is exported once it holds a value."""
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not any(map(str.isalnum, name)) or len(name) > _LONGEST_NAME:
        raise SherdlabError(f"Give the column a name of at most {_LONGEST_NAME} characters, such as Fabric.")
    if taken := [known for known in (*ledger.columns, *STEERING) if folded(known) == folded(name)]:
        raise SherdlabError(f"The name {taken[0]} is taken. Choose another.")
    workspace.remember(OWN_COLUMNS, [*(workspace.setting(OWN_COLUMNS) or ()), name])
