"""Progress: as bars on a terminal, or as figures for whoever watches the work."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


class CancelledError(Exception):
    """Raised in watched work, at its next step."""


@dataclass
class Watch:
    step: str = ""
    done: int = 0
    total: int | None = None
    can_stop: bool = True
    stopping: threading.Event = field(default_factory=threading.Event)

    def check(self) -> None:
        if self.can_stop and self.stopping.is_set():
            raise CancelledError

    def advance(self) -> None:
        self.done += 1
        self.check()


watching: ContextVar[Watch | None] = ContextVar("watching", default=None)
"""A thread that sets it draws no bars."""


@contextmanager
def progress_bar(title: str, total: int | None) -> Iterator[Callable[[], None]]:
    """Yields the function to call after each step. With no total, shows the time that has passed."""
    if watch := watching.get():
        watch.check()
        outer = watch.step, watch.done, watch.total
        watch.step, watch.done, watch.total = title, 0, total
        try:
            yield watch.advance
        finally:
            watch.step, watch.done, watch.total = outer
        return
    counts = (TimeElapsedColumn(),) if total is None else (MofNCompleteColumn(), TimeRemainingColumn())
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), *counts)
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task(title, total=total)
        yield lambda: progress.advance(task)
