"""A book's pages, and the plates on them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from sherdlab_core.reading.captions import Caption, captions_on
from sherdlab_core.reading.numbers import plain
from sherdlab_core.reading.paragraphs import Paragraph, paragraphs_of
from sherdlab_core.reading.references import PlateKey
from sherdlab_core.reading.sighting import Sighting


@dataclass(eq=False)
class Leaf:
    """One page of the book."""

    number: int
    """In the file. Both halves of a spread have the same."""
    position: int
    sighting: Sighting
    paper_px_per_cm: float | None = None
    captions: list[Caption] = field(init=False)
    prose: list[Paragraph] = field(init=False)

    def __post_init__(self) -> None:
        self.captions, self.prose = captions_on(self.sighting, paragraphs_of(self.sighting.text.lines))


@dataclass(eq=False)
class Plate:
    """The drawings under one caption."""

    leaf: Leaf
    items: list[int]
    captions: list[tuple[Caption, Leaf]]

    @property
    def name(self) -> str:
        return next((caption.name.number for caption, _ in self.captions if caption.name), "")

    @property
    def key(self) -> PlateKey | None:
        return next((caption.name.key for caption, _ in self.captions if caption.name), None)

    @cached_property
    def numbers(self) -> list[str]:
        return [plain(self.leaf.sighting.items[index].drawing.fields.get("number", "")) for index in self.items]


def plates_on(leaf: Leaf) -> list[Plate]:
    plates = [Plate(leaf, caption.items, [(caption, leaf)]) for caption in leaf.captions if caption.items]
    return plates or ([Plate(leaf, list(range(len(leaf.sighting.items))), [])] if leaf.sighting.items else [])


def nearest(plates: Sequence[Plate], key: PlateKey, page: int) -> list[Plate]:
    """Each chapter of an edited volume has its own Fig. 1, and a plate may run over several pages."""
    alike = [plate for plate in plates if plate.key == key]
    first = min(alike, key=lambda plate: abs(plate.leaf.number - page), default=None)
    return [plate for plate in alike if first and abs(plate.leaf.number - first.leaf.number) <= 3]
