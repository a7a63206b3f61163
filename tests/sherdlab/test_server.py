"""`annotate --url`, `serve` and `export` on a Label Studio that an institution runs."""

import base64
import json
import os
import re
import signal
import subprocess
from pathlib import Path

import psutil
import pytest
import requests
from PIL import Image

import sherdlab
from converters.label_studio.config import labeling_config
from ml_backend.client import Studio
from ml_backend.images import rendered
from sherdlab.workflows.studio.serving import serve
from sherdlab_core.profiles import load_profile
from sherdlab_core.workspace import Workspace
from tests.servers import image_file
from tests.support import COMMAND, eventually, free_port, polygons_in, rows_of, running, sherdlab_command, verdict_of

pytestmark = pytest.mark.xdist_group("server")


def test_a_project_is_made_and_served_behind_a_login_and_no_secret_gets_out(server, demo_book, tmp_path, monkeypatch):
    port, folder, password = free_port(), tmp_path / "workspace", "a-secret-of-the-backend"
    line = ["annotate", demo_book, "--workspace", folder, "--no-browser", "--url", server.url, "--port", port]
    line += ["--host", "0.0.0.0", "--public-url", f"http://127.0.0.1:{port}"]
    refused = sherdlab_command(*line)
    assert (refused.returncode, folder.exists()) == (2, False)
    assert "SHERDLAB_BACKEND_PASSWORD" in refused.stderr

    monkeypatch.setenv("SHERDLAB_BACKEND_USER", "studio")
    monkeypatch.setenv("SHERDLAB_BACKEND_PASSWORD", password)
    with running(*COMMAND, *line) as process:
        project = int(re.search(r"/projects/(\d+)", process.printed)[1])
        assert project != 1  # another workspace's, with the same title
        tasks = server.tasks(project)
        assert [[len(polygons_in(p["result"])) for p in task["predictions"]] for task in tasks] == [[9], [10], [9], [0]]
        page = Workspace(folder).pages()[0]
        assert server.api.request("GET", tasks[0]["data"]["image"]).content == Workspace(folder).image_of(page)
        assert server.api.get(f"/api/projects/{project}/next")["predictions"]
        (backend,), (hook,) = (server.api.get(path, project=project) for path in ("/api/ml/", "/api/webhooks/"))
        assert backend["state"] == "CO"
        statuses = [requests.post(hook["url"], json={}, headers=given).status_code for given in ({}, hook["headers"])]
        assert statuses == [401, 200]
        server.submit(tasks[0])
        eventually(lambda: verdict_of(Workspace(folder), page).accepted)
        listed = " ".join(psutil.Process(process.pid).cmdline())
    assert process.returncode == 0
    assert server.api.get("/api/ml/", project=project) == server.api.get("/api/webhooks/", project=project) == []

    server.submit(tasks[1])
    assert sherdlab.export(folder, tmp_path / "out").drawings == 19
    written = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    for secret in (server.personal_token, password):
        assert secret not in process.printed + listed
        assert secret.encode() not in written

    # Another token goes to the workspace's server only when its owner names that server.
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", server.account["token"])
    assert "last used with another token" in sherdlab.export(folder, tmp_path / "out").skipped[0].cause
    monkeypatch.setenv("LABEL_STUDIO_URL", server.url)
    assert not sherdlab.export(folder, tmp_path / "out").skipped


