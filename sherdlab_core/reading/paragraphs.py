"""Puts a page's lines into paragraphs, in reading order."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sherdlab_core.arrays import Box
from sherdlab_core.geometry import box_round
from sherdlab_core.reading.headings import heading_in
from sherdlab_core.reading.numbers import DASH, NUMBER_LIST
from sherdlab_core.reading.text import Line, joined

_ROW_HEAD = re.compile(rf"{NUMBER_LIST}[.:)]?")
_MOST_LINES = 1500


@dataclass(frozen=True, slots=True)
class Paragraph:
    text: str
    """With its line breaks, and a tab after the number that heads a table's row."""
    box: Box
    line_px: float
    block: int
    """Shared by paragraphs that follow each other without a gap."""


def one_line(text: str) -> str:
    """A word that was broken at the end of a line is whole again, and so is a range or a code."""
    text = re.sub(r"(?<=[^\W\d_])[-\u00ad\u00ac]\n(?=[a-zà-ÿ])", "", text)
    return " ".join(re.sub(rf"(?<=\w)({DASH}|/)\n", r"\1", text).split())


def _on_one_row(a: Line, b: Line) -> bool:
    shared = min(a.box[3], b.box[3]) - max(a.box[1], b.box[1])
    return shared > 0.5 * min(a.height_px, b.height_px) and max(a.height_px, b.height_px) < 2.2 * min(
        a.height_px, b.height_px
    )


def _clusters(lines: Sequence[Line], axis: int, reach: float) -> Iterator[list[Line]]:
    """Lines whose middles follow each other within `reach` line heights, across (0) or down (1)."""
    ordered = sorted(lines, key=lambda line: line.middle[axis])
    gaps = (b.middle[axis] - a.middle[axis] > reach * min(a.height_px, b.height_px) for a, b in pairwise(ordered))
    cuts = [0, *(index for index, is_gap in enumerate(gaps, 1) if is_gap), len(ordered)]
    return (ordered[start:end] for start, end in pairwise(cuts))


def _row_heads(lines: Sequence[Line]) -> Iterator[Line]:
    """Those that stand in a column of running numbers, as in a list or a table."""
    for column in _clusters([line for line in lines if _ROW_HEAD.fullmatch(line.text)], 0, 1.2):
        numbers = [
            list(map(int, re.findall(r"\d+", line.text))) for line in sorted(column, key=lambda line: line.box[1])
        ]
        if len(column) > 1 and sum(b[0] == a[-1] + 1 for a, b in pairwise(numbers)) >= 0.6 * (len(column) - 1):
            yield from column


def _second_column_px(lines: Sequence[Line]) -> float:
    """Where a second column of prose starts, which no table's row runs on into."""
    left, _, right, _ = box_round(line.box for line in lines)
    long = [(line.box[0], line.box[2]) for line in lines if len(line.text) > 35]
    starts = [x0 for x0, _ in long if 0.45 < (x0 - left) / (right - left) < 0.6]
    has_first = sum(x1 < min(starts, default=0) for _, x1 in long) >= 3
    return min(starts) - 0.05 * (right - left) if len(starts) >= 3 and has_first else math.inf


def _rows(lines: Sequence[Line]) -> list[Line]:
    """A table's row becomes one line, and so do a hanging number or heading and its text."""
    heads, second_px, rows = set(_row_heads(lines)), _second_column_px(lines) if lines else 0, []
    for band in _clusters(lines, 1, 0.6):
        left = sorted(band, key=lambda line: line.box[0])
        while left:
            row = [left.pop(0)]
            for line in [line for line in left if _on_one_row(row[0], line)]:
                gap = (line.box[0] - row[-1].box[2]) / row[0].height_px
                hangs = len(row) == 1 and len(row[0].text) < 20 and gap < 5 and not heading_in(line.text)
                in_table = row[0] in heads and (line not in heads or len(row[-1].text) < 12)
                if not (gap < 1 or hangs or in_table) or (row[0].box[0] < second_px < line.box[0] and gap > 0.8):
                    break
                row.append(line)
                left.remove(line)
            rows.append(joined([row[0], joined(row[1:], ", ")], "\t") if row[0] in heads and row[1:] else joined(row))
    return sorted(rows, key=lambda row: row.box[1])


def _blocks(rows: Sequence[Line]) -> list[list[Line]]:
    blocks: list[list[Line]] = []
    for row in rows:
        for block in reversed(blocks):
            last = block[-1]
            line_px = max(last.height_px, row.height_px)
            follows = 0.5 * line_px < row.middle[1] - last.middle[1] < 1.95 * line_px
            left, right = min(line.box[0] for line in block[-3:]), max(line.box[2] for line in block[-3:])
            if (
                follows
                and row.box[0] < right
                and row.box[2] > left - line_px
                and line_px < 1.9 * min(last.height_px, row.height_px)
            ):
                block.append(row)
                break
        else:
            blocks.append([row])
    return blocks


def _in_reading_order(blocks: list[list[Line]]) -> Iterator[list[Line]]:
    """Column by column, within each band that no wider block crosses."""
    boxes = np.array([box_round(line.box for line in block) for block in blocks]).reshape(-1, 4)
    for start, end in ((0, 2), (1, 3)):
        order = np.argsort(boxes[:, start])
        gaps = boxes[order[1:], start] - np.maximum.accumulate(boxes[order, end])[:-1]
        if (gaps > 0).any():
            for part in np.split(order, [gaps.argmax() + 1]):
                yield from _in_reading_order([blocks[index] for index in sorted(part)])
            return
    yield from blocks


def _split(block: list[Line]) -> Iterator[list[Line]]:
    right, line_px = max(line.box[2] for line in block), float(np.median([line.height_px for line in block]))
    pitch = float(np.percentile(np.diff([line.middle[1] for line in block]), 30)) if len(block) > 1 else 0
    start = 0
    for index, (last, line) in enumerate(pairwise(block), 1):
        # The next line's first word would have fitted, so the break was meant.
        word_px = (line.box[2] - line.box[0]) * (len(line.text.split()[0]) + 2) / len(line.text)
        is_short = right - last.box[2] > word_px + line_px
        is_closed = re.search(r"(?:\w{4}|\d|\)|[cm]m)[.!]$", last.text) and not line.text[0].islower()
        is_set_off = abs(line.box[0] - last.box[0]) > 0.7 * line_px and (index - start > 1 or line.box[0] < last.box[0])
        opens = heading_in(line.text) or re.match(r"\S*\d(?:\S*[.:)]|[-/]\S+|[a-z]?)\s+[^a-z]", line.text)
        if is_short or (is_closed and (is_set_off or opens)) or line.middle[1] - last.middle[1] > 1.27 * pitch:
            yield block[start:index]
            start = index
    yield block[start:]


def paragraphs_of(lines: Sequence[Line]) -> list[Paragraph]:
    legible = [line for line in lines if line.text.strip() and line.height_px > 0][:_MOST_LINES]
    return [
        Paragraph(whole.text, whole.box, float(np.median([line.height_px for line in part])), number)
        for number, block in enumerate(_in_reading_order(_blocks(_rows(legible))))
        for part in _split(block)
        if (whole := joined(part, "\n"))
    ]
