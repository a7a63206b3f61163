"""The home page without a browser. Label Studio is never started here."""

import csv
import io
import shutil
import threading
import zipfile
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest
import requests
from PIL import Image

import sherdlab
from ml_backend.embedded.address import Address
from sherdlab.web import home
from sherdlab.web.app import create_app
from sherdlab.workflows.home.desk import Desk
from sherdlab.workflows.home.hosting import Host
from sherdlab.workflows.progress import Watch
from sherdlab_core.current import note_edits_shown
from sherdlab_core.versions import Training, models_folder, record_training
from sherdlab_core.workspace import Workspace
from tests.support import box, eventually, rows_of, sherdlab_command, verdict_of

OURS = {"Origin": "http://localhost"}
SCREENS = ("/books", "/review", "/review/gallery", "/review/table", "/results", "/results/progress")


class Visitor:
    def __init__(self, desk):
        self.desk, self.client = desk, create_app(desk).test_client()
        self.get = self.client.get

    def post(self, path, **options):
        return self.client.post(path, headers=OURS, **options)

    def drop(self, *files, drop=""):
        return self.post(
            "/books", data={"files": [(io.BytesIO(content), name) for name, content in files], "drop": drop}
        )

    def finish(self):
        eventually(lambda: all(chore.state not in ("waiting", "running") for chore in self.desk.chores.latest.values()))
        assert not any(chore.trouble for chore in self.desk.chores.latest.values())

    @property
    def ids(self):
        return list(self.desk.bookkeeper.ledger().entries)

    def cell(self, at, column):
        return self.desk.bookkeeper.ledger().entries[self.ids[at]].cells.get(column, "")

    def amend(self, *cells):
        return self.post("/review/amend?tiles", json=[[self.ids[at], column, value] for at, column, value in cells])

    def export(self, **form):
        assert self.post("/results/export", data=form).status_code == 204
        self.finish()
        with self.get("/results/downloads/sherdlab-export.zip") as download:
            return zipfile.ZipFile(io.BytesIO(download.data))


@contextmanager
def visiting(folder):
    with closing(Desk(Workspace(folder, create=True), Address())) as desk:
        yield Visitor(desk)


@pytest.fixture(autouse=True)
def _no_studio(monkeypatch):
    monkeypatch.setattr(Host, "start", lambda _: None)


@pytest.fixture(scope="module")
def two_plates(demo_book, tmp_path_factory):
    return Workspace(sherdlab.run(demo_book, tmp_path_factory.mktemp("run") / "out", pages="1-2").out).folder


@pytest.fixture
def visitor(two_plates, tmp_path):
    with visiting(shutil.copytree(two_plates, tmp_path / "workspace")) as visitor:
        yield visitor


@pytest.fixture
def newcomer(tmp_path):
    with visiting(tmp_path / "workspace") as visitor:
        yield visitor


def submit(visitor, change=lambda drawings: drawings):
    """The first page, by the owner, from an editor that shows the model's word."""
    workspace = visitor.desk.workspace
    workspace.remember_all({"experts": ["me@example.org"], "members": {"annotator-1": "me@example.org"}})
    verdict, now = verdict_of(workspace, workspace.pages()[0]), datetime.now(UTC).isoformat(timespec="microseconds")
    said = replace(verdict.predictions[-1], kind="annotation", author="annotator-1", key="1", made_at=now)
    workspace.record(verdict.page, replace(said, drawings=tuple(change(list(said.drawings)))))


def first_with(**fields):
    return lambda drawings: [replace(drawings[0], fields=drawings[0].fields | fields), *drawings[1:]]


