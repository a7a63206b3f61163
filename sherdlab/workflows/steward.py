"""What goes on behind a running Label Studio: pulls, referrals to the experts, training, and new predictions."""

import logging
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

from ml_backend.app import create_app
from ml_backend.client import Studio
from ml_backend.embedded.address import LOOPBACK
from ml_backend.embedded.launcher import EmbeddedStudio
from ml_backend.images import ImageSources
from ml_backend.predictor import Predictor
from ml_backend.project import DISPUTES, PAGES, Project
from ml_backend.server import serving
from sherdlab.workflows.choices import Choices
from sherdlab.workflows.following import following
from sherdlab.workflows.pulling import has_news, pull
from sherdlab.workflows.pushing import Pusher
from sherdlab.workflows.referring import refer
from sherdlab.workflows.schooling import Trainer
from sherdlab_core.parallel import in_parallel
from sherdlab_core.predicting import sighted
from sherdlab_core.vision.finder import Finder
from sherdlab_core.workspace import Workspace

log = logging.getLogger(__name__)
# A large project is read less often, so that Label Studio keeps its time for people.
_REST = 10


class Steward:
    def __init__(
        self,
        workspace: Workspace,
        embedded: EmbeddedStudio,
        studio: Studio,
        choices: Choices,
        finder: Finder,
        trainer: Trainer,
    ) -> None:
        self._workspace, self._embedded, self._studio = workspace, embedded, studio
        self._choices, self._trainer = choices, trainer
        self._title = workspace.pages()[0].sheet.source_name
        self.project = Project.prepare(studio, workspace, PAGES, choices.profile, self._title)
        self.project.set_overlap(workspace.team.overlap)
        self.disputes: Project | None = None
        self.pusher = Pusher(workspace, self.project, finder)
        self._predictor = Predictor(finder, ImageSources(workspace, studio))
        self._changed, self._pushing, self._backend_url = threading.Event(), threading.Lock(), ""

    def _on_event(self, action: str) -> None:
        if action == "START_TRAINING":
            self._trainer.is_asked = True
        self._changed.set()

    def _review(self) -> None:
        verdicts = self._workspace.judgement().verdicts.values()
        self._trainer.count(sum(verdict.accepted for verdict in verdicts))
        is_needed = self._workspace.team.overlap > 1 or self._workspace.setting(DISPUTES.setting)
        if not self.disputes and (is_needed or any(verdict.proposal for verdict in verdicts)):
            title = f"Disputed: {self._title}"
            self.disputes = Project.prepare(self._studio, self._workspace, DISPUTES, self._choices.profile, title)
            self.disputes.connect(self._backend_url)
        if self.disputes:
            refer(self.disputes, verdicts, self._choices.profile)

    def _pull(self) -> None:
        with self._pushing:
            known = len(self.pusher.skipped)
            self.pusher.push_predictions()
            for skipped in list(self.pusher.skipped.values())[known:]:
                log.warning("Skipped %s", skipped)
        if has_news(self._workspace, self._embedded):
            pull(self._workspace, self._embedded, self._studio)

    def _catch_up(self, _: threading.Event) -> None:
        self._changed.clear()
        self._pull()
        self._review()

    def _has_new_model(self) -> bool:
        self._trainer.tend()
        return self._choices.model_version(self._workspace) != self._predictor.finder.model_version

    def _change_model(self, stopping: threading.Event) -> None:
        """The old model serves, and its predictions show, until all of the new one's are in Label Studio."""
        finder = self._choices.finder(self._workspace)
        pusher = Pusher(self._workspace, self.project, finder)
        pusher.skipped |= self.pusher.skipped
        for _ in in_parallel(lambda page: sighted(self._workspace, finder, page), pusher.unpredicted()):
            if stopping.is_set():
                return
        with self._pushing:
            # First, so that what was submitted until now is filed under the old predictions.
            pull(self._workspace, self._embedded, self._studio)
            pusher.push_pages()
            self.pusher, self._predictor.finder = pusher, finder
        log.warning("Unfinished pages now show the predictions of %s.", finder.model_version)

    @contextmanager
    def at_work(self) -> Iterator[None]:
        with serving(create_app(self._predictor, self._on_event), LOOPBACK, 0) as self._backend_url:
            self.project.connect(self._backend_url)
            self.pusher.push_pages()
            self._review()
            try:
                with (
                    closing(self._trainer),
                    following(self._changed.is_set, self._catch_up, _REST),
                    following(self._has_new_model, self._change_model),
                ):
                    yield
            finally:
                if self._studio.is_up():
                    self._pull()