def test_attaching_uses_the_projects_own_tags_and_changes_nothing_of_theirs(server, bucket, plate, demo_book, tmp_path):
    project = server.new_project(description="Theirs", sampling="Uniform sampling")
    pictures = [
        server.upload("turned.jpg", image_file(plate, "JPEG", turned=True)),
        server.local_file(project, "shelved.png", image_file(plate[2:])),
        server.in_bucket(project, bucket, "Tav. 1 #é+%20.png", image_file(plate[4:])),
        server.upload("done.png", image_file(plate[6:])),
        "https://example.invalid/elsewhere.png",
    ]
    ids = [server.add_task(project, picture) for picture in pictures]
    square = {"points": [[10, 10], [30, 10], [30, 30], [10, 30]], "polygonlabels": ["Pottery"]}
    theirs = {"id": "a", "from_name": "type", "to_name": "scan", "type": "polygonlabels", "value": square}
    server.submit({"id": ids[3]}, [theirs])
    server.api.post("/api/webhooks/", {"project": project, "url": f"{server.url}/health", "send_payload": False})

    def state():
        settings = server.api.get(f"/api/projects/{project}")
        names = ("title", "description", "label_config", "sampling", "maximum_annotations", "expert_instruction")
        others = [server.api.get(path, project=project) for path in ("/api/webhooks/", "/api/ml/", "/api/storages/s3/")]
        tasks = [(task["data"], task["overlap"], task["annotations"]) for task in server.tasks(project)[:5]]
        return [settings[name] for name in names], others, tasks

    before, folder = state(), tmp_path / "workspace"
    with sherdlab.annotate(demo_book, folder, pages="1", url=server.url, project=project) as review:
        assert (review.project_id, review.pages, review.has_smart_rectangle) == (project, 5, True)
        assert [entry.name for entry in review.skipped] == [f"task {ids[4]}"]
    with pytest.raises(sherdlab.SherdlabError, match="overlap is 1"), sherdlab.annotate([], folder, overlap=2):
        pass
    assert state() == before

    tasks = server.tasks(project)
    assert [[len(polygons_in(p["result"])) for p in task["predictions"]] for task in tasks] == [[9]] * 3 + [[], [], [9]]
    result = tasks[5]["predictions"][0]["result"]
    first = [part for part in result if part["id"] == result[0]["id"]]
    assert [(part["from_name"], part["value"].get(part["type"], part["value"].get("text"))) for part in first] == [
        ("type", ["Pottery"]),
        ("state", ["Whole"]),
        ("side", ["Left"]),
        ("item", ["1"]),
    ]
    first[1]["value"]["choices"], first[2]["value"]["choices"] = ["frag"], ["Right"]
    fabric = first[3] | {"from_name": "fabric", "value": first[3]["value"] | {"text": ["coarse"]}}
    stamp = theirs | {"id": "b", "value": square | {"polygonlabels": ["Stamp"]}}
    box = {"x": 1, "y": 1, "width": 50, "height": 5, "rectanglelabels": ["Caption"]}
    caption = {"id": "c", "from_name": "text", "to_name": "scan", "type": "rectanglelabels", "value": box}
    server.submit(tasks[5], [*result, fabric, stamp, caption])
    # Turning the view in the editor leaves the points where they were.
    server.submit(tasks[0], [part | {"image_rotation": 90} for part in tasks[0]["predictions"][0]["result"]])
    for task in tasks[1:3]:
        server.submit(task)

    out = tmp_path / "out"
    assert not sherdlab.export(folder, out).skipped
    sherdlab.run(demo_book, tmp_path / "run", pages="1")
    rows = [row for row in rows_of(out) if row["source"] == "demo-book.pdf"]
    assert [rows[0][name] for name in ("type", "rotation", "fabric")] == ["FRAG", "RIGHT", "coarse"]
    # What their editor has no tag for is not lost.
    unasked = ("id", "plate", "description", "position", "px_per_cm")
    assert [[row[n] for n in unasked] for row in rows] == [
        [row[n] for n in unasked] for row in rows_of(tmp_path / "run")
    ]
    assert all(rows[1][name] for name in (*unasked, "rim_diameter_cm"))

    coco = json.loads((out / "coco.json").read_text())
    images = {image["source"]: image for image in coco["images"]}
    assert images.keys() == {"demo-book.pdf", "turned.jpg", "shelved.png", "Tav. 1 #é+%20.png", "done.png"}
    assert (images["turned.jpg"]["height"], images["turned.jpg"]["width"]) == plate.shape
    turned, upright = (
        [entry["bbox"][0] for entry in coco["annotations"] if entry["image_id"] == images[name]["id"]]
        for name in ("turned.jpg", "shelved.png")
    )
    assert turned == pytest.approx(upright, abs=4)
    # Whether they were uploads, local files or in a bucket, the training set has the images, and one class.
    labels = list((out / "yolo/labels").rglob("*.txt"))
    assert len(labels) == 5
    assert all(Image.open(out / "yolo/images" / file.parent.name / f"{file.stem}.png").width for file in labels)
    assert {line.split()[0] for file in labels for line in file.read_text().splitlines()} == {"0"}


def test_what_cannot_be_joined_is_named_and_nothing_is_done(server, started_once, folder, tmp_path, monkeypatch):
    def refusal(workspace=tmp_path / "w", **options):
        with pytest.raises(sherdlab.SherdlabError) as error, sherdlab.annotate([], workspace, **options):
            pass
        assert not (tmp_path / "w").exists()
        return str(error.value)

    boxes = '<RectangleLabels name="b" toName="i"><Label value="Pot"/></RectangleLabels>'
    project = server.new_project(f'<View><Image name="i" value="$i"/>{boxes}</View>')
    assert "no PolygonLabels or Polygon tag for the image 'i'" in refusal(url=server.url, project=project)
    assert "no project 99999" in refusal(url=server.url, project=99999)
    assert "no Label Studio at" in refusal(url=f"{server.url}/nowhere")
    assert "does not answer" in refusal(url=f"http://127.0.0.1:{free_port()}")
    assert "--url" in refusal(project=project)
    Workspace(folder).remember("postgresql", True)
    assert "cannot move" in refusal(folder, url=server.url)
    for token in ("0" * 40, "a.b.c"):
        monkeypatch.setenv("LABEL_STUDIO_API_KEY", token)
        assert "does not accept LABEL_STUDIO_API_KEY" in refusal(url=server.url)


