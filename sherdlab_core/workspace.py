"""A workspace: one SQLite file that keeps all that was ever said, and the page images."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import TypeAdapter

from sherdlab_core.arrays import Pixels
from sherdlab_core.edits import HOME_PAGE, Edit, page_id_of, values_of, without_undone
from sherdlab_core.errors import SherdlabError
from sherdlab_core.files import decoded, encoded, write_atomically
from sherdlab_core.identity import Known, identify
from sherdlab_core.records import Drawing, Page, Sheet, Statement
from sherdlab_core.review.history import latest_prediction, latest_revisions
from sherdlab_core.review.verdicts import Judgement, Team, judged

T = TypeVar("T")
FORMAT_VERSION = 2
DATABASE = "workspace.sqlite"
INSIDE_EXPORT = ".sherdlab"
# What leads to each format from the one before. A new workspace takes all the steps.
_FORMATS = {
    1: """
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE sheets (
    id TEXT PRIMARY KEY, source_id TEXT NOT NULL, source_name TEXT NOT NULL, number INTEGER NOT NULL,
    width_px INTEGER NOT NULL, height_px INTEGER NOT NULL, dpi REAL);
CREATE TABLE pages (
    id TEXT PRIMARY KEY, sheet_id TEXT NOT NULL REFERENCES sheets, half TEXT NOT NULL,
    left_px INTEGER NOT NULL, width_px INTEGER NOT NULL,
    in_use INTEGER NOT NULL DEFAULT 1, under_review INTEGER NOT NULL DEFAULT 0);
CREATE INDEX pages_of_sheet ON pages (sheet_id);
CREATE TABLE statements (
    sequence INTEGER PRIMARY KEY, page_id TEXT NOT NULL REFERENCES pages, body TEXT NOT NULL);
CREATE INDEX statements_of_page ON statements (page_id);
CREATE TABLE regions (
    page_id TEXT NOT NULL REFERENCES pages, name TEXT NOT NULL, drawing_id TEXT NOT NULL,
    PRIMARY KEY (page_id, name));
