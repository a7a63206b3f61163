"""One open workspace, with all that the home page can do to it."""

import shutil
import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from exporters.entries import Entry
from ml_backend.embedded.address import Address
from sherdlab.workflows.books import checked
from sherdlab.workflows.choices import Choices
from sherdlab.workflows.home import amending
from sherdlab.workflows.home.chores import Chores
from sherdlab.workflows.home.handing_over import Dispatch, Wish
from sherdlab.workflows.home.hosting import Host
from sherdlab.workflows.home.ledger import Bookkeeper
from sherdlab.workflows.home.picturing import Pictures, look_of
from sherdlab.workflows.home.shelving import Drop, Shelf, Volume, plain_name
from sherdlab.workflows.importing import Merge, import_table
from sherdlab.workflows.progress import CancelledError, Watch
from sherdlab.workflows.studio.annotating import PlateReview
from sherdlab.workflows.studio.schooling import Trainer
from sherdlab_core.books import Particulars, keep_particulars
from sherdlab_core.errors import SherdlabError
from sherdlab_core.extras import require_extra
from sherdlab_core.merging import Change
from sherdlab_core.review.status import Status, status_of
from sherdlab_core.versions import trainings
from sherdlab_core.workspace import Workspace


class Desk:
    def __init__(self, workspace: Workspace, address: Address, review: PlateReview | None = None) -> None:
        """Without a `review`, Label Studio is started at `address` as soon as there is a book."""
        self.workspace, self.host, self.chores = workspace, Host(workspace, address, review), Chores()
        self.shelf, self.bookkeeper = Shelf(workspace), Bookkeeper(workspace)
        self.pictures, self.dispatch = Pictures(workspace, self.shelf), Dispatch(workspace, self.bookkeeper)
        self.last_drop = Drop("")
        self._amending = threading.Lock()
        # Naming the first model takes loading it.
        self._lineage_of = lru_cache(1)(lambda _: Choices.of(workspace))

    def receive(self, files: Iterable[tuple[str, IO[bytes]]], drop_name: str) -> Drop:
        self.last_drop = drop = self.last_drop if self.last_drop.name == drop_name else Drop(drop_name)
        self.shelf.receive(files, drop)
        if drop.volume_ids:  # its first start takes about as long as choosing the pages
            self.host.start()
        return drop

    def describe(self, volume: Volume, particulars: Particulars) -> None:
        particulars = checked(particulars)
        for identity in volume.source_ids:
            keep_particulars(self.workspace, identity, particulars)

    def choices_with(self, confidence: float | None) -> Choices:
        return Choices.of(self.workspace).changed({"confidence": confidence})

    def add(self, volume: Volume, confidence: float | None) -> None:
        """In the background. If it is cancelled, the workspace keeps the pages that it had."""
        choices = self.choices_with(confidence)
        _ = volume.places  # raises now, and not in the background

        def work(watch: Watch) -> None:
            with self.host.taking_in():
                before = self.workspace.pages()
                try:
                    self.shelf.add(volume, choices)
                except CancelledError:
                    if not self.chores.closing.is_set():  # else the next start goes on from here
                        self.workspace.go_back_to(before, volume.source_ids)
                    raise
                watch.can_stop = False

        self.shelf.keep(replace(volume, skipped=()))
        self.chores.start("books", volume.id, volume.name, work)

    def discard(self, volume: Volume) -> None:
        if self.chores.is_active(volume.id):
            raise SherdlabError(f"{volume.name} is being read. Cancel that first.")
        self.shelf.discard(volume)

    def entry(self, drawing_id: str, look: str) -> Entry | None:
        """At once if it still has that `look`: a gallery asks for hundreds."""
        known = self.bookkeeper.last and self.bookkeeper.last.entries.get(drawing_id)
        return known if known and look_of(known.drawing) == look else self.bookkeeper.ledger().entries.get(drawing_id)

    def amend(self, cells: Iterable[amending.Cell]) -> list[Change]:
        with self._amending:
            return amending.amend(self.workspace, self.bookkeeper.ledger(), cells)

    def undo(self, changes: Sequence[Change]) -> None:
        with self._amending:
            amending.undo(self.workspace, self.bookkeeper.ledger(), changes)

    def add_column(self, name: str) -> None:
        with self._amending:
            amending.add_column(self.workspace, self.bookkeeper.ledger(), name)

    def merge(self, name: str, content: IO[bytes]) -> Merge:
        with TemporaryDirectory() as scratch, self._amending:
            with (table := Path(scratch) / plain_name(name)).open("wb") as copy:
                shutil.copyfileobj(content, copy)
            try:
                return import_table(table, self.workspace.folder)
            except SherdlabError as error:
                raise SherdlabError(str(error).replace(str(table), table.name)) from error

    def export(self, wish: Wish) -> None:
        wish.catalogue(self.workspace, self.bookkeeper.ledger())
        self.chores.start("results", "export", "Export", lambda _: self.dispatch.export(wish))

    def draw_atlas(self) -> None:
        require_extra("analysis", "The atlas")
        self.chores.start("results", "atlas", "Atlas", lambda _: self.dispatch.draw_atlas())

    @property
    def trainer(self) -> Trainer | None:
        return review.steward.trainer if (review := self.host.review) else None

    def retrain(self) -> None:
        require_extra("train", "Training")
        self.host.ready().steward.trainer.is_asked = True

    def _choices(self) -> Choices:
        return self._lineage_of(Choices.of(self.workspace).lineage)

    def status(self) -> Status:
        return status_of(self.workspace, self._choices().model_version(self.workspace))

    def versions(self) -> list[str]:
        """The models that can be put in use, oldest first."""
        choices = self._choices()
        trained = [run for run in trainings(self.workspace) if run.promoted and run.lineage == choices.lineage]
        return [choices.model_version(None), *(run.version for run in trained)]

    def close(self) -> None:
        try:
            self.chores.close()
        finally:
            self.host.close()
            self.pictures.close()
