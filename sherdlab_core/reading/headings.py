"""Plate 12, Tav. XIV, Abb. 22.6: how a plate or figure is named."""

import re
from dataclasses import dataclass

from sherdlab_core.reading.numbers import DASH, NUMBER_WORD, ROMAN, plain, roman_value

_PLATE = (
    r"plates?|pls?|p[1I](?=\.)|planches?|tafeln?|taf|tavol[ae]|tavv?"
    r"|l[aá]minas?|l[aá]ms?|plaat|estampas?|est|prancha|tablica|tabl"
)
_FIGURE = (
    r"figures?|figuras?|figuur|figur|figg?s?|[fp][il1]g(?=\.)|abbildung|abb|afbeelding|afb"
    r"|illustration|illus|ill|ryc|obr"
)
SERIES = rf"(?<![^\W_])(?i:(?P<plate>{_PLATE})|{_FIGURE})(?:\.\s*|\s+|(?=\d))"
# OCR takes the I of a numeral for an l or a 1.
_NUMERAL = r"(?:[IVXLC][IVXLCl1|]*|l+[IVX][IVXl]*|[ivxlc]+(?=[.,:]|$))"
PLATE_NUMBER = rf"(?:[A-Z]\.?)?\d{{1,4}}(?:[a-zA-Z](?![^\W_]))?|{_NUMERAL}"
_HEADING = re.compile(
    rf"[(\[]?{SERIES}(?:{NUMBER_WORD}\s?)?(?P<number>(?:{PLATE_NUMBER})(?:(?:\.|{DASH})\d{{1,3}}(?!\d))*)(?![^\W_])"
)


@dataclass(frozen=True, slots=True)
class PlateName:
    is_plate: bool
    """Else it is a figure: a book numbers the two apart."""
    number: str
    """As it is printed."""

    @property
    def key(self) -> tuple[bool, str]:
        """Equal for Tav. XII and tav. 12."""
        is_roman = re.fullmatch(ROMAN, self.number.upper())
        return self.is_plate, str(roman_value(self.number)) if is_roman else plain(self.number).lstrip("0")


def numeral_in(text: str) -> str | None:
    """`text` as a Roman numeral, if it is one."""
    numeral = text if text.islower() and set(text) != {"l"} else re.sub(r"[l1|]", "I", text)
    return numeral if re.fullmatch(_NUMERAL, text) and re.fullmatch(ROMAN, numeral.upper()) else None


def name_of(is_plate: bool, number: str) -> PlateName:
    return PlateName(is_plate, numeral_in(number) or number)


def heading_in(text: str) -> tuple[PlateName, str] | None:
    """The plate that `text` opens with, and the rest of it."""
    match = _HEADING.match(text)
    # Prose goes on in lower case: "Fig. 3 shows", "Plate 4) was".
    if not match or re.match(r"\s+[a-zà-ÿ]{2}|\)[\s.,;]|\s?;", text[match.end() :]):
        return None
    return name_of(bool(match["plate"]), match["number"]), text[match.end() :]
