"""A caption from a template such as `{id}[, rim {rim_diameter_cm} cm]`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from exporters.columns import column_called
from sherdlab_core.errors import SherdlabError

_CELL = re.compile(r"\{([^{}]*)\}")
_OPTIONAL = re.compile(r"\[([^\[\]{}]*\{[^\[\]]*)\]")
_MOST_LETTERS = 300
_MOST_LINES = 6


@dataclass(frozen=True, slots=True)
class Caption:
    template: str

    @classmethod
    def parse(cls, text: str, columns: Sequence[str]) -> Self:
        text = text.replace("\\n", "\n")
        if len(text) > _MOST_LETTERS or text.count("\n") >= _MOST_LINES:
            raise SherdlabError(f"Shorten the caption to {_MOST_LETTERS} characters on {_MOST_LINES} lines.")
        if set(_CELL.sub("", text)) & set("{}"):
            raise SherdlabError(f"The caption {text!r} has a brace without its partner. Write a column as {{plate}}.")
        return cls(_CELL.sub(lambda cell: f"{{{column_called(cell[1], columns)}}}", text))

    def of(self, row: Mapping[str, str]) -> list[str]:
        """Its lines. A part in square brackets is left out if one of its cells is empty."""
        kept = _OPTIONAL.sub(lambda part: part[1] if all(map(row.get, _CELL.findall(part[1]))) else "", self.template)
        text = _CELL.sub(lambda cell: " ".join(row.get(cell[1], "").split()), kept)
        if len(text) > _MOST_LETTERS:
            text = text[: _MOST_LETTERS - 1] + "\u2026"
        return [line for line in text.split("\n") if line.strip()]
