"""The present state of every page and drawing, kept at hand. Only what has changed is worked out again."""

import hashlib
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import msgspec

import sherdlab
from exporters.columns import columns_of
from exporters.entries import Entry, entries_of
from sherdlab.workflows.choices import Choices
from sherdlab_core.books import books_in
from sherdlab_core.current import is_worked_on, settler_of, standing
from sherdlab_core.deriving import Edits
from sherdlab_core.doubts import doubts_on
from sherdlab_core.edits import Edit, page_id_of
from sherdlab_core.effort import Effort, TotalEffort, effort_of
from sherdlab_core.merging import READ_ONLY
from sherdlab_core.parallel import in_parallel
from sherdlab_core.records import Doubt, Statement, Verdict
from sherdlab_core.workspace import Workspace

OWN_COLUMNS = "own_columns"


def digest_of(*things: object) -> str:
    return hashlib.sha256(msgspec.json.encode(things)).hexdigest()[:16]


@dataclass(frozen=True, slots=True)
class _Settled:
    digest: str
    statement: Statement


@dataclass(frozen=True, slots=True)
class Leaf:
    """One page."""

    verdict: Verdict
    """Settled."""
    doubts: list[Doubt]
    effort: Effort
    values: Edits
    """Those that tables and the home page have given."""
    edits: Sequence[Edit]
    unsettled: Verdict

    @property
    def is_worked_on(self) -> bool:
        return is_worked_on(self.verdict, self.edits)

    @property
    def is_doubtful(self) -> bool:
        return bool(self.doubts) and not self.verdict.accepted


@dataclass(frozen=True)
class Ledger:
    stamp: str
    choices: Choices
    leaves: dict[str, Leaf]
    """By page id, in the order of the books."""
    entries: dict[str, Entry]
    """By drawing id, without the prefix."""
    columns: list[str]

    def leaf_of(self, entry: Entry) -> Leaf:
        return self.leaves[page_id_of(str(entry.drawing.id))]

    def edits_to(self, entry: Entry) -> list[str]:
        return self.leaf_of(entry).effort.on_drawings[str(entry.drawing.id)]

    def doubts_on(self, entry: Entry) -> list[Doubt]:
        return [doubt for doubt in self.leaf_of(entry).doubts if doubt.drawing_id == entry.drawing.id]

    @cached_property
    def editable(self) -> list[str]:
        """The columns that a person can fill."""
        of_other_materials = set(columns_of(self.choices.profile, ())) - set(self.choices.profile.names)
        return [name for name in self.columns if name not in {"id", *READ_ONLY, *of_other_materials}]

    @cached_property
    def effort(self) -> TotalEffort:
        """On the accepted pages: on the others, edits may yet come."""
        return TotalEffort.of([leaf.effort for leaf in self.leaves.values() if leaf.verdict.accepted])


class Bookkeeper:
    """Safe to share between threads."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._lock = workspace, threading.Lock()
        self._ledger: Ledger | None = None
        self._judged: tuple[str, list[Verdict]] = "", []

    def stamp(self) -> str:
        """Changes whenever an export would."""
        workspace = self._workspace
        settings = workspace.setting("choices"), workspace.setting(OWN_COLUMNS), workspace.settings("book/")
        return digest_of(workspace.judgement_stamp(), workspace.last_edit(), settings)

    def _leaf(self, verdict: Verdict, edits: Sequence[Edit], choices: Choices) -> Leaf:
        workspace, profile = self._workspace, choices.profile
        values, settler = standing(workspace, verdict, edits), settler_of(workspace, verdict, profile)
        if verdict.accepted or values:  # then drawings may have to be measured again, which is slow
            digest = digest_of(sherdlab.__version__, verdict.statement, verdict.predictions, values, repr(profile))
            kept = workspace.note(key := f"settled/{verdict.page.id}", _Settled)
            if not kept or kept.digest != digest:
                kept = _Settled(digest, settler.settled(verdict.statement, values))
                workspace.keep_notes({key: kept})
            statement = kept.statement
        else:
            statement = settler.settled(verdict.statement, values)
        effort = effort_of(settler.completed(verdict.statement), verdict.predictions, values, profile)
        doubts = [*verdict.disputes, *doubts_on(statement)]
        return Leaf(replace(verdict, statement=statement), doubts, effort, values, edits, verdict)

    def _written_up(self, stamp: str) -> Ledger:
        workspace, choices, edits = self._workspace, Choices.of(self._workspace), self._workspace.edits_by_page()
        if self._judged[0] != (judged := workspace.judgement_stamp()):
            self._judged = judged, list(workspace.judgement().verdicts.values())
        before = self._ledger.leaves if self._ledger and self._ledger.choices.profile == choices.profile else {}
        leaves, due = dict(before), []
        for verdict in self._judged[1]:
            leaf, own = before.get(verdict.page.id), edits.get(verdict.page.id, [])
            if not leaf or (leaf.unsettled, leaf.edits) != (verdict, own):
                due.append((verdict, own))
        leaves |= {leaf.verdict.page.id: leaf for leaf in in_parallel(lambda job: self._leaf(*job, choices), due)}
        books = books_in(workspace)
        # A book whose adding was cancelled may have gone meanwhile.
        leaves = {v.page.id: leaves[v.page.id] for v in self._judged[1] if v.page.sheet.source_id in books}
        entries = entries_of([leaf.verdict for leaf in leaves.values()], books, choices.prefix, "left")
        further = [*(workspace.setting(OWN_COLUMNS) or ()), *dict.fromkeys(n for e in entries for n in e.cells)]
        by_id = {str(entry.drawing.id): entry for entry in entries}
        return Ledger(stamp, choices, leaves, by_id, columns_of(choices.profile, further))

    @property
    def last(self) -> Ledger | None:
        """Without looking whether anything has changed."""
        return self._ledger

    def ledger(self) -> Ledger:
        with self._lock:
            stamp = self.stamp()
            if not self._ledger or self._ledger.stamp != stamp:
                self._ledger = self._written_up(stamp)
            return self._ledger
