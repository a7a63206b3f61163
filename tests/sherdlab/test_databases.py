"""The embedded Label Studio under a crowd, on either database, and the same in the compose file's services."""

import os
import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
import sysconfig
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import psycopg
import pytest
import requests
import yaml

import sherdlab
from benchmarks.rush import rush
from ml_backend.client import Studio
from ml_backend.embedded.databases import SETTING, Postgres, Sqlite, fingerprint
from ml_backend.project import Project
from sherdlab_core.workspace import Workspace
from tests.support import annotating, eventually, free_port, polygons_in, program, running, tasks_in

pytestmark = pytest.mark.xdist_group("databases")
ROOT = Path(__file__).parents[2]
SECRETS = {"OWNER_PASSWORD": "a long one 1", "OWNER_TOKEN": "f" * 40, "BACKEND_PASSWORD": "another", "S3_SECRET": "s"}


@pytest.fixture(scope="module")
def on_postgres(new_database, started_once, tmp_path_factory):
    """A workspace that has moved there from SQLite before anybody has submitted a page, and its database."""
    folder, url = shutil.copytree(started_once, tmp_path_factory.mktemp("postgres") / "demo"), new_database()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(SETTING, url)
        with annotating(folder) as studio:
            assert [len(task["predictions"]) for task in tasks_in(studio.api, studio.project)] == [1] * 4
            listed = " ".join(word for child in psutil.Process().children(True) for word in child.cmdline())
    written = b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())
    assert urlsplit(url).password not in listed + studio.printed + written.decode(errors="ignore")
    return folder, url


@pytest.fixture
def loses_nothing(monkeypatch):
    add_tasks, counts = Project.add_tasks, [0]

    def once_somebody_has_submitted(project, tasks):
        """So that the import cannot be over before people have begun."""
        if "proposal" in tasks[0]:  # two people have taken one page, and differ
            return add_tasks(project, tasks)
        counts.append(
            eventually(lambda: (n := project.studio.get(project.path)["total_annotations_number"]) > counts[-1] and n)
        )
        return add_tasks(project, tasks)

    def check(folder):
        found = rush(folder, 100, pause_s=1.5)
        assert (found.predictions, len(counts)) == ({1: 104}, 5)
        assert (found.refusals, found.pulled) == (0, found.submitted)

    monkeypatch.setattr(Project, "add_tasks", once_somebody_has_submitted)
    monkeypatch.setattr("sherdlab.workflows.studio.pushing._BATCH", 25)
    return check


def test_ten_people_during_an_import_lose_nothing_on_sqlite(loses_nothing, folder, new_database, monkeypatch):
    loses_nothing(folder)

    monkeypatch.setenv(SETTING, new_database())
    with pytest.raises(sherdlab.SherdlabError, match="cannot move"), sherdlab.annotate([], folder, port=0):
        pass


def test_ten_people_during_an_import_lose_nothing_on_postgres(
    on_postgres, loses_nothing, new_database, tmp_path, monkeypatch
):
    folder = shutil.copytree(on_postgres[0], tmp_path / "copy")
    (folder / "label-studio/label_studio.sqlite3").unlink()
    monkeypatch.setenv(SETTING, new_database(like=on_postgres[1]))

    loses_nothing(folder)

    monkeypatch.setenv(SETTING, new_database())
    with pytest.raises(sherdlab.SherdlabError, match="is empty"), sherdlab.annotate([], folder, port=0):
        pass


def test_a_wrong_database_is_refused_and_its_password_is_not_quoted(on_postgres, demo_book, tmp_path, monkeypatch):
    def refusal(url, folder=on_postgres[0]):
        monkeypatch.setenv(SETTING, url)
        with pytest.raises(sherdlab.SherdlabError) as error, sherdlab.annotate(demo_book, folder, port=0):
            pass
        assert "hunter" not in str(error.value)
        return str(error.value)

    url = urlsplit(on_postgres[1])
    assert f"Set {SETTING}" in refusal("")
    assert "must look like" in refusal("mysql://u:hunter2@127.0.0.1/db")
    assert "must look like" in refusal("postgresql://u:p@hunter2@127.0.0.1/db")
    assert "password authentication failed" in refusal(on_postgres[1].replace(url.password, "hunter2"))
    assert "holds another Label Studio" in refusal(on_postgres[1], tmp_path)


def test_a_first_start_that_is_under_way_or_was_interrupted_has_no_news(new_database, tmp_path):
    url, file, early = new_database(), tmp_path / "studio.sqlite3", "CREATE TABLE task_completion (id integer)"
    with psycopg.connect(url) as postgres, closing(sqlite3.connect(file)) as sqlite:
        assert [fingerprint(Postgres(url)), fingerprint(Sqlite(file))] == [None, None]
        postgres.execute(early)
        sqlite.execute(early)

    assert [fingerprint(Postgres(url)), fingerprint(Sqlite(file))] == [None, None]


