"""The ML backend on its own, for a Label Studio that someone else runs."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Unpack

from ml_backend.app import create_app
from ml_backend.client import Studio, is_loopback
from ml_backend.images import ImageSources
from ml_backend.predictor import Predictor
from ml_backend.server import serving
from sherdlab.workflows.choices import Choices, Finding
from sherdlab_core.errors import SherdlabError
from sherdlab_core.workspace import Workspace


@contextmanager
def serve(
    host: str,
    port: int,
    *,
    workspace: Path | None = None,
    studio_url: str | None = None,
    buckets: Collection[str] = (),
    **finding: Unpack[Finding],
) -> Iterator[str]:
    """Yields the backend's URL. Secrets come from the environment, which a process list does not show."""
    user, password = os.environ.get("SHERDLAB_BACKEND_USER"), os.environ.get("SHERDLAB_BACKEND_PASSWORD")
    login = (user, password) if user and password else None
    if not login and (user or password or not is_loopback(host)):
        raise SherdlabError(
            f"Set both SHERDLAB_BACKEND_USER and SHERDLAB_BACKEND_PASSWORD to serve on {host}. "
            "Only on 127.0.0.1 can the backend do without a login."
        )
    token = os.environ.get("LABEL_STUDIO_API_KEY")
    if studio_url and not token:
        raise SherdlabError("Set LABEL_STUDIO_API_KEY to a token from Label Studio's Account & Settings page.")
    opened = Workspace(workspace) if workspace else None
    choices = Choices.of(opened).changed(finding)
    images = ImageSources(opened, Studio(studio_url, token) if studio_url and token else None, buckets)
    with serving(create_app(Predictor(choices.finder(opened), images), login=login), host, port) as url:
        yield url
