"""Three invited annotators on a real Label Studio, from predictions through consensus to a better model."""

import re
from dataclasses import replace
from types import SimpleNamespace

import pytest
import requests

import sherdlab
from benchmarks.styles import negative, styled_plate
from converters.label_studio.results import results_of
from ml_backend.project import Project
from sherdlab.workflows.studio.referring import refer
from sherdlab_core.files import encoded
from sherdlab_core.profiles import load_profile
from sherdlab_core.records import Statement
from sherdlab_core.workspace import Workspace
from tests.support import annotating, eventually, logged_in, polygons_in, rows_of, sherdlab_command
from training.generator.chance import Chance


class Volunteer:
    def __init__(self, studio, name):
        invitation = re.search(r"Invite +http://[^/]+(\S+)", studio.printed)[1]
        self.studio, self.session = studio, logged_in(studio.url, f"{name}@example.org", "long enough 1", invitation)
        self.id = self.call("GET", "/api/current-user/whoami").json()["id"]

    def call(self, method, path, body=None):
        return self.session.request(method, self.studio.url + path, json=body)

    def next_task(self, project=None):
        """As the button Label All Tasks gets it."""
        return self.call("POST", f"/api/dm/actions?id=next_task&project={project or self.studio.project}", {}).json()

    def submit(self, task, result, **rest):
        return self.call("POST", f"/api/tasks/{task['id']}/annotations/", {"result": result, "lead_time": 12, **rest})


def tasks_of(studio, project=None):
    return list(
        studio.api.tasks(project or studio.project, "id,data,annotations,predictions,result,score,model_version")
    )


@pytest.fixture
def book(tmp_path):
    """Plates in a style that the shipped model does not know, and what is really on them."""
    (tmp_path / "plates").mkdir()
    truths = {}
    for number in range(8):
        pixels, drawings = styled_plate(Chance(number), negative)
        (tmp_path / f"plates/{number}.png").write_bytes(encoded(pixels))
        named = tuple(replace(drawing, id=f"new{index}") for index, drawing in enumerate(drawings))
        truths[f"{number}.png"] = results_of(Statement("annotation", "", named), pixels.shape[::-1], load_profile())
    return SimpleNamespace(folder=tmp_path / "plates", truths=truths)


def test_corrections_by_a_team_become_a_better_model(folder, book, tmp_path):
    with annotating(folder, book.folder, "--overlap", 3, "--train-every", 5, "--train-steps", 25) as studio:
        ann, bo, cy = (Volunteer(studio, name) for name in ("ann", "bo", "cy"))
        before = {task["id"]: task for task in tasks_of(studio)}
        first_version = studio.api.get(f"/api/projects/{studio.project}")["model_version"]
        drafted = next(task for task in before.values() if task["data"]["source"] == "demo-book.pdf")
        draft = bo.call("POST", f"/api/tasks/{drafted['id']}/drafts", {"result": []}).json()

        done, scores = [], []
        while len(done) < 5:
            task = ann.next_task()
            scores.append(task["predictions"][0]["score"])
            if not (truth := book.truths.get(task["data"]["source"])):
                assert ann.submit(task, [], was_cancelled=True).ok
                continue
            assert ann.submit(task, truth).ok
            for person, result in ((bo, truth), (cy, task["predictions"][0]["result"])):
                assert person.next_task()["id"] == task["id"]
                assert person.submit(task, result).ok
            done.append(task["id"])
        assert scores == sorted(task["predictions"][0]["score"] for task in before.values())[: len(scores)]

        def finished():
            tasks = (task for task in tasks_of(studio) if task["id"] in done)
            return [(task["annotations"], [prediction["id"] for prediction in task["predictions"]]) for task in tasks]

        submitted = finished()

        def shown_version():
            return studio.api.get(f"/api/projects/{studio.project}")["model_version"]

        eventually(lambda: shown_version() != first_version, patience_s=300)
        status = sherdlab.status(folder)
        (run,) = status.trainings
        assert (run.version, run.parent, run.trained_pages, run.validation_pages) == (
            shown_version(),
            first_version,
            3,
            2,
        )
        assert run.corrections < run.parent_corrections
        assert [(person.pages, person.remark) for person in status.annotators] == [(5, ""), (5, ""), (5, "unreliable")]
        after = {task["id"]: task for task in tasks_of(studio)}
        assert finished() == submitted
        assert bo.call("GET", f"/api/drafts/{draft['id']}/").json()["updated_at"] == draft["updated_at"]
        unfinished = [task for task in after.values() if task["id"] not in done]
        assert all(
            {p["model_version"] for p in task["predictions"]} == {first_version, run.version} for task in unfinished
        )
        found = dict.fromkeys([first_version, run.version], 0)
        for task in (task for task in unfinished if task["data"]["source"] in book.truths):
            for prediction in task["predictions"]:
                found[prediction["model_version"]] += len(polygons_in(prediction["result"]))
        assert found[run.version] > found[first_version]
        assert [prediction["model_version"] for prediction in ann.next_task()["predictions"]] == [run.version]

        listed = sherdlab_command("models", "--workspace", folder, "--rollback")
        assert listed.stdout.startswith(f"{first_version} is in use")
        eventually(lambda: shown_version() == first_version)

    sherdlab.export(folder, tmp_path / "out")
    rows = rows_of(tmp_path / "out")
    assert len(rows) == sum(len(polygons_in(book.truths[after[number]["data"]["source"]])) for number in done)
    assert {row["annotators"] for row in rows} == {" ".join(f"annotator-{person.id}" for person in (ann, bo, cy))}
    assert all(row["votes"] in "23" and float(row["agreement"]) > 0.6 for row in rows)
    printed = sherdlab_command("status", "--workspace", folder, "--out", tmp_path / "out/status.html").stdout
    assert "cy@example.org  unreliable" in printed
    assert run.version in (tmp_path / "out/status.html").read_text()
    assert not any(b"example.org" in file.read_bytes() for file in (tmp_path / "out").rglob("*") if file.is_file())


