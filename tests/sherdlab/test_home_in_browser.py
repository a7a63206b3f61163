"""The whole job on the home page, in a real browser and with a real Label Studio."""

import csv
import io
import re
import shutil
import sqlite3
import zipfile
from contextlib import closing

import numpy as np
import pytest
import requests
from PIL import Image
from playwright.sync_api import expect

from sherdlab_core.workspace import Workspace
from tests.sherdlab.test_editor import Editor
from tests.support import COMMAND, running, verdict_of

expect.set_options(timeout=180_000)


@pytest.fixture
def empty(started_once, tmp_path):
    """It has only Label Studio's tables, which take most of a minute to make."""
    studio = shutil.copytree(started_once / "label-studio", tmp_path / "workspace" / "label-studio")
    with closing(sqlite3.connect(studio / "label_studio.sqlite3")) as database, database:
        database.execute("UPDATE project SET description = 'Of another workspace'")
    return studio.parent


def is_let_in(link):
    """Only the owner can ask for such a link."""
    with requests.Session() as stranger:
        stranger.trust_env = False
        assert stranger.post(link).status_code == 401
        return "/login" not in stranger.get(link).url


def add_pages(page, pages):
    page.wait_for_load_state()
    page.get_by_label("Pages", exact=True).fill(pages)
    page.get_by_role("button", name="Find the drawings").click()
    page.wait_for_url("**/books")


def test_from_an_empty_workspace_to_an_export_that_shows_three_corrections(empty, demo_book, browser_page):
    page, keys, faults = browser_page, browser_page.keyboard, []
    page.on("pageerror", lambda error: faults.append(error))
    with running(*COMMAND, "--workspace", empty, "--port", 0, "--studio-port", 0, "--no-browser") as process:
        url = re.search(r"http://\S+", process.printed)[0]
        page.on("request", lambda sent: sent.url.startswith((url, "data:")) or faults.append(sent.url))
        page.goto(url)
        page.get_by_label("Choose files").set_input_files(demo_book)
        expect(page.get_by_text("4 of 4 pages chosen")).to_be_visible()
        page.get_by_label("Citation").fill("Rossi 2004")
        page.get_by_label("Id prefix").fill("PNT")
        page.get_by_role("button", name="Page 1").click()
        expect(page.get_by_label("Pages", exact=True)).to_have_value("1")
        page.get_by_role("button", name="Try it").click()
        expect(page.locator("#trial polygon")).to_have_count(9)
        add_pages(page, "1")
        page.goto("about:blank")  # the work goes on without the tab
        page.goto(f"{url}/review")

        # Into Label Studio, with no password. The second drawing becomes a fragment.
        expect(page.locator("#next")).to_be_enabled()
        with page.context.expect_page() as opened:
            page.get_by_role("button", name="Review the next page").click()
        workspace = Workspace(empty)
        (first,) = workspace.pages()
        retyped = verdict_of(workspace, first).statement.drawings[1]
        assert retyped.classes["type"] == "ENT"
        editor = Editor(opened.value, first.size_px)
        editor.opened(task="Htx.task.id")
        editor.select(retyped.id, np.array(retyped.outline))
        editor.page.keyboard.press("2")
        editor.deselect()
        editor.submit()
        expect(page.get_by_text("1 of 1 page accepted")).to_be_visible()
        editor.page.close()

        link = page.request.post(f"{url}/studio", headers={"Origin": url}, max_redirects=0).headers["location"]
        assert [is_let_in(link), is_let_in(link)] == [True, False]

        # A page that is added now gets there too, and has a doubt.
        page.get_by_role("link", name="Books").click()
        page.get_by_role("link", name="Settings").click()
        add_pages(page, "2")
        expect(page.get_by_text("19 drawings")).to_be_visible()
        expect(page.locator(".chore")).to_have_count(0)
        page.get_by_role("link", name="Review").click()
        with page.context.expect_page() as opened:
            page.get_by_role("button", name="Pages with doubts").click()
        expect(opened.value.get_by_text("The caption lists 11")).to_be_visible()
        expect(opened.value.get_by_text("demo-book.pdf", exact=True).locator("visible=true")).to_have_count(2)
        opened.value.close()

        # By keyboard, on the page that nobody has submitted: its last drawing is flipped, and a slip is undone.
        page.get_by_role("link", name="Gallery").click()
        page.locator('.tile[tabindex="0"]').focus()
        for key in ("End", "f", "ArrowLeft", "m", "z", "ArrowRight"):
            keys.press(key)
        expect(page.locator("#toast")).to_have_text("Undid 1 change")
        expect(page.locator(".tile .edits")).to_have_count(2)
        flipped = page.locator(".tile").last.get_attribute("data-id")
        keys.press("Enter")

        expect(page.locator("tr.current")).to_have_attribute("data-id", flipped)
        page.get_by_label("Name of a new column").fill("Fabric")
        keys.press("Enter")
        page.get_by_label("Fabric of row 8").fill("<b>grog</b>")
        keys.press("Control+d")
        page.get_by_label("Inventory of row 1", exact=True).fill("007")

        page.get_by_role("link", name="Results").click()  # while the last cell is still being typed
        expect(page.get_by_alt_text("Page 1 of the PDF")).to_be_visible()
        page.get_by_role("button", name="Export").click()
        with page.expect_download(timeout=180_000) as download:
            page.get_by_role("link", name="Everything").click()
        export = zipfile.ZipFile(io.BytesIO(download.value.path().read_bytes()))
        page.get_by_role("link", name="Progress and model").click()
        expect(page.get_by_text("0.11 edits a drawing")).to_be_visible()
        page.goto("about:blank")

    assert (process.returncode, faults) == (0, []), process.printed
    rows = {row["id"]: row for row in csv.DictReader(io.StringIO(export.read("catalogue.csv").decode()))}
    on_second = [row for row in rows.values() if row["page"] == "2"]
    assert [row["status"] for row in rows.values()] == ["accepted"] * 9 + ["unreviewed"] * 10
    assert rows[f"PNT-{retyped.id}"]["type"] == "FRAG"
    assert [name for name, row in rows.items() if row["position"] == "BOTTOM"].count(f"PNT-{flipped}") == 1
    assert [row["Fabric"] for row in on_second] == [""] * 7 + ["<b>grog</b>"] * 3
    assert (on_second[0]["inventory"], on_second[0]["citation"][:10]) == ("007", "Rossi 2004")
    assert Image.open(export.open(f"crops/PNT-{flipped}.png")).width > 100
