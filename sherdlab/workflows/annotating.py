"""Pages into Label Studio, and people's corrections back."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Unpack

from ml_backend.embedded.address import LOOPBACK, Address
from ml_backend.embedded.launcher import EmbeddedStudio
from sherdlab.workflows.choices import Choices, Finding, Location
from sherdlab.workflows.ingesting import ingest, survey
from sherdlab.workflows.progress import progress_bar
from sherdlab.workflows.pulling import has_news, pull
from sherdlab.workflows.schooling import Trainer
from sherdlab.workflows.steward import Steward
from sherdlab.workflows.teamwork import team_settings
from sherdlab_core.records import Skipped
from sherdlab_core.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Review:
    """A running Label Studio with the workspace's pages in it."""

    url: str
    """As this machine reaches it."""
    project_id: int
    project_url: str
    disputes_url: str | None
    invitation_url: str = field(repr=False)
    is_shared: bool
    overlap: int
    experts: tuple[str, ...]
    email: str
    password: str = field(repr=False)
    token: str = field(repr=False)
    pages: int
    skipped: tuple[Skipped, ...]
    _check_alive: Callable[[], None] = field(repr=False)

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
    host: str = LOOPBACK,
    public_url: str | None = None,
    overlap: int | None = None,
    experts: Iterable[str] | None = None,
    train_every: int | None = None,
    train_steps: int | None = None,
    **finding: Unpack[Finding],
) -> Iterator[Review]:
    """Add `inputs` to the workspace, and run Label Studio and the backend on it for the length of the block.

    `inputs` may be empty to resume. `prefix`, `overlap`, `experts`, the training options and the `finding` options
    stay as they were last given for this workspace.
    """
    earlier, address = Workspace.existing(Path(workspace)), Address(host, port, public_url)
    choices = Choices.of(earlier).changed(finding, prefix)
    settings = team_settings(earlier, overlap, experts, train_every, train_steps)
    finder = choices.finder(earlier)
    files = survey(inputs, pages)
    files.require_any(files.sources or (earlier.pages() if earlier and not files.skipped else ()))
    opened = earlier or Workspace(Path(workspace), create=True)
    embedded = EmbeddedStudio(opened)
    with ExitStack() as stack:
        ready = stack.enter_context(embedded.started(address))
        ingest(opened, finder, files, split_spreads)
        files.require_any(opened.pages())
        with progress_bar("Starting Label Studio (the first start takes about a minute)", None):
            studio = ready()
        with progress_bar("Sending pages to Label Studio", None):
            opened.remember_all(settings)
            # First, so that a page whose task is gone comes back with the last work on it.
            if has_news(opened, embedded):
                pull(opened, embedded, studio)
            trainer = Trainer(opened, opened.setting("train_every"), opened.setting("train_steps"))
            steward = Steward(opened, embedded, studio, choices, finder, trainer)
            choices.store(opened)
            stack.enter_context(steward.at_work())
        account, public, team = embedded.account, embedded.address.url_for_others, opened.team
        url = public if public_url else studio.url
        yield Review(
            url=studio.url,
            project_id=steward.project.id,
            project_url=f"{url}/projects/{steward.project.id}/data",
            disputes_url=f"{public}/projects/{steward.disputes.id}/data" if steward.disputes else None,
            invitation_url=public + studio.invitation_path(),
            is_shared=address.is_shared or team.overlap > 1,
            overlap=team.overlap,
            experts=team.experts,
            email=account.email,
            password=account.password,
            token=account.token,
            pages=len(opened.pages()),
            skipped=(*files.skipped, *steward.pusher.skipped.values()),
            _check_alive=embedded.check_alive,
        )
