"""What goes on behind a running Label Studio: pulls, referrals to the experts, training, and new predictions."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from ml_backend.app import create_app
from ml_backend.client import Studio, StudioError
from ml_backend.connecting import connect, disconnect
from ml_backend.images import ImageSources
from ml_backend.predictor import Predictor
from ml_backend.project import DISPUTES, PAGES, Project
from ml_backend.server import serving
from sherdlab.workflows.choices import Choices
from sherdlab.workflows.progress import progress_bar
from sherdlab.workflows.studio.following import following
from sherdlab.workflows.studio.pulling import has_news, pull
from sherdlab.workflows.studio.pushing import Pusher
from sherdlab.workflows.studio.referring import refer
from sherdlab.workflows.studio.schooling import Trainer
from sherdlab.workflows.studio.venues import Backend
from sherdlab_core.current import note_edits_shown
from sherdlab_core.parallel import in_parallel
from sherdlab_core.predicting import sighted
from sherdlab_core.vision.finder import Finder
from sherdlab_core.workspace import Workspace

log = logging.getLogger(__name__)
# A large project is read less often, so that Label Studio keeps its time for people.
_REST = 10
# Webhooks get lost, and a server elsewhere may not reach us at all.
_LOOK_EVERY_S = 15


class Steward:
    def __init__(
        self, workspace: Workspace, studio: Studio, backend: Backend, choices: Choices, finder: Finder
    ) -> None:
        self._workspace, self._studio, self._backend, self._choices = workspace, studio, backend, choices
        self.trainer = Trainer(workspace, workspace.setting("train_every"), workspace.setting("train_steps"))
        self._title = next((page.sheet.source_name for page in workspace.pages()), workspace.folder.name)
        self.project = Project.prepare(studio, workspace, PAGES, choices.profile, self._title)
        self.project.set_overlap(workspace.team.overlap)
        self.disputes: Project | None = None
        self.pusher = Pusher(workspace, self.project, finder)
        self._predictor = Predictor(finder, ImageSources(workspace, studio))
        self._changed, self._pushing = threading.Event(), threading.Lock()
        self._renewing = threading.Lock()
        self._backend_url: str | None = None
        self._reviewed: object = None
        self._looked_at = time.monotonic()

    def _on_event(self, action: str) -> None:
        if action == "START_TRAINING":
            self.trainer.is_asked = True
        self._changed.set()

    def _connect(self, project: Project) -> None:
        if not self._backend_url:
            return
        try:
            connect(project, self._backend_url, self._backend.login)
        except StudioError:
            disconnect(project)  # Label Studio may have saved what it refused
            if self._backend.is_required:
                raise
            self._backend_url = None

    def _review(self) -> None:
        if self._reviewed == (state := (self._workspace.revision(), self._workspace.team)):
            return
        verdicts = self._workspace.judgement(only_submitted=True).verdicts.values()
        self.trainer.count(sum(verdict.accepted for verdict in verdicts))
        is_needed = self._workspace.team.overlap > 1 or self._workspace.setting(DISPUTES.setting)
        if not self.disputes and (is_needed or any(verdict.proposal for verdict in verdicts)):
            title = f"Disputed: {self._title}"
            self.disputes = Project.prepare(self._studio, self._workspace, DISPUTES, self._choices.profile, title)
            self._connect(self.disputes)
        if self.disputes:
            refer(self.disputes, self._workspace, verdicts, self._choices.profile)
        self._reviewed = state

    def _pull(self) -> None:
        with self._pushing:
            known = len(self.pusher.skipped)
            self.pusher.push_predictions()
            for skipped in list(self.pusher.skipped.values())[known:]:
                log.warning("Skipped %s", skipped)
        if has_news(self._workspace):
            pull(self._workspace, self._studio)

    def _is_due(self) -> bool:
        return self._changed.is_set() or time.monotonic() > self._looked_at + _LOOK_EVERY_S

    def _catch_up(self, _: threading.Event) -> None:
        self._changed.clear()
        self._looked_at = time.monotonic()
        self._pull()
        self._review()

    def _has_new_model(self) -> bool:
        self.trainer.tend()
        return self._choices.model_version(self._workspace) != self._predictor.finder.model_version

    def _push(self, pusher: Pusher) -> None:
        note_edits_shown(self._workspace)
        pusher.push_pages()
        note_edits_shown(self._workspace)

    def _renew(self, stopping: threading.Event) -> None:
        """The old model serves, and its predictions show, until all of the new one's are in Label Studio."""
        finder = self._choices.finder(self._workspace)
        pusher = Pusher(self._workspace, self.project, finder)
        pusher.skipped |= self.pusher.skipped
        for _ in in_parallel(lambda page: sighted(self._workspace, finder, page), pusher.unpredicted()):
            if stopping.is_set():
                return
        with self._pushing:
            # First, so that what was submitted until now is filed under the old predictions.
            pull(self._workspace, self._studio)
            self._push(pusher)
            self.pusher, self._predictor.finder = pusher, finder

    def _change_model(self, stopping: threading.Event) -> None:
        with self._renewing:
            self._renew(stopping)
        if not stopping.is_set():
            log.warning("Unfinished pages now show the predictions of %s.", self._predictor.finder.model_version)

    @contextmanager
    def taking_in(self, stopping: threading.Event) -> Iterator[None]:
        """The pages that the block adds to the workspace, and the choices that it stores, then go to Label Studio."""
        with self._renewing:
            yield
            self._choices = Choices.of(self._workspace)
            with progress_bar("Sending pages to Label Studio", None):
                self._renew(stopping)

    @property
    def is_connected(self) -> bool:
        """Whether Label Studio reaches the backend, for the smart rectangle."""
        return bool(self._backend_url)

    @contextmanager
    def at_work(self) -> Iterator[None]:
        backend = self._backend
        with serving(create_app(self._predictor, self._on_event, backend.login), backend.host, backend.port) as url:
            self._backend_url = backend.url_for(url)
            try:
                self._connect(self.project)
                self._push(self.pusher)
                # Also what people had submitted in a project before it became this workspace's.
                if has_news(self._workspace):
                    pull(self._workspace, self._studio)
                self._review()
                with (
                    closing(self.trainer),
                    following(self._is_due, self._catch_up, _REST),
                    following(self._has_new_model, self._change_model),
                ):
                    yield
                if self._studio.is_up():
                    self._pull()
            finally:
                if self._workspace.setting("server"):
                    for project in filter(None, (self.project, self.disputes)):
                        with suppress(StudioError):
                            disconnect(project)
