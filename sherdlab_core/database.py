"""A workspace's SQLite file: its formats, and the settings and notes in it."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import TypeAdapter

from sherdlab_core.errors import SherdlabError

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

_coders: dict[type, TypeAdapter[Any]] = {}


def coder(kind: type[T]) -> TypeAdapter[T]:
    return _coders[kind] if kind in _coders else _coders.setdefault(kind, TypeAdapter(kind))


def _migrate(database: sqlite3.Connection) -> None:
    """In one transaction, and once also if two commands open the workspace together."""
    database.execute("BEGIN IMMEDIATE")
    for version in range(database.execute("PRAGMA user_version").fetchone()[0] + 1, FORMAT_VERSION + 1):
        for step in (*_FORMATS[version].split(";"), f"PRAGMA user_version = {version}"):
            database.execute(step)


def _on_a_disk(folder: Path) -> Path:
    if folder.as_posix().lower().startswith("s3:/"):
        raise SherdlabError("A workspace is a database, and cannot lie in a bucket. Give a folder on this machine.")
    return folder


class Database:
    """Safe to share between threads and processes: each call has a connection of its own."""

    def __init__(self, folder: Path, *, create: bool = False) -> None:
        if (folder / INSIDE_EXPORT / DATABASE).exists():
            folder /= INSIDE_EXPORT
        self.folder = _on_a_disk(folder).resolve()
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

    @classmethod
    def existing(cls, folder: Path) -> Self | None:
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
        return coder(kind).validate_json(rows[0][0]) if rows else None

    def notes(self, prefix: str, kind: type[T]) -> dict[str, T]:
        rows = self._query("SELECT name, body FROM notes WHERE name GLOB ?", f"{prefix}*")
        return {name: coder(kind).validate_json(body) for name, body in rows}

    def has_note(self, name: str) -> bool:
        return bool(self._query("SELECT 1 FROM notes WHERE name = ?", name))

    def note_names(self, prefix: str) -> list[str]:
        return [name for (name,) in self._query("SELECT name FROM notes WHERE name GLOB ?", f"{prefix}*")]

    def note_count(self, prefix: str) -> int:
        return int(self._query("SELECT count(*) FROM notes WHERE name GLOB ?", f"{prefix}*")[0][0])

    def drop_note(self, name: str) -> None:
        self._query("DELETE FROM notes WHERE name = ?", name)

    def keep_notes(self, notes: Mapping[str, object]) -> None:
        rows = [(name, coder(type(note)).dump_json(note).decode()) for name, note in notes.items()]
        with self._connection() as database:
            database.executemany("INSERT OR REPLACE INTO notes VALUES (?, ?)", rows)
