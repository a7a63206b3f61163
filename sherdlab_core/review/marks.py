"""What consensus works on. It knows no material, no labels and no image."""

from dataclasses import dataclass, field
from typing import Literal

from sherdlab_core.arrays import Points

Shape = Literal["polygon", "rectangle", "point"]
Answers = dict[str, str]
"""By question: a class, a typed field. One that was left blank is absent."""


@dataclass(slots=True)
class Mark:
    shape: Shape
    points: Points
    """A rectangle's are its four corners. Lone points are in hundredths of the image's longer side."""
    answers: Answers
    layer: str = ""
    """Marks of different layers never mean the same thing."""
    name: str | None = None
    """Marks of one name always do."""
    confidence: float | None = None


@dataclass(slots=True, eq=False)
class Ballot:
    """One person's submission for one page."""

    person: str
    marks: list[Mark]
    answers: Answers = field(default_factory=dict)
    shown: "Ballot | None" = None
    """The prediction that they started from."""
    is_expert: bool = False


@dataclass(frozen=True, slots=True)
class Dispute:
    mark: Mark | None
    """`None` for the page as a whole."""
    question: str
    counts: dict[str, int]
    """How many people gave each answer."""


@dataclass(frozen=True, slots=True)
class Region:
    mark: Mark
    votes: int
    agreement: float
    """From 0 to 1: the least weighted support for any of its answers, or the overlap of its shapes if that is less."""


@dataclass(frozen=True, slots=True)
class Outcome:
    regions: list[Region]
    answers: Answers
    disputes: list[Dispute]
    agreement: float
