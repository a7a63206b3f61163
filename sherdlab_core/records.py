"""The records that pass between all other parts. Unknown is absent or `None`, never a guess."""

from dataclasses import dataclass, field
from typing import Literal

Outline = tuple[tuple[float, float], ...]
State = Literal["unreviewed", "waiting", "disputed", "accepted"]
A4_LENGTH_MM = 297
MM_PER_INCH = 25.4
WHOLE_PLATE = "*"
"""In place of an item's number, beside what a caption says of all its items."""


def turned(outline: Outline, size_px: tuple[float, float], turns: int) -> Outline:
    """Where points come to lie when their image is turned anticlockwise by so many quarters."""
    for _ in range(turns % 4):
        outline, size_px = tuple((y, size_px[0] - x) for x, y in outline), size_px[::-1]
    return outline


@dataclass(frozen=True, slots=True)
class Doubt:
    """Something that a person should look at."""

    kind: str
    text: str
    drawing_id: str | None = None


@dataclass(frozen=True, slots=True)
class ScaleBar:
    box: tuple[float, float, float, float]
    """Its longer side runs from the 0 to the last number."""
    length: str
    """As it is printed or typed: `5 cm`."""


@dataclass(frozen=True, slots=True)
class Passage:
    """What a book says of one item."""

    text: str
    page: int
    """Where in the file it says so."""
    in_key: bool = False
    """Whether the plate's caption lists the item."""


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
    doubts: tuple[Doubt, ...] = ()
    votes: int | None = None
    """Of a consensus: how many people marked it."""
    agreement: float | None = None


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
    cut_width_px: int
    turns: int = 0
    """Quarter turns, anticlockwise, that have set a sideways plate upright."""

    @property
    def id(self) -> str:
        return self.sheet.id + self.half

    @property
    def width_px(self) -> int:
        return self.size_px[0]

    @property
    def height_px(self) -> int:
        return self.size_px[1]

    @property
    def size_px(self) -> tuple[int, int]:
        across, down = self.cut_width_px, self.sheet.height_px
        return (down, across) if self.turns % 2 else (across, down)

    def on_sheet(self, outline: Outline) -> Outline:
        return tuple((x + self.left_px, y) for x, y in turned(outline, self.size_px, -self.turns))


@dataclass(frozen=True, slots=True)
class Statement:
    """All that one author said about one page at one time. A drawing that it leaves out is deleted."""

    kind: Literal["prediction", "annotation", "skip"]
    author: str
    """A model version, `annotator-7`, or `consensus`."""
    drawings: tuple[Drawing, ...] = ()
    fields: dict[str, str] = field(default_factory=dict)
    key: str = ""
    """Shared by the revisions of one annotation."""
    made_at: str = ""
    ground_truth: bool = False
    deleted: bool = False
    seconds: float | None = None
    """How long its author had the page open."""
    certainty: float = 1
    """Of a prediction: the model's least sure decision, be it a class or something that it passed over."""
    bars: tuple[ScaleBar, ...] = ()
    passages: dict[str, dict[str, Passage]] = field(default_factory=dict)
    """Of a prediction: by plate and item number, also for the items that were not found."""
    other_numbers: tuple[str, ...] = ()
    """Of a prediction: the item numbers of things that are not drawings."""


@dataclass(frozen=True, slots=True)
class Verdict:
    """What currently holds for a page."""

    page: Page
    statement: Statement
    model_version: str | None
    predictions: tuple[Statement, ...] = ()
    """Oldest first, but for the current model's, which is last."""
    state: State = "unreviewed"
    """`statement` is the model's until the page is accepted."""
    annotators: tuple[str, ...] = ()
    agreement: float | None = None
    """`None` with fewer than two votes."""
    proposal: Statement | None = None
    """Of a disputed page: the votes merged, for an expert to start from."""
    disputes: tuple[Doubt, ...] = ()

    @property
    def accepted(self) -> bool:
        return self.state == "accepted"


@dataclass(frozen=True, slots=True)
class Skipped:
    """An input that was left out."""

    name: str
    cause: str

    def __str__(self) -> str:
        return f"{self.name}: {self.cause}"
