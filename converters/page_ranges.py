"""Page ranges as people type them: "3-10, 15, 40-"."""

import math
import re
from dataclasses import dataclass
from typing import Self

from sherdlab_core.errors import SherdlabError


@dataclass(frozen=True, slots=True)
class PageRanges:
    spans: tuple[tuple[int, float], ...] = ((1, math.inf),)

    @classmethod
    def parse(cls, text: str | None) -> Self:
        if text is None:
            return cls()
        spans = []
        for part in re.split(r"[,;\s]+", re.sub(r"\s*[-\u2010-\u2015]\s*", "-", text).strip(",; ")):
            match = re.fullmatch(r"(\d{1,9})?(-)?(\d{1,9})?", part)
            if not match or not (match[1] or match[3]) or (match[3] and not match[2]):
                raise SherdlabError(f"Cannot read {part!r} in the page range. Write it like 3-10,15,40-")
            first = int(match[1] or 1)
            last = (int(match[3]) if match[3] else math.inf) if match[2] else first
            if not 1 <= first <= last:
                raise SherdlabError(f"The page range {part!r} is empty. Pages count from 1, the lower number first.")
            spans.append((first, last))
        return cls(tuple(spans))

    def among(self, count: int) -> list[int]:
        return [number for number in range(1, count + 1) if any(a <= number <= b for a, b in self.spans)]
