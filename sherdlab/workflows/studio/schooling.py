"""Starts retraining in a process of its own, so that predictions go on and a crash there harms nothing here."""

import logging
import subprocess
import sys
from contextlib import suppress

import psutil

from sherdlab_core import versions
from sherdlab_core.extras import missing_extra
from sherdlab_core.workspace import Workspace

log = logging.getLogger(__name__)


class Trainer:
    def __init__(self, workspace: Workspace, every_pages: int, steps: int) -> None:
        self._workspace, self._every_pages, self._steps = workspace, every_pages, steps
        self._log_file = versions.models_folder(workspace) / "training.log"
        self._process: subprocess.Popen[bytes] | None = None
        self._accepted = self._tried_at = 0
        self._is_cancelled = False
        self.is_asked = False
        self.outcome = ""
        """Of the last run."""

    @property
    def is_busy(self) -> bool:
        return self.is_asked or self._process is not None

    def cancel(self) -> None:
        self.is_asked = False
        if process := self._process:
            self._is_cancelled = True
            process.kill()

    def count(self, accepted: int) -> None:
        self._accepted = accepted

    def tend(self) -> None:
        """Reports a run that has ended, and starts one that is due."""
        if self._process:
            if self._process.poll() is None:
                return
            said = self._log_file.read_text(encoding="utf-8", errors="replace").strip().splitlines()[-1:]
            failure = f"Training has stopped (see {self._log_file}). " * bool(self._process.returncode)
            self.outcome = "Training was cancelled." if self._is_cancelled else failure + "".join(said)
            log.warning("%s", self.outcome)
            self._process, self._is_cancelled = None, False
        last = max([self._tried_at, *(entry.accepted_pages for entry in versions.trainings(self._workspace))])
        if self.is_asked or 0 < self._every_pages <= self._accepted - last:
            self._tried_at = self._accepted
            try:
                self._start()
            finally:
                self.is_asked = False

    def _start(self) -> None:
        if remedy := missing_extra("train"):
            log.warning("The model could learn from the accepted pages, but that %s", remedy)
            self._every_pages = 0
            return
        self._log_file.parent.mkdir(exist_ok=True)
        options = ["--workspace", str(self._workspace.folder), "--steps", str(self._steps)]
        with self._log_file.open("wb") as file:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-X", "utf8", "-m", "sherdlab", "train", *options],
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
            )
        # People's pages come first.
        with suppress(psutil.Error):
            psutil.Process(self._process.pid).nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10))
        log.warning("Training on the accepted pages, in the background.")

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
