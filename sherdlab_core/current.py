"""A page's present values: what counts of all that was said, with what follows from it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from sherdlab_core.deriving import Edits, Settler, plate_of
from sherdlab_core.edits import HOME_PAGE, Edit, latest_of, values_of
from sherdlab_core.parallel import in_parallel
from sherdlab_core.profiles import NO_SECTION, Profile
from sherdlab_core.records import Drawing, Statement, Verdict
from sherdlab_core.workspace import Workspace

# Typed in the editor to steer other columns, and no columns themselves.
STEERING = ("figure", "page_scale")
# Worked out for each export. A table may give a drawing a citation of its own.
CITATION = "citation"
MIRRORED = "mirrored"
_SHOWN = "edits_shown"


def folded(name: str) -> str:
    """The form in which two spellings of a column's name are equal."""
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_") or name


def column_for(field: str) -> str:
    """A user's own Citation fills our column: no table could be read that had both."""
    return field.casefold() if field.casefold() in (CITATION, MIRRORED) else field


def note_edits_shown(workspace: Workspace) -> None:
    """The editor is being sent the cells as they are now. Whoever submits them so has not typed them."""
    workspace.remember(_SHOWN, sorted({*(workspace.setting(_SHOWN) or ()), workspace.last_edit()}))


def _retyped(workspace: Workspace, verdict: Verdict, edits: Sequence[Edit]) -> Iterator[tuple[str, str]]:
    """The cells that were edited on the home page, and to which an expert has since given a new value in the editor."""
    at_home = [edit for edit in latest_of(edits).values() if edit.file == HOME_PAGE]
    if not (at_home and verdict.accepted and verdict.statement.made_at):
        return
    if not workspace.team.is_expert(verdict.statement.author):
        return
    history, marks = workspace.history(verdict.page), workspace.setting(_SHOWN) or ()
    shown = [latest_of(edit for edit in edits if edit.sequence <= mark) for mark in marks]

    def value_in(said: Statement, edit: Edit) -> str | None:
        drawing = next((drawing for drawing in said.drawings if drawing.id == edit.drawing_id), None)
        return (cells_of(drawing, said) | drawing.classes).get(edit.column) if drawing else None

    for edit in at_home:
        made_at = datetime.fromisoformat(edit.made_at).replace(tzinfo=UTC).isoformat(timespec="microseconds")
        known = {value_in(said, edit) for said in history if said.kind == "prediction" or said.made_at < made_at}
        known |= {then[edit.cell].value for then in shown if edit.cell in then}
        if value_in(verdict.statement, edit) not in {None, edit.value, *known}:
            yield edit.cell


def standing(workspace: Workspace, verdict: Verdict, edits: Sequence[Edit]) -> Edits:
    """What holds of the page's `edits`."""
    retyped = set(_retyped(workspace, verdict, edits))
    return values_of(edit for edit in edits if edit.cell not in retyped)


def settler_of(workspace: Workspace, verdict: Verdict, profile: Profile) -> Settler:
    return Settler(verdict.page, verdict.predictions, profile, lambda: workspace.pixels(verdict.page))


def settled(workspace: Workspace, verdicts: Iterable[Verdict], profile: Profile) -> Iterator[Verdict]:
    edits = workspace.edits_by_page()

    def settle(verdict: Verdict) -> Verdict:
        values = standing(workspace, verdict, edits.get(verdict.page.id, ()))
        return replace(verdict, statement=settler_of(workspace, verdict, profile).settled(verdict.statement, values))

    return in_parallel(settle, verdicts)


def is_worked_on(verdict: Verdict, edits: Sequence[Edit]) -> bool:
    """Whether the page is accepted, or has been corrected on the home page. `edits` are the page's."""
    return verdict.accepted or any(edit.file == HOME_PAGE for edit in edits)


def cells_of(drawing: Drawing, statement: Statement) -> dict[str, str]:
    """The part of a drawing's row that people may change. Empty cells are absent."""
    classes = {name: value for name, value in drawing.classes.items() if value != NO_SECTION}
    cells = {**statement.fields, **drawing.fields, **classes, "plate": plate_of(drawing, statement)}
    return {column_for(name): value for name, value in cells.items() if value and name not in STEERING}


def as_people_have_it(workspace: Workspace, profile: Profile) -> list[Verdict]:
    """The accepted pages, with the classes that people have given or mended, and none that are only the model's."""
    edits, names, verdicts = workspace.edits_by_page(), {group.name for group in profile.classes}, []
    for verdict in workspace.judgement(only_submitted=True).accepted:
        values, drawings = standing(workspace, verdict, edits.get(verdict.page.id, ())), []
        for drawing in verdict.statement.drawings:
            mended = {name: value for name, value in values.get(str(drawing.id), {}).items() if name in names}
            classes = {name: value for name, value in (drawing.classes | mended).items() if value}
            drawings.append(replace(drawing, classes=classes))
        verdicts.append(replace(verdict, statement=replace(verdict.statement, drawings=tuple(drawings))))
    return verdicts
