"""The ML backend on its own, for a Label Studio that someone else runs."""

import re
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from ml_backend.app import create_app
from ml_backend.images import ImageSources
from ml_backend.predictor import Predictor
from ml_backend.remote import studio_at
from ml_backend.server import login_for, serving
from sherdlab.workflows.choices import Choices, Finding
from sherdlab.workflows.studio.following import following
from sherdlab_core.errors import SherdlabError
from sherdlab_core.workspace import Workspace


@dataclass(frozen=True)
class _Served:
    choices: Choices
    workspace: Workspace | None
    predictor: Predictor

    def is_outdated(self) -> bool:
        in_use = self.predictor.finder.model_version
        return bool(self.workspace) and self.choices.model_version(self.workspace) != in_use


class Predictors:
    """One for each project that is named, and one for all the others."""

    def __init__(
        self,
        workspace: Path | None,
        studio_url: str | None,
        buckets: Collection[str],
        projects: Iterable[str],
        finding: Finding,
    ) -> None:
        """Each of `projects` is an id, `=`, and a workspace or a profile."""
        self._studio, self._buckets = studio_at(studio_url) if studio_url else None, buckets
        self._served: list[_Served] = []
        self.usual = self._predictor(Workspace(workspace) if workspace else None, finding)
        self.by_project: dict[str, Predictor] = {}
        for entry in projects:
            if not (match := re.fullmatch(r"0*(\d+)=(.+)", entry)) or match[1] in self.by_project:
                raise SherdlabError(f"Name each project once, as 7=lithics or 7=my-workspace, not as {entry!r}.")
            own = Workspace.existing(Path(match[2]))
            self.by_project[match[1]] = self._predictor(own, {} if own else {"profile": match[2]})

    def _predictor(self, workspace: Workspace | None, finding: Finding) -> Predictor:
        choices = Choices.of(workspace).changed(finding)
        predictor = Predictor(choices.finder(workspace), ImageSources(workspace, self._studio, self._buckets))
        self._served.append(_Served(choices, workspace, predictor))
        return predictor

    def are_outdated(self) -> bool:
        return any(served.is_outdated() for served in self._served)

    def renew(self, _: threading.Event) -> None:
        """Takes up the model that a workspace has trained, or gone back to."""
        for served in filter(_Served.is_outdated, self._served):
            served.predictor.finder = served.choices.finder(served.workspace)


@contextmanager
def serve(
    host: str,
    port: int,
    *,
    workspace: Path | None = None,
    studio_url: str | None = None,
    buckets: Collection[str] = (),
    projects: Iterable[str] = (),
    **finding: Unpack[Finding],
) -> Iterator[str]:
    """Yields the backend's URL."""
    login, predictors = login_for(host), Predictors(workspace, studio_url, buckets, projects, finding)
    app = create_app(predictors.usual, login=login, by_project=predictors.by_project)
    with serving(app, host, port) as url, following(predictors.are_outdated, predictors.renew):
        yield url
