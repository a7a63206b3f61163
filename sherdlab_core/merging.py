"""Works out what a user's table changes. It may be an old export, in which much is stale and little is edited."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from sherdlab_core.current import CITATION, MIRRORED, STEERING, cells_of, folded
from sherdlab_core.errors import SherdlabError
from sherdlab_core.profiles import COLUMNS, FURTHER_COLUMNS, NO_SECTION, Profile
from sherdlab_core.reading.headings import heading_in, name_of
from sherdlab_core.reading.lengths import decimal_in, length_cm, typed_px_per_cm
from sherdlab_core.reading.measures import MEASURES
from sherdlab_core.reading.numbers import plain
from sherdlab_core.records import Sheet, Skipped, Verdict

LONGEST_CELL = 32_767
# The product's own account of a row. A table cannot change it.
READ_ONLY = {"source", "page", "confidence", "status", "model_version", "annotators", MIRRORED, *FURTHER_COLUMNS}
_ID = re.compile(r"[0-9a-f]{12}-p\d+[ab]?-\d+$")
_LIKE_A_DATE = re.compile(
    r"\d{4}-\d\d-\d\d.*|\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d\d?[-. ]+[^\W\d]{3}|[^\W\d]{3}[- ]\d\d|\d\d:\d\d.*"
)


@dataclass(frozen=True, slots=True)
class Change:
    id: str
    """The drawing's, without the prefix."""
    column: str
    before: str
    after: str


@dataclass(frozen=True, slots=True)
class _Target:
    id: str
    sheet: Sheet
    cells: dict[str, str]


def is_header(cells: Sequence[str]) -> bool:
    names = set(map(folded, cells)) - {""}
    return len(names) > 1 and ("id" in names or {"plate", "number"} <= names)


def _place(plate: str, number: str) -> tuple[str, str]:
    plate, number = plate.removesuffix(".0"), number.removesuffix(".0")  # as pandas saves a column with gaps
    heading = heading_in(plate)
    return (heading[0] if heading else name_of(True, plate.upper())).key[1], plain(number).lstrip("0")


def _as_read(text: str) -> str:
    """Without what a table cannot carry: outer spaces, a guarding apostrophe, and more than a workbook's cell holds."""
    text = unicodedata.normalize("NFC", text[:LONGEST_CELL]).replace("\r\n", "\n").strip()
    return re.sub(r"^'[\s']*(?=[-=+@])", "", text)


def _same(cell: str, value: str) -> bool:
    """A spreadsheet saves 007 as 7, and 12.0 as 12 or 12,0. That is no edit."""
    given, held = decimal_in(cell), decimal_in(value)
    if given is None or held is None or re.match(r"0\d", cell):
        return _as_read(cell) == _as_read(value)
    return math.isclose(given, held)


def value_of(cell: str, name: str, sheet: Sheet, profile: Profile) -> str:
    """What is stored for the text that a person gives in that column. Raises `ValueError` if it cannot be used."""
    if not cell:
        return cell
    if group := next((group for group in profile.classes if group.name == name), None):
        value = next((value for value in group.values if folded(value) == folded(cell)), None)
        if value is None:
            raise ValueError(f"{name} is {cell!r}, and must be one of {', '.join(group.values)}")
        return "" if value == NO_SECTION else value
    if name == "px_per_cm" or name in MEASURES:
        amount = typed_px_per_cm(cell, sheet) if name == "px_per_cm" else length_cm(cell)
        if amount is None:
            raise ValueError(f"{name} is {cell!r}, which is no number above zero")
        return f"{amount:.2f}" if name == "px_per_cm" else f"{amount:g}"
    return cell