def test_one_backend_serves_several_projects_each_in_its_own_tags(server, bucket, plate, monkeypatch):
    pots, flints = server.new_project(), server.new_project(labeling_config(load_profile(Path("lithics"))))
    server.add_task(pots, server.upload("turned.jpg", image_file(plate, "JPEG", turned=True)))
    server.add_task(pots, server.in_bucket(pots, bucket, "a b/Tav. 1 #é+.png", image_file(plate), presign=False))
    server.api.post(
        "/api/tasks/", {"project": flints, "data": {"image": server.local_file(flints, "a.png", image_file(plate))}}
    )
    unfit = server.new_project('<View><Image name="i" value="$i"/><Rating name="r" toName="i"/></View>')

    with serve("127.0.0.1", 0, studio_url=server.url, projects=[f"{flints}=lithics"]) as url:
        # After this, a model that is loaded anew for a task would fail.
        monkeypatch.setattr("sherdlab_core.vision.finder.Finder.__init__", None)
        for project in (pots, flints):
            server.api.post("/api/ml/", {"project": project, "url": url, "title": "Ours"})
            server.retrieve_predictions(project)
        for _ in range(2):
            server.api.get(f"/api/projects/{flints}/next")
        with pytest.raises(sherdlab.SherdlabError, match="no PolygonLabels or Polygon tag"):
            server.api.post("/api/ml/", {"project": unfit, "url": url, "title": "Ours"})

    for task in server.tasks(pots):
        (prediction,) = task["predictions"]
        polygons = polygons_in(prediction["result"])
        assert prediction["model_version"].startswith("pottery-")
        assert [(p["from_name"], p["original_height"], p["original_width"]) for p in polygons] == [
            ("type", *plate.shape)
        ] * 9
        assert all(isinstance(part["id"], str) for part in prediction["result"])
    ((prediction,),) = (task["predictions"] for task in server.tasks(flints))
    assert prediction["model_version"] == "ink-groups"
    assert {p["from_name"] for p in polygons_in(prediction["result"])} == {
        load_profile(Path("lithics")).classes[0].name
    }


def test_a_bulk_request_that_runs_out_of_time_keeps_what_is_done_and_can_be_finished(server, plate, monkeypatch):
    project = server.new_project()
    picture = server.upload("a.png", image_file(plate[:400]))
    for _ in range(3):
        server.add_task(project, picture)
    clock = iter([0, 1, 2, 1000])
    monkeypatch.setattr("ml_backend.predictor.time", type("Time", (), {"monotonic": lambda: next(clock, 0)}))

    with serve("127.0.0.1", 0, studio_url=server.url) as url:
        server.api.post("/api/ml/", {"project": project, "url": url, "title": "Ours"})
        counts = []
        for _ in range(2):
            server.retrieve_predictions(project)
            counts.append(sorted(len(task["predictions"]) for task in server.tasks(project)))

    assert counts == [[0, 1, 1], [1, 1, 1]]


def test_page_images_can_be_shown_from_a_bucket(server, bucket, demo_book, tmp_path):
    images = f"s3://{bucket.name}/for review é"
    with sherdlab.annotate(demo_book, tmp_path, pages="2", url=server.url, images=images) as review:
        (task,) = server.api.get("/api/tasks/", project=review.project_id)["tasks"]
        (storage,) = server.api.get("/api/storages/s3/", project=review.project_id)

    workspace = Workspace(tmp_path)
    assert (storage["bucket"], storage["prefix"]) == (bucket.name, "for review é/.sherdlab-pages")
    assert (
        server.tasks(review.project_id)[0]["data"]["image"] == f"{images}/.sherdlab-pages/{workspace.pages()[0].id}.png"
    )
    assert server.api.request("GET", task["data"]["image"]).content == workspace.image_of(workspace.pages()[0])


@pytest.fixture
def blank_book(tmp_path):
    frames = [Image.new("L", (40, 60), 255) for _ in range(16)]
    frames[0].save(tmp_path / "blank.tif", save_all=True, append_images=frames[1:])
    return tmp_path / "blank.tif"


