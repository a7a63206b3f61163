"""Picks and orders the drawings that the gallery shows."""

import re
from collections.abc import Callable, Collection, Mapping

from exporters.entries import Entry
from exporters.selection import Filter, Order, plainly
from sherdlab.workflows.home.ledger import Ledger
from sherdlab_core.errors import SherdlabError
from sherdlab_core.merging import READ_ONLY

_SHOWN: dict[str, Callable[[Ledger, Entry], object]] = {
    "": lambda ledger, entry: True,
    "doubts": Ledger.doubts_on,
    "edited": Ledger.edits_to,
    "unreviewed": lambda ledger, entry: not entry.verdict.accepted,
    "accepted": lambda ledger, entry: entry.verdict.accepted,
}


def _matching(search: str, ledger: Ledger) -> Callable[[Mapping[str, str]], bool]:
    if re.match(r"[^=<>~]+[=<>~]", search):
        return Filter.parse(search, ledger.columns).passes
    words = plainly(search).split()

    def holds_all(cells: Mapping[str, str]) -> bool:
        text = plainly(" ".join(cell for name, cell in cells.items() if name not in READ_ONLY))
        return all(word in text for word in words)

    return holds_all if words else lambda _: True


def browse(
    ledger: Ledger, source_ids: Collection[str], classes: Mapping[str, str], show: str, search: str, order: str
) -> list[Entry]:
    """An empty argument leaves nothing out. `search` is words or an export's filter; `order` a column, or `edits`."""
    if show not in _SHOWN:
        raise SherdlabError(f"The gallery cannot show {show!r}.")
    matches, sources = _matching(search, ledger), set(source_ids)
    found = [
        entry
        for entry in ledger.entries.values()
        if not sources or entry.book.id in sources
        if all(entry.drawing.classes.get(name) == value for name, value in classes.items() if value)
        if _SHOWN[show](ledger, entry) and matches(entry.cells)
    ]
    if order == "edits":
        found.sort(key=lambda entry: -len(ledger.edits_to(entry)))
    elif order:
        by = Order.parse(order, ledger.columns)
        found.sort(key=lambda entry: by.key(entry.cells), reverse=by.descending)
    return found
