"""Long work in the background, which goes on whether or not anybody is looking."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from sherdlab.workflows.progress import CancelledError, Watch, watching
from sherdlab_core.errors import SherdlabError

log = logging.getLogger(__name__)
_PATIENCE_S = 30


def in_words(error: Exception) -> str:
    """For work whose failure no command is there to report. Call it while `error` is being handled."""
    if isinstance(error, SherdlabError):
        return str(error)
    if isinstance(error, OSError):
        return f"Cannot use the file {error.filename or ''}: {error.strerror or error}. Close it, or free some space."
    log.exception("This is a fault in sherdlab:")
    return f"sherdlab has a fault ({type(error).__name__}: {error}). The window in which it runs has the details."


@dataclass
class Chore:
    key: str
    title: str
    state: Literal["waiting", "running", "done", "failed", "cancelled"] = "waiting"
    trouble: str = ""
    watch: Watch = field(default_factory=Watch)

    @property
    def is_active(self) -> bool:
        return self.state == "running" or (self.state == "waiting" and not self.watch.stopping.is_set())

    def do(self, work: Callable[[Watch], object], after: threading.Thread | None) -> None:
        if after:
            after.join()
        watching.set(self.watch)
        try:
            self.watch.check()
            self.state = "running"
            work(self.watch)
            self.state = "done"
        except CancelledError:
            self.state = "cancelled"
        except Exception as error:  # else it would seem to run for ever
            self.trouble, self.state = in_words(error), "failed"


class Chores:
    def __init__(self) -> None:
        self.latest: dict[str, Chore] = {}
        """By key. It is replaced and never changed, so that any thread can read it."""
        self.closing = threading.Event()
        self._last_in: dict[str, threading.Thread] = {}
        self._lock = threading.Lock()

    def is_active(self, key: str) -> bool:
        return key in self.latest and self.latest[key].is_active

    def start(self, lane: str, key: str, title: str, work: Callable[[Watch], object]) -> None:
        """The chores of one lane are done in turn."""
        with self._lock:
            if self.is_active(key):
                raise SherdlabError("That is under way already. Wait for it, or cancel it first.")
            chore = Chore(key, title)
            self.latest = self.latest | {key: chore}
            self._last_in[lane] = threading.Thread(target=chore.do, args=(work, self._last_in.get(lane)), daemon=True)
            self._last_in[lane].start()

    def cancel(self, key: str) -> None:
        """One that has ended is forgotten."""
        with self._lock:
            if self.is_active(key):
                self.latest[key].watch.stopping.set()
            else:
                self.latest = {name: chore for name, chore in self.latest.items() if name != key}

    def close(self) -> None:
        self.closing.set()
        for chore in self.latest.values():
            chore.watch.stopping.set()
        for thread in self._last_in.values():
            thread.join(_PATIENCE_S)
