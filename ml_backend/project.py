"""The Label Studio projects that belong to a workspace."""

import html
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from converters.label_studio.config import labeling_config
from converters.label_studio.dialects import OURS, Dialect
from converters.label_studio.foreign_configs import dialect_of
from converters.label_studio.results import Json
from converters.label_studio.tasks import author_of
from ml_backend.client import Studio, StudioError
from sherdlab_core.errors import SherdlabError
from sherdlab_core.profiles import Profile
from sherdlab_core.workspace import Workspace

# Label Studio cuts a column of the table of tasks off a little above this.
_UNCUT_SUMMARY_LETTERS = 400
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
IMAGES = Purpose("images_project", "Made by sherdlab, to hold page images that another project shows. Keep it")


class Editor(NamedTuple):
    """What people see in a project that we make."""

    config: str
    instructions: str
    """HTML."""
    settings: Json | None = None
    """Further fields of Label Studio's project, or others in place of ours."""

    @classmethod
    def of(cls, profile: Profile) -> "Editor":
        return cls(labeling_config(profile), _INSTRUCTIONS.format(unit=html.escape(profile.unit)))


def _marked(text: str, workspace: Workspace) -> str:
    """On a server that others share, a workspace knows its own things by its mark."""
    server = workspace.setting("server")
    return f"{text} ({server['mark']})" if server else text


def attached_dialect(workspace: Workspace, profile: Profile) -> Dialect:
    """That of the workspace's project, as it was last seen."""
    config = workspace.setting(f"{PAGES.setting}/foreign_config")
    return dialect_of(config, profile) if config else OURS


def description_of(studio: Studio, project_id: int) -> Json | None:
    try:
        return dict(studio.get(f"/api/projects/{project_id}"))
    except StudioError as error:
        if error.status in (403, 404):
            return None
        raise


