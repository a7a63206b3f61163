"""A caption's key: "1-8 pit 3; 9, 11 grave 7"."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from sherdlab_core.reading.lengths import UNIT
from sherdlab_core.reading.numbers import (
    DASH,
    DASHES,
    NUMBER_LIST,
    NUMBER_WORD,
    ends_in_abbreviation,
    numbers_in,
    stem_of,
)
from sherdlab_core.reading.paragraphs import one_line

_OPENING = re.compile(
    rf"(?<![^\s;:,.])(?:{NUMBER_WORD}\s?)?(?>\(?(?P<numbers>{NUMBER_LIST}))(?!:\d)"
    rf"(?P<mark>\s?[.:),=]|\s{DASH})?\s*(?!(?!in\b){UNIT}\b)(?=[^\W_]|[\"'\u201c\u201e\u2018(])"
)
_CLOSING = re.compile(
    rf"\s?(?:\((?:{NUMBER_WORD}\s?)?({NUMBER_LIST})\)|:\s(?:{NUMBER_WORD}\s?)?({NUMBER_LIST})(?=[;.]|$))"
)
_CREDIT = re.compile(
    r"(?is)(?:\(|(?<=\.)\s+)(?:drawn by|drawings?(?: by|:)|illustrations?(?: by|:)|photos?(?: by|:)|zeichn|grafik|foto:"
    r"|disegn[oi]|dis\.|dessins?\b|dao\b|dibujos?\b|tekening|desenhos?\b|©)[^;]*$"
)
_MOST_UNSEEN = 15


@dataclass(frozen=True, slots=True)
class Key:
    title: str
    descriptions: dict[str, str]
    """By item number."""


def tidied(text: str) -> str:
    """On one line, and without the marks that only joined it to its neighbours."""
    text = re.sub(r"\(\s*[;,.]?\s*\)|\[\s*\]", "", one_line(text))
    return re.sub(r"\s+(?=[,;.](?:\s|$))", "", " ".join(text.split())).strip(f" .,;:/|{DASHES}")


def _strength(text: str, match: re.Match[str]) -> int:
    """How surely a number opens an entry, from 0 to 2, by what stands before it."""
    before = text[: match.start()]
    if "\t" in match[0]:  # the head of a table's row
        return 2
    if ends_in_abbreviation(before):
        return -1
    if not before.strip(f" .:{DASHES}") or re.search(r";\s*$|[.:]\n$", before):
        return 2
    return 1 if re.search(rf"(?:[.,:\n]|\s{DASH})\s*$", before) else 0


def _openings(text: str, highest: int) -> Iterator[tuple[re.Match[str], list[str]]]:
    candidates = [
        (match, numbers, _strength(text, match))
        for match in _OPENING.finditer(text)
        if (numbers := numbers_in(match["numbers"])) and 0 < (stem_of(numbers[0]) or 0) <= highest + _MOST_UNSEEN
    ]
    covered: set[int] = set()
    end = 0
    for index, (match, numbers, strength) in enumerate(candidates):
        first = stem_of(numbers[0]) or 0
        is_next = (first not in covered and first - 1 in covered) or (first in covered and numbers[0][-1].isalpha())
        # "pit 3" is no entry for number 3 if a likelier one follows.
        bettered = any(numbers[0] in later and more > strength for _, later, more in candidates[index + 1 :])
        if not covered:
            is_listed = any(
                stem_of(later[0]) == (stem_of(numbers[-1]) or 0) + 1 for _, later, _ in candidates[index + 1 :]
            )
            is_next = first == 1 or (strength > 0 and (is_listed or len(numbers) > 1))
            is_next &= strength > 0 or is_listed
        if (strength == 2 or (strength >= 0 and is_next and not bettered)) and (not covered or match.start() > end):
            covered |= {stem_of(number) or 0 for number in numbers}
            end = match.end()
            yield match, numbers


def key_in(text: str, numbers: Collection[str]) -> Key:
    """`text` follows the heading. `numbers` are those seen on the plate: no year is taken for one of them."""
    highest = max([*filter(None, map(stem_of, numbers)), 60])
    text = _CREDIT.sub("", text)
    title, entries = text, []
    if openings := list(_openings(text, highest)):
        title = text[: openings[0][0].start()]
        ends = [match.start() for match, _ in openings[1:]] + [len(text)]
        entries = [(listed, text[match.end() : end]) for (match, listed), end in zip(openings, ends, strict=True)]
    elif closings := list(_CLOSING.finditer(text)):
        # The other way round: "pit 3 (1-8); grave 7 (9, 11)".
        spans = [text[a : b.start()] for a, b in zip([0, *(match.end() for match in closings)], closings, strict=False)]
        title, _, spans[0] = re.sub(r"(?<=\w{4})[.:]\s", "\0", spans[0]).rpartition("\0")
        entries = [(numbers_in(match[1] or match[2]), span) for match, span in zip(closings, spans, strict=True)]
        if any((stem_of(number) or 0) > highest + _MOST_UNSEEN for listed, _ in entries for number in listed):
            title, entries = text, []
    descriptions: dict[str, str] = {}
    for listed, said in entries:
        said = tidied(re.sub(r"^\W*(?:and|und|et|en|e|y|&)\s|[;,]\s+(?:and|und|et|en|e|y|&)\s*$", "", said))
        descriptions |= {number: "; ".join(filter(None, (descriptions.get(number), said))) for number in listed if said}
    return Key(tidied(title.replace("\0", ". ")), descriptions)