@dataclass
class Merger:
    profile: Profile
    exported: Mapping[str, Sequence[Mapping[str, str]]]
    overwrite: bool
    changes: list[Change] = field(default_factory=list)
    stale: list[Change] = field(default_factory=list)
    """Not made: the table holds what an earlier export said, and the cell has been corrected since."""
    skipped: list[Skipped] = field(default_factory=list)

    def merge(self, verdicts: Iterable[Verdict], rows: Sequence[tuple[str, Mapping[str, str]]]) -> None:
        """Each row is its place in the table, and its cells."""
        targets = {
            str(drawing.id): _Target(str(drawing.id), verdict.page.sheet, cells_of(drawing, verdict.statement))
            for verdict in verdicts
            for drawing in verdict.statement.drawings
        }
        at_place = defaultdict(list)
        for target in targets.values():
            at_place[_place(target.cells.get("plate", ""), target.cells.get("number", ""))].append(target)
        own = (name for target in targets.values() for name in target.cells)
        known = {folded(name): name for name in (*own, *self.profile.names, *COLUMNS, CITATION, *READ_ONLY)}
        said: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        for place, given in rows:
            cells = {known.setdefault(folded(name), name): cell for name, cell in given.items()}
            if len(cells) < len(given) or cells.keys() & STEERING:
                raise SherdlabError(f"Rename a column: two mean the same, or one is called {' or '.join(STEERING)}.")
            try:
                target, keys = self._target(cells, targets, at_place)
            except ValueError as error:
                self.skipped.append(Skipped(place, str(error)))
                continue
            # Only in one of our exports does an empty cell mean that someone has emptied it.
            is_export = "id" in keys and cells.keys() & READ_ONLY
            for name, cell in cells.items():
                if name not in {"id", *READ_ONLY, *keys} and (cell or is_export):
                    said[target.id, name].setdefault(cell, place)
        for (drawing_id, name), places in said.items():
            try:
                if len(places) > 1:
                    raise ValueError(f"they give one drawing different values for {name}")
                self._cell(targets[drawing_id], name, next(iter(places)))
            except ValueError as error:
                self.skipped.append(Skipped(" and ".join(places.values()), str(error)))

    @staticmethod
    def _target(
        cells: Mapping[str, str], targets: Mapping[str, _Target], at_place: Mapping[tuple[str, str], list[_Target]]
    ) -> tuple[_Target, set[str]]:
        """Also returns the columns by which it was found."""
        given_id, plate, number = (cells.get(name, "") for name in ("id", "plate", "number"))
        if (match := _ID.search(given_id.lower())) or (given_id and not number):
            if not match or match[0] not in targets:
                raise ValueError(f"no drawing has the id {given_id}")
            return targets[match[0]], {"id"}
        if not number:
            raise ValueError("it has neither an id nor a number")
        found = [
            target
            for target in at_place.get(_place(plate, number), ())
            if cells.get("source", "").casefold() in ("", target.sheet.source_name.casefold())
        ]
        if len(found) > 1:
            found = [target for target in found if cells.get("page") == str(target.sheet.number)] or found
        where = f"plate {plate or '(none)'}, number {number}"
        if len(found) != 1:
            raise ValueError(
                f"{len(found)} drawings have {where}; give the id, source or page"
                if found
                else f"no drawing has {where}"
            )
        return found[0], {"plate", "number"}

    def _value(self, target: _Target, name: str, cell: str) -> str:
        value, held = value_of(cell, name, target.sheet, self.profile), target.cells.get(name, "")
        if _LIKE_A_DATE.fullmatch(cell) and re.fullmatch(r"\d+[-/.:]\d+([-/.]\d)?", held):
            raise ValueError(f"the spreadsheet has made the date {cell} of the {name} {held}")
        return value

    def _cell(self, target: _Target, name: str, cell: str) -> None:
        held = target.cells.get(name, "")
        if _same(cell, held) or _same(value := self._value(target, name, cell), held):
            return
        change = Change(target.id, name, held, value)
        was_exported = any(_same(value, row.get(name, "")) for row in self.exported.get(target.id, ()))
        if was_exported and name == CITATION and not held:
            return  # it is the one that we made, and it goes on following the book, plate and number
        if was_exported and not self.overwrite:
            self.stale.append(change)
        else:
            self.changes.append(change)