@dataclass(frozen=True)
class Project:
    studio: Studio
    id: int
    dialect: Dialect = OURS
    signature: str = "sherdlab"
    """The title of what we add to it."""

    @property
    def path(self) -> str:
        return f"/api/projects/{self.id}"

    @property
    def is_ours(self) -> bool:
        """Else somebody else made it, and we change nothing in it that is theirs."""
        return self.dialect is OURS

    @classmethod
    def find(cls, studio: Studio, workspace: Workspace, purpose: Purpose, profile: Profile) -> "Project | None":
        signature, known = _marked("sherdlab", workspace), workspace.setting(purpose.setting)
        found = description_of(studio, known) if known else None
        # In another database the same number is another project.
        if found and workspace.setting(f"{purpose.setting}/made_at") in (None, found["created_at"]):
            if not workspace.setting(f"{purpose.setting}/foreign_config"):
                return cls(studio, known, OURS, signature)
            dialect = dialect_of(found["label_config"], profile)
            workspace.remember(f"{purpose.setting}/foreign_config", found["label_config"])
            return cls(studio, known, dialect, signature)
        # The description finds a project that was made an instant before a crash, when its id was not yet stored.
        description = _marked(purpose.description, workspace)
        ours = [entry["id"] for entry in studio.projects("id,description") if entry["description"] == description]
        return cls(studio, ours[0], OURS, signature) if ours else None

    @staticmethod
    def attach(workspace: Workspace, description: Json) -> None:
        """Make somebody else's project the workspace's."""
        names = {"": "id", "/made_at": "created_at", "/foreign_config": "label_config"}
        workspace.remember_all({PAGES.setting + name: description[theirs] for name, theirs in names.items()})

    @classmethod
    def prepare(
        cls,
        studio: Studio,
        workspace: Workspace,
        purpose: Purpose,
        profile: Profile,
        title: str,
        editor: Editor | None = None,
    ) -> "Project":
        """Find or create the project, with the profile's editor unless another is given."""
        editor, project = editor or Editor.of(profile), cls.find(studio, workspace, purpose, profile)
        if workspace.setting(f"{purpose.setting}/foreign_config"):
            if project is None:
                raise SherdlabError(
                    f"The project {workspace.setting(purpose.setting)} is gone from {studio.url}, or closed to this "
                    "token. What was pulled from it can still be exported."
                )
            return project
        if project is None:
            settings = {"title": title[:50].ljust(3, "."), "description": _marked(purpose.description, workspace)}
            settings |= {"expert_instruction": editor.instructions, "sampling": "Uncertainty sampling"}
            made = studio.post("/api/projects/", settings | {"label_config": editor.config} | (editor.settings or {}))
            project = cls(studio, made["id"], OURS, _marked("sherdlab", workspace))
        elif workspace.setting(f"{purpose.setting}/config") != editor.config:  # else a user's own changes to it stay
            try:
                studio.patch(project.path, {"label_config": editor.config})
            except StudioError as error:
                raise SherdlabError(f"The new profile leaves out something that annotations use. {error}") from error
        known = {"": project.id, "/config": editor.config, "/made_at": studio.get(project.path)["created_at"]}
        workspace.remember_all({purpose.setting + name: value for name, value in known.items()})
        if not workspace.setting("server"):
            # Local files are served only from a registered storage, and the workspace may have moved.
            project.register("localfiles", {"path": str(workspace.page_images)})
        return project

    def ours_among(self, path: str) -> list[Json]:
        return [entry for entry in self.studio.get(path, project=self.id) if entry["title"] == self.signature]

    def put(self, path: str, settings: Json) -> None:
        """Add our backend or storage, or bring it up to date."""
        settings = settings | {"project": self.id, "title": self.signature}
        if known := self.ours_among(path):
            self.studio.patch(f"{path}{known[0]['id']}", settings)
        else:
            self.studio.post(path, settings)

    def register(self, kind: str, storage: Json) -> None:
        # Syncing it would add every page a second time, so it matches no file.
        self.put(f"/api/storages/{kind}/", storage | {"regex_filter": "^$", "use_blob_urls": True})

    def tasks(self, include: str, *conditions: Json) -> Iterator[Json]:
        return self.studio.tasks(self.id, f"id,data,{include}", *conditions)

    def tasks_with_annotations(self, *conditions: Json) -> Iterator[Json]:
        # One list names the fields of a task and those of its annotations alike.
        fields = "overlap,annotations,result,completed_by,was_cancelled,ground_truth,lead_time,created_at,updated_at"
        return self.tasks(fields, *conditions)

    def tasks_with_versions(self, *conditions: Json) -> Iterator[Json]:
        """Each with `versions`, those of its predictions, which are themselves too large to list."""
        for task in self.tasks("predictions_model_versions,is_labeled", *conditions):
            summary = task.get("predictions_model_versions") or ""
            versions = [version.strip() for version in summary.split(",") if version.strip()]
            if len(summary) > _UNCUT_SUMMARY_LETTERS:
                versions = [entry["model_version"] for entry in self.studio.get("/api/predictions/", task=task["id"])]
            yield task | {"versions": versions}

    def set_overlap(self, people: int) -> None:
        if self.is_ours:
            self.studio.patch(self.path, {"maximum_annotations": people})

    def make_room(self, task: Json, people: int) -> None:
        """Label Studio lets one person's repeats use up a task's places, and the page would wait for ever."""
        by = [author_of(entry["completed_by"]) for entry in task["annotations"] if not entry["was_cancelled"]]
        places = people + (len(by) - len(set(by))) * (len(set(by)) < people)
        if self.is_ours and by and task["overlap"] != places:
            self.studio.patch(f"/api/tasks/{task['id']}/", {"overlap": places})

    def delete_task(self, task_id: int) -> None:
        self.studio.request("DELETE", f"/api/tasks/{task_id}/")

    def add_tasks(self, tasks: Sequence[Json]) -> list[int]:
        """Returns their ids."""
        ids = self.studio.post(f"{self.path}/import?return_task_ids=true", tasks).get("task_ids", [])
        if len(ids) != len(tasks):
            raise StudioError(f"Label Studio has confirmed {len(ids)} of {len(tasks)} tasks. Run the command again.")
        return list(ids)

    def set_data(self, task_id: int, data: Json) -> None:
        self.studio.patch(f"/api/tasks/{task_id}/", {"data": data})

    def add_predictions(self, predictions: Sequence[Json]) -> None:
        # Apart from their tasks: on SQLite, predictions sent inside a task can be lost without an error.
        translated = [entry | {"result": self.dialect.outgoing(entry["result"])} for entry in predictions]
        stored = self.studio.post(f"{self.path}/import/predictions", translated)["created"]
        if stored != len(predictions):
            raise StudioError(f"Label Studio kept {stored} of {len(predictions)} predictions. Run the command again.")

    def shown_version(self) -> str:
        return str(self.studio.get(self.path)["model_version"] or "")

    def show_version(self, model_version: str) -> None:
        """A stored version, unlike the live backend, still shows while the backend is down."""
        self.studio.patch(self.path, {"model_version": model_version})
