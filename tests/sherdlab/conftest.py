import shutil
import subprocess
import uuid

import psutil
import psycopg
import pytest
from filelock import FileLock
from playwright.sync_api import sync_playwright

from tests.servers import StockStudio
from tests.support import annotating, program


@pytest.fixture(scope="session")
def started_once(tmp_path_factory, worker_id):
    """The first start is the slow one, so every test, in any process, begins from a copy of its result."""
    root = tmp_path_factory.getbasetemp()
    folder = (root if worker_id == "master" else root.parent) / "demo"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            with annotating(folder, command="demo") as studio:
                children = psutil.Process(studio.process.pid).children()
            assert studio.process.returncode == 0
            assert children
            assert not any(child.is_running() for child in children)
    return folder


@pytest.fixture
def folder(started_once, tmp_path):
    """Also shows that a workspace can be moved."""
    return shutil.copytree(started_once, tmp_path / "moved é")


@pytest.fixture(scope="session")
def _stock_studio(started_once, tmp_path_factory):
    studio = StockStudio(started_once, tmp_path_factory.mktemp("museum"))
    yield studio
    studio.stop()


@pytest.fixture
def server(_stock_studio, monkeypatch):
    """An institution's Label Studio, as its makers ship it. Commands get a personal token for it."""
    _stock_studio.start()
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", _stock_studio.personal_token)
    return _stock_studio


@pytest.fixture(scope="session")
def new_database():
    """Makes an empty database, or a copy of one, on a throwaway PostgreSQL cluster, and returns its URL."""
    script = 'echo "postgresql://$PGUSER:$PGPASSWORD@127.0.0.1:$PGPORT"; cat'
    line = [program("pg_virtualenv"), "-t", "sh", "-c", script]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as cluster:
        url = next(said for said in cluster.stdout if said.startswith("postgresql://")).strip()

        def make(like="template1"):
            name = f"studio_{uuid.uuid4().hex[:8]}"
            with psycopg.connect(f"{url}/postgres", autocommit=True) as admin:
                admin.execute(f"CREATE DATABASE {name} TEMPLATE {like.rpartition('/')[2]}")
            return f"{url}/{name}"

        yield make
        cluster.communicate()


@pytest.fixture
def browser_page():
    chromium = program("chromium", "chromium-browser", "google-chrome")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=[*quiet, "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        )
        page = browser.new_page(viewport={"width": 1500, "height": 1000})
        page.set_default_timeout(60_000)
        yield page
        browser.close()
