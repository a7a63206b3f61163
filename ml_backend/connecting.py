"""Enters our backend and its webhook in a project, and takes them out again."""

import base64
from collections.abc import Collection

from converters.label_studio.results import Json
from ml_backend.app import Login
from ml_backend.project import Project

_BACKENDS, _WEBHOOKS = "/api/ml/", "/api/webhooks/"
_EVENTS = [
    "TASKS_CREATED",
    "TASKS_DELETED",
    "ANNOTATION_CREATED",
    "ANNOTATIONS_CREATED",
    "ANNOTATION_UPDATED",
    "ANNOTATIONS_DELETED",
]


def _drop_webhooks(project: Project, backend_urls: Collection[str]) -> None:
    for hook in project.studio.get(_WEBHOOKS, project=project.id):
        if hook["url"] in [f"{url}/webhook" for url in backend_urls]:
            project.studio.request("DELETE", f"{_WEBHOOKS}{hook['id']}/")


def connect(project: Project, backend_url: str, login: Login | None = None) -> None:
    """The address may differ from the last run's."""
    earlier = [entry["url"] for entry in project.ours_among(_BACKENDS)]
    backend: Json = {"url": backend_url, "is_interactive": True, "auth_method": "NONE"}
    # Submit waits for the webhook, so it carries no payload.
    hook: Json = {"send_payload": False, "send_for_all_actions": False, "actions": _EVENTS}
    if login:
        backend |= {"auth_method": "BASIC_AUTH", "basic_auth_user": login[0], "basic_auth_pass": login[1]}
        hook["headers"] = {"Authorization": f"Basic {base64.b64encode(':'.join(login).encode()).decode()}"}
    project.put(_BACKENDS, backend)
    # The one that Label Studio makes itself lacks the login.
    _drop_webhooks(project, [*earlier, backend_url])
    project.studio.post(_WEBHOOKS, {"project": project.id, "url": f"{backend_url}/webhook", **hook})


def disconnect(project: Project) -> None:
    """Every Submit would else wait for a webhook that nobody answers."""
    backends = project.ours_among(_BACKENDS)
    _drop_webhooks(project, [entry["url"] for entry in backends])
    for entry in backends:
        project.studio.request("DELETE", f"{_BACKENDS}{entry['id']}")
