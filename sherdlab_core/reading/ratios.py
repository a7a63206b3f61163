"""Printed ratios: "1:3", "scale 1/4", "no. 7 at 1:6"."""

import re
import unicodedata
from dataclasses import dataclass, field

from sherdlab_core.reading.headings import SERIES
from sherdlab_core.reading.numbers import DASH, NUMBER_LIST, NUMBER_WORD, ends_in_abbreviation, numbers_in

_SCALE = (
    r"(?:(?i:scales?|scala|[ée]chelle|[ée]ch\.|escala|esc\.|schaal|ma(?:ß|ss|b|β)stab|sc\.)|M\.?)"
    r"(?![^\W\d_])\s*[:=]?\s*"
)
_SIZE = (
    r"(?i:(?:natural|actual|full|life)\s+size|nat\.\s?(?:size|gr)\.?|nat[uü]rlicher?\s+gr[oö](?:ß|ss)e"
    r"|gr(?:andezza|andeur|\.)\s?nat(?:urale|urelle|\.)|tama[nñ]o\s+natural"
    r"|tamanho\s+natural|ware\s+grootte|del\s+vero)"
)
_ABOUT = r"(?:(?i:ca?\.|approx\.|about|etwa|env\.)\s*)?"
_FRACTION = rf"(?<![\w/.:-])(?:[1-4]\s?[:/\u2044]\s?[1-9]\d{{0,3}})(?![\w/:]|(?:{DASH}|\.)\d)"
_RATIO = re.compile(
    rf"(?P<word>{_SCALE})?{_ABOUT}(?P<fraction>{_FRACTION}|(?<=M)[1-4]:\d\d?|[½⅓¼⅔¾⅕⅙⅛])(?P<size>\s+(?:(?i:of|der|de\s+la|de)\s+)?{_SIZE})?|{_SIZE}"
)
_AT = r"(?i:at|im|in|a|à|au|op|en|em|na|alla|are|is|l['\u2019])"
_BUT = r"(?i:except|but|außer|ausser|tranne|eccetto|sauf|excepto|exceto|salvo|behalve)"
_ALL = r"(?i:all|alle|tutti|tous|todos|rest|others?|otherwise|sonst|übrige|altri|autres|resto|overige)"
_FOR_BEFORE = re.compile(
    rf"(?:(?:^|(?<=[;,.(\n]))\s*(?:{_BUT}\s+)?|\s{_BUT}\s+)(?:{NUMBER_WORD}\s?)?(?P<numbers>{NUMBER_LIST})\s*[:=,(]?\s*(?:{_AT}\s*){{0,3}}$"
)
_FOR_AFTER = re.compile(rf"\s*\((?:{NUMBER_WORD}\s?)?(?P<numbers>{NUMBER_LIST})\)")
_LEAD = re.compile(rf"(?:\b(?:{_ALL}|{_AT})\s*){{1,4}}$")
_SMALLEST_FOR_POTS = 25


@dataclass
class Ratios:
    """As reductions: 3 for 1:3."""

    rest: str
    """The text without them."""
    general: set[float] = field(default_factory=set)
    of_item: dict[str, float] = field(default_factory=dict)


def _reduction(match: re.Match[str], text: str) -> float | None:
    if not match["fraction"]:
        return 1
    drawn, real = map(int, re.findall(r"\d+", unicodedata.normalize("NFKC", match["fraction"])))
    if not drawn or not real:
        return None
    before, after = text[: match.start()].rstrip(), text[match.end() :].lstrip()
    # Grave 1/4 is a name and Fig. 1:3 a reference. A bracket or a line of its own makes a ratio of either.
    stands_alone = (not before or before[-1] == "(") and after[:1] in ("", ")", ".")
    is_colon = ":" in match["fraction"] and not re.search(rf"{SERIES}$", before)
    is_named = match["word"] or match["size"] or stands_alone or re.search(rf"\d\s{_AT}$", before)
    return (
        real / drawn if is_named or (is_colon and (" " not in match["fraction"] or not after[:1].isalnum())) else None
    )


def ratios_in(text: str, *, keeping_bracketed: bool = False) -> Ratios:
    """With `keeping_bracketed`, a bare "(1:4)" stays in the text, for the key's entry that holds it."""
    ratios, done = Ratios(""), 0
    for match in _RATIO.finditer(text):
        reduction, before = _reduction(match, text), text[done : match.start()]
        if reduction is None or match.start() < done:
            continue
        end, ahead, behind = match.end(), _FOR_BEFORE.search(before), _FOR_AFTER.match(text, match.end())
        lead = before[: ahead.start()] if ahead else ""
        # Neither "Inv. 7 M 1:3" nor "Grab 6, 7 M 1:3" names an item 7.
        if ahead and (ends_in_abbreviation(lead) or re.search(r"\d,\s*\d", lead[-2:] + ahead[0][:3])):
            ahead = None
        if named := behind or ahead:
            ratios.of_item |= dict.fromkeys(numbers_in(named["numbers"]), reduction)
            before, end = (before, named.end()) if behind else (before[: named.start()], end)
        elif keeping_bracketed and not re.search(rf"(?:^|[.;\n]|\b{_ALL})\s*\(?\s*(?:{_AT}\s*){{0,3}}$", before):
            continue
        elif reduction <= _SMALLEST_FOR_POTS:
            ratios.general.add(reduction)
        ratios.rest += _LEAD.sub("", before)
        done = end
    ratios.rest += text[done:]
    return ratios
