"""Brings people's work from Label Studio into the workspace. Only the tasks that have changed are read."""

import hashlib
import time
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import chain

from filelock import FileLock

from converters.label_studio.results import Json
from converters.label_studio.tasks import author_of, statements_in
from ml_backend.client import Studio, where
from ml_backend.embedded.address import Address
from ml_backend.embedded.launcher import EmbeddedStudio
from ml_backend.project import DISPUTES, PAGES, Project, Purpose, attached_dialect
from ml_backend.remote import remembered_studio
from sherdlab.workflows.choices import Choices
from sherdlab.workflows.progress import progress_bar
from sherdlab.workflows.studio.adopting import page_of
from sherdlab_core.errors import SherdlabError, UnreadableError
from sherdlab_core.predicting import predicted
from sherdlab_core.records import Skipped
from sherdlab_core.review.history import latest_revisions
from sherdlab_core.vision.finder import Finder
from sherdlab_core.workspace import Workspace

_NOTED_TOGETHER = 200


@dataclass(frozen=True, slots=True)
class _Seen:
    """A task as it was last read."""

    stamp: str = ""
    page_id: str = ""
    keys: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class _Bookmark:
    """How far a project has been read."""

    under: str = ""
    """The project, config and overlap. With others, all is read again."""
    since: str | None = None
    last_id: int = 0
    failed: list[int] = field(default_factory=list)


class _Reader:
    def __init__(self, workspace: Workspace, project: Project, purpose: Purpose, people: int) -> None:
        self._workspace, self._project, self._people = workspace, project, people
        self._prefix, self._setting = f"task/{purpose.setting}/", f"{purpose.setting}/bookmark"
        self._under = hashlib.sha256(repr((project.id, project.dialect, people)).encode()).hexdigest()[:8]
        self._last_id = 0
        self.skipped: dict[int, Skipped] = {}

    def read(self) -> None:
        workspace, project = self._workspace, self._project
        mark, since = _Bookmark(**workspace.setting(self._setting) or {}), project.studio.settled_until()
        is_complete = False
        if mark.since and mark.under == self._under:
            self._last_id = mark.last_id
            conditions = [where("updated_at", "greater", mark.since), *(where("id", "equal", n) for n in mark.failed)]
            self._take(chain.from_iterable(map(project.tasks_with_annotations, conditions)))
            # A deleted task leaves no trace but in the count.
            count = project.studio.task_count(project.id, where("id", "less_or_equal", self._last_id))
            is_complete = count == workspace.note_count(self._prefix)
        if not is_complete:
            present = self._take(project.tasks_with_annotations())
            for name in workspace.note_names(self._prefix):
                if int(name.removeprefix(self._prefix)) not in present:
                    self._retire(workspace.note(name, _Seen) or _Seen(), _Seen())
                    workspace.drop_note(name)
        workspace.remember(self._setting, asdict(_Bookmark(self._under, since, self._last_id, list(self.skipped))))

    def _take(self, tasks: Iterable[Json]) -> set[int]:
        present, notes = set(), {}
        for task in tasks:
            present.add(task["id"])
            self._last_id, name = max(self._last_id, task["id"]), f"{self._prefix}{task['id']}"
            before = self._workspace.note(name, _Seen) or _Seen()
            revisions = [(entry["id"], entry["updated_at"], entry["ground_truth"]) for entry in task["annotations"]]
            stamp = hashlib.sha256(repr((self._under, sorted(revisions))).encode()).hexdigest()[:16]
            if stamp != before.stamp:
                notes[name] = self._record(task, before, stamp)
            if len(notes) >= _NOTED_TOGETHER:
                self._workspace.keep_notes(notes)
                notes.clear()
        self._workspace.keep_notes(notes)
        return present

    def _record(self, task: Json, before: _Seen, stamp: str) -> _Seen:
        workspace, project, now = self._workspace, self._project, _Seen(stamp)
        if task["annotations"]:
            project.make_room(task, self._people)
            try:
                page = page_of(task, workspace, project.dialect, project.studio)
                statements = statements_in(task, page, project.dialect)
            except UnreadableError as error:
                self.skipped[task["id"]] = Skipped(f"task {task['id']}", str(error))
                return replace(before, stamp="")
            # Numbers and scale that the editor did not ask for come from the model.
            if not project.is_ours and not workspace.history(page):
                predicted(workspace, self._finder, page)
            now = _Seen(stamp, page.id, tuple(workspace.record(page, said).key for said in statements))
        self._retire(before, now)
        return now

    @cached_property
    def _finder(self) -> Finder:
        return Choices.of(self._workspace).finder(self._workspace)

    def _retire(self, before: _Seen, now: _Seen) -> None:
        if (gone := set(before.keys) - set(now.keys)) and (page := self._workspace.page(before.page_id)):
            for said in latest_revisions(self._workspace.history(page)):
                if said.key in gone:
                    self._workspace.record(page, replace(said, deleted=True))


