"""Does a job in the background soon after it is asked for, and once for a burst of requests."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sherdlab_core.errors import SherdlabError

log = logging.getLogger(__name__)
_SHORTEST_REST_S = 1


@contextmanager
def following(asked: threading.Event, job: Callable[[], object]) -> Iterator[None]:
    stopping = threading.Event()

    def follow() -> None:
        rest_s: float = _SHORTEST_REST_S
        while asked.wait() and not stopping.wait(rest_s):
            asked.clear()
            if stopping.is_set():
                return
            start = time.monotonic()
            try:
                job()
            except (SherdlabError, OSError) as error:
                log.warning("%s", error)
            # A large project is read less often, so that Label Studio keeps its time for people.
            rest_s = max(_SHORTEST_REST_S, 10 * (time.monotonic() - start))

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        asked.set()
        thread.join()
