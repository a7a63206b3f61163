"""sherdlab's model for those who run the server of label-studio-ml. Its settings come from the environment."""

import os
from functools import cache
from pathlib import Path
from typing import Any

from sherdlab_core.extras import require_extra

require_extra("label-studio-ml", "This class")

from flask import Response, abort, jsonify, request  # noqa: E402
from label_studio_ml import api  # noqa: E402
from label_studio_ml.model import LabelStudioMLBase  # noqa: E402

from ml_backend.app import LARGEST_REQUEST_BYTES, admit, project_in  # noqa: E402
from ml_backend.client import is_loopback  # noqa: E402
from ml_backend.predictor import Predictor  # noqa: E402
from ml_backend.server import login_for  # noqa: E402
from sherdlab.workflows.studio.serving import Predictors  # noqa: E402

__all__ = ["SherdlabModel"]


@cache
def _predictors() -> Predictors:
    """Once, since the SDK builds the class anew for every task."""
    workspace, projects = os.environ.get("SHERDLAB_WORKSPACE"), os.environ.get("SHERDLAB_PROJECTS", "")
    studio_url = os.environ.get("LABEL_STUDIO_URL")
    return Predictors(Path(workspace) if workspace else None, studio_url, (), filter(None, projects.split(",")), {})


def _asked() -> tuple[Predictor, dict[str, Any]]:
    """The SDK keeps one config for all projects, so the request's own is read."""
    body = (request.get_json(silent=True) if request else None) or {}
    return _predictors().by_project.get(project_in(body), _predictors().usual), body


class SherdlabModel(LabelStudioMLBase):  # type: ignore[misc]
    # The SDK would call `fit` for every annotation, with no tasks. `sherdlab train` reads them itself.
    TRAIN_EVENTS = ()

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        _predictors()

    def predict(self, tasks: list[dict[str, Any]], **options: Any) -> list[Any]:
        predictor, body = _asked()
        return predictor.predict(tasks, options.get("context"), body.get("label_config") or self.label_config)


def _guard() -> Response | None:
    # The SDK listens on every address, and has no login.
    login = login_for("127.0.0.1")
    if not login and not is_loopback(request.remote_addr):
        abort(403, "Set SHERDLAB_BACKEND_USER and SHERDLAB_BACKEND_PASSWORD to serve other machines.")
    admit(login)
    if (request.content_length or 0) > LARGEST_REQUEST_BYTES:
        abort(413)
    # It would start a process for each event, and then report that job's number as the model's version.
    return jsonify(status="ok") if request.path in ("/webhook", "/train") else None


def _with_our_version(response: Response) -> Response:
    """Label Studio adds a prediction at every visit while the two versions differ."""
    if request.path in ("/setup", "/predict") and response.status_code == 200:
        return jsonify(response.get_json() | {"model_version": _asked()[0].version})
    return response


api._server.before_request(_guard)
api._server.after_request(_with_our_version)
