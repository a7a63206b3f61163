"""Finds what the rest of a book says of each item: "Tav. 12, n. 3: ...", "(Pl. 12.3)", or its find code."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from sherdlab_core.reading.headings import PLATE_NUMBER, SERIES, name_of
from sherdlab_core.reading.keys import tidied
from sherdlab_core.reading.numbers import DASH, NUMBER_LIST, NUMBER_WORD, ends_in_abbreviation, numbers_in, plain
from sherdlab_core.reading.paragraphs import Paragraph, one_line

PlateKey = tuple[bool, str]
_SERIES = re.compile(SERIES)
_ITEMS = rf"(?:\s?[,.:/]\s?(?:{NUMBER_WORD}\s?)?|\s(?:{NUMBER_WORD}\s?)?)(?P<items>{NUMBER_LIST})"
# 22.6.3 is item 3 of figure 22.6, or items 6 and 3 of figure 22. The book's own plates decide.
_FORMS = [re.compile(rf"(?P<plate>(?:{PLATE_NUMBER})(?:(?:\.|{DASH})\d+){{{parts}}}){_ITEMS}") for parts in (2, 1, 0)]
_COMPARING = re.compile(r"(?i)\b(?:cf|cfr|cp|vgl|compare|similar to|like|wie|simile a)\b\.?[^.;]{0,25}$")
_CITATION = re.compile(r"\b(?:1[89]|20)\d\d[a-z]?[,:]\s?(?:(?:pp?|S)\.\s?)?(?:[\d\u2013-]+,?\s)?$")
_LONGEST_ENTRY = 1200


@dataclass(frozen=True, slots=True)
class Prose:
    text: str
    page: int


@dataclass(frozen=True, slots=True)
class Mention:
    text: str
    page: int
    rank: int
    """2 for a catalogue's entry, 1 for a paragraph that cites this item alone, 0 for a sentence."""


def prose_of(pages: Iterable[tuple[int, Sequence[Paragraph]]]) -> list[Prose]:
    """A paragraph that runs on into the next column or page is one."""
    prose: list[Prose] = []
    open_at = None
    for page, paragraphs in pages:
        for paragraph in paragraphs:
            text = paragraph.text
            if (
                open_at is not None
                and text[0].islower()
                and page - prose[open_at].page <= 1
                and not _SERIES.match(text)
            ):
                prose[open_at] = Prose(f"{prose[open_at].text}\n{text}", prose[open_at].page)
                open_at = None if text.endswith(".") else open_at
                continue
            prose.append(Prose(text, page))
            if len(text) > 45:  # not a running head or a page number
                open_at = None if text.endswith(".") else len(prose) - 1
    return [Prose(one_line(entry.text), entry.page) for entry in prose]


def _references(text: str, plates: Collection[PlateKey]) -> Iterator[tuple[int, int, PlateKey, list[str]]]:
    for series in _SERIES.finditer(text):
        before = text[max(0, series.start() - 50) : series.start()]
        # A parallel, or another book's figure.
        if _COMPARING.search(before) or _CITATION.search(before):
            continue
        for match in filter(None, (form.match(text, series.end()) for form in _FORMS)):
            if (key := name_of(bool(series["plate"]), match["plate"]).key) in plates:
                yield series.start(), match.end(), key, numbers_in(match["items"])
                break


def _sentence(text: str, start: int, end: int, starts: Sequence[int]) -> tuple[int, int]:
    """The sentence round one reference, or its clause if another reference `starts` in that sentence too."""
    for pattern in (r"\.\s(?=[^a-z\d])", r"\.\s(?=[^a-z\d])|;\s|(?<=\)),\s"):
        stops = [stop.end() for stop in re.finditer(pattern, text) if not ends_in_abbreviation(text[: stop.end()])]
        first, last = (
            max([0, *(at for at in stops if at <= start)]),
            min([len(text), *(at for at in stops if at > end)]),
        )
        if sum(first <= at < last for at in starts) == 1:
            break
    return first, last


def mentions_in(prose: Iterable[Prose], plates: Collection[PlateKey]) -> dict[tuple[PlateKey, str], list[Mention]]:
    mentions = defaultdict(list)
    for entry in prose:
        text, references = entry.text, list(_references(entry.text, plates))
        # Entries may be run on in one paragraph, each opening a sentence.
        heads = [
            start
            for start, end, _, _ in references
            if (not text[:start].strip("([") and not re.match(r"\s[a-z]+s\b", text[end:]))
            or (text[:start].endswith(". ") and text[end:].startswith((":", ". ")))
        ]
        for start, end, key, numbers in references:
            if start in heads:
                said, rank = text[end : min([len(text), *(head for head in heads if head > start)])].lstrip(")]"), 2
            else:
                rank = int(len(references) == 1 and len(text) < _LONGEST_ENTRY)
                first, last = (
                    (0, len(text)) if rank else _sentence(text, start, end, [entry[0] for entry in references])
                )
                said = text[first:start] + text[end:last]
            for number in numbers if tidied(said) else ():
                mentions[key, number].append(Mention(tidied(said), entry.page, rank))
    return mentions


def entries_by_code(prose: Iterable[Prose], codes: Collection[str]) -> dict[str, Mention]:
    """The paragraphs that open with one of `codes`, whole. A code that opens two is left out."""
    entries = defaultdict(list)
    for entry in prose:
        text = re.sub(rf"^(?:{NUMBER_WORD}|Inv\.)\s?(?=\d)", "", entry.text)
        ends = [space.start() for space in re.finditer(r"[\s:,;)]", text[:40])][:4]
        end = next((end for end in reversed(ends) if plain(text[:end]) in codes), None)
        # Prose may open with "12 sherds"; an entry sets its bare number off.
        if (
            end
            and not (text[:end].isdigit() and re.match(r" [a-z]", text[end:]))
            and (said := tidied(text[end:].lstrip(")")))
        ):
            entries[plain(text[:end])].append(Mention(said, entry.page, 2))
    return {code: found[0] for code, found in entries.items() if len(found) == 1}