CREATE TABLE uploads (image_url TEXT PRIMARY KEY, page_id TEXT NOT NULL REFERENCES pages);
CREATE TABLE notes (name TEXT PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE edits (
    sequence INTEGER PRIMARY KEY, drawing_id TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL,
    file TEXT NOT NULL, made_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP);
CREATE TABLE exported (drawing_id TEXT NOT NULL, row TEXT NOT NULL, PRIMARY KEY (drawing_id, row));
""",
    2: """
ALTER TABLE pages ADD COLUMN turns INTEGER NOT NULL DEFAULT 0;
CREATE INDEX IF NOT EXISTS sheets_of_source ON sheets (source_id);
""",
}
_PAGES = """
SELECT source_id, source_name, number, sheets.width_px, height_px, dpi, half, left_px, pages.width_px, turns
FROM pages JOIN sheets ON sheets.id = sheet_id WHERE in_use AND {} ORDER BY source_name, source_id, number, half
"""


_coders: dict[type, TypeAdapter[Any]] = {}


def _coder(kind: type[T]) -> TypeAdapter[T]:
    return _coders[kind] if kind in _coders else _coders.setdefault(kind, TypeAdapter(kind))


def _migrate(database: sqlite3.Connection) -> None:
    """In one transaction, and once also if two commands open the workspace together."""
    database.execute("BEGIN IMMEDIATE")
    for version in range(database.execute("PRAGMA user_version").fetchone()[0] + 1, FORMAT_VERSION + 1):
        for step in (*_FORMATS[version].split(";"), f"PRAGMA user_version = {version}"):
            database.execute(step)


def part_of(pixels: Pixels, page: Page) -> Pixels:
    """`pixels` are those of its whole sheet."""
    part = pixels[:, page.left_px : page.left_px + page.cut_width_px]
    return np.ascontiguousarray(np.rot90(part, page.turns)) if page.turns else part


def images_of(pages: Sequence[Page], pixels: Pixels) -> dict[str, bytes]:
    """PNGs of a sheet's pages by id, and of the sheet itself if it is split."""
    whole = {pages[0].sheet.id: encoded(pixels)} if pages[0].half else {}
    return whole | {page.id: encoded(part_of(pixels, page)) for page in pages}


def _on_a_disk(folder: Path) -> Path:
    if folder.as_posix().lower().startswith("s3:/"):
        raise SherdlabError("A workspace is a database, and cannot lie in a bucket. Give a folder on this machine.")
    return folder


class Workspace:
    """Safe to share between threads and processes: each call has a connection of its own."""

    def __init__(self, folder: Path, *, create: bool = False, memory_bytes: int = 0) -> None:
        """`memory_bytes` is the room for pages that `keep_at_hand` is given."""
        self._at_hand: dict[Page | Sheet, Pixels] = {}
        self._room_bytes = memory_bytes
        if (folder / INSIDE_EXPORT / DATABASE).exists():
            folder /= INSIDE_EXPORT
        self.folder = _on_a_disk(folder).resolve()
        self.page_images = self.folder / "images" / "pages"
        if not create and not (folder / DATABASE).exists():
            raise SherdlabError(f"There is no workspace in {folder}. Give the folder that annotate or run made.")
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._connection() as database:
            version = database.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT_VERSION:
                raise SherdlabError(
                    f"The workspace {folder} has format {version}, and this sherdlab reads up to {FORMAT_VERSION}. "
                    "Install a newer sherdlab."
                )
            if version < FORMAT_VERSION:
                _migrate(database)
        self.page_images.mkdir(parents=True, exist_ok=True)

    @classmethod
    def existing(cls, folder: Path) -> "Workspace | None":
        files = (_on_a_disk(folder) / DATABASE, folder / INSIDE_EXPORT / DATABASE)
        return cls(folder) if any(file.exists() for file in files) else None

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.folder / DATABASE, timeout=60)) as database, database:
                yield database
        except sqlite3.DatabaseError as error:
            raise SherdlabError(f"The workspace's database {self.folder / DATABASE} failed: {error}") from error

    def _query(self, sql: str, *values: object) -> list[Any]:
        with self._connection() as database:
            return database.execute(sql, values).fetchall()

    def setting(self, name: str) -> Any:
        rows = self._query("SELECT value FROM settings WHERE name = ?", name)
        return json.loads(rows[0][0]) if rows else None

    def settings(self, prefix: str) -> dict[str, Any]:
        """By the rest of their names."""
        rows = self._query("SELECT name, value FROM settings WHERE name GLOB ? ORDER BY name", f"{prefix}*")
        return {name.removeprefix(prefix): json.loads(value) for name, value in rows}

    def remember(self, name: str, value: object) -> None:
        self.remember_all({name: value})

    def remember_all(self, settings: Mapping[str, object]) -> None:
        with self._connection() as database:
            rows = [(name, json.dumps(value)) for name, value in settings.items()]
            database.executemany("INSERT OR REPLACE INTO settings VALUES (?, ?)", rows)

    def note(self, name: str, kind: type[T]) -> T | None:
        """Notes keep the results of slow work. Unlike statements, they can be made again."""
        rows = self._query("SELECT body FROM notes WHERE name = ?", name)
        return _coder(kind).validate_json(rows[0][0]) if rows else None

    def notes(self, prefix: str, kind: type[T]) -> dict[str, T]:
        rows = self._query("SELECT name, body FROM notes WHERE name GLOB ?", f"{prefix}*")
        return {name: _coder(kind).validate_json(body) for name, body in rows}

    def has_note(self, name: str) -> bool:
        return bool(self._query("SELECT 1 FROM notes WHERE name = ?", name))

    def note_names(self, prefix: str) -> list[str]:
        return [name for (name,) in self._query("SELECT name FROM notes WHERE name GLOB ?", f"{prefix}*")]

    def note_count(self, prefix: str) -> int:
        return int(self._query("SELECT count(*) FROM notes WHERE name GLOB ?", f"{prefix}*")[0][0])

    def drop_note(self, name: str) -> None:
        self._query("DELETE FROM notes WHERE name = ?", name)

    def keep_notes(self, notes: Mapping[str, object]) -> None:
        rows = [(name, _coder(type(note)).dump_json(note).decode()) for name, note in notes.items()]
        with self._connection() as database:
            database.executemany("INSERT OR REPLACE INTO notes VALUES (?, ?)", rows)

    def _edits(self) -> list[Edit]:
        return without_undone(Edit(*row) for row in self._query("SELECT * FROM edits ORDER BY sequence"))

    def edits(self) -> dict[str, dict[str, str]]:
        """The latest value that a table has given to each cell, by drawing id and column."""
        return values_of(self._edits())

    def edits_by_page(self) -> dict[str, list[Edit]]:
        """All of them, oldest first."""
        edits: dict[str, list[Edit]] = {}
        for edit in self._edits():
            edits.setdefault(page_id_of(edit.drawing_id), []).append(edit)
        return edits

    def last_edit(self) -> int:
        """Grows with every edit."""
        return int(self._query("SELECT max(sequence) FROM edits")[0][0] or 0)

    def record_edits(self, cells: Sequence[tuple[str, str, str]], file: str) -> None:
        """Each cell is a drawing id, a column and a value. All are stored, or none."""
        with self._connection() as database:
            rows = [(*cell, file) for cell in cells]
            database.executemany(
                "INSERT INTO edits VALUES (NULL, ?, ?, ?, ?, strftime('%Y-%m-%d %H:%M:%f', 'now'))", rows
            )

    def exported(self) -> dict[str, list[dict[str, str]]]:
        """Every form in which each drawing's row has been exported, and so may come back in a table."""
        rows: dict[str, list[dict[str, str]]] = {}
        for drawing_id, row in self._query("SELECT drawing_id, row FROM exported ORDER BY rowid"):
            rows.setdefault(drawing_id, []).append(json.loads(row))
        return rows

    def record_exported(self, rows: Mapping[str, Mapping[str, str]]) -> None:
        with self._connection() as database:
            coded = [(drawing_id, json.dumps(row)) for drawing_id, row in rows.items()]
            database.executemany("INSERT OR REPLACE INTO exported VALUES (?, ?)", coded)

    def _pages(self, condition: str, *values: object) -> list[Page]:
        return [Page(Sheet(*row[:6]), *row[6:]) for row in self._query(_PAGES.format(condition), *values)]

    def pages(self) -> list[Page]:
        return self._pages("1")

    def page(self, page_id: str) -> Page | None:
        return next(iter(self._pages("pages.id = ?", page_id)), None)

    def pages_of(self, sheet_id: str) -> list[Page]:
        return self._pages("sheet_id = ?", sheet_id)

    def pages_in(self, source_id: str) -> list[Page]:
        return self._pages("source_id = ?", source_id)

    def image_path(self, image: Page | Sheet) -> Path:
        return self.page_images / f"{image.id}.png"

    def has_images(self, pages: Sequence[Page]) -> bool:
        return all(self.image_path(page).exists() and self.image_path(page.sheet).exists() for page in pages)

    def image_of(self, image: Page | Sheet) -> bytes:
        path = self.image_path(image)
        if not path.exists():
            raise SherdlabError(f"The page image {path} is missing. Give its file to annotate or run again.")
        return path.read_bytes()

    def sheet_image(self, page: Page) -> bytes:
        """The page's whole sheet, as a viewer shows it."""
        if page.turns and not page.half:
            return encoded(np.rot90(self.pixels(page), -page.turns))
        return self.image_of(page.sheet)

    def pixels(self, image: Page | Sheet) -> Pixels:
        return self._at_hand[image] if image in self._at_hand else decoded(self.image_of(image))

    def keep_at_hand(self, pages: Sequence[Page], pixels: Pixels) -> None:
        if pixels.nbytes <= self._room_bytes:
            self._room_bytes -= pixels.nbytes
            self._at_hand |= {page: part_of(pixels, page) for page in pages}

    def store_pages(self, pages: Sequence[Page], pixels: Pixels) -> None:
        """Make these the pages of their sheet, whose image is `pixels`."""
        self.store_images(pages, images_of(pages, pixels))

    def store_images(self, pages: Sequence[Page], images: Mapping[str, bytes]) -> None:
        """The same, with what `images_of` has made."""
        sheet = pages[0].sheet
        shown: list[Page | Sheet] = [sheet, *(page for page in pages if page.half)]
        for image in shown:
            write_atomically(self.image_path(image), images[image.id])
        with self._connection() as database:
            database.execute("INSERT OR IGNORE INTO sheets VALUES (?, ?, ?, ?, ?, ?, ?)", (sheet.id, *astuple(sheet)))
            database.execute("UPDATE pages SET in_use = 0 WHERE sheet_id = ?", (sheet.id,))
            database.executemany(
                "INSERT INTO pages (id, sheet_id, half, left_px, width_px, turns) VALUES (?, ?, ?, ?, ?, ?) "
                "ON CONFLICT (id) DO UPDATE SET in_use = 1, turns = excluded.turns",
                [(page.id, sheet.id, page.half, page.left_px, page.cut_width_px, page.turns) for page in pages],
            )

    def go_back_to(self, pages: Sequence[Page], source_ids: Sequence[str]) -> None:
        """Leave these sources with the `pages` that they had, and those on which people may have worked since."""
        self._query(
            "UPDATE pages SET in_use = id IN (SELECT value FROM json_each(?)) WHERE NOT under_review AND sheet_id IN "
            "(SELECT id FROM sheets WHERE source_id IN (SELECT value FROM json_each(?)))",
            json.dumps([page.id for page in pages]),
            json.dumps(source_ids),
        )

    def rename_source(self, source_id: str, name: str) -> None:
        self._query("UPDATE sheets SET source_name = ?1 WHERE source_id = ?2 AND source_name != ?1", name, source_id)

    def mark_under_review(self, pages: Sequence[Page]) -> None:
        with self._connection() as database:
            database.executemany("UPDATE pages SET under_review = 1 WHERE id = ?", [(page.id,) for page in pages])

    def is_under_review(self, sheet_id: str) -> bool:
        """Whether people may have worked on the sheet's pages as they are cut now."""
        return bool(self._query("SELECT 1 FROM pages WHERE sheet_id = ? AND under_review", sheet_id))

    def link_upload(self, image_url: str, page: Page) -> None:
        """Note the page that an image added in Label Studio became."""
        self._query("INSERT OR REPLACE INTO uploads VALUES (?, ?)", image_url, page.id)

    def uploaded_as(self, image_url: str) -> str | None:
        return next((row[0] for row in self._query("SELECT page_id FROM uploads WHERE image_url = ?", image_url)), None)

    @staticmethod
    def _history(database: sqlite3.Connection, page: Page) -> list[Statement]:
        rows = database.execute("SELECT body FROM statements WHERE page_id = ? ORDER BY sequence", (page.id,))
        return [_coder(Statement).validate_json(body) for (body,) in rows]

    def history(self, page: Page) -> list[Statement]:
        with self._connection() as database:
            return self._history(database, page)

    def revision(self) -> int:
        """Grows whenever anybody says anything about a page."""
        return int(self._query("SELECT max(sequence) FROM statements")[0][0] or 0)

    def judgement_stamp(self) -> str:
        """Changes whenever `judgement` may, and is far quicker."""
        spoken_of = self._query(
            "SELECT pages.id, source_name FROM pages JOIN sheets ON sheets.id = sheet_id "
            "WHERE in_use AND pages.id IN (SELECT page_id FROM statements) ORDER BY pages.id"
        )
        state = (self.revision(), spoken_of, self.setting("model_version"), self.team)
        return hashlib.sha256(repr(state).encode()).hexdigest()[:16]

    def has_annotators(self) -> bool:
        """Whether it holds work that is signed with the number of a Label Studio's user."""
        return bool(
            self._query("SELECT 1 FROM statements WHERE json_extract(body, '$.author') GLOB ? LIMIT 1", "annotator-*")
        )

    def prediction(self, page: Page, model_version: str) -> Statement | None:
        return latest_prediction(self.history(page), model_version)

    @property
    def team(self) -> Team:
        return Team(self.setting("overlap") or 1, tuple(self.setting("experts") or ()), self.setting("members") or {})

    def judgement(self) -> Judgement:
        """Of all pages at once, since a person's weight on one comes from the others."""
        return judged(((page, self.history(page)) for page in self.pages()), self.setting("model_version"), self.team)

    @staticmethod
    def _corrected_but_lost(
        database: sqlite3.Connection, page: Page, history: Sequence[Statement], prediction: Statement
    ) -> tuple[Drawing, ...]:
        """A drawing that a person has corrected on the home page stays, though a new model does not find it."""
        rows = database.execute("SELECT * FROM edits WHERE drawing_id GLOB ? ORDER BY sequence", (f"{page.id}-*",))
        corrected = {edit.drawing_id for edit in without_undone(Edit(*row) for row in rows) if edit.file == HOME_PAGE}
        lost = corrected - {drawing.id for drawing in prediction.drawings}
        proposed = {drawing.id: drawing for said in history if said.kind == "prediction" for drawing in said.drawings}
        return tuple(drawing for drawing in proposed.values() if drawing.id in lost)

    def record(self, page: Page, statement: Statement) -> Statement:
        """Add a statement and give its drawings their ids. One that is known, or outdated, changes nothing."""
        with self._connection() as database:
            database.execute("BEGIN IMMEDIATE")
            history = self._history(database, page)
            if statement.kind != "prediction":
                database.execute("UPDATE pages SET under_review = 1 WHERE id = ? AND NOT under_review", (page.id,))
            known = Known(
                {drawing.id: drawing.outline for said in history for drawing in said.drawings if drawing.id},
                dict(database.execute("SELECT name, drawing_id FROM regions WHERE page_id = ?", (page.id,))),
            )
            identified = identify(page.id, statement.drawings, known)
            named = replace(statement, drawings=identified)
            if statement.kind == "prediction":
                named = replace(
                    named, drawings=named.drawings + self._corrected_but_lost(database, page, history, named)
                )
            if named == latest_prediction(history, named.author):
                return named
            for said in latest_revisions(history):
                if said.key == named.key and (said == named or said.made_at > named.made_at):
                    return said
            renamed = zip(statement.drawings, identified, strict=True)
            database.executemany(
                "INSERT OR REPLACE INTO regions VALUES (?, ?, ?)",
                [(page.id, given.id, kept.id) for given, kept in renamed if given.id and given.id != kept.id],
            )
            database.execute(
                "INSERT INTO statements (page_id, body) VALUES (?, ?)",
                (page.id, _coder(Statement).dump_json(named).decode()),
            )
        return named
