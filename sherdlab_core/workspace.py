"""A workspace: beside its pages, all that was ever said about them."""

import hashlib
import json
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import replace

from sherdlab_core.database import coder
from sherdlab_core.edits import HOME_PAGE, Edit, page_id_of, values_of, without_undone
from sherdlab_core.identity import Known, identify
from sherdlab_core.page_store import PageStore
from sherdlab_core.records import Drawing, Page, Statement
from sherdlab_core.review.history import latest_prediction, latest_revisions
from sherdlab_core.review.verdicts import Judgement, Team, judged


class Workspace(PageStore):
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

    @staticmethod
    def _history(database: sqlite3.Connection, page: Page) -> list[Statement]:
        rows = database.execute("SELECT body FROM statements WHERE page_id = ? ORDER BY sequence", (page.id,))
        return [coder(Statement).validate_json(body) for (body,) in rows]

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

    def judgement(self, *, only_submitted: bool = False) -> Judgement:
        """Of all pages at once, since a person's weight on one comes from the others."""
        submitted = """pages.id IN (SELECT page_id FROM statements WHERE body NOT GLOB '{"kind":"prediction"*')"""
        pages = self._pages(submitted) if only_submitted else self.pages()
        return judged(((page, self.history(page)) for page in pages), self.setting("model_version"), self.team)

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
                (page.id, coder(Statement).dump_json(named).decode()),
            )
        return named
