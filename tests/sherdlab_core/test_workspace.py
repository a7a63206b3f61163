import json
import sqlite3
from contextlib import closing

import pytest

from sherdlab_core.current import as_people_have_it
from sherdlab_core.database import _FORMATS, DATABASE
from sherdlab_core.deriving import leaving_unasked
from sherdlab_core.errors import SherdlabError
from sherdlab_core.profiles import load_profile
from sherdlab_core.records import Statement
from sherdlab_core.workspace import Workspace
from tests.support import add_page, annotation, box, verdict_of

A, B, C = (0, 0, 50, 50), (100, 0, 150, 50), (200, 0, 250, 50)


def counters(statement):
    return [drawing.id.removeprefix("abc123-p1-") for drawing in statement.drawings]


@pytest.fixture
def page(workspace):
    page = add_page(workspace)
    workspace.record(page, Statement("prediction", "v1", (box(*A), box(*B))))
    return page


def test_the_number_of_a_deleted_drawing_is_never_given_to_another(workspace, page):
    said = workspace.record(page, annotation(box(*C, id="xyz"), box(*A, id="abc123-p1-1")))

    assert counters(said) == ["3", "1"]


def test_a_drawing_keeps_its_id_however_far_it_is_moved(workspace, page):
    workspace.record(page, annotation(box(*C, id="xyz")))

    said = workspace.record(page, annotation(box(*A, id="xyz"), box(*C, id="abc123-p1-2"), at="2021"))

    assert counters(said) == ["3", "2"]


def test_a_new_model_inherits_ids_by_overlap(workspace, page):
    said = workspace.record(page, Statement("prediction", "v2", (box(*C), box(102, 2, 152, 52))))

    assert counters(said) == ["3", "2"]


def test_a_copied_region_gets_an_id_of_its_own(workspace, page):
    said = workspace.record(page, annotation(box(*A, id="abc123-p1-1"), box(*A, id="copy")))

    assert counters(said) == ["1", "3"]


def test_revisions_are_kept_but_repeats_and_older_copies_are_not(workspace, page):
    first, second = annotation(box(*C, id="xyz")), annotation(at="2021")
    for said in (first, first, second, first):
        workspace.record(page, said)

    assert [said.made_at for said in workspace.history(page)] == ["", "2020", "2021"]
    assert verdict_of(workspace, page).statement.drawings == ()


def test_a_newer_format_is_refused(workspace):
    with closing(sqlite3.connect(workspace.folder / DATABASE)) as database:
        database.execute("PRAGMA user_version = 99")

    with pytest.raises(SherdlabError, match="format 99"):
        Workspace(workspace.folder)


def test_a_damaged_database_is_named(workspace):
    (workspace.folder / DATABASE).write_text("not a database" * 20)

    with pytest.raises(SherdlabError, match=DATABASE):
        Workspace(workspace.folder)


def test_a_workspace_of_format_1_opens_whole(tmp_path):
    drawing = {"outline": [[0, 0], [50, 0], [50, 50]], "classes": {"type": "ENT"}, "id": "abc123-p1-1"}
    said = {"kind": "annotation", "author": "annotator-1", "drawings": [drawing], "key": "1"}
    with closing(sqlite3.connect(tmp_path / DATABASE)) as database, database:
        database.executescript(f"{_FORMATS[1]} PRAGMA user_version = 1;")
        database.execute("INSERT INTO sheets VALUES ('abc123-p1', 'abc123', 'book.pdf', 1, 300, 400, 100)")
        database.execute("INSERT INTO pages VALUES ('abc123-p1', 'abc123-p1', '', 0, 300, 1, 1)")
        database.execute("INSERT INTO statements VALUES (1, 'abc123-p1', ?)", (json.dumps(said),))
        database.execute("INSERT INTO edits VALUES (1, 'abc123-p1-1', 'context', 'US 7', 'a.csv', '2020')")

    for workspace in (Workspace(tmp_path), Workspace(tmp_path)):
        (verdict,) = workspace.judgement().accepted
        assert (verdict.page.size_px, verdict.page.turns) == ((300, 400), 0)
        assert verdict.statement.drawings[0].classes == {"type": "ENT"}
        assert workspace.edits() == {"abc123-p1-1": {"context": "US 7"}}


def test_training_takes_a_mended_class_and_none_that_nobody_has_seen(workspace, page):
    workspace.record(page, Statement("prediction", "v2", (box(*A, type="ENT", position="TOP"),)))
    workspace.record(page, leaving_unasked(annotation(box(*A, type="ENT")), ["position"]))
    workspace.record_edits([("abc123-p1-1", "type", "FRAG"), ("abc123-p1-1", "context", "US 7")], "a.csv")
    workspace.record(add_page(workspace, number=2), Statement("prediction", "v2", (box(*A),)))

    (verdict,) = as_people_have_it(workspace, load_profile())

    assert verdict.statement.drawings[0].classes == {"type": "FRAG"}
    assert list(workspace.judgement(only_submitted=True).verdicts) == [page]
