"""A person's whole review, in a real browser on a real Label Studio."""

import numpy as np
import pytest
from PIL import Image

import sherdlab
from sherdlab_core.reading.measures import MEASURES
from tests.support import annotating, outlines_of, rows_of, sherdlab_command


class Editor:
    """Acts with mouse and keyboard only. The editor's state is read just to know when to go on."""

    def __init__(self, page, size):
        self.page, self.size = page, np.array(size)

    def until(self, condition):
        self.page.wait_for_function(
            f"(() => {{ const a = window.Htx?.annotationStore.selected; return a && ({condition}); }})()"
        )

    def opened(self, task):
        self.until(f"Htx.task.id === {task} && a.names.get('page').imageIsLoaded")
        self.page.wait_for_selector(".konvajs-content")
        self.page.wait_for_timeout(1500)  # the canvas is laid out after the image has loaded

    def at(self, point):
        canvas = self.page.locator(".konvajs-content").bounding_box()
        return (np.array([canvas["x"], canvas["y"]]) + point * (canvas["height"] / self.size[1])).tolist()

    def drag(self, start, end):
        self.page.mouse.move(*self.at(start), steps=3)
        self.page.mouse.down()
        self.page.mouse.move(*self.at(end), steps=10)
        self.page.mouse.up()

    def select(self, drawing_id, outline):
        self.page.mouse.click(*self.at(outline.mean(axis=0)))
        self.until(f"a.selectedRegions[0]?.cleanId === '{drawing_id}'")

    def has_polygons(self, count):
        self.until(f"a.regions.filter(region => region.type === 'polygonregion' && region.closed).length === {count}")

    def retype(self, title, text):
        field = self.page.get_by_text(title, exact=True).locator("..")
        field.hover()
        field.get_by_test_id("htx-textbox-edit-button").click()
        field.locator("input, textarea").first.fill(text)
        self.page.keyboard.press("Enter")

    def submit(self):
        self.page.get_by_role("button", name="Submit", exact=False).first.click()

    def deselect(self):
        self.page.get_by_text("Section side").click()
        self.page.keyboard.press("Escape")
        self.until("a.selectedRegions.length === 0")