def test_a_pull_reads_only_what_has_changed_and_notices_deletions(server, blank_book, tmp_path, monkeypatch):
    monkeypatch.setattr("ml_backend.client._PAGE_SIZE", 7)
    folder = tmp_path / "workspace"
    with sherdlab.annotate(blank_book, folder, url=server.url) as review:
        tasks = server.tasks(review.project_id)
        annotations = [server.submit(task) for task in tasks[:10]]
    # As if the last pull had been a minute after the last change.
    changed, settled_until, listing, read = server.tasks(review.project_id), Studio.settled_until, Studio.tasks, []
    monkeypatch.setattr(Studio, "settled_until", lambda _: max(task["updated_at"] for task in changed))
    assert settled_until(server.api) < server.api.settled_until()
    assert sherdlab.status(folder).pages["accepted"] == 10
    monkeypatch.setattr(Studio, "tasks", lambda *asked: (read.append(task["id"]) or task for task in listing(*asked)))

    def withdrawn():
        workspace = Workspace(folder)
        return [page.sheet.number for page in workspace.pages() if workspace.history(page)[-1].deleted]

    server.submit(tasks[14])
    server.api.request("DELETE", f"/api/annotations/{annotations[1]['id']}/")
    assert sherdlab.status(folder).pages["accepted"] == 11
    assert (read, withdrawn()) == ([tasks[1]["id"], tasks[14]["id"]], [2])
    server.api.request("DELETE", f"/api/tasks/{tasks[4]['id']}/")
    sherdlab.status(folder)
    assert withdrawn() == [2, 5]


def killed_at(where, call, *arguments):
    """Runs the command, which gets a kill -9 just after the given call of a function has returned."""
    script = f"""
import importlib, itertools, os, signal
module, owner, name = {where!r}.split(":")
owner = getattr(importlib.import_module(module), owner)
original, calls = getattr(owner, name), itertools.count(1)
def fatal(*arguments, **options):
    result = original(*arguments, **options)
    return os.kill(os.getpid(), signal.SIGKILL) if next(calls) == {call} else result
setattr(owner, name, fatal)
from sherdlab.cli import main
main()
"""
    done = subprocess.run([COMMAND[0], "-c", script, *map(str, arguments)], capture_output=True, timeout=300)
    assert done.returncode == -signal.SIGKILL, done.stderr


def test_after_a_kill_in_any_step_or_an_outage_the_same_command_finishes_the_job(server, demo_book, tmp_path):
    folder, out = tmp_path / "workspace", tmp_path / "out"
    annotate = ["annotate", demo_book, "--workspace", folder, "--no-browser", "--url", server.url]
    export, projects = ["export", "--workspace", folder, "--out", out], len(list(server.api.projects("id")))
    killed_at("sherdlab_core.workspace:Workspace:store_images", 2, *annotate)
    killed_at("ml_backend.client:Studio:post", 1, *annotate)  # the project is made, and not yet remembered
    killed_at("ml_backend.project:Project:add_tasks", 1, *annotate)
    with running(*COMMAND, *annotate) as process:
        tasks = server.tasks(int(re.search(r"/projects/(\d+)", process.printed)[1]))
        assert [len(task["predictions"]) for task in tasks] == [1] * 4
        assert len(list(server.api.projects("id"))) == projects + 1
        server.submit(tasks[0])
        eventually(lambda: Workspace(folder).judgement().accepted)
        server.stop()
        outage = sherdlab.export(folder, out)
        assert (outage.drawings, "does not answer" in outage.skipped[0].cause) == (9, True)
        server.start()
        assert process.poll() is None
        os.kill(process.pid, signal.SIGKILL)

    for task in tasks[1:]:
        server.submit(task)
    killed_at("sherdlab_core.workspace:Workspace:record", 2, *export)
    killed_at("pathlib:Path:replace", 12, *export)
    report = sherdlab.export(folder, out)

    sherdlab.run(demo_book, tmp_path / "run")
    assert (report.pages, report.skipped, report.kept) == (4, (), ())
    assert [row["id"] for row in rows_of(out)] == [row["id"] for row in rows_of(tmp_path / "run")]
    assert sorted(file.stem for file in (out / "crops").iterdir()) == sorted(row["id"] for row in rows_of(out))
    assert [len(Workspace(folder).history(page)) for page in Workspace(folder).pages()] == [2] * 4


@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP"])
def test_the_browser_turns_an_image_as_we_do(browser_page, plate, form):
    content = image_file(plate, form, turned=True)
    browser_page.set_content(f'<img src="data:image/{form};base64,{base64.b64encode(content).decode()}">')

    shown = browser_page.evaluate("[document.images[0].naturalHeight, document.images[0].naturalWidth]")

    assert list(rendered(content).pixels.shape[:2]) == shown
