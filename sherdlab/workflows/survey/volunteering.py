"""Tiles into Label Studio, and volunteers' marks back."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Unpack

from converters.label_studio.survey_editor import INSTRUCTIONS, proposal_results, survey_config
from converters.label_studio.tasks import local_url, page_id_in
from ml_backend.embedded.address import LOOPBACK, Address
from ml_backend.embedded.launcher import OWNER, EmbeddedStudio
from ml_backend.project import PAGES, Editor, Project
from sherdlab.workflows.choices import Location, Locations
from sherdlab.workflows.mirroring import with_buckets
from sherdlab.workflows.progress import progress_bar
from sherdlab.workflows.studio.annotating import Review
from sherdlab.workflows.studio.following import following
from sherdlab.workflows.studio.pulling import has_news, pull
from sherdlab.workflows.studio.teamwork import team_settings
from sherdlab.workflows.studio.venues import hosted
from sherdlab.workflows.survey.state import Survey, Surveying, opened_survey
from sherdlab.workflows.survey.tiling import cut_tiles, hillshade_of
from sherdlab_core.terrain.records import Sighting
from sherdlab_core.terrain.shapes import meeting
from sherdlab_core.workspace import Workspace

USUAL_PEOPLE = 8
_BATCH = 250
# A large project is read less often, so that Label Studio keeps its time for people.
_REST = 10
# Not a DTM's name, which is often that of its map sheet.
_TITLE = "LiDAR survey"
_SETTINGS = {"sampling": "Sequential sampling", "show_instruction": True}


def _task_ids(project: Project) -> dict[str | None, int]:
    return {page_id_in(task["data"].get("image", "")): task["id"] for task in project.tasks("is_labeled")}


def _push_tiles(workspace: Workspace, project: Project) -> None:
    """In the order of their names, which has nothing to do with their places."""
    present = _task_ids(project)
    pages = [page for page in workspace.pages() if page.id not in present]
    for start in range(0, len(pages), _BATCH):
        batch = pages[start : start + _BATCH]
        project.add_tasks([{"data": {"image": local_url(p), "hillshade": local_url(hillshade_of(p))}} for p in batch])


def _push_proposals(survey: Survey, project: Project, is_shown: bool) -> None:
    """Hidden proposals are not in Label Studio at all, since its API would give them to any volunteer."""
    workspace, tiles, version = survey.workspace, survey.tiles(), survey.detector.model.facts.version
    found = [Sighting(one.kind, one.shape, one.confidence or 0) for one in survey.detections()] if is_shown else []
    tasks = _task_ids(project) if is_shown else {}
    state = hashlib.sha256(repr((tasks, [(seen.kind, seen.shape.wkb) for seen in found])).encode()).hexdigest()
    if (before := workspace.setting("survey/shown")) == (state if is_shown else None):
        return
    workspace.remember("survey/shown", "unfinished")
    if before:
        everything = {"selectedItems": {"all": True, "excluded": []}}
        project.studio.post(f"/api/dm/actions?id=delete_tasks_predictions&project={project.id}", everything)
    names, on_tile = [name for name in tiles if name in tasks], defaultdict(list)
    for tile, seen in meeting([tiles[name].shape for name in names], [seen.shape for seen in found]):
        on_tile[names[tile]].append(found[seen])
    predictions = [
        {"task": tasks[name], "model_version": version, "result": results}
        for name, own in on_tile.items()
        if (results := proposal_results(own, tiles[name], survey.choices.profile))
    ]
    for start in range(0, len(predictions), _BATCH):
        project.add_predictions(predictions[start : start + _BATCH])
    project.show_version(version if predictions else "")
    workspace.remember("survey/shown", state if is_shown else None)


@with_buckets("dtms", lasting=True)
@contextmanager
def annotate(
    dtms: Locations,
    workspace: Location,
    *,
    overlap: int | None = None,
    experts: Iterable[str] | None = None,
    show_proposals: bool | None = None,
    port: int | None = None,
    host: str = LOOPBACK,
    public_url: str | None = None,
    **options: Unpack[Surveying],
) -> Iterator[Review]:
    """Add `dtms` to the survey, and offer its tiles in Label Studio for the length of the block.

    `dtms` may be empty to resume. Every option but `port`, `host` and `public_url` stays as it was last given.
    """
    earlier, address = Workspace.existing(Path(workspace)), Address(host, port, public_url)
    if overlap is None and not (earlier and earlier.setting("overlap")):
        overlap = USUAL_PEOPLE
    settings = team_settings(earlier, OWNER, overlap, experts, 0, None)
    with opened_survey(workspace, dtms, options) as survey, ExitStack() as stack:
        opened, profile, embedded = survey.workspace, survey.choices.profile, EmbeddedStudio(survey.workspace)
        ready = stack.enter_context(hosted(opened, embedded, address))
        cut_tiles(survey)
        with progress_bar("Starting Label Studio (the first start takes about a minute)", None):
            studio = ready()
        opened.remember_all(settings | ({} if show_proposals is None else {"survey/shows_proposals": show_proposals}))
        with progress_bar("Sending tiles to Label Studio", None):
            editor = Editor(survey_config(profile), INSTRUCTIONS, _SETTINGS)
            project = Project.prepare(studio, opened, PAGES, profile, _TITLE, editor)
            project.set_overlap(opened.team.overlap)
            _push_tiles(opened, project)
        _push_proposals(survey, project, bool(opened.setting("survey/shows_proposals")))
        public, account = embedded.address.url_for_others, embedded.account
        with following(lambda: has_news(opened), lambda _: pull(opened, studio), _REST):
            yield Review(
                url=studio.url,
                project_id=project.id,
                project_url=f"{public if public_url else studio.url}/projects/{project.id}/data",
                disputes_url=None,
                overlap=opened.team.overlap,
                experts=opened.team.experts,
                email=account.email,
                pages=len(opened.pages()),
                skipped=survey.skipped,
                has_smart_rectangle=False,
                _check_alive=embedded.check_alive,
                is_shared=True,
                invitation_url=public + studio.invitation_path(),
                password=account.password,
                token=account.token,
            )
        if studio.is_up() and has_news(opened):
            pull(opened, studio)