def test_the_export_shows_exactly_what_a_person_changed(tmp_path, browser_page, demo_book):
    workspace, predicted, out = tmp_path / "workspace", tmp_path / "predicted", tmp_path / "out"
    (tmp_path / "profile.toml").write_text('fields = ["Höhe (cm)"]', encoding="utf-8")
    sherdlab.run(demo_book, predicted, pages="1", profile=tmp_path / "profile.toml")
    before, outlines = {row["id"]: row for row in rows_of(predicted)}, outlines_of(predicted)
    moved, reclassed, typed_on, deleted, redrawn = list(before)[:5]
    page, keyboard, elsewhere = browser_page, browser_page.keyboard, []
    editor = Editor(page, Image.open(next((predicted / "pages").iterdir())).size)

    with annotating(workspace, demo_book, "--profile", tmp_path / "profile.toml") as studio:
        page.on(
            "request", lambda sent: sent.url.startswith((studio.url, "data:", "blob:")) or elsewhere.append(sent.url)
        )
        studio.api.patch(f"/api/projects/{studio.project}", {"sampling": "Sequential sampling"})
        page.goto(f"{studio.url}/projects/{studio.project}/data")
        page.fill("#email", studio.email)
        page.fill("#password", studio.password)
        page.click("button[type=submit]")
        page.get_by_text("Label All Tasks").click()
        editor.opened(task=1)
        assert page.get_by_text("ENT, TOP, RIGHT").count() == 1  # each polygon is listed with its three classes

        editor.select(moved, outlines[moved])
        corner = outlines[moved][:, 1].argmax()
        target = outlines[moved][corner] + [-120, 0]  # clear of the number below
        editor.drag(outlines[moved][corner], target)
        editor.deselect()

        editor.select(reclassed, outlines[reclassed])
        keyboard.press("2")
        keyboard.press("4")
        editor.deselect()

        editor.select(typed_on, outlines[typed_on])
        editor.retype("Number", "7")
        editor.retype("Rim diameter, cm", "9,5")
        page.get_by_placeholder("Inventory").fill("007/Δ-12")
        keyboard.press("Enter")
        page.get_by_placeholder("Höhe (cm)").fill("12,5")  # without Enter
        editor.deselect()
        editor.retype("Plate", "XIV")
        page.get_by_text("Section side").click()

        for drawing_id, left in ((deleted, 8), (redrawn, 7)):
            editor.select(drawing_id, outlines[drawing_id])
            keyboard.press("Backspace")
            editor.has_polygons(left)

        keyboard.press("1")
        by_hand = np.array([[600, 3000], [1200, 3000], [900, 3250]])
        for point in (*by_hand, by_hand[0]):
            page.mouse.click(*editor.at(point))
            page.wait_for_timeout(500)  # two quick clicks are a double click
        editor.has_polygons(8)
        keyboard.press("Escape")

        keyboard.press("m")
        editor.drag(outlines[redrawn].min(axis=0) - 70, outlines[redrawn].max(axis=0) + 110)  # its number too
        editor.has_polygons(9)

        editor.submit()
        editor.opened(task=2)
        assert page.get_by_text("The caption lists 11, for which no drawing was found.").count() == 1
        page.get_by_role("button", name="skip").click()
        editor.opened(task=3)
        editor.select("bar-1", np.array([[2000, 3110]]))
        keyboard.press("Backspace")
        editor.until("!a.regions.some(region => region.cleanId === 'bar-1')")
        keyboard.press("b")
        editor.drag(np.array([600, 3000]), np.array([1200, 3080]))
        page.wait_for_timeout(500)
        page.mouse.click(*editor.at(np.array([900, 3040])))
        page.get_by_placeholder("Length, such as 5 cm").fill("100 mm")
        keyboard.press("Enter")
        editor.submit()

        editor.opened(task=4)
        with page.expect_response(lambda response: "/drafts" in response.url and response.ok):
            page.get_by_placeholder("Scale of all").fill("1:3")
            keyboard.press("Enter")  # left as a draft

        result = sherdlab_command("export", "--workspace", workspace, "--out", out)

    assert result.returncode == 0, result.stderr
    assert studio.process.returncode == 0
    assert elsewhere == []
    assert "from 2 pages" in result.stdout
    rescaled = [float(row["px_per_cm"]) for row in rows_of(out) if row["page"] == "3"]
    assert rescaled == pytest.approx([60] * 9, abs=1)
    after, exported = {row["id"]: row for row in rows_of(out) if row["page"] == "1"}, outlines_of(out)
    added = moved.removesuffix("1") + "10"
    expected = {name: row for name, row in before.items() if name != deleted}
    expected[reclassed] |= {"type": "FRAG", "position": "BOTTOM", "mirrored": "yes"}
    expected[typed_on] |= {"inventory": "007/Δ-12", "Höhe (cm)": "12,5", "rim_diameter_cm": "9.5"}
    expected[typed_on] |= {"number": "7", "description": "pit 3"}  # the key's words follow the number
    expected[redrawn] |= {"confidence": ""}
    expected[added] = before[moved] | {"id": added, "type": "ENT", "position": "", "rotation": "", "confidence": ""}
    expected[added] |= dict.fromkeys(["number", "description", "description_page", *MEASURES], "")
    expected[reclassed] |= {"rim_diameter_cm": after[reclassed]["rim_diameter_cm"]}  # the foot is now its rim
    reviewed = {"status": "accepted", "annotators": "annotator-1", "votes": "1", "plate": "XIV"}
    for row in expected.values():
        row["citation"] = "demo-book.pdf, p. 41, pl. XIV" + f", no. {row['number']}" * bool(row["number"])
    assert after == {name: row | reviewed for name, row in expected.items()}

    assert np.abs(exported[moved][corner] - target).max() < 12
    assert (np.delete(exported[moved], corner, 0) == np.delete(outlines[moved], corner, 0)).all()
    assert np.abs(exported[added] - by_hand).max() < 12
    for extreme in (np.min, np.max):  # the smart rectangle snapped to the ink, and left the number out
        assert np.abs(extreme(exported[redrawn], axis=0) - extreme(outlines[redrawn], axis=0)).max() < 12
    for untouched in after.keys() - {moved, added, redrawn}:
        assert (exported[untouched] == outlines[untouched]).all()
    assert {crop.stem for crop in (out / "crops").glob("*-p1-*")} == after.keys()
    assert {row["kind"] for row in rows_of(out, "issues.csv")} == {"repeated number", "no number", "no drawing"}
    crops = [np.asarray(Image.open(folder / "crops" / f"{reclassed}.png")) for folder in (predicted, out)]
    assert (crops[0][::-1] == crops[1]).all()