def png(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@pytest.mark.parametrize(
    ("method", "path", "headers"),
    [
        ("GET", "/review", {"Host": "rebound.example:8470"}),
        ("POST", "/review/columns", {"Host": "rebound.example", "Origin": "http://rebound.example"}),
        ("POST", "/review/columns", {}),
        ("POST", "/review/columns", {"Origin": "null"}),
        ("POST", "/review/columns", {"Origin": "http://localhost:8080"}),
        ("POST", "/studio", {"Origin": "http://example.org", "Sec-Fetch-Site": "cross-site"}),
        ("GET", "/activity", {"Origin": "http://example.org"}),
        ("GET", "/static/mark.svg", {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "image"}),
        ("GET", "/review", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"}),
        ("GET", "/results/downloads/catalogue.csv", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}),
    ],
)
def test_another_site_can_neither_read_nor_post(newcomer, method, path, headers):
    response = newcomer.client.open(path, method=method, headers=headers, data={"name": "Fabric"})

    assert response.status_code == 403
    assert (response.headers["Cross-Origin-Resource-Policy"], response.headers["X-Frame-Options"]) == (
        "same-origin",
        "DENY",
    )
    assert "Fabric" not in newcomer.desk.bookkeeper.ledger().columns


def test_beyond_loopback_it_needs_a_login(tmp_path, monkeypatch):
    refused = sherdlab_command("--host", "0.0.0.0", "--no-browser", cwd=tmp_path)
    assert (refused.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "SHERDLAB_HOME_PASSWORD" in refused.stderr

    monkeypatch.setenv("SHERDLAB_HOME_USER", "me")
    monkeypatch.setenv("SHERDLAB_HOME_PASSWORD", "a long one")
    with home(tmp_path, port=0) as url, requests.Session() as browser:
        browser.trust_env = False
        answers = [browser.get(url, auth=login) for login in (None, ("me", "wrong é"), ("me", "a long one"))]
    assert [answer.status_code for answer in answers] == [401, 401, 200]
    assert not answers[-1].cookies


def test_every_screen_opens_before_and_after_there_are_drawings(visitor, tmp_path):
    with visiting(tmp_path / "empty") as newcomer:
        assert {newcomer.get(screen).status_code for screen in SCREENS} == {200}
    visitor.amend((0, "description", "<script>x</script>"), (0, "number", '"><i>'))
    submit(visitor)

    for screen in (*SCREENS, f"/books/{visitor.ids[0][:12]}", "/review/gallery?screen=-4&search=a>b&order=%00"):
        response = visitor.get(screen)
        assert response.status_code == 200
        assert "<script>x" not in response.text
        assert '"><i>' not in response.text


def test_another_material_has_its_own_classes(tmp_path, plate):
    (tmp_path / "flints.png").write_bytes(png(plate))
    with visiting(sherdlab.run(tmp_path / "flints.png", tmp_path / "out", profile="lithics").out) as visitor:
        group = visitor.desk.choices_with(None).profile.classes[0]
        visitor.amend((0, group.name, group.values[0]))

        assert {visitor.get(screen).status_code for screen in SCREENS} == {200}
        assert visitor.cell(0, group.name) == group.values[0]
        assert "rim_diameter_cm" not in visitor.get("/review/table").text


def test_dropped_scans_become_one_book_and_a_bad_file_shows_its_cause(newcomer, plate):
    spread = np.hstack([plate, plate[:, ::-1]])
    newcomer.drop(("../../p10.png", png(spread)), ("notes.docx", b"PK"), drop="one")
    newcomer.drop(("p9.png", png(plate)), ("cut.pdf", b"%PDF-1"), ("copy.png", png(spread)), drop="one")

    shelf = newcomer.get("/books").text
    assert "p9.png to p10.png" in shelf
    assert "notes.docx</strong> was skipped: it is not a PDF" in shelf
    assert "cut.pdf</strong> was skipped: the PDF is damaged" in shelf
    assert sorted(file.name for file in newcomer.desk.workspace.folder.parent.rglob("p*.png")) == ["p10.png", "p9.png"]
    (book,) = (f"/books/{name}" for name in newcomer.desk.shelf.volumes())
    for form, cause in (
        ({"pages": "3"}, "ends at page 2"),
        ({"confidence": "nan"}, "0.01"),
        ({"prefix": "/"}, "prefix"),
    ):
        assert cause in newcomer.post(f"{book}/add", data=form).text

    newcomer.post(f"{book}/add", data={"pages": "2", "split_spreads": "on", "citation": "Rossi", "confidence": "0.4"})
    newcomer.finish()

    assert [(page.sheet.source_name, page.half) for page in newcomer.desk.workspace.pages()] == [
        ("p10.png", "a"),
        ("p10.png", "b"),
    ]
    assert newcomer.cell(0, "citation").startswith("Rossi")
    assert newcomer.desk.choices_with(None).tuning.confidence == 0.4
    assert "Not read yet" not in newcomer.get("/books").text
    newcomer.desk.shelf.keep(replace(*newcomer.desk.shelf.volumes().values(), pages=""))  # as if stopped halfway
    assert "Not read yet: 1 of" in newcomer.get("/books").text
    assert "so it stays" in newcomer.post(f"{book}/discard").text


def test_a_book_that_is_cancelled_adds_nothing(newcomer, demo_book, monkeypatch):
    book = newcomer.drop(("book.pdf", demo_book.read_bytes())).headers["Location"]
    has_begun, is_cancelled, advance = threading.Event(), threading.Event(), Watch.advance
    monkeypatch.setattr(Watch, "advance", lambda watch: (has_begun.set(), is_cancelled.wait(60), advance(watch)))

    newcomer.post(f"{book}/add", data={"pages": "1,4"})
    assert has_begun.wait(180)
    assert len(newcomer.desk.workspace.pages()) == 1
    assert "Finding drawings: 0 of 2" in newcomer.get("/activity").json["html"]
    newcomer.post(f"/activity/{book.rpartition('/')[2]}/cancel")
    is_cancelled.set()
    newcomer.finish()

    assert newcomer.desk.workspace.pages() == []
    newcomer.post(f"{book}/discard")
    assert not list(newcomer.desk.workspace.folder.rglob("*.pdf"))


def test_the_gallery_shows_and_flips_a_drawing_as_it_is_exported(visitor):
    def picture():
        return np.array(Image.open(io.BytesIO(visitor.get(f"/pictures/drawings/{visitor.ids[0]}.png").data)))

    before = picture()
    visitor.amend((0, "position", None), (0, "rotation", None))

    assert np.array_equal(picture(), before[::-1, ::-1])
    crop = Image.open(visitor.export().open(f"crops/{visitor.ids[0]}.png")).resize(before.shape[::-1], Image.BOX)
    assert np.abs(np.array(crop, float) - picture()).mean() < 3
    assert visitor.get("/review/gallery?class-position=BOTTOM&show=edited").text.count('class="tile ') == 1


def test_a_correction_on_an_unsubmitted_page_is_in_every_export_and_teaches_nothing(visitor, tmp_path):
    visitor.amend((9, "inventory", "007"))

    sherdlab.export(visitor.desk.workspace.folder, tmp_path / "out")

    rows = rows_of(tmp_path / "out")
    assert {(row["page"], row["status"]) for row in rows} == {("2", "unreviewed")}
    assert rows[0]["inventory"] == "007"
    assert not (tmp_path / "out/yolo").exists()
    assert (
        list(csv.DictReader(io.StringIO(visitor.export(drawings="worked-on").read("catalogue.csv").decode()))) == rows
    )


def test_an_export_that_lacks_later_work_is_not_offered(visitor):
    visitor.export(where="number=1")
    visitor.amend((0, "context", "pit 4"))

    assert visitor.get("/results/downloads/catalogue.csv").status_code == 400
    with visitor.get("/results/downloads/catalogue.csv?earlier") as earlier:
        assert len(earlier.text.splitlines()) == 3
    assert "work since the last export" in visitor.get("/results").text
    assert "must be a ratio" in visitor.post("/results/export", data={"scale": "big"}).text


def test_a_submission_undoes_no_edit_but_a_value_typed_later_holds(visitor):
    visitor.amend((0, "inventory", "shown in the editor"))
    note_edits_shown(visitor.desk.workspace)
    visitor.amend((0, "type", None), (0, "inventory", "table"), (0, "context", "table"), (0, "description", "table"))
    visitor.amend((0, "type", None))

    submit(visitor, first_with(inventory="shown in the editor", context="editor"))
    assert [visitor.cell(0, name) for name in ("inventory", "context", "description")] == ["table", "editor", "table"]

    visitor.amend((0, "context", "table again"))
    submit(visitor, lambda drawings: [replace(first_with(context="editor")(drawings)[0], classes={"type": "FRAG"})])
    assert (visitor.cell(0, "context"), visitor.cell(0, "type")) == ("table again", "FRAG")


def test_a_corrected_drawing_outlasts_a_model_that_does_not_find_it(visitor):
    workspace, corrected = visitor.desk.workspace, visitor.ids[1]
    visitor.amend((1, "inventory", "007"))
    verdict = verdict_of(workspace, workspace.pages()[0])

    workspace.record(verdict.page, replace(verdict.statement, author="next", drawings=verdict.statement.drawings[3:]))
    workspace.remember("model_version", "next")

    assert (len(visitor.ids), visitor.ids[0], visitor.cell(0, "inventory")) == (17, corrected, "007")


def test_a_cell_that_is_undone_follows_the_others_again(visitor):
    height = float(visitor.cell(0, "height_cm"))
    changes = visitor.amend((0, "height_cm", "55 mm")).json["changes"]
    assert visitor.cell(0, "height_cm") == "5.5"

    visitor.post("/review/undo", json=changes)
    visitor.amend((0, "px_per_cm", "1:6"))

    assert float(visitor.cell(0, "height_cm")) == pytest.approx(2 * height, abs=0.3)
    assert "cannot be undone" in visitor.post("/review/undo", json=changes).text


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ((1, "height_cm", "tall"), "no number above zero"),
        ((1, "type", "bowl"), "must be one of ENT, FRAG"),
        ((1, "status", "accepted"), "no column"),
        ((1, "id", "mine"), "no column"),
        ((1, "context", "x" * 40_000), "Shorten"),
        ((1, "context", 7), "cannot be read"),
    ],
)
def test_a_correction_that_cannot_be_used_stores_none_of_its_fellows(visitor, cell, cause):
    response = visitor.amend((0, "context", "pit 4"), cell)

    assert (response.status_code, visitor.desk.workspace.edits()) == (400, {})
    assert cause in response.text


