"""What a workspace remembers of each source file: how to cite it, and what may be done with its images."""

from dataclasses import dataclass, replace
from typing import Any, TypedDict

from sherdlab_core.workspace import Workspace


class Particulars(TypedDict, total=False):
    """What a user says of a book. One that is absent or `None` stays as it is, and empty text restores the default."""

    citation: str | None
    credit: str | None
    plate_word: str | None
    prefix: str | None
    withheld: bool | None


@dataclass(frozen=True, slots=True)
class Book:
    id: str
    """The start of the file's SHA-256, as in its drawings' ids."""
    name: str
    citation: str
    """The short form that stands under each drawing: `Rossi 2004`."""
    credit: str = ""
    """The full reference and the licence."""
    plate_word: str = "pl."
    prefix: str = ""
    """Takes the place of the workspace's in its drawings' ids."""
    withheld: bool = False
    """Whether a deposit leaves its images out."""


def imprint_key(source_id: str) -> str:
    """Names the note that holds the citation in a file's own metadata."""
    return f"imprint/{source_id}"


def particulars_of(workspace: Workspace, source_id: str) -> dict[str, Any]:
    return workspace.setting(f"book/{source_id}") or {}


def keep_particulars(workspace: Workspace, source_id: str, particulars: Particulars) -> None:
    said = {name: value for name, value in particulars.items() if value is not None}
    kept = {name: value for name, value in {**particulars_of(workspace, source_id), **said}.items() if value}
    workspace.remember(f"book/{source_id}", kept)


def books_in(workspace: Workspace) -> dict[str, Book]:
    """By id, in the order of their names."""
    names = {page.sheet.source_id: page.sheet.source_name for page in workspace.pages()}
    imprints, given = workspace.notes(imprint_key(""), str), workspace.settings("book/")
    books = (Book(source_id, name, imprints.get(imprint_key(source_id)) or name) for source_id, name in names.items())
    return {book.id: replace(book, **given.get(book.id, {})) for book in books}