def test_a_dispute_goes_to_the_expert_and_volunteers_can_only_annotate(folder, tmp_path):
    with annotating(folder, "--overlap", 2, "--expert", "Eve@example.org") as studio:
        ann, bo, eve = (Volunteer(studio, name) for name in ("ann", "bo", "eve"))
        disputes = int(re.search(r"Disputes +\S+/projects/(\d+)", studio.printed)[1])
        task = ann.next_task()
        predicted = task["predictions"][0]["result"]
        hers = ann.submit(task, predicted, ground_truth=True).json()["id"]
        assert ann.submit(task, predicted).ok
        # Her repeat is no vote, and does not keep the page from him.
        eventually(lambda: studio.api.get(f"/api/tasks/{task['id']}/")["overlap"] == 3)
        assert bo.next_task()["id"] == task["id"]
        his = bo.submit(task, [part for part in predicted if part["id"] != predicted[0]["id"]]).json()["id"]

        eventually(lambda: [task for task in tasks_of(studio, disputes) if task["predictions"]])
        with pytest.raises(sherdlab.SherdlabError, match="1 for an expert"):
            sherdlab.export(folder, tmp_path / "out")
        disputed = eventually(lambda: (found := eve.next_task(disputes)).get("predictions") and found)
        assert disputed["data"]["doubts"] == "Number 1 is marked by 1 of 2 people."
        proposal = disputed["predictions"][0]["result"]
        assert {part["id"] for part in polygons_in(proposal)} == {part["id"] for part in polygons_in(predicted)}
        # Even if the dispute ends meanwhile, a task on which she has begun stays.
        assert eve.call("POST", f"/api/tasks/{disputed['id']}/drafts", {"result": proposal}).ok
        refer(Project(studio.api, disputes), Workspace(folder), [], load_profile())
        assert eve.submit(disputed, [part for part in proposal if part["id"] == proposal[0]["id"]]).ok
        sherdlab.export(folder, tmp_path / "out")
        assert [row["annotators"] for row in rows_of(tmp_path / "out")] == [f"annotator-{eve.id}"]

        refused = [
            bo.submit(task, [], completed_by=eve.id),
            bo.call("PATCH", f"/api/annotations/{his}/", {"completed_by": eve.id}),
            bo.call("PATCH", f"/api/annotations/{hers}/", {"result": []}),
            bo.call("DELETE", f"/api/annotations/{hers}/"),
            bo.call("DELETE", f"/api/projects/{studio.project}"),
            bo.call("DELETE", f"/api/users/{ann.id}/"),
            bo.call("POST", f"/api/dm/actions?id=delete_tasks&project={studio.project}", {}),
            bo.call("POST", "/api/webhooks/", {}),
        ]
        assert [response.status_code for response in refused] == [403] * len(refused)
        assert bo.call("PATCH", f"/api/annotations/{his}/", {"result": predicted}).ok

        # The button reaches the trainer, which has too little to learn from.
        (backend,) = studio.api.get("/api/ml/", project=studio.project)
        studio.api.request("POST", f"/api/ml/{backend['id']}/train")
        log = folder / "models/training.log"
        eventually(lambda: log.exists() and "needs two accepted pages" in log.read_text())


def test_behind_a_proxy_the_links_are_the_public_ones(folder):
    with sherdlab.annotate([], folder, port=0, public_url="https://plates.example.org/") as review:
        assert review.invitation_url.startswith("https://plates.example.org/user/signup/?token=")
        assert review.project_url == f"https://plates.example.org/projects/{review.project_id}/data"
        with requests.Session() as proxy:
            proxy.trust_env = False
            page = proxy.get(f"{review.url}/user/login/", headers={"Host": "plates.example.org"})
            assert 'href="https://plates.example.org/' in page.text
            assert "Secure" in page.headers["Set-Cookie"]
            assert proxy.get(f"{review.url}/user/login/", headers={"Host": "other.example.org"}).status_code == 400


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"overlap": 0}, "from 1 to 50"),
        ({"experts": ["a@example.org, b@example.org"]}, "one address"),
        ({"train_every": -1}, "turn it off"),
        ({"public_url": "plates.example.org"}, "must look like"),
        ({"public_url": "https://example.org/plates"}, "no path"),
        ({"host": "localhost:8080"}, "no port"),
    ],
)
def test_a_bad_team_option_does_nothing_and_says_why(demo_book, tmp_path, options, cause):
    with pytest.raises(sherdlab.SherdlabError, match=cause), sherdlab.annotate(demo_book, tmp_path / "w", **options):
        pass

    assert not (tmp_path / "w").exists()
