"""Links that lead to a place in Label Studio, past its login where it is the workspace's own."""

from urllib.parse import urlencode, urlsplit

from converters.label_studio.results import Json
from ml_backend.client import is_loopback, where
from ml_backend.project import Project
from sherdlab.workflows.studio.annotating import PlateReview
from sherdlab_core.errors import SherdlabError

_VIEWS, _DOUBTS_TAB = "/api/dm/views/", "With doubts"


def _holding(column: str, operator: str, text: str) -> Json:
    return {"filter": f"filter:tasks:data.{column}", "operator": operator, "type": "String", "value": text}


def _doubts_tab(project: Project) -> int:
    views = project.studio.get(_VIEWS, project=project.id)
    for view in views:
        if view["data"].get("title") == _DOUBTS_TAB:
            return int(view["id"])
    # Every doubt is a sentence.
    conditions = [_holding("doubts", "contains", "."), where("total_annotations", "equal", 0)]
    tab = {"title": _DOUBTS_TAB, "type": "list", "filters": {"conjunction": "and", "items": conditions}}
    # Label Studio opens the first tab by default, and that should hide nothing.
    if not views:
        project.studio.post(_VIEWS, {"project": project.id, "data": {"title": "All pages", "type": "list"}})
    return int(project.studio.post(_VIEWS, {"project": project.id, "data": tab})["id"])


def _path(review: PlateReview, place: str, page_id: str) -> str:
    project = review.steward.project
    table = f"/projects/{project.id}/data"
    if place == "disputes" and review.steward.disputes:
        return f"/projects/{review.steward.disputes.id}/data?labeling=1"
    if place == "doubts" and project.is_ours:
        return f"{table}?tab={_doubts_tab(project)}"
    if place == "page":
        found = project.tasks("id", _holding(project.dialect.image_key, "contains", f"{page_id}.png"))
        # An image that was added in Label Studio has a name of its own there.
        return next((f"{table}?task={task['id']}" for task in found), table)
    return f"{table}?labeling=1" if place == "next" else table


def link_to(review: PlateReview, place: str, page_id: str = "", hostname: str | None = None) -> str:
    """`place` is next, doubts, disputes or page. `hostname` takes the place of loopback."""
    if place not in ("next", "doubts", "disputes", "page"):
        raise SherdlabError(f"Label Studio has no place called {place!r}.")
    root, path = review.project_url.rpartition("/projects/")[0], _path(review, place, page_id)
    if not review.token:
        return root + path
    if hostname and is_loopback(urlsplit(root).hostname):
        root = f"http://{hostname}:{urlsplit(root).port}"
    ticket = review.steward.project.studio.post("/sherdlab/ticket", {})["path"]
    return f"{root}{ticket}&{urlencode({'next': path})}"