def test_a_new_column_needs_a_name_of_its_own_and_a_spreadsheet_can_fill_it(visitor):
    answers = [
        visitor.post("/review/columns", data={"name": name}) for name in ("Höhe", "höhe ", "Rim diameter cm", "?")
    ]
    assert [answer.status_code for answer in answers] == [204, 400, 400, 400]
    visitor.amend((0, "Höhe", "007"))
    visitor.amend((0, "Höhe", "7"))

    merged = visitor.post("/results/merge", data={"table": (io.BytesIO("plate;number;HÖHE\n1;2;3".encode()), "a.csv")})

    assert "1 cell" in merged.text
    assert [visitor.cell(at, "Höhe") for at in range(3)] == ["7", "3", ""]


def test_edits_are_counted_but_not_what_follows_from_them(visitor):
    def change(drawings):
        moved = replace(drawings[1], outline=tuple((x + 9, y) for x, y in drawings[1].outline))
        return [drawings[0], moved, *drawings[3:], box(5, 5, 60, 60, type="FRAG")]

    submit(visitor, change)
    visitor.post("/review/columns", data={"name": "Fabric"})
    visitor.amend(
        (0, "number", "2"), (0, "rotation", None), (2, "Fabric", "grog"), (3, "type", None), (12, "type", None)
    )
    visitor.amend((3, "type", None))

    effort = visitor.desk.bookkeeper.ledger().effort
    assert effort.kinds == dict.fromkeys(["number", "rotation", "outline", "drawing deleted", "drawing added"], 1)
    assert effort.drawings == [6, 2, 1, 0]


def test_a_version_shows_its_score_and_can_be_rolled_back(visitor):
    workspace, choices = visitor.desk.workspace, visitor.desk.choices_with(None)
    first = choices.finder(None).models[0]
    facts = shutil.copytree(first.folder, models_folder(workspace) / "second") / "model.json"
    facts.write_text(facts.read_text().replace(first.facts.version, "second"))
    record_training(workspace, Training("second", first.facts.version, choices.lineage, "2020", 3, 1, 9, 2, 5, 4, 60))
    assert "2 corrections on 9 drawings, down from 5" in visitor.get("/results/progress").text
    assert visitor.desk.status().model_version == "second"

    visitor.post("/results/model", data={"version": first.facts.version})

    assert f"{first.facts.version} is in use" in visitor.get("/results/progress").text


def test_an_option_before_the_command_is_not_passed_over(tmp_path):
    result = sherdlab_command("--workspace", tmp_path, "status")

    assert (result.returncode, "after the command" in result.stderr) == (2, True)
