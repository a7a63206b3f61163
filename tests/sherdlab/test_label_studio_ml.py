"""Our class in the real label-studio-ml, made and started by its own commands, behind a real Label Studio."""

import os
import subprocess
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

import pytest
import requests
from packaging.requirements import Requirement

from tests.servers import image_file
from tests.support import eventually, free_port, polygons_in

pytestmark = pytest.mark.xdist_group("server")
# What the extra adds or replaces. It goes into a folder of its own, since its Flask is too old for the other tests.
PINS = [
    "label-studio-ml==1.0.9",
    "label-studio-tools==0.0.4",
    "flask==1.1.2",
    "werkzeug==2.0.2",
    "jinja2==3.0.3",
    "itsdangerous==2.0.1",
]


def test_the_default_install_has_a_current_flask_and_allows_the_extras():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    ours = {entry.name: entry.specifier for entry in map(Requirement, project["dependencies"])}

    assert int(version("flask").split(".")[0]) >= 3
    assert PINS[0] in project["optional-dependencies"]["label-studio-ml"]
    assert ("1.1.2" in ours["flask"], "3.0.3" in ours["jinja2"]) == (True, True)


def test_its_server_predicts_once_and_keeps_our_version_after_people_have_submitted(server, plate, tmp_path):
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", tmp_path / "sdk"]
    subprocess.run([*pip, *PINS], check=True)
    paths = os.pathsep.join([str(tmp_path / "sdk"), *os.environ.get("PYTHONPATH", "").split(os.pathsep)])
    settings = {"PYTHONPATH": paths, "LABEL_STUDIO_URL": server.url}
    options = {
        "cwd": tmp_path,
        "env": os.environ | settings | {"SHERDLAB_BACKEND_USER": "u", "SHERDLAB_BACKEND_PASSWORD": "p"},
    }
    (tmp_path / "model.py").write_text("from sherdlab.label_studio_ml import SherdlabModel\n")
    sdk = [sys.executable, tmp_path / "sdk/bin/label-studio-ml"]
    subprocess.run([*sdk, "init", "backend", "--script", "model.py:SherdlabModel"], **options, check=True)
    project, url = server.new_project(), f"http://127.0.0.1:{(port := free_port())}"
    picture = server.upload("a.png", image_file(plate))
    first, _ = (server.add_task(project, picture) for _ in range(2))

    def status():
        try:
            return requests.get(f"{url}/health").status_code
        except requests.ConnectionError:
            assert process.poll() is None

    with subprocess.Popen(
        [sys.executable, "backend/_wsgi.py", "--host", "127.0.0.1", "--port", str(port)], **options
    ) as process:
        try:
            assert eventually(status) == 401
            login = {"auth_method": "BASIC_AUTH", "basic_auth_user": "u", "basic_auth_pass": "p"}
            server.api.post("/api/ml/", {"project": project, "url": url, "title": "SDK", **login})
            assert server.api.get(f"/api/projects/{project}/next")["id"] == first
            server.submit(server.tasks(project)[0])
            assert requests.post(f"{url}/webhook", json={"action": "ANNOTATION_CREATED"}, auth=("u", "p")).ok
            served = [server.api.get(f"/api/projects/{project}/next") for _ in range(2)]
        finally:
            process.kill()

    assert [len(polygons_in(task["predictions"][0]["result"])) for task in served] == [9, 9]
    versions = [[p["model_version"][:8] for p in task["predictions"]] for task in server.tasks(project)]
    assert versions == [["pottery-"]] * 2
    assert server.api.get("/api/ml/", project=project)[0]["model_version"].startswith("pottery-")
