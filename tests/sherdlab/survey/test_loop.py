"""From a DTM through a real Label Studio, consensus and a returned form to a training set."""

import json
import re
import shutil
import sqlite3
from contextlib import closing

import numpy as np

from ml_backend.client import Studio
from sherdlab import survey
from sherdlab_core.files import decoded
from sherdlab_core.terrain.grids import Grid
from sherdlab_core.workspace import Workspace
from tests.sherdlab.survey.ground import at, heath, judge, row_at, rows_in, save_dtm
from tests.support import logged_in, sherdlab_command

ON_BOTH_TILES, OVERLOOKED, SPOIL_HEAP, WELL, STRAY = (285, 100), (450, 200), (100, 220), (120, 60), (400, 40)
# Each place with its class, and how many of the eight mark it.
MARKS = {ON_BOTH_TILES: ("barrow", 7), SPOIL_HEAP: ("barrow", 3), WELL: ("something_else", 5), STRAY: ("barrow", 1)}


def results_on(tile, person):
    results = []
    for place, (kind, people) in MARKS.items():
        if person < people and tile.shape.contains(at(*place)):
            x, y = np.array(tile.in_cells(at(*place)).coords[0]) / 6 + (person % 3 - 1) * 0.3
            value = {"x": x - 2.5, "y": y - 2.5, "width": 5, "height": 5, "rotation": 0, "rectanglelabels": [kind]}
            results.append({"from_name": "type", "to_name": "page", "type": "rectanglelabels", "value": value})
    return results


def mark_in_the_browser(page, review, email, tiles):
    """One volunteer's share, with mouse and keyboard."""
    page.goto(f"{review.url}/user/login/")
    page.fill("#email", email)
    page.fill("#password", "long enough 1")
    page.keyboard.press("Enter")
    page.wait_for_url(lambda url: "login" not in url)
    page.goto(f"{review.project_url}?labeling=1")
    page.get_by_text("een ronde, gladde heuvel").first.wait_for()
    page.keyboard.press("Escape")
    for _ in tiles:
        loaded = "['page', 'shade'].every(name => Htx.annotationStore.selected.names.get(name).imageIsLoaded)"
        page.wait_for_function(f"window.Htx?.annotationStore.selected && Htx.task.id !== window.done && {loaded}")
        page.wait_for_timeout(1500)  # the canvas is laid out after the image has loaded
        tile, canvas = (
            tiles[name_in(page.evaluate("Htx.task.data"))],
            page.locator(".konvajs-content").first.bounding_box(),
        )
        for result in results_on(tile, 0):
            value = result["value"]
            page.keyboard.press("1" if value["rectanglelabels"] == ["barrow"] else "4")
            for shift, press in ((0, page.mouse.down), (5, page.mouse.up)):
                x, y = ((value[axis] + shift) / 100 * canvas["height"] + canvas[axis] for axis in "xy")
                page.mouse.move(x, y, steps=4)
                press()
            page.wait_for_timeout(400)
        page.evaluate("window.done = Htx.task.id")
        with page.expect_response(lambda response: "/annotations" in response.url and response.status == 201):
            page.keyboard.press("Control+Enter")


def name_in(data):
    return re.search(r"(\w+-p1)\.png", str(data))[1]


