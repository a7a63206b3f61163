"""Where the embedded Label Studio keeps its data: in a file in the workspace, or in PostgreSQL."""

import json
import os
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sherdlab_core.errors import SherdlabError

SETTING = "SHERDLAB_DATABASE_URL"
_ANNOTATIONS = "SELECT count(*), max(updated_at), sum(CASE WHEN ground_truth THEN id ELSE 0 END) FROM task_completion"


@dataclass(frozen=True)
class Sqlite:
    file: Path

    def settings(self) -> dict[str, str]:
        return {"DJANGO_DB": "sqlite", "DATABASE_NAME": str(self.file)}

    def rows(self, sql: str) -> list[Any]:
        """Empty until Label Studio's first start has made the table and its columns."""
        if not self.file.exists():
            return []
        try:
            with closing(sqlite3.connect(self.file, timeout=60)) as database:
                return database.execute(sql).fetchall()
        except sqlite3.DatabaseError as error:
            if str(error).startswith("no such "):
                return []
            raise SherdlabError(f"Label Studio's database {self.file} failed: {error}") from error


@dataclass(frozen=True)
class Postgres:
    url: str = field(repr=False)

    @classmethod
    def from_environment(cls) -> "Postgres | None":
        database = cls(os.environ[SETTING]) if os.environ.get(SETTING) else None
        return database if database and database.settings() else None

    def settings(self) -> dict[str, str]:
        from psycopg import Error, conninfo

        parts: dict[str, Any] = {}
        # Its own message would quote the password.
        with suppress(Error):
            parts = conninfo.conninfo_to_dict(self.url)
        if not parts.get("dbname") or not str(parts.get("port", 0)).isdigit() or "@" in parts.get("host", ""):
            raise SherdlabError(
                f"{SETTING} must look like postgresql://user:password@host:5432/database, "
                "with any @ : / in the password written as %40 %3A %2F."
            )
        names = {"NAME": "dbname", "USER": "user", "PASSWORD": "password", "HOST": "host"}
        settings = {f"POSTGRE_{name}": parts.pop(part, "") for name, part in names.items()}
        port = parts.pop("port", os.environ.get("PGPORT", "5432"))
        return settings | {"DJANGO_DB": "postgresql", "POSTGRE_PORT": port, "POSTGRE_OPTIONS": json.dumps(parts)}

    def rows(self, sql: str) -> list[Any]:
        import psycopg

        try:
            with psycopg.connect(self.url, connect_timeout=10) as database:
                return database.execute(sql).fetchall()
        except (psycopg.errors.UndefinedTable, psycopg.errors.UndefinedColumn):
            return []
        except psycopg.Error as error:
            cause = str(error).strip().splitlines()[0]
            raise SherdlabError(f"Cannot use the PostgreSQL database of {SETTING}: {cause}") from None


def fingerprint(database: Sqlite | Postgres) -> str | None:
    """Changes whenever an annotation does, and can be read while Label Studio is not running. `None` with none."""
    return next((str(row) for row in database.rows(_ANNOTATIONS) if row[0]), None)
