"""Reads export folders again: catalogue.csv, as it is or as a spreadsheet saved it, and the crops."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from unicodedata import normalize

from converters.images import SUFFIXES
from converters.tables import read_table
from sherdlab_core.current import CITATION
from sherdlab_core.errors import SherdlabError
from sherdlab_core.records import Skipped

_FOLDER = "folder"
_PLACES = {"page": "p.", "plate": "pl.", "number": "no."}


@dataclass(frozen=True, slots=True)
class Catalogued:
    """A row of a catalogue, with its crop."""

    id: str
    """Where two folders hold one id, it has the folder's name before it."""
    folder: str
    cells: dict[str, str]
    """Without the id and the empty ones. The columns' names are in lower case."""
    crop: Path

    @property
    def book(self) -> tuple[str, str]:
        return self.folder, self.cells.get("source", "")

    @property
    def citation(self) -> str:
        cells = self.cells | {"page": self.cells.get("printed_page") or self.cells.get("page", "")}
        places = (f"{word} {cells[column]}" for column, word in _PLACES.items() if cells.get(column))
        return cells.get(CITATION) or ", ".join([cells.get("source", self.folder), *places])


def _names(folders: Sequence[Path]) -> list[str]:
    """As many of the last parts of each path as tell them all apart."""
    count = 1
    while len({folder.parts[-count:] for folder in folders}) < len(folders):
        count += 1
    return [Path(*folder.parts[-count:]).as_posix() for folder in folders]


def _read(folder: Path, name: str) -> Iterator[Catalogued | Skipped]:
    table = folder / "catalogue.csv"
    if not (table.is_file() and (folder / "crops").is_dir()):
        raise SherdlabError(
            f"{folder} is not an export folder, which holds catalogue.csv and crops/. "
            "Give the --out folder of `sherdlab run` or `sherdlab export`."
        )
    # Crops are looked up, so that no id can lead out of the folder. A PNG comes last, and wins.
    files = sorted((folder / "crops").iterdir(), key=lambda file: (file.suffix == ".png", file))
    crops = {normalize("NFC", file.stem): file for file in files if file.suffix.lower() in SUFFIXES}
    seen = set()
    for row in read_table(table, lambda header: "id" in map(str.lower, header), "the column id"):
        cells = {column.lower(): cell for column, cell in row.cells.items() if cell}
        drawing_id, place = cells.pop("id", ""), f"{table}, {row.place}"
        if not drawing_id:
            yield Skipped(place, "it has no id")
        elif drawing_id in seen:
            yield Skipped(place, f"an earlier row has the id {drawing_id}")
        elif drawing_id not in crops:
            yield Skipped(place, f"there is no crops/{drawing_id}.png")
        else:
            seen.add(drawing_id)
            yield Catalogued(drawing_id, name, cells, crops[drawing_id])


def read_exports(folders: Sequence[Path]) -> tuple[list[Catalogued], list[Skipped]]:
    """With several folders, each drawing gets the column `folder`, unless its catalogue has one."""
    folders = list(dict.fromkeys(folder.resolve() for folder in folders))
    read = [item for folder, name in zip(folders, _names(folders), strict=True) for item in _read(folder, name)]
    drawings = [item for item in read if isinstance(item, Catalogued)]
    if len(folders) > 1:
        counts = Counter(drawing.id for drawing in drawings)
        drawings = [
            replace(
                drawing,
                id=f"{drawing.folder}/{drawing.id}" if counts[drawing.id] > 1 else drawing.id,
                cells={_FOLDER: drawing.folder} | drawing.cells,
            )
            for drawing in drawings
        ]
    return drawings, [item for item in read if isinstance(item, Skipped)]