def absorb(workspace: Workspace, tasks: Iterable[Json]) -> list[Skipped]:
    """Record the annotations of exported tasks. Returns the tasks that failed."""
    dialect, skipped = attached_dialect(workspace, Choices.of(workspace).profile), []
    for task in tasks:
        try:
            if task.get("annotations"):
                page = page_of(task, workspace, dialect, None)
                for statement in statements_in(task, page, dialect):
                    workspace.record(page, statement)
        except UnreadableError as error:
            skipped.append(Skipped(f"task {task.get('id')}", str(error)))
    return skipped


def pull(workspace: Workspace, studio: Studio) -> list[Skipped]:
    # One at a time: what another command has just recorded must not be taken for deleted.
    with FileLock(workspace.folder / "pulling.lock"):
        # Taken first: what is submitted during the pull then counts as not yet pulled.
        fingerprint = None if workspace.setting("server") else EmbeddedStudio(workspace).fingerprint()
        profile, skipped = Choices.of(workspace).profile, list[Skipped]()
        for purpose, people in ((PAGES, workspace.team.overlap), (DISPUTES, 1)):
            if workspace.setting(purpose.setting) and (project := Project.find(studio, workspace, purpose, profile)):
                reader = _Reader(workspace, project, purpose, people)
                reader.read()
                skipped += reader.skipped.values()
        # After the tasks, so that nobody who has submitted one is missing.
        members = {author_of(member): member["email"].casefold() for member in studio.members()}
        # A task that failed is tried, and reported, again next time.
        workspace.remember_all(
            {"members": workspace.team.members | members, "pulled": None if skipped else fingerprint}
        )
    return skipped


def has_news(workspace: Workspace) -> bool:
    """Only the workspace's own Label Studio can be seen to have none without asking it."""
    if workspace.setting("server"):
        return True
    return EmbeddedStudio(workspace).fingerprint() not in (None, workspace.setting("pulled"))


def _pull_from_anywhere(workspace: Workspace) -> list[Skipped]:
    if studio := remembered_studio(workspace):
        return pull(workspace, studio)
    embedded = EmbeddedStudio(workspace)
    while studio := embedded.running_elsewhere():
        if studio.is_up():
            return pull(workspace, studio)
        time.sleep(0.5)  # it is starting or stopping
    with embedded.started(Address(port=0)) as ready:
        return pull(workspace, ready())


def catch_up(workspace: Workspace) -> list[Skipped]:
    """Pull what is new from the workspace's Label Studio, which is started for the purpose if it is its own."""
    try:
        if not has_news(workspace):
            return []
        with progress_bar("Reading from Label Studio", None):
            return _pull_from_anywhere(workspace)
    except SherdlabError as error:
        # What the workspace holds must stay usable when a server is down, or gone for good.
        if not workspace.has_annotators():
            raise
        return [Skipped("what was submitted since the last pull", str(error))]
