"""The Label Studio projects that belong to a workspace."""

import html
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from converters.label_studio.config import labeling_config
from converters.label_studio.results import Json
from converters.label_studio.tasks import author_of
from ml_backend.client import Studio, StudioError
from sherdlab_core.errors import SherdlabError
from sherdlab_core.profiles import Profile
from sherdlab_core.workspace import Workspace

_BACKEND_TITLE = "sherdlab"
# Label Studio cuts a column of the table of tasks off a little above this.
_UNCUT_SUMMARY_LETTERS = 400
_EVENTS = [
    "TASKS_CREATED",
    "TASKS_DELETED",
    "ANNOTATION_CREATED",
    "ANNOTATIONS_CREATED",
    "ANNOTATION_UPDATED",
    "ANNOTATIONS_DELETED",
]
_INSTRUCTIONS = """<p>Give each drawing one polygon: {unit}, without its number.</p>
<p>Click a polygon to select it. Then drag its points, press a class's key, type its fields, or delete it
with Backspace.</p>
<p>For a missed drawing, press M and drag a rectangle round it, or press 1 or 2 and click its corners.</p>
<p>Sizes follow from the outline and the scale unless you type them. To mark a scale bar, press B, drag from
its 0 to its end, and type its length.</p>
<p>Submit a page that has no drawing as it is. A skipped page is not exported.</p>"""


class Purpose(NamedTuple):
    setting: str
    """Under which the workspace keeps the project's id."""
    description: str


PAGES = Purpose("project", "Made by sherdlab")
DISPUTES = Purpose("disputes_project", "Made by sherdlab, for the experts: pages on which people disagree")


@dataclass(frozen=True)
class Project:
    studio: Studio
    id: int

    @property
    def path(self) -> str:
        return f"/api/projects/{self.id}"

    @classmethod
    def find(cls, studio: Studio, workspace: Workspace, purpose: Purpose) -> "Project | None":
        projects = studio.get("/api/projects/", page_size=1000, include="id,description")["results"]
        # The description finds a project that was made an instant before a crash, when its id was not yet stored.
        ours = [entry["id"] for entry in projects if entry["id"] == workspace.setting(purpose.setting)]
        ours += [entry["id"] for entry in projects if entry["description"] == purpose.description]
        return cls(studio, ours[0]) if ours else None

    @classmethod
    def prepare(cls, studio: Studio, workspace: Workspace, purpose: Purpose, profile: Profile, title: str) -> "Project":
        """Find or create the project, with the profile's config and access to the page images."""
        config = labeling_config(profile)
        project = cls.find(studio, workspace, purpose)
        if project is None:
            settings = {"title": title[:50].ljust(3, "."), "description": purpose.description}
            settings["expert_instruction"] = _INSTRUCTIONS.format(unit=html.escape(profile.unit))
            settings["sampling"] = "Uncertainty sampling"
            project = cls(studio, studio.post("/api/projects/", settings | {"label_config": config})["id"])
        elif workspace.setting(f"{purpose.setting}/config") != config:  # else a user's own changes to it stay
            try:
                studio.patch(project.path, {"label_config": config})
            except StudioError as error:
                raise SherdlabError(f"The new profile leaves out something that annotations use. {error}") from error
        workspace.remember_all({purpose.setting: project.id, f"{purpose.setting}/config": config})
        # Local files are served only from a registered storage, and the workspace may have moved.
        storage = {"project": project.id, "title": _BACKEND_TITLE, "path": str(workspace.page_images)}
        # Syncing it would add every page a second time, so it matches no file.
        project._put("/api/storages/localfiles/", storage | {"regex_filter": "^$", "use_blob_urls": True})
        return project

    def _put(self, path: str, settings: Json) -> None:
        for entry in self.studio.get(path, project=self.id):
            if entry["title"] == settings["title"]:
                self.studio.patch(f"{path}{entry['id']}", settings)
                return
        self.studio.post(path, settings)

    def connect(self, backend_url: str) -> None:
        """Point the project at this run's backend, whose port may differ from the last run's."""
        earlier = [
            entry["url"] for entry in self.studio.get("/api/ml/", project=self.id) if entry["title"] == _BACKEND_TITLE
        ]
        self._put("/api/ml/", {"project": self.id, "title": _BACKEND_TITLE, "url": backend_url, "is_interactive": True})
        for hook in self.studio.get("/api/webhooks/", project=self.id):
            if hook["url"] in [f"{url}/webhook" for url in (*earlier, backend_url)]:
                self.studio.request("DELETE", f"/api/webhooks/{hook['id']}/")
        # Submit waits for the webhook, so it carries no payload.
        events = {"send_payload": False, "send_for_all_actions": False, "actions": _EVENTS}
        self.studio.post("/api/webhooks/", {"project": self.id, "url": f"{backend_url}/webhook", **events})

    def tasks(self, include: str) -> Iterator[Json]:
        return self.studio.tasks(self.id, f"id,data,{include}")

    def tasks_with_annotations(self) -> Iterator[Json]:
        # One list names the fields of a task and those of its annotations alike.
        return self.tasks(
            "overlap,annotations,result,completed_by,was_cancelled,ground_truth,lead_time,created_at,updated_at"
        )

    def tasks_with_versions(self) -> Iterator[Json]:
        """Each with `versions`, those of its predictions, which are themselves too large to list."""
        for task in self.tasks("predictions_model_versions,is_labeled"):
            summary = task.get("predictions_model_versions") or ""
            versions = [version.strip() for version in summary.split(",") if version.strip()]
            if len(summary) > _UNCUT_SUMMARY_LETTERS:
                versions = [entry["model_version"] for entry in self.studio.get("/api/predictions/", task=task["id"])]
            yield task | {"versions": versions}

    def set_overlap(self, people: int) -> None:
        self.studio.patch(self.path, {"maximum_annotations": people})

    def make_room(self, task: Json, people: int) -> None:
        """Label Studio lets one person's repeats use up a task's places, and the page would wait for ever."""
        by = [author_of(entry["completed_by"]) for entry in task["annotations"] if not entry["was_cancelled"]]
        places = people + (len(by) - len(set(by))) * (len(set(by)) < people)
        if by and task["overlap"] != places:
            self.studio.patch(f"/api/tasks/{task['id']}/", {"overlap": places})

    def delete_task(self, task_id: int) -> None:
        self.studio.request("DELETE", f"/api/tasks/{task_id}/")

    def add_tasks(self, tasks: Sequence[Json]) -> None:
        self.studio.post(f"{self.path}/import", tasks)

    def set_data(self, task_id: int, data: Json) -> None:
        self.studio.patch(f"/api/tasks/{task_id}/", {"data": data})

    def add_predictions(self, predictions: Sequence[Json]) -> None:
        # Apart from their tasks: on SQLite, predictions sent inside a task can be lost without an error.
        self.studio.post(f"{self.path}/import/predictions", predictions)

    def show_version(self, model_version: str) -> None:
        """A stored version, unlike the live backend, still shows while the backend is down."""
        self.studio.patch(self.path, {"model_version": model_version})
