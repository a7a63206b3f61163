"""Pages into Label Studio, and people's corrections back."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Unpack

from converters.buckets import BucketPath
from ml_backend.client import Studio
from ml_backend.embedded.address import LOOPBACK, Address
from ml_backend.embedded.launcher import OWNER, EmbeddedStudio
from sherdlab.workflows.choices import Choices, Finding, Location
from sherdlab.workflows.ingest.crews import Crew
from sherdlab.workflows.ingest.ingesting import ingest, take_stock
from sherdlab.workflows.progress import progress_bar
from sherdlab.workflows.studio.pulling import has_news, pull
from sherdlab.workflows.studio.steward import Steward
from sherdlab.workflows.studio.teamwork import team_settings
from sherdlab.workflows.studio.venues import Backend, Server, hosted
from sherdlab_core.errors import SherdlabError
from sherdlab_core.records import Skipped
from sherdlab_core.vision.finder import Finder
from sherdlab_core.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Review:
    """A running Label Studio with the workspace's pages in it."""

    url: str
    """As this machine reaches it."""
    project_id: int
    project_url: str
    disputes_url: str | None
    overlap: int
    experts: tuple[str, ...]
    email: str
    pages: int
    skipped: tuple[Skipped, ...]
    has_smart_rectangle: bool
    """Whether Label Studio reaches the backend."""
    _check_alive: Callable[[], None] = field(repr=False)
    is_shared: bool = False
    invitation_url: str = field(default="", repr=False)
    """Empty on somebody else's server, as the next two are."""
    password: str = field(default="", repr=False)
    token: str = field(default="", repr=False)

    def wait(self) -> None:
        """Block until Ctrl-C. Raises `SherdlabError` if the workspace's own Label Studio stops by itself."""
        while True:
            self._check_alive()
            time.sleep(0.5)


@dataclass(frozen=True, slots=True)
class PlateReview(Review):
    """One that the home page can add books to."""

    steward: Steward = field(repr=False, kw_only=True)


def _images_setting(images: str | None) -> dict[str, object]:
    if images is not None and not BucketPath.of(images):
        raise SherdlabError(f"--images takes a folder in a bucket, such as s3://scans/sherdlab, not {images}.")
    return {"images": images} if images else {}


@contextmanager
def reviewed(
    workspace: Workspace,
    studio: Studio,
    venue: Server | EmbeddedStudio,
    choices: Choices,
    finder: Finder,
    settings: Mapping[str, object],
    skipped: Iterable[Skipped] = (),
) -> Iterator[PlateReview]:
    """Sends the pages to a Label Studio that answers, and tends it for the length of the block."""
    server, embedded = (venue, None) if isinstance(venue, Server) else (None, venue)
    with ExitStack() as stack:
        with progress_bar("Sending pages to Label Studio", None):
            workspace.remember_all(settings)
            # First, so that a page whose task is gone comes back with the last work on it.
            if workspace.setting("choices") and has_news(workspace):
                pull(workspace, studio)
            steward = Steward(workspace, studio, server.backend if server else Backend(), choices, finder)
            choices.store(workspace)
            stack.enter_context(steward.at_work())
        public = embedded.address.url_for_others if embedded else studio.url
        own = public if embedded and embedded.address.public_url else studio.url
        review = PlateReview(
            url=studio.url,
            project_id=steward.project.id,
            project_url=f"{own}/projects/{steward.project.id}/data",
            disputes_url=f"{public}/projects/{steward.disputes.id}/data" if steward.disputes else None,
            overlap=workspace.team.overlap,
            experts=workspace.team.experts,
            email=server.owner if server else OWNER,
            pages=len(workspace.pages()),
            skipped=(*skipped, *steward.pusher.skipped.values()),
            has_smart_rectangle=steward.is_connected,
            _check_alive=embedded.check_alive if embedded else lambda: None,
            steward=steward,
        )
        if embedded:
            review = replace(
                review,
                is_shared=embedded.address.is_shared or review.overlap > 1,
                invitation_url=public + studio.invitation_path(),
                password=embedded.account.password,
                token=embedded.account.token,
            )
        yield review


@contextmanager
def annotate(
    inputs: Location | Iterable[Location],
    workspace: Location,
    *,
    pages: str | None = None,
    split_spreads: bool = False,
    prefix: str | None = None,
    url: str | None = None,
    project: int | None = None,
    images: str | None = None,
    port: int | None = None,
    host: str = LOOPBACK,
    public_url: str | None = None,
    overlap: int | None = None,
    experts: Iterable[str] | None = None,
    train_every: int | None = None,
    train_steps: int | None = None,
    **finding: Unpack[Finding],
) -> Iterator[PlateReview]:
    """Add `inputs` to the workspace, and run Label Studio and the backend on it for the length of the block.

    With `url`, that Label Studio is used, and `host`, `port` and `public_url` are the backend's. `inputs` may be empty
    to resume. Every option from `prefix` on but those three stays as it was last given for this workspace.
    """
    earlier, address = Workspace.existing(Path(workspace)), Address(host, port, public_url)
    choices = Choices.of(earlier).changed(finding, prefix)
    server = Server.reached(earlier, url, project, choices.profile, address)
    overlap = server.overlap(overlap) if server else overlap
    owner = server.owner if server else OWNER
    settings = team_settings(earlier, owner, overlap, experts, train_every, train_steps) | _images_setting(images)
    finder = choices.finder(earlier)
    crew = Crew(finder)
    files = take_stock(inputs, pages, crew, earlier)
    # On a server, people can add the images themselves.
    if files.skipped or not server:
        files.require_any(files.sources or (earlier.pages() if earlier and not files.skipped else ()))
    opened = earlier or Workspace(Path(workspace), create=True)
    embedded = EmbeddedStudio(opened)
    with ExitStack() as stack:
        venue = server.joined(opened, choices.profile) if server else hosted(opened, embedded, address)
        ready = stack.enter_context(venue)
        with closing(crew):
            ingest(opened, crew, files, split_spreads)
        if files.sources:
            files.require_any(opened.pages())
        with progress_bar("Starting Label Studio (the first start takes about a minute)", None):
            studio = ready()
        yield stack.enter_context(
            reviewed(opened, studio, server or embedded, choices, finder, settings, files.skipped)
        )
