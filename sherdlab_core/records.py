"""The records that pass between all other parts. Unknown is absent or `None`, never a guess."""

from dataclasses import dataclass, field
from typing import Literal

Outline = tuple[tuple[float, float], ...]
A4_LENGTH_MM = 297
MM_PER_INCH = 25.4


@dataclass(frozen=True, slots=True)
class Drawing:
    """One vessel or sherd on a page."""

    outline: Outline
    """A polygon in page pixels."""
    classes: dict[str, str] = field(default_factory=dict)
    fields: dict[str, str] = field(default_factory=dict)
    confidence: float | None = None
    id: str | None = None
    """`None`, or the editor's name for the region, until a workspace gives the lasting one."""


@dataclass(frozen=True, slots=True)
class Sheet:
    """One page of a file, whole, as a viewer shows it."""

    source_id: str
    source_name: str
    number: int
    width_px: int
    height_px: int
    dpi: float | None

    @staticmethod
    def id_of(source_id: str, number: int) -> str:
        return f"{source_id}-p{number}"

    @property
    def id(self) -> str:
        return self.id_of(self.source_id, self.number)


@dataclass(frozen=True, slots=True)
class Page:
    """What a person reviews: a sheet, or the half of a spread that starts at `left_px`."""

    sheet: Sheet
    half: Literal["", "a", "b"]
    left_px: int
    width_px: int

    @property
    def id(self) -> str:
        return self.sheet.id + self.half

    @property
    def height_px(self) -> int:
        return self.sheet.height_px


@dataclass(frozen=True, slots=True)
class Statement:
    """All that one author said about one page at one time. A drawing that it leaves out is deleted."""

    kind: Literal["prediction", "annotation", "skip"]
    author: str
    """A model version, or `annotator-7`."""
    drawings: tuple[Drawing, ...] = ()
    fields: dict[str, str] = field(default_factory=dict)
    key: str = ""
    """Shared by the revisions of one annotation."""
    made_at: str = ""
    ground_truth: bool = False
    deleted: bool = False


@dataclass(frozen=True, slots=True)
class Verdict:
    """What currently holds for a page."""

    page: Page
    statement: Statement
    model_version: str | None

    @property
    def accepted(self) -> bool:
        return self.statement.kind == "annotation"


@dataclass(frozen=True, slots=True)
class Skipped:
    """An input that was left out."""

    name: str
    cause: str

    def __str__(self) -> str:
        return f"{self.name}: {self.cause}"
