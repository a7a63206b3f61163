"""What a user may change about finding."""

from dataclasses import dataclass

from sherdlab_core.errors import SherdlabError


@dataclass(frozen=True, slots=True)
class Tuning:
    confidence: float = 0.5
    margin_mm: float = 1.0
    """Measured as if the page were A4, since an image's true size is seldom known."""

    def __post_init__(self) -> None:
        if not 0.01 <= self.confidence <= 1:
            raise SherdlabError(f"The confidence must be from 0.01 to 1, not {self.confidence}.")
        if not 0 <= self.margin_mm <= 20:
            raise SherdlabError(f"The margin must be from 0 to 20 mm, not {self.margin_mm}.")
