"""Does a job in the background whenever it is due."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sherdlab_core.errors import SherdlabError

log = logging.getLogger(__name__)
_SHORTEST_REST_S = 1
_REST_AFTER_A_FAILURE_S = 30


@contextmanager
def following(is_due: Callable[[], bool], job: Callable[[threading.Event], object], rest: float = 0) -> Iterator[None]:
    """`job` gets an event that is set when it should stop. A pause follows it, `rest` times as long as it took."""
    stopping = threading.Event()

    def follow() -> None:
        rest_s: float = _SHORTEST_REST_S
        while not stopping.wait(rest_s):
            start = time.monotonic()
            try:
                if is_due():
                    job(stopping)
                rest_s = max(_SHORTEST_REST_S, rest * (time.monotonic() - start))
            except (SherdlabError, OSError) as error:
                log.warning("%s", error)
                rest_s = _REST_AFTER_A_FAILURE_S

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()
