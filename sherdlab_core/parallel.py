"""Working on several pages at once, in order and in bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

A = TypeVar("A")
B = TypeVar("B")
# Threads are enough: OpenCV and ONNX Runtime release the interpreter. Each holds a page in memory.
WORKERS = min(6, os.cpu_count() or 1)


def in_parallel(work: Callable[[A], B], items: Iterable[A]) -> Iterator[B]:
    """`map`, which reads only a few items ahead. `items` is read on the caller's thread."""
    with ThreadPoolExecutor(WORKERS) as pool:
        pending: deque[Future[B]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > WORKERS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
