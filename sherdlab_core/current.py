"""A page's present values: what counts of all that was said, with what follows from it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from sherdlab_core.deriving import Settler, plate_of
from sherdlab_core.parallel import in_parallel
from sherdlab_core.profiles import NO_SECTION, Profile
from sherdlab_core.records import Drawing, Statement, Verdict
from sherdlab_core.workspace import Workspace

# Typed in the editor to steer other columns, and no columns themselves.
STEERING = ("figure", "page_scale")
# Worked out for each export. A table may give a drawing a citation of its own.
CITATION = "citation"
MIRRORED = "mirrored"


def folded(name: str) -> str:
    """The form in which two spellings of a column's name are equal."""
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_") or name


def column_for(field: str) -> str:
    """A user's own Citation fills our column: no table could be read that had both."""
    return field.casefold() if field.casefold() in (CITATION, MIRRORED) else field


def settled(workspace: Workspace, verdicts: Iterable[Verdict], profile: Profile) -> Iterator[Verdict]:
    edits = workspace.edits()

    def settle(verdict: Verdict) -> Verdict:
        settler = Settler(verdict.page, verdict.predictions, profile, lambda: workspace.pixels(verdict.page))
        return replace(verdict, statement=settler.settled(verdict.statement, edits))

    return in_parallel(settle, verdicts)


def cells_of(drawing: Drawing, statement: Statement) -> dict[str, str]:
    """The part of a drawing's row that people may change. Empty cells are absent."""
    classes = {name: value for name, value in drawing.classes.items() if value != NO_SECTION}
    cells = {**statement.fields, **drawing.fields, **classes, "plate": plate_of(drawing, statement)}
    return {column_for(name): value for name, value in cells.items() if value and name not in STEERING}
