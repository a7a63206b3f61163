"""Keeps a workspace's Label Studio running behind the home page, which never waits for it."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext

from ml_backend.embedded.address import Address
from ml_backend.embedded.launcher import OWNER, EmbeddedStudio
from sherdlab.workflows.choices import Choices
from sherdlab.workflows.home.chores import in_words
from sherdlab.workflows.progress import CancelledError, Watch, watching
from sherdlab.workflows.studio.annotating import PlateReview, reviewed
from sherdlab.workflows.studio.teamwork import team_settings
from sherdlab.workflows.studio.venues import Server, hosted
from sherdlab_core.errors import SherdlabError
from sherdlab_core.workspace import Workspace

_LOOK_EVERY_S = 0.3


class Host:
    def __init__(self, workspace: Workspace, address: Address, review: PlateReview | None = None) -> None:
        """A `review` that is given stays its caller's to end."""
        self._workspace, self.address, self.review = workspace, address, review
        self.trouble = ""
        self._stopping, self._starting = threading.Event(), threading.Lock()
        self._thread: threading.Thread | None = None
        # Held while pages are added, so that Label Studio never gets half a book.
        self._turn = threading.Lock()

    def start(self) -> None:
        """Unless it runs already."""
        with self._starting:
            if not self.review and not (self._thread and self._thread.is_alive()):
                self.trouble, self._thread = "", threading.Thread(target=self._keep, daemon=True)
                self._thread.start()

    def ready(self) -> PlateReview:
        if not (review := self.review):
            raise SherdlabError(self.trouble or "Label Studio is not ready yet. Try again in a moment.")
        return review

    def _rest(self, embedded: EmbeddedStudio) -> None:
        if self._stopping.wait(_LOOK_EVERY_S):
            raise CancelledError
        embedded.check_alive()

    def _run(self) -> None:
        workspace, embedded = self._workspace, EmbeddedStudio(self._workspace)
        profile = Choices.of(workspace).profile
        server = Server.reached(workspace, None, None, profile, Address())
        venue = server.joined(workspace, profile) if server else hosted(workspace, embedded, self.address)
        with ThreadPoolExecutor(1) as waiter, venue as ready, ExitStack() as stack:
            studio = waiter.submit(ready)
            while not self.review:
                self._rest(embedded)
                if not studio.done():
                    continue
                with self._turn:
                    if workspace.pages() and not self._stopping.is_set():
                        choices, owner = Choices.of(workspace), server.owner if server else OWNER
                        settings = team_settings(workspace, owner, None, None, None, None)
                        finder = choices.finder(workspace)
                        opening = reviewed(workspace, studio.result(), server or embedded, choices, finder, settings)
                        self.review = stack.enter_context(opening)
            # Left without an error, so that the last pull is made.
            while not self._stopping.wait(_LOOK_EVERY_S):
                embedded.check_alive()

    def _keep(self) -> None:
        watching.set(Watch(stopping=self._stopping))
        try:
            self._run()
        except CancelledError:
            pass
        except Exception as error:  # else it would seem to be starting for ever
            self.trouble = in_words(error).replace("--port", "--studio-port")
        finally:
            self.review = None

    @contextmanager
    def taking_in(self) -> Iterator[None]:
        """The pages that the block adds go to Label Studio, now or when it is ready."""
        self.start()
        with self._turn, self.review.steward.taking_in(self._stopping) if self.review else nullcontext():
            yield

    def close(self) -> None:
        self._stopping.set()
        if self._thread:
            self._thread.join()
