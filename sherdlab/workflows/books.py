"""The books of a workspace, and what a user says of each."""

from fnmatch import fnmatchcase
from os import fspath
from pathlib import Path
from typing import Unpack

from converters.sources import source_id, source_name
from sherdlab.workflows.choices import Choices, Location
from sherdlab_core.books import Book, Particulars, books_in, keep_particulars
from sherdlab_core.errors import SherdlabError
from sherdlab_core.workspace import Workspace


def _one_line(text: str | None, name: str, most_letters: int) -> str | None:
    if text and len(text) > most_letters:
        raise SherdlabError(f"Shorten the {name} to {most_letters} characters.")
    return text and " ".join(text.split())


def checked(particulars: Particulars) -> Particulars:
    """Raises if one cannot be used."""
    if unknown := particulars.keys() - Particulars.__annotations__.keys():
        raise TypeError(f"There is no option {min(unknown)!r}.")
    prefix = particulars.get("prefix")
    return {
        "citation": _one_line(particulars.get("citation"), "citation", 200),
        "credit": _one_line(particulars.get("credit"), "credit", 1000),
        "plate_word": _one_line(particulars.get("plate_word"), "word for a plate", 20),
        "prefix": prefix and Choices.of(None).changed({}, prefix).prefix,
        "withheld": particulars.get("withheld"),
    }


def books(workspace: Location) -> list[Book]:
    """Every file that has pages in the workspace."""
    return list(books_in(Workspace(Path(workspace))).values())


def _named(known: dict[str, Book], book: str) -> list[str]:
    if Path(book).is_file():
        with Path(book).open("rb") as content:
            if (identity := source_id(content)) in known:
                return [identity]
    name = source_name(book).casefold()
    exact = [entry.id for entry in known.values() if name in (entry.id, entry.name.casefold())]
    if len(exact) > 1:
        raise SherdlabError(
            f"{len(exact)} files are called {book}. Give the path of one, or its id: {', '.join(exact)}."
        )
    return exact or [entry.id for entry in known.values() if fnmatchcase(entry.name.casefold(), name)]


def describe_book(workspace: Location, book: Location, **particulars: Unpack[Particulars]) -> list[Book]:
    """Remember a book's citation, credit, word for a plate or id prefix, or that deposits withhold its images.

    `book` is the file, its name, its id, or a pattern such as `scan_*.jpg`. Returns the files that it named.
    """
    opened, particulars = Workspace(Path(workspace)), checked(particulars)
    named = _named(books_in(opened), fspath(book))
    if not named:
        raise SherdlabError(f"The workspace has no file {book}. `sherdlab books` lists those that it has.")
    for identity in named:
        keep_particulars(opened, identity, particulars)
    return [entry for entry in books_in(opened).values() if entry.id in named]
