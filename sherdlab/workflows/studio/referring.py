"""Keeps the experts' project in step: one open task for each disputed page, with the votes merged."""

import hashlib
import json
from collections.abc import Iterable

from converters.label_studio.results import prediction_of
from converters.label_studio.tasks import image_url, page_id_in, task_data
from ml_backend.delivering import Courier
from ml_backend.project import Project
from sherdlab_core.doubts import in_plain_text
from sherdlab_core.profiles import Profile
from sherdlab_core.records import Verdict
from sherdlab_core.workspace import Workspace

_VERSION = "consensus"


def refer(project: Project, workspace: Workspace, verdicts: Iterable[Verdict], profile: Profile) -> None:
    missing = {}
    for verdict in verdicts:
        if verdict.proposal:
            merged = prediction_of(verdict.proposal, verdict.page.size_px, profile, disputes=verdict.disputes)
            merged |= {"model_version": _VERSION, "score": verdict.agreement or 0}
            data = {"doubts": " ".join(in_plain_text(verdict.disputes))}
            data["proposal"] = hashlib.sha256(json.dumps(merged["result"]).encode()).hexdigest()[:8]
            missing[verdict.page.id] = verdict.page, data, merged
    for task in list(project.tasks("total_annotations,total_predictions,draft_exists")):
        # A task that somebody has submitted stays as their record. If they were no expert, the page gets another.
        if task["total_annotations"] or "proposal" not in task["data"]:
            continue
        page_id = str(page_id_in(image_url(task)))
        is_current = (
            page_id in missing and missing[page_id][1].items() <= task["data"].items() and task["total_predictions"]
        )
        if is_current or task["draft_exists"]:
            missing.pop(page_id, None)
        else:
            project.delete_task(task["id"])
    if missing:
        pages, cells, proposals = zip(*missing.values(), strict=True)
        shown = zip(pages, Courier(workspace, project).deliver(pages), cells, strict=True)
        ids = project.add_tasks([task_data(page, url) | data for page, url, data in shown])
        project.add_predictions([merged | {"task": task_id} for task_id, merged in zip(ids, proposals, strict=True)])
        project.show_version(_VERSION)
