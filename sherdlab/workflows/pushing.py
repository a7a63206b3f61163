"""Gives every page of a workspace a task and a prediction in Label Studio, once."""

import io
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TypeVar

from converters.label_studio.results import Json, prediction_of, results_of
from converters.label_studio.tasks import author_of, doubts_cell, image_url, task_data, uploaded_name
from converters.sources import source_id
from ml_backend.images import ImageSources, rendered
from ml_backend.project import Project
from sherdlab.workflows.ingesting import predict, sheet_of, store_sheet
from sherdlab_core.current import settled
from sherdlab_core.errors import SherdlabError, UnreadableError
from sherdlab_core.predicting import predicted
from sherdlab_core.records import Page, Skipped, Statement, Verdict
from sherdlab_core.review.history import latest_revisions, submissions
from sherdlab_core.vision.finder import Finder
from sherdlab_core.workspace import Workspace

T = TypeVar("T")
_BATCH = 100


def _batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + _BATCH] for start in range(0, len(items), _BATCH))


class Pusher:
    def __init__(self, workspace: Workspace, project: Project, finder: Finder) -> None:
        self._workspace, self._project, self._finder = workspace, project, finder
        self._images = ImageSources(workspace, project.studio)
        self.skipped: dict[int, Skipped] = {}
        """Tasks that people added, and whose images cannot be used."""

    def unpredicted(self) -> list[Page]:
        """The pages that people have not finished, and that this model has not yet seen."""
        done = {page.id for task, page in self._tasks() if self._has_prediction(task)}
        pages = (page for page in self._workspace.pages() if page.id not in done)
        return [page for page in pages if not self._workspace.prediction(page, self._finder.version)]

    def push_pages(self) -> None:
        """Also checks that all have arrived, and only then shows this model's predictions."""
        pages = self._workspace.pages()
        # Whole books at once, since a plate's catalogue entries may be far from it.
        predict(self._workspace, self._finder, self.unpredicted())
        present = {page.id for _, page in self._tasks()}
        missing = [page for page in pages if page.id not in present]
        self._workspace.mark_under_review(missing)
        for batch in _batches(missing):
            self._project.add_tasks(list(map(self._task, batch, self._predictions(batch))))
        self.push_predictions()
        tasks = list(self._tasks())
        arrived = {page.id for task, page in tasks if self._has_prediction(task)}
        if lost := [page for page in pages if page.id not in arrived]:
            raise SherdlabError(
                f"{len(lost)} of {len(pages)} pages did not reach Label Studio with their prediction, the first being "
                f"page {lost[0].sheet.number} of {lost[0].sheet.source_name}. Run the command again to send them."
            )
        # Label Studio refuses a version of which it holds nothing, as when every page is finished.
        if any(self._finder.version in task["versions"] for task, _ in tasks):
            self._project.show_version(self._finder.version)
        self._workspace.remember("model_version", self._finder.version)

    def push_predictions(self) -> None:
        """For every task that lacks one, including those that people have added in Label Studio."""
        for batch in _batches([entry for entry in self._tasks() if not self._has_prediction(entry[0])]):
            predictions = []
            for (task, page), said in zip(batch, self._predictions([page for _, page in batch]), strict=True):
                predictions.append(prediction_of(said, page.size_px, self._finder.profile) | {"task": task["id"]})
                if (data := task["data"] | doubts_cell(said)) != task["data"]:
                    self._project.set_data(task["id"], data)
            self._project.add_predictions(predictions)

    def _has_prediction(self, task: Json) -> bool:
        """A finished task keeps the one that people saw."""
        return self._finder.version in task["versions"] or bool(task["versions"] and task["is_labeled"])

    def _tasks(self) -> Iterator[tuple[Json, Page]]:
        for task in self._project.tasks_with_versions():
            if task["id"] not in self.skipped:
                try:
                    url = image_url(task)
                    yield task, self._images.page_for(url) or self._adopt(url)
                except UnreadableError as error:
                    self.skipped[task["id"]] = Skipped(f"task {task['id']}", str(error))

    def _adopt(self, url: str) -> Page:
        content = self._images.fetch(url)
        rendering = rendered(content)
        sheet = sheet_of(rendering, source_id(io.BytesIO(content)), uploaded_name(url), 1)
        if any(page.half for page in self._workspace.pages_of(sheet.id)):
            raise UnreadableError("its image is in the workspace already, split in two")
        (page,) = store_sheet(self._workspace, self._finder, sheet, rendering.pixels, split=False)
        self._workspace.mark_under_review([page])
        self._workspace.link_upload(url, page)
        return page

    def _task(self, page: Page, prediction: Statement) -> Json:
        task: Json = {"data": task_data(page) | doubts_cell(prediction)}
        # If the task was deleted in Label Studio, it comes back with each person's work on it.
        if submitted := submissions(latest_revisions(self._workspace.history(page))):
            task["annotations"] = [
                {
                    "result": results_of(said, page.size_px, self._finder.profile),
                    "completed_by": self._members[said.author],
                    "lead_time": said.seconds,
                }
                for said in submitted
                if said.author in self._members
            ]
        return task

    @cached_property
    def _members(self) -> dict[str, int]:
        return {author_of(member): member["id"] for member in self._project.studio.members()}

    def _predictions(self, pages: Sequence[Page]) -> list[Statement]:
        """With the values that tables have given, so that nobody corrects them again."""
        workspace, version = self._workspace, self._finder.version
        stored = [predicted(workspace, self._finder, page) for page in pages]
        verdicts = (Verdict(page, said, version, (said,)) for page, said in zip(pages, stored, strict=True))
        return [verdict.statement for verdict in settled(workspace, verdicts, self._finder.profile)]
