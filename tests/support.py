"""What several test modules use."""

import csv
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
import requests

from ml_backend.client import Studio
from sherdlab_core.records import Drawing, Page, Sheet, Statement

COMMAND = [sys.executable, "-m", "sherdlab"]


def sherdlab_command(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=600, **options)


def program(*names):
    """A test that lacks its program is skipped, but fails in CI."""
    found = next(filter(None, map(shutil.which, names)), None)
    return found or (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not on the PATH")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(*line, until="Ctrl-C", **options):
    """A command, from when it has printed `until` to the end of the block, when it gets Ctrl-C."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(list(map(str, line)), **pipes, **options) as process:
        try:
            process.printed = ""
            while until not in process.printed:
                said = process.stdout.readline()
                assert said, process.printed
                process.printed += said
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            process.printed += process.communicate(timeout=180)[0]


def tasks_in(api, project):
    fields = "id,data,overlap,annotations,predictions,result,model_version,score,original_width,updated_at"
    return list(api.tasks(project, fields))


def rows_of(out, name="catalogue.csv"):
    with (out / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def outlines_of(out):
    coco = json.loads((out / "coco.json").read_text())
    return {entry["drawing"]: np.reshape(entry["segmentation"], (-1, 2)) for entry in coco["annotations"]}


def polygons_in(results):
    return [result for result in results if result["type"] == "polygonlabels"]


def box(x0, y0, x1, y1, id=None, fields=None, **classes):
    return Drawing(((x0, y0), (x1, y0), (x1, y1), (x0, y1)), classes, fields or {}, id=id)


def add_page(workspace, pixels=None, number=1, name="book.pdf", dpi=100):
    pixels = np.full((400, 300), 255, np.uint8) if pixels is None else pixels
    page = Page(Sheet("abc123", name, number, pixels.shape[1], pixels.shape[0], dpi), "", 0, pixels.shape[1])
    workspace.store_pages([page], pixels)
    return page


def verdict_of(workspace, page):
    return workspace.judgement().verdicts[page]


def annotation(*drawings, key="1", at="2020", author="annotator-1", **rest):
    return Statement("annotation", author, drawings, key=key, made_at=at, **rest)


def eventually(condition, patience_s=180):
    """The patience only ends a hang; it is no measure of speed."""
    deadline = time.monotonic() + patience_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.2)
    return result


def logged_in(url, email, password, path="/user/login/"):
    """A browser's session. With an invitation as `path`, it signs up."""
    session = requests.Session()
    session.trust_env = False
    session.get(url + path)
    form = {"email": email, "password": password, "csrfmiddlewaretoken": session.cookies["csrftoken"]}
    session.post(url + path, form | {"how_find_us": "Other"}).raise_for_status()
    return session


@contextmanager
def annotating(workspace, *arguments, command="annotate"):
    """The real command, running until the block ends with Ctrl-C."""
    options = ["--workspace", workspace, "--no-browser", "--port", 0]
    with running(*COMMAND, command, *arguments, *options) as process:
        url, project = re.search(r"(http://\S+)/projects/(\d+)", process.printed).groups()
        token = json.loads(next(workspace.rglob("account.json")).read_text())["token"]
        yield SimpleNamespace(
            process=process,
            printed=process.printed,
            url=url,
            project=int(project),
            email=re.search(r"Email +(\S+)", process.printed)[1],
            password=re.search(r"Password +(\S+)", process.printed)[1],
            token=token,
            api=Studio(url, token),
        )
