import io
import re
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from flask import Flask, redirect, request
from PIL import Image

import ml_backend.images
from converters.label_studio.tasks import task_data
from ml_backend.app import MOST_PREDICTING, create_app
from ml_backend.client import Studio
from ml_backend.images import ImageSources
from ml_backend.predictor import Predictor
from ml_backend.server import serving
from tests.support import COMMAND, add_page, eventually, polygons_in, sherdlab_command


@pytest.fixture(scope="module")
def png(plate):
    file = io.BytesIO()
    Image.fromarray(plate).save(file, "PNG")
    return file.getvalue()


@pytest.fixture
def hosts(png):
    """Two servers of our own: one in Label Studio's place, and one that must never be called."""
    calls = {"studio": [], "other": []}

    def app(name):
        flask = Flask(name)

        @flask.get("/<path:path>")
        def file(path):
            calls[name].append((path, request.headers.get("Authorization")))
            return redirect(f"{other}/data/upload/1/a.png") if "moved" in path else png

        return flask

    with serving(app("studio"), "127.0.0.1", 0) as studio, serving(app("other"), "127.0.0.1", 0) as other:
        yield studio, other, calls


def counts(finder, images, *urls, **options):
    client = create_app(Predictor(finder, images)).test_client()
    response = client.post("/predict", json={"tasks": [{"id": 1, "data": {"image": url}} for url in urls], **options})
    return [len(polygons_in(answer["result"])) for answer in response.json["results"]]


def test_serve_needs_no_configuration_on_loopback():
    with subprocess.Popen([*COMMAND, "serve", "--port", "0"], stdout=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http://\S+", process.stdout.readline())[0]
            health, setup = requests.get(f"{url}/health").json(), requests.post(f"{url}/setup", json={}).json()
            busy = sherdlab_command("serve", "--port", url.rpartition(":")[2])
        finally:
            process.send_signal(signal.SIGINT)

    assert health["status"] == "UP"
    assert setup["model_version"].startswith("pottery-")
    assert (process.returncode, busy.returncode) == (0, 2)
    assert "Cannot listen" in busy.stderr


def test_serve_refuses_other_addresses_without_a_login():
    result = sherdlab_command("serve", "--host", "0.0.0.0", "--port", 0)

    assert result.returncode == 2
    assert "SHERDLAB_BACKEND_PASSWORD" in result.stderr


def test_who_is_let_in(finder):
    predictor = Predictor(finder, ImageSources())
    open_client, closed = create_app(predictor).test_client(), create_app(predictor, login=("u", "p")).test_client()

    assert open_client.get("/health", headers={"Host": "rebound.example"}).status_code == 403
    assert open_client.post("/webhook", data="{}", content_type="text/plain").status_code == 415
    assert open_client.post("/predict", json={"tasks": 3}).status_code == 400
    assert [closed.post("/webhook", json={}, auth=auth).status_code for auth in (None, ("u", "x"), ("u", "p"))] == [
        401,
        401,
        200,
    ]


def test_one_bad_task_is_logged_and_the_others_are_answered(finder, workspace, plate, caplog):
    data = task_data(add_page(workspace, plate))
    tasks = [
        {"id": 1, "data": data},
        {"id": 2, "data": {"image": "/data/local-files/?d=../x"}},
        3,
        {"id": 4, "data": data},
    ]
    client = create_app(Predictor(finder, ImageSources(workspace))).test_client()

    answers = client.post("/predict", json={"tasks": tasks}).json["results"]

    assert [len(polygons_in(answer["result"])) for answer in answers] == [9, 0, 0, 9]
    assert answers[0]["result"][0]["id"] == "abc123-p1-1"
    assert {answer["model_version"] for answer in answers} == {client.post("/setup", json={}).json["model_version"]}
    assert "Task 2 gets an empty prediction" in caplog.text


def test_images_and_tokens_stay_with_the_configured_label_studio(finder, hosts, tmp_path, png):
    studio, other, calls = hosts
    (tmp_path / "local.png").write_bytes(png)
    images = ImageSources(studio=Studio(studio, "secret"))
    # Whatever host a task names, its file is asked of the configured Label Studio.
    served = [
        "/data/upload/1/a.png",
        f"{other}/labels/data/upload/1/b.png",
        f"{studio}@{other.removeprefix('http://')}/data/upload/1/c.png",
    ]
    refused = [
        f"{other}/a.png",
        "/api/current-user/token",
        "/data/upload/%2e%2e/%2e%2e/api/users",
        str(tmp_path / "local.png"),
        (tmp_path / "local.png").as_uri(),
        "/data/upload/1/moved.png",
    ]

    found = counts(finder, images, *served, *refused, hostname=other)

    assert found == [9, 9, 9] + [0] * len(refused)
    assert calls["other"] == []
    assert calls["studio"] == [(f"data/upload/1/{name}.png", "Token secret") for name in ("a", "b", "c", "moved")]


def test_setup_cannot_point_the_backend_at_a_host(finder, hosts):
    _, other, calls = hosts
    client = create_app(Predictor(finder, ImageSources())).test_client()

    client.post("/setup", json={"hostname": other, "access_token": "t"})
    answer = client.post("/predict", json={"tasks": [{"data": {"image": "/data/upload/1/a.png"}}]})

    assert answer.json["results"][0]["result"] == calls["other"] == []


def test_an_image_past_the_limit_is_refused(finder, hosts, monkeypatch, caplog):
    monkeypatch.setattr(ml_backend.images, "LARGEST_BYTES", 1000)

    assert counts(finder, ImageSources(studio=Studio(hosts[0], "t")), "/data/upload/1/a.png") == [0]
    assert "over the limit" in caplog.text


def test_only_the_configured_bucket_is_read(finder, png, bucket):
    bucket.put_object(Key="Tav. 1 #é+.png", Body=png)
    urls = [f"s3://{bucket.name}/Tav. 1 #é+.png", f"s3://{bucket.name}/absent.png"]

    assert counts(finder, ImageSources(buckets=[bucket.name]), *urls) == [9, 0]
    assert counts(finder, ImageSources(buckets=["another"]), *urls) == [0, 0]


def test_tasks_that_time_does_not_reach_are_left_without_a_prediction(finder):
    assert Predictor(finder, ImageSources(), patience_s=0).predict([{}, {}], None) == [[], []]


def test_the_quick_routes_answer_while_every_prediction_is_stuck(finder):
    release, entered, events = threading.Event(), [], []

    class Stuck(Predictor):
        def predict(self, *_):
            entered.append(1)
            release.wait()
            return []

    app = create_app(Stuck(finder, ImageSources()), lambda _: events.append(1))
    with serving(app, "127.0.0.1", 0) as url, ThreadPoolExecutor(MOST_PREDICTING) as callers:
        try:
            for _ in range(MOST_PREDICTING):
                callers.submit(requests.post, f"{url}/predict", json={"tasks": []})
            eventually(lambda: len(entered) == MOST_PREDICTING)
            statuses = [requests.get(f"{url}/health", timeout=60).status_code]
            for route in ("setup", "webhook", "predict"):
                statuses.append(requests.post(f"{url}/{route}", json={"tasks": []}, timeout=60).status_code)
        finally:
            release.set()

    assert statuses == [200, 200, 200, 503]
    assert events == [1]
