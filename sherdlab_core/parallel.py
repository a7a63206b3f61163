"""Working on several pages at once, in order and in bounded memory."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

A = TypeVar("A")
B = TypeVar("B")
# Threads are enough: OpenCV and ONNX Runtime release the interpreter. Each holds a page in memory.
WORKERS = min(6, os.cpu_count() or 1)
_POOLED = "sherdlab-worker"


def read_ahead(items: Iterable[A], count: int) -> Iterator[A]:
    pending: deque[A] = deque()
    for item in items:
        pending.append(item)
        if len(pending) > count:
            yield pending.popleft()
    while pending:
        yield pending.popleft()


def in_parallel(work: Callable[[A], B], items: Iterable[A], ahead: int = WORKERS) -> Iterator[B]:
    """`map`, which reads only a few items ahead. `items` is read on the caller's thread.

    It does not nest: a page that is alone gets all cores for its parts, and one among many works through them in turn.
    """
    if threading.current_thread().name.startswith(_POOLED):
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(WORKERS, _POOLED)
    try:
        for future in read_ahead((pool.submit(work, item) for item in items), ahead):
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)