def test_from_a_dtm_to_a_training_set(started_once, tmp_path, browser_page):
    dtm = save_dtm(tmp_path / "sheet_27CZ1.tif", heath(570, 300, [ON_BOTH_TILES, OVERLOOKED, SPOIL_HEAP]))
    workspace = Workspace(tmp_path / "survey", create=True)
    # A database that is migrated already, with its project disowned.
    shutil.copytree(started_once / "label-studio", workspace.folder / "label-studio")
    with closing(sqlite3.connect(workspace.folder / "label-studio/label_studio.sqlite3")) as database, database:
        database.execute("UPDATE project SET description = ''")

    with survey.annotate(dtm, workspace.folder, port=0, show_proposals=True) as review:
        shown = Studio(review.url, review.token).get("/api/predictions/", project=review.project_id)
        assert sorted(len(prediction["result"]) for prediction in shown) == [2, 2]

    with survey.annotate([], workspace.folder, port=0, show_proposals=False) as review:
        tiles = {name.rpartition("/")[2]: grid for name, grid in workspace.notes("survey/tile/", Grid).items()}
        assert (review.pages, review.overlap) == (2, 8)
        invitation = review.invitation_url[review.invitation_url.index("/user/") :]
        people = [logged_in(review.url, f"{number}@example.org", "long enough 1", invitation) for number in range(9)]
        mark_in_the_browser(browser_page, review, "0@example.org", tiles)
        browser_page.goto("about:blank")
        next_task = f"{review.url}/api/dm/actions?id=next_task&project={review.project_id}"
        for number, session in enumerate(people[1:8], 1):
            for _ in tiles:
                task = session.post(next_task, json={}).json()
                assert task["predictions"] == []
                assert list(task["data"]) == ["image", "hillshade"]
                result = results_on(tiles[name_in(task["data"])], number)
                assert session.post(f"{review.url}/api/tasks/{task['id']}/annotations/", json={"result": result}).ok
        assert people[8].post(next_task, json={}).status_code == 404
        pictures = [decoded(session.get(review.url + url).content) for url in task["data"].values()]
        assert [picture.shape for picture in pictures] == [(600, 600)] * 2
        everything = json.dumps(task) + session.get(f"{review.url}/api/projects/{review.project_id}").text
        assert not re.search(r"27CZ1|\b(180|469|470)\d{3}\b(?!Z)", everything)

    def command(*arguments):
        done = sherdlab_command("survey", *arguments, "--workspace", workspace.folder, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        return done.stdout

    command("consensus")
    rows = rows_in(tmp_path / "objects.gpkg")
    found = [row_at(rows, *place) for place in (ON_BOTH_TILES, SPOIL_HEAP, WELL, OVERLOOKED)]
    assert len(rows) == 4
    assert [(row["found_by"], row["class"], row["votes"], row["viewers"]) for row in found] == [
        ("both", "barrow", 7, 8),
        ("both", "barrow", 3, 8),
        ("crowd", "something_else", 5, 8),
        ("model", "barrow", 0, 8),
    ]
    assert found[0]["rank"] == 1
    assert found[0]["agreement"] > found[1]["agreement"]

    command("form")
    form = tmp_path / "field/form.gpkg"
    judge(form, found[0]["id"], "confirmed", by="</script><b>Ann")
    judge(form, found[1]["id"], "rejected")
    assert "Imported 2 reports" in command("import", form)
    assert "1 barrow, 1 hard negative" in command("training-set")
    coco = json.loads((tmp_path / "training-set/coco.json").read_text())
    for entry in (*coco["annotations"], *coco["hard_negatives"]):
        image, (x, y, width, height) = coco["images"][entry["image_id"] - 1], entry["bbox"]
        relief, checked = (
            decoded((tmp_path / "training-set" / image[key]).read_bytes()) for key in ("file_name", "checked")
        )
        assert relief[round(y + height / 2), round(x + width / 2)] > 190
        assert checked.mean() > 50  # the crowd has searched the ground round it

    command("report")
    requests = []
    browser_page.on("request", lambda request: requests.append(request.url))
    browser_page.goto((tmp_path / "report.html").as_uri())
    assert [url[:5] for url in requests if not url.startswith("data:")] == ["file:"]
    cells = [row.split("\t") for row in browser_page.locator("#votes tr").all_inner_texts()[1:]]
    assert [(row[0], row[4].strip()) for row in cells] == [("0", "–"), ("3", "0.00"), ("5", "–"), ("7", "1.00")]
    assert f"\t{2 / 0.171:.1f}" in browser_page.inner_text("#counts")
    browser_page.locator(".outline.confirmed").click()
    assert "field: confirmed (</script><b>Ann, 2025-06-30)" in browser_page.inner_text("#chosen")
    browser_page.select_option("[name=found_by]", "both")
    assert browser_page.locator(".outline:visible").count() == 2
