"""The options of an export: as users give them, and checked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, TypedDict

from reportlab.lib import pagesizes

from exporters.captions import Caption
from exporters.selection import Filter, Order
from sherdlab_core.current import folded
from sherdlab_core.errors import SherdlabError
from sherdlab_core.reading.lengths import decimal_in

PAPERS = {
    "A3": pagesizes.A3,
    "A4": pagesizes.A4,
    "A5": pagesizes.A5,
    "Letter": pagesizes.LETTER,
    "Legal": pagesizes.LEGAL,
}
SECTION_SIDES = ("left", "right", "as-printed")


class Exporting(TypedDict, total=False):
    """What an export holds and how it looks. An option that is absent or `None` has its default."""

    where: str | Sequence[str] | None
    """Filters that a drawing must all pass: `type=ENT`, `rim_diameter_cm>=20`, `description~grave`."""
    group_by: str | Sequence[str] | None
    sort_by: str | Sequence[str] | None
    """Columns, in a list or parted by commas. A minus sign before one reverses it."""
    paper: str | None
    scale: str | None
    """Such as `1:3`. Without one, drawings keep their printed size."""
    caption: str | None
    section_side: str | None
    concordance: bool | None
    """By default, whenever there is a `scale`."""
    title: str | None
    svg: bool | None
    transparent: bool | None
    sections: bool | None
    deposit: bool | None
    deposit_images: bool | None
    author: str | None
    licence: str | None


def _one_of(kind: str, given: str, known: Sequence[str]) -> str:
    if found := [name for name in known if folded(name) == folded(given)]:
        return found[0]
    raise SherdlabError(f"There is no {kind} {given!r}. Choose from {', '.join(known)}.")


def _reduction(scale: str) -> float:
    drawn, real = map(decimal_in, scale.replace("/", ":").partition(":")[::2])
    if not drawn or not real or not 1 / 20 <= real / drawn <= 100:
        raise SherdlabError(f"The scale {scale!r} must be a ratio from 20:1 to 1:100, such as 1:3.")
    return real / drawn


def _listed(given: str | Sequence[str] | None) -> list[str]:
    return [text for text in ([given] if isinstance(given, str) else given or ()) if text.strip()]


def _orders(given: str | Sequence[str] | None, columns: Sequence[str]) -> tuple[Order, ...]:
    # A column's own name may hold a comma.
    names = ([text] if text.removeprefix("-") in columns else _listed(text.split(",")) for text in _listed(given))
    return tuple(Order.parse(name, columns) for several in names for name in several)


@dataclass(frozen=True, slots=True)
class Layout:
    given: Exporting
    filters: tuple[Filter, ...]
    groups: tuple[Order, ...]
    orders: tuple[Order, ...]
    paper_pt: tuple[float, float]
    reduction: float | None
    """3 for 1:3."""
    caption: Caption
    section_side: str
    concordance: bool
    title: str

    @classmethod
    def of(cls, options: Exporting, columns: Sequence[str]) -> Self:
        """Raises if an option cannot be used."""
        if unknown := options.keys() - Exporting.__annotations__.keys():
            raise TypeError(f"There is no option {min(unknown)!r}.")
        scale, concordance, licence = options.get("scale"), options.get("concordance"), options.get("licence")
        if licence and not re.fullmatch(r"[A-Za-z0-9._-]+", licence):
            raise SherdlabError(f"Give the licence {licence!r} by its SPDX name, such as CC-BY-4.0 or CC0-1.0.")
        return cls(
            options,
            tuple(Filter.parse(text, columns) for text in _listed(options.get("where"))),
            _orders(options.get("group_by"), columns),
            _orders(options.get("sort_by"), columns),
            PAPERS[_one_of("paper size", options.get("paper") or "A4", list(PAPERS))],
            _reduction(str(scale)) if scale else None,
            Caption.parse("{id}" if (caption := options.get("caption")) is None else caption, columns),
            _one_of("section side", options.get("section_side") or "left", SECTION_SIDES),
            bool(scale) if concordance is None else concordance,
            " ".join((options.get("title") or "").split()) or "Catalogue",
        )
