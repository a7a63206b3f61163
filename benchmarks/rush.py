"""Ten people annotate while pages are imported: python -m benchmarks.rush [PAGES]

With SHERDLAB_DATABASE_URL naming an empty database, it runs on PostgreSQL.
"""

import socket
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
import requests

import sherdlab
from ml_backend.client import Studio
from sherdlab.workflows.choices import Choices
from sherdlab_core.records import Drawing, Page, Sheet, Statement
from sherdlab_core.workspace import Workspace
from training.generator.book import ensure_demo_book

PEOPLE = 10


@dataclass
class Rush:
    predictions: Counter[int]
    """How many tasks have each number of predictions."""
    submitted: set[int]
    """The annotations that Label Studio has confirmed."""
    pulled: set[int]
    refusals: int
    import_s: float
    peak_mb: float


def _add_pages(workspace: Workspace, count: int) -> None:
    """Each with a prediction of 20 polygons of 30 points, as if the model had made it."""
    version, angles = Choices.of(workspace).finder(workspace).version, np.linspace(0, 6.2, 30)
    rings = (np.c_[np.cos(angles), np.sin(angles)] * 8 + (20 * (n % 5) + 10, 20 * (n // 5) + 10) for n in range(20))
    drawings = tuple(Drawing(tuple(map(tuple, ring.round(1).tolist())), {"type": "ENT"}, {}, 0.9) for ring in rings)
    for number in range(count):
        page = Page(Sheet(f"{number // 500:012x}", "library.pdf", number + 1, 100, 100, None), "", 0, 100)
        workspace.store_pages([page], np.full((100, 100), 255, np.uint8))
        workspace.record(page, Statement("prediction", version, drawings))


def _signed_up(invitation_url: str, name: str) -> requests.Session:
    session = requests.Session()
    session.trust_env = False
    session.get(invitation_url)
    form = {"email": f"{name}@example.org", "password": "long enough 1", "how_find_us": "Other"}
    session.post(invitation_url, form | {"csrfmiddlewaretoken": session.cookies["csrftoken"]}).raise_for_status()
    return session


def rush(folder: Path, pages: int, pause_s: float) -> Rush:
    """`folder` is a workspace that `annotate` can resume."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with sherdlab.annotate([], folder, port=port, train_every=0) as review, ThreadPoolExecutor(PEOPLE) as crowd:
        sessions = list(crowd.map(lambda number: _signed_up(review.invitation_url, f"person{number}"), range(PEOPLE)))
    _add_pages(Workspace(folder), pages)
    api, imported, submitted, refusals, peak = Studio(review.url, review.token), threading.Event(), set(), [], [0]

    def work(session: requests.Session) -> None:
        while not imported.wait(0.5) and not api.is_up():
            pass
        while not imported.wait(pause_s):
            peak[0] = max(peak[0], psutil.Process().memory_info().rss)
            served = session.post(f"{review.url}/api/dm/actions?id=next_task&project={review.project_id}", json={})
            if served.status_code == 404:  # nothing is left yet
                imported.wait(0.5)
                continue
            result = [part for prediction in served.json()["predictions"] for part in prediction["result"]]
            answer = session.post(f"{review.url}/api/tasks/{served.json()['id']}/annotations/", json={"result": result})
            if answer.ok:
                submitted.add(answer.json()["id"])
            else:
                refusals.append(answer.status_code)

    with ThreadPoolExecutor(PEOPLE) as crowd:
        people, start = [crowd.submit(work, session) for session in sessions], time.monotonic()
        try:
            with sherdlab.annotate([], folder, port=port):
                import_s = time.monotonic() - start
                imported.set()
                for person in people:
                    person.result()
                listed = api.tasks(review.project_id, "id,predictions,model_version")
                predictions = Counter(len(task["predictions"]) for task in listed)
        finally:
            imported.set()
    workspace = Workspace(folder)
    said = (said for page in workspace.pages() for said in workspace.history(page) if said.kind == "annotation")
    pulled = {int(entry.key.partition("@")[0]) for entry in said if not entry.deleted}
    return Rush(predictions, submitted, pulled, len(refusals), import_s, peak[0] / 2**20)


def main(pages: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "workspace"
        with sherdlab.annotate(ensure_demo_book(Path(scratch) / "book.pdf"), folder, port=0):
            pass
        found = rush(folder, pages, pause_s=5)
        print(f"tasks by their count of predictions: {dict(found.predictions)}")
        print(f"annotations confirmed {len(found.submitted)}, of them lost {len(found.submitted - found.pulled)}")
        print(f"refused {found.refusals}; start and import {found.import_s:.0f} s; memory {found.peak_mb:.0f} MB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5000)
