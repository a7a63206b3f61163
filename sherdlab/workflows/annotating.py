"""Pages into Label Studio, and people's corrections back."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Unpack

from ml_backend.app import create_app
from ml_backend.embedded.launcher import HOST, EmbeddedStudio
from ml_backend.images import ImageSources
from ml_backend.predictor import Predictor
from ml_backend.project import Project
from ml_backend.server import serving
from sherdlab.workflows.choices import Choices, Finding, Location
from sherdlab.workflows.following import following
from sherdlab.workflows.ingesting import ingest, survey
from sherdlab.workflows.progress import progress_bar
from sherdlab.workflows.pulling import has_news, pull
from sherdlab.workflows.pushing import Pusher
from sherdlab_core.records import Skipped
from sherdlab_core.workspace import Workspace

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Review:
    """A running Label Studio with the workspace's pages in it."""

    url: str
    project_id: int
    email: str
    password: str = field(repr=False)
    token: str = field(repr=False)
    pages: int
    skipped: tuple[Skipped, ...]
    _check_alive: Callable[[], None] = field(repr=False)

    @property
    def project_url(self) -> str:
        return f"{self.url}/projects/{self.project_id}/data"

    def wait(self) -> None:
        """Block until Ctrl-C. Raises `SherdlabError` if Label Studio stops by itself."""
        while True:
            self._check_alive()
            time.sleep(0.5)


@contextmanager
def annotate(
    inputs: Location | Iterable[Location],
    workspace: Location,
    *,
    pages: str | None = None,
    split_spreads: bool = False,
    prefix: str | None = None,
    port: int | None = None,
    **finding: Unpack[Finding],
) -> Iterator[Review]:
    """Add `inputs` to the workspace, and run Label Studio and the backend on it for the length of the block.

    `inputs` may be empty to resume. `prefix` and the `finding` options stay as they
    were last given for this workspace.
    """
    earlier = Workspace.existing(Path(workspace))
    choices = Choices.of(earlier).changed(finding, prefix)
    finder = choices.finder()
    files = survey(inputs, pages)
    files.require_any(files.sources or (earlier.pages() if earlier and not files.skipped else ()))
    opened = earlier or Workspace(Path(workspace), create=True)
    embedded, changed = EmbeddedStudio(opened), threading.Event()
    with ExitStack() as stack:
        ready = stack.enter_context(embedded.started(port))
        ingest(opened, finder, files, split_spreads)
        all_pages = opened.pages()
        files.require_any(all_pages)
        with progress_bar("Starting Label Studio (the first start takes about a minute)", None):
            studio = ready()
        with progress_bar("Sending pages to Label Studio", None):
            # First, so that a page whose task is gone comes back with the last work on it.
            if has_news(opened, embedded):
                pull(opened, embedded, studio)
            project = Project.prepare(studio, opened, choices.profile, all_pages[0].sheet.source_name)
            choices.store(opened)
            app = create_app(Predictor(finder, ImageSources(opened, studio)), changed.set)
            project.connect(stack.enter_context(serving(app, HOST, 0)))
            pusher = Pusher(opened, project, finder)
            pusher.push_pages()

        def catch_up() -> None:
            known = len(pusher.skipped)
            pusher.push_predictions()
            for skipped in list(pusher.skipped.values())[known:]:
                log.warning("Skipped %s", skipped)
            if has_news(opened, embedded):
                pull(opened, embedded, studio)

        stack.callback(lambda: catch_up() if studio.is_up() else None)
        stack.enter_context(following(changed, catch_up))
        account, skipped = embedded.account, (*files.skipped, *pusher.skipped.values())
        login = (account.email, account.password, account.token)
        yield Review(studio.url, project.id, *login, len(opened.pages()), skipped, embedded.check_alive)
