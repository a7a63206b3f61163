"""`annotate` and `export` on a real Label Studio. The tests share one workspace, and each leaves it usable."""

import io
import json

import psutil
import requests
from PIL import Image

import sherdlab
from ml_backend.client import Studio
from ml_backend.images import ImageSources
from ml_backend.project import Project
from sherdlab.workflows.studio.pushing import Pusher
from sherdlab_core.profiles import load_profile
from sherdlab_core.vision.finder import Finder
from sherdlab_core.vision.tuning import Tuning
from sherdlab_core.workspace import Workspace
from tests.support import annotating, eventually, logged_in, polygons_in, rows_of, sherdlab_command, verdict_of


def tasks_of(studio):
    return list(studio.api.tasks(studio.project, "id,data,annotations,predictions,result"))


def submit(studio, task, keep=None):
    predicted = task["predictions"][-1]["result"]
    deleted = {polygon["id"] for polygon in polygons_in(predicted)[keep:]} if keep else ()
    result = [part for part in predicted if part["id"] not in deleted]
    return studio.api.post(f"/api/tasks/{task['id']}/annotations/", {"result": result})


def test_every_page_arrives_once_and_only_its_owner_gets_in(folder, plate):
    with annotating(folder, folder / "demo-book.pdf") as studio:
        tasks = tasks_of(studio)
        assert [task["data"]["page"] for task in tasks] == [1, 2, 3, 4]
        assert [[len(polygons_in(p["result"])) for p in task["predictions"]] for task in tasks] == [[9], [10], [9], [0]]
        assert [task["data"]["doubts"][:20] for task in tasks] == ["", "The caption lists 11", "", ""]
        assert studio.api.get(f"/api/projects/{studio.project}")["model_version"].startswith("pottery-")
        assert [backend["state"] for backend in studio.api.get("/api/ml/", project=studio.project)] == ["CO"]
        assert len(studio.api.get("/api/webhooks/", project=studio.project)) == 1
        assert studio.api.request("GET", tasks[0]["data"]["image"]).content.startswith(b"\x89PNG")

        ours = psutil.Process(studio.process.pid)
        sockets = [socket for process in (ours, *ours.children()) for socket in process.net_connections()]
        assert [socket.laddr.ip for socket in sockets if socket.status == "LISTEN"] == ["127.0.0.1"] * 3
        assert not any(studio.password in " ".join(child.cmdline()) for child in ours.children())
        with requests.Session() as stranger:
            stranger.trust_env = False
            stranger.get(f"{studio.url}/user/signup/")
            form = {
                "email": "x@example.org",
                "password": "long enough 1",
                "csrfmiddlewaretoken": stranger.cookies["csrftoken"],
            }
            assert stranger.post(f"{studio.url}/user/signup/", form).status_code == 403
            assert stranger.get(studio.url + tasks[0]["data"]["image"]).status_code == 401
            assert stranger.get(f"{studio.url}/heidi-tips/").content == b""

        second = sherdlab_command("annotate", "--workspace", folder, "--no-browser")
        assert second.returncode == 2
        assert f"already open at {studio.url}" in second.stderr

        # A personal token, which is all that a new Label Studio hands out, fetches images too.
        with logged_in(studio.url, studio.email, studio.password) as session:
            personal = session.post(f"{studio.url}/api/token/").json()["token"]
        fetched = ImageSources(studio=Studio(studio.url, personal)).fetch(studio.url + tasks[0]["data"]["image"])
        assert fetched.startswith(b"\x89PNG")

        # What a person uploads is predicted, and exported like any page.
        upload = io.BytesIO()
        Image.fromarray(plate).save(upload, "PNG")
        studio.api.request(
            "POST", f"/api/projects/{studio.project}/import", files={"file": ("my.png", upload.getvalue())}
        )
        submit(studio, eventually(lambda: tasks_of(studio)[-1]["predictions"] and tasks_of(studio)[-1]))
        sherdlab.export(folder, folder / "out")
        assert [row["source"] for row in rows_of(folder / "out")] == ["my.png"] * 9


def test_a_kill_loses_nothing_and_leaves_nothing_running(folder, tmp_path):
    with annotating(folder) as studio:
        ours = psutil.Process(studio.process.pid)
        (server,) = ours.children()
        ours.suspend()  # so that it cannot have pulled what follows
        tasks = tasks_of(studio)
        submit(studio, tasks[0], keep=2)
        submit(studio, tasks[3])
        ours.kill()
        eventually(lambda: not server.is_running() or server.status() == psutil.STATUS_ZOMBIE)

    report = sherdlab.export(folder, tmp_path / "out")

    assert (report.pages, report.drawings, report.waiting) == (2, 2, 2)
    labels = sorted(len(file.read_text().splitlines()) for file in (tmp_path / "out/yolo/labels/train").iterdir())
    assert 2 in labels
    assert any(file.stat().st_size == 0 for file in (tmp_path / "out/yolo/labels").rglob("*-p4.txt"))


def test_a_deleted_project_comes_back_with_its_work_and_new_settings_keep_ids(folder, tmp_path):
    with annotating(folder) as studio:
        submit(studio, tasks_of(studio)[0], keep=3)
        workspace = Workspace(folder)
        eventually(lambda: verdict_of(workspace, workspace.pages()[0]).accepted)  # by the webhook alone
        exported = studio.api.get(f"/api/projects/{studio.project}/export", exportType="JSON")
        studio.api.request("DELETE", f"/api/projects/{studio.project}")
    sherdlab.export(folder, tmp_path / "first")

    with sherdlab.annotate([], folder, margin_mm=2, port=0) as review:
        api = Studio(review.url, review.token)
        tasks = list(api.tasks(review.project_id, "id,annotations,predictions,model_version"))
        assert [len(task["annotations"]) for task in tasks] == [1, 0, 0, 0]
        assert [task["predictions"][0]["model_version"][-3:] for task in tasks] == ["-m2"] * 4
    sherdlab.export(folder, tmp_path / "second")

    ids = [row["id"] for row in rows_of(tmp_path / "first")]
    assert len(ids) == 3
    assert [row["id"] for row in rows_of(tmp_path / "second")] == ids

    # Label Studio's own export gives the same rows in a workspace that has never met it.
    (tmp_path / "export.json").write_text(json.dumps(exported))
    sherdlab.run(folder / "demo-book.pdf", tmp_path / "fresh")
    sherdlab.export(tmp_path / "fresh", tmp_path / "third", from_file=tmp_path / "export.json")
    assert rows_of(tmp_path / "third") == rows_of(tmp_path / "first")


def test_a_task_with_many_versions_gets_a_new_one_once(folder):
    with sherdlab.annotate([], folder, port=0) as review:
        api = Studio(review.url, review.token)
        for number in range(40):
            api.post("/api/predictions/", {"task": 1, "result": [], "model_version": f"an-earlier-model-{number}"})
        project = Project(api, review.project_id)
        pusher = Pusher(Workspace(folder), project, Finder(load_profile(), Tuning(margin_mm=2)))

        pusher.push_pages()
        pusher.push_pages()

        assert [task["total_predictions"] for task in project.tasks("total_predictions")] == [42, 2, 2, 2]