def composed(settings, *files):
    line = [program("docker-compose"), *(word for name in files for word in ("--file", f"docker/{name}")), "config"]
    return subprocess.run(line, cwd=ROOT, env={"PATH": os.defpath, **settings}, capture_output=True, text=True)


def test_the_compose_files_have_no_default_password_and_publish_only_on_loopback():
    files = ("docker-compose.yml", "docker-compose.s3.yml")
    settings = SECRETS | {"BOOKS": "/books", "OWNER_EMAIL": "a@example.org", "POSTGRES_PASSWORD": "p"}
    for name in (*SECRETS, "POSTGRES_PASSWORD"):
        lacking = composed(settings | {name: ""}, *files)
        assert (lacking.returncode, f"Set {name}" in lacking.stderr) == (1, True)
        assert f"\n{name}=\n" in (ROOT / "docker/example.env").read_text()

    services = yaml.safe_load(composed(settings, *files).stdout)["services"]

    assert services.keys() == {"backend", "label-studio", "postgres", "s3"}
    assert [port[:10] for service in services.values() for port in service.get("ports", ())] == ["127.0.0.1:"] * 2


def installed_as_in_the_image(folder):
    """From only the files that the image gets. The dependencies are lent by this environment, to spare gigabytes."""
    for line in (ROOT / "docker/Dockerfile.dockerignore").read_text().splitlines():
        if line.startswith("!"):
            source, target = ROOT / line[1:], folder / "source" / line[1:]
            target.parent.mkdir(parents=True, exist_ok=True)
            (shutil.copytree if source.is_dir() else shutil.copy)(source, target)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "venv"], check=True)
    packages = next((folder / "venv").glob("lib/*/site-packages"))
    (packages / "lent.pth").write_text(sysconfig.get_path("purelib"))
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment["PATH"] = f"{folder / 'venv/bin'}:{os.defpath}"
    step = next(line for line in (ROOT / "docker/Dockerfile").read_text().splitlines() if "install.sh" in line)
    arguments = {"DEVICE": "cpu", "EXTRAS": "cluster"}
    subprocess.run(
        step.removeprefix("RUN "), shell=True, cwd=folder / "source", env=environment | arguments, check=True
    )
    shutil.rmtree(folder / "source")
    assert (packages / "sherdlab_core/vision/weights/pottery/detector.onnx").exists()
    return environment


def test_the_services_work_together_when_run_natively(on_postgres, new_database, demo_book, tmp_path):
    environment, database = installed_as_in_the_image(tmp_path), urlsplit(new_database(like=on_postgres[1]))
    settings = {"BOOKS": str(demo_book.parent), "OWNER_EMAIL": "a@example.org", "POSTGRES_PASSWORD": database.password}
    services = yaml.safe_load(composed(SECRETS | settings, "docker-compose.yml").stdout)["services"]
    studio_port, backend_port = free_port(), free_port()
    here = {"/data": tmp_path, "/books": demo_book.parent, "8080": studio_port, "9090": backend_port}
    here |= dict.fromkeys(("//label-studio", "//backend"), "//127.0.0.1")
    postgres = {"HOST": "127.0.0.1", "PORT": database.port, "NAME": database.path[1:], "USER": database.username}

    def native(text):
        return re.sub("|".join(here), lambda match: str(here[match[0]]), text)

    def service(name):
        own = {
            key: value if "PASSWORD" in key else native(value) for key, value in services[name]["environment"].items()
        }
        own |= {f"LABEL_STUDIO_POSTGRE_{key}": str(value) for key, value in postgres.items()}
        return {"env": environment | {"HEALTH_PORT": str(backend_port), "PYTHONUNBUFFERED": "1"} | own, "cwd": tmp_path}

    def is_healthy(name):
        return not subprocess.run(
            ["python", ROOT / "docker/health.py"], **service(name), capture_output=True
        ).returncode

    lines = {name: shlex.split(native(services[name]["command"])) for name in ("label-studio", "backend")}
    api = Studio(f"http://127.0.0.1:{studio_port}", SECRETS["OWNER_TOKEN"])
    assert not is_healthy("backend")
    with (
        (tmp_path / "log").open("w") as log,
        subprocess.Popen(lines["label-studio"], **service("label-studio"), stdout=log, stderr=log) as studio,
    ):
        try:
            eventually(api.is_up)
            with running(*lines["backend"], **service("backend")) as backend:
                assert (is_healthy("label-studio"), is_healthy("backend")) == (True, True)
                assert requests.get(f"http://127.0.0.1:{backend_port}/health").status_code == 401
                assert requests.get(f"{api.url}/heidi-tips/").status_code == 404
                task = tasks_in(api, int(re.search(r"/projects/(\d+)", backend.printed)[1]))[0]
                api.post(f"/api/tasks/{task['id']}/annotations/", {"result": task["predictions"][0]["result"]})
        finally:
            studio.kill()

    (accepted,) = Workspace(tmp_path / "workspace").judgement().accepted
    assert len(accepted.statement.drawings) == len(polygons_in(task["predictions"][0]["result"])) == 9
