"""Item numbers, lists of them, and Roman numerals."""

import re

DASHES = "-\u2010\u2011\u2012\u2013\u2014\u2212"
DASH = f"[{DASHES}]"
NUMBER_WORD = r"(?i:n\.?\s?[°ºo]s?|n[rn]s?|n[uú]m[s]?|n|cat|kat)\.?"
_ITEM = r"\d{1,4}(?:[a-z](?![^\W_]))?"
_SPAN = rf"{_ITEM}(?:(?<=[a-z]){DASH}[a-z]\b|(?:\s?{DASH}\s?|\s(?:to|bis|à|a|t/m|tot)\s){_ITEM})?"
_AND = r"\s(?:and|und|u\.|et|en|e|y|&)\s"
# German lists part their numbers with stops.
NUMBER_LIST = rf"{_SPAN}(?:(?:\s?[,+]\s?|\.|,?{_AND}){_SPAN})*(?![\d/])"
_LONGEST_SPAN = 300
_ABBREVIATION = re.compile(
    r"\b(?i:n[or]?|inv|figs?|pls?|taf|tav|abb|l[aá]m|afb|[ck]at|obj|bef|diam|dm|loc|str|sep|pp?|gr|ca)\. ?$"
)
ROMAN = r"(?=[IVXLC])C{0,3}(?:XC|XL|L?X{0,3})(?:IX|IV|V?I{0,3})"
_ROMAN_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100}


def plain(number: str) -> str:
    """The form in which two spellings of one number are equal. 1.12 and 11.2 stay apart."""
    return re.sub(DASH, "-", re.sub(r"\s", "", number)).strip(".").casefold()


def stem_of(number: str) -> int | None:
    """12 for 12 and 12a. `None` for a find code."""
    match = re.fullmatch(r"([0-9]{1,4})[a-z]?", plain(number))
    return int(match[1]) if match else None


def numbers_in(listed: str) -> list[str]:
    """`listed` matches `NUMBER_LIST`. Empty if a range in it cannot be one."""
    numbers = []
    for span in re.findall(_SPAN, listed):
        ends = re.findall(_ITEM, span)
        first, last = stem_of(ends[0]) or 0, stem_of(ends[-1]) or 0
        if last < first:  # 112-15
            last = int(str(first)[: -len(str(last))] + str(last))
        if not 0 <= last - first <= _LONGEST_SPAN:
            return []
        if first == last and ends[0][-1].isalpha() and span[-1].isalpha():
            numbers += [f"{first}{chr(letter)}" for letter in range(ord(ends[0][-1]), ord(span[-1]) + 1)]
        else:
            numbers += map(str, range(first, last + 1))
    return numbers


def as_ranges(numbers: list[int]) -> str:
    """1-3, 7 for 1, 2, 3 and 7."""
    present = set(numbers)
    firsts, lasts = (sorted(number for number in present if number + step not in present) for step in (-1, 1))
    return ", ".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True))


def roman_value(numeral: str) -> int:
    values = [_ROMAN_VALUES[letter] for letter in numeral.upper()]
    return sum(-value if value < after else value for value, after in zip(values, [*values[1:], 0], strict=True))


def ends_in_abbreviation(text: str) -> bool:
    """Whether a number that followed would belong to the last word, as after "Inv."."""
    return bool(_ABBREVIATION.search(text[-8:].replace("\n", " ")))
