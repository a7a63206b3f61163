"""Gives every page of a workspace a task and a prediction in Label Studio, once."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, TypeVar

from converters.label_studio.results import Json, prediction_of, results_of
from converters.label_studio.tasks import author_of, doubts_cell, task_data
from ml_backend.client import StudioError, where
from ml_backend.delivering import Courier
from ml_backend.project import Project
from sherdlab.workflows.ingest.crews import Crew
from sherdlab.workflows.ingest.ingesting import predict
from sherdlab.workflows.studio.adopting import page_of
from sherdlab_core.current import settled
from sherdlab_core.earlier_work import starting_point
from sherdlab_core.errors import UnreadableError
from sherdlab_core.predicting import predicted
from sherdlab_core.records import Page, Skipped, Statement, Verdict
from sherdlab_core.review.history import latest_prediction, latest_revisions, submissions
from sherdlab_core.vision.finder import Finder
from sherdlab_core.workspace import Workspace

log = logging.getLogger(__name__)
T = TypeVar("T")
_BATCH = 100


def _batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + _BATCH] for start in range(0, len(items), _BATCH))


class _Task(NamedTuple):
    id: int
    page: Page
    data: Json
    has_ours: bool
    """A prediction of this model."""
    wants_ours: bool


class Pusher:
    def __init__(self, workspace: Workspace, project: Project, finder: Finder) -> None:
        self._workspace, self._project, self._finder = workspace, project, finder
        self._courier = Courier(workspace, project)
        self._since: str | None = None
        self.skipped: dict[int, Skipped] = {}
        """Tasks that people added, and whose images cannot be used."""

    def unpredicted(self, tasks: Sequence[_Task] | None = None) -> list[Page]:
        """The pages that this model has yet to see: the unfinished, and those that no model has seen."""
        done = {task.page.id for task in (self._tasks() if tasks is None else tasks) if not task.wants_ours}

        def is_due(page: Page) -> bool:
            history = self._workspace.history(page)
            if page.id in done:
                return not any(said.kind == "prediction" for said in history)
            return not latest_prediction(history, self._finder.version)

        return list(filter(is_due, self._workspace.pages()))

    def push_pages(self) -> None:
        """Another model's predictions go on showing until all of this one's have arrived."""
        since, tasks = self._project.studio.settled_until(), list(self._tasks())
        # Whole books at once, since a plate's catalogue entries may be far from it.
        predict(self._workspace, Crew(self._finder), self.unpredicted(tasks))
        self._send_predictions(tasks)
        # Label Studio refuses a version of which it holds nothing, as when every page is finished.
        if is_shown := any(task.has_ours or task.wants_ours for task in tasks):
            self._show()
        present = {task.page.id for task in tasks}
        for batch in _batches([page for page in self._workspace.pages() if page.id not in present]):
            self._workspace.mark_under_review(batch)
            predictions = self._predictions(batch)
            ids = self._project.add_tasks(list(map(self._task, batch, self._courier.deliver(batch), predictions)))
            self._project.add_predictions(list(map(self._prediction, ids, batch, predictions)))
            if not is_shown:  # so that people can begin
                self._show()
                is_shown = True
        self._workspace.remember("model_version", self._finder.version)
        self._since = since

    def push_predictions(self) -> None:
        """For the bare tasks that people have added since the last push."""
        since = self._project.studio.settled_until()
        recent = [where("created_at", "greater", self._since)] if self._since else []
        tasks = list(self._tasks(where("total_predictions", "equal", 0), *recent))
        self._send_predictions(tasks)
        if any(task.wants_ours for task in tasks):
            self._show()
        self._since = since

    def _show(self) -> None:
        project, version = self._project, self._finder.version
        shown, ours = project.shown_version(), ("", project.signature, self._workspace.setting("shown_version"))
        if shown == version:
            self._workspace.remember("shown_version", version)
        elif project.is_ours or shown in ours:
            project.show_version(version)
            self._workspace.remember("shown_version", version)
        else:
            log.warning("The project shows %s. For ours, choose %s under its Settings > Annotation.", shown, version)

    def _send_predictions(self, tasks: Sequence[_Task]) -> None:
        for batch in _batches([task for task in tasks if task.wants_ours]):
            predictions = []
            for task, said in zip(batch, self._predictions([task.page for task in batch]), strict=True):
                predictions.append(self._prediction(task.id, task.page, said))
                if self._project.is_ours and (data := task.data | doubts_cell(said)) != task.data:
                    self._project.set_data(task.id, data)
            self._project.add_predictions(predictions)

    def _tasks(self, *conditions: Json) -> Iterator[_Task]:
        project = self._project
        for task in project.tasks_with_versions(*conditions):
            if task["id"] in self.skipped:
                continue
            try:
                page = page_of(task, self._workspace, project.dialect, project.studio)
            except UnreadableError as error:
                if not project.studio.is_up():  # then the task is not to blame
                    raise StudioError(f"Label Studio at {project.studio.url} has stopped answering.") from error
                self.skipped[task["id"]] = Skipped(f"task {task['id']}", str(error))
                continue
            has_ours = self._finder.version in task["versions"]
            # A finished task keeps the one that people saw.
            is_finished = task["is_labeled"] and (task["versions"] or not project.is_ours)
            yield _Task(task["id"], page, task["data"], has_ours, not has_ours and not is_finished)

    def _task(self, page: Page, url: str, prediction: Statement) -> Json:
        dialect = self._project.dialect
        task: Json = {"data": task_data(page, url, dialect) | doubts_cell(prediction)}
        # If the task was deleted in Label Studio, it comes back with each person's work on it.
        if submitted := submissions(latest_revisions(self._workspace.history(page))):
            task["annotations"] = [
                {
                    "result": dialect.outgoing(results_of(said, page.size_px, self._finder.profile)),
                    "completed_by": self._members[said.author],
                    "lead_time": said.seconds,
                    "ground_truth": said.ground_truth,
                }
                for said in submitted
                if said.author in self._members
            ]
        return task

    @cached_property
    def _members(self) -> dict[str, int]:
        return {author_of(member): member["id"] for member in self._project.studio.members()}

    def _prediction(self, task_id: int, page: Page, said: Statement) -> Json:
        return prediction_of(said, page.size_px, self._finder.profile) | {"task": task_id}

    def _predictions(self, pages: Sequence[Page]) -> list[Statement]:
        """With what tables and imports have given, so that nobody corrects it again."""
        workspace, version, verdicts = self._workspace, self._finder.version, []
        for page in pages:
            said = predicted(workspace, self._finder, page)
            verdicts.append(Verdict(page, starting_point(workspace.history(page)) or said, version, (said,)))
        return [replace(v.statement, author=version) for v in settled(workspace, verdicts, self._finder.profile)]
