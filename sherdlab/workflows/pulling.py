"""Brings people's work from Label Studio into the workspace."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from converters.label_studio.results import Json
from converters.label_studio.tasks import author_of, image_url, statements_in
from ml_backend.client import Studio
from ml_backend.embedded.address import Address
from ml_backend.embedded.launcher import EmbeddedStudio
from ml_backend.images import ImageSources
from ml_backend.project import DISPUTES, PAGES, Project
from sherdlab.workflows.progress import progress_bar
from sherdlab_core.errors import UnreadableError
from sherdlab_core.records import Page, Skipped
from sherdlab_core.review.history import latest_revisions
from sherdlab_core.workspace import Workspace


def absorb(workspace: Workspace, tasks: Iterable[Json]) -> tuple[dict[Page, set[str]], list[Skipped]]:
    """Record the tasks' annotations. Returns the annotations' keys for each page, and the tasks that failed."""
    images, skipped = ImageSources(workspace), []
    keys: dict[Page, set[str]] = defaultdict(set)
    for task in tasks:
        if not task.get("annotations"):
            continue
        try:
            page = images.page_for(image_url(task))
            if page is None:
                raise UnreadableError("its image is not a page of this workspace")
            for statement in statements_in(task, page):
                workspace.record(page, statement)
                keys[page].add(statement.key)
        except UnreadableError as error:
            skipped.append(Skipped(f"task {task.get('id')}", str(error)))
    return keys, skipped


def _tasks(workspace: Workspace, studio: Studio) -> Iterator[Json]:
    for purpose, people in ((PAGES, workspace.team.overlap), (DISPUTES, 1)):
        if project := Project.find(studio, workspace, purpose):
            for task in project.tasks_with_annotations():
                project.make_room(task, people)
                yield task


def pull(workspace: Workspace, embedded: EmbeddedStudio, studio: Studio) -> list[Skipped]:
    # Taken first: what is submitted during the pull then counts as not yet pulled.
    fingerprint = embedded.fingerprint()
    # What another command records during the pull must not be taken for deleted either.
    before = workspace.setting("pulled_keys") or {}
    keys, skipped = absorb(workspace, _tasks(workspace, studio))
    # After the tasks, so that nobody who has submitted one is missing.
    workspace.remember("members", {author_of(member): member["email"].casefold() for member in studio.members()})
    present = {page.id: sorted(page_keys) for page, page_keys in keys.items()}
    for page_id, earlier in before.items():
        if (gone := set(earlier) - set(present.get(page_id, ()))) and (page := workspace.page(page_id)):
            for said in latest_revisions(workspace.history(page)):
                if said.key in gone:
                    workspace.record(page, replace(said, deleted=True))
    workspace.remember("pulled_keys", present)
    # A task that failed is tried, and reported, again next time.
    workspace.remember("pulled", None if skipped else fingerprint)
    return skipped


def has_news(workspace: Workspace, embedded: EmbeddedStudio) -> bool:
    return embedded.fingerprint() not in (None, workspace.setting("pulled"))


def catch_up(workspace: Workspace) -> list[Skipped]:
    """Pull what is new from the workspace's Label Studio, which is started for the purpose if need be."""
    embedded = EmbeddedStudio(workspace)
    if not has_news(workspace, embedded):
        return []
    with progress_bar("Reading from Label Studio", None):
        while studio := embedded.running_elsewhere():
            if studio.is_up():
                return pull(workspace, embedded, studio)
            time.sleep(0.5)  # it is starting or stopping
        with embedded.started(Address(port=0)) as ready:
            return pull(workspace, embedded, ready())
