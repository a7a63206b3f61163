"""Places rectangles on pages: as tightly as it can, or in rows that keep their order."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Size = tuple[int, int]
Place = tuple[int, int, int]
"""A rectangle's index, and its left and top."""
_Space = tuple[int, int, int, int]
_ROUNDS = 3
_TRIES_A_PAGE = 6


def _without(spaces: list[_Space], taken: _Space, least: Size) -> list[_Space]:
    """The largest empty rectangles that remain. They overlap one another."""
    left, top, right, foot = taken
    kept, parts = [], set()
    for space in spaces:
        x0, y0, x1, y1 = space
        if left >= x1 or right <= x0 or top >= y1 or foot <= y0:
            kept.append(space)
        else:
            parts |= {(x0, y0, left, y1), (right, y0, x1, y1), (x0, y0, x1, top), (x0, foot, x1, y1)}
    usable = (part for part in parts if part[2] - part[0] >= least[0] and part[3] - part[1] >= least[1])
    for x0, y0, x1, y1 in sorted(usable, key=lambda part: (part[0] + part[1] - part[2] - part[3], part)):
        if not any(a <= x0 and b <= y0 and c >= x1 and d >= y1 for a, b, c, d in kept):
            kept.append((x0, y0, x1, y1))
    return kept


def _page(widths: NDArray[np.int_], heights: NDArray[np.int_], worths: NDArray[np.float64], room: Size) -> list[Place]:
    """Fills the highest space each time, with what is worth most there."""
    worths, least = worths.copy(), (int(widths.min()), int(heights.min()))
    spaces, places = [(0, 0, *room)], []
    while spaces:
        x0, y0, x1, y1 = space = min(spaces, key=lambda space: (space[1], space[0]))
        offers = worths * ((widths <= x1 - x0) & (heights <= y1 - y0))
        best = int(offers.argmax())
        if offers[best]:
            places.append((best, x0, y0))
            worths[best] = 0
            spaces = _without(spaces, (x0, y0, x0 + int(widths[best]), y0 + int(heights[best])), least)
        else:
            spaces.remove(space)
    return places


def packed(sizes: Sequence[Size], room: Size) -> list[list[Place]]:
    """Each size must fit the room.

    A page is the best of several tries. After a round, the rectangles on badly filled pages gain in worth, so that
    the next round places them while there are still small ones to put round them.
    """
    widths, heights = np.array(sizes).T
    shares = widths * heights / math.prod(room)
    worths, chance = shares**1.2, np.random.default_rng(0)
    best: list[list[Place]] = []
    for _ in range(_ROUNDS):
        pages, left = [], np.arange(len(sizes))
        while len(left):
            w, h, worth = widths[left], heights[left], worths[left]
            leanings = [1.0, h / w, *(chance.lognormal(0, 0.3, len(left)) for _ in range(_TRIES_A_PAGE - 2))]
            tries = (_page(w, h, worth * leaning, room) for leaning in leanings)
            page = max(tries, key=lambda places: sum(worth[at] for at, _, _ in places))
            taken = [at for at, _, _ in page]
            pages.append([(int(left[at]), x, y) for at, x, y in page])
            worths[left[taken]] /= max(0.5, shares[left[taken]].sum())
            left = np.delete(left, taken)
        best = min(best or pages, pages, key=len)
        if len(best) <= math.ceil(shares.sum()):
            break
    return best


def in_rows(sizes: Sequence[Size], room: Size, first_height: int) -> list[list[Place]]:
    """Left to right and top to bottom, with the rims of a row level. The first page is shorter, and may stay empty."""
    rows: list[list[int]] = []
    spare = [0]
    for index, (width, _) in enumerate(sizes):
        if width > spare[-1]:
            rows.append([])
            spare.append(room[0])
        rows[-1].append(index)
        spare[-1] -= width
    pages: list[list[Place]] = [[]]
    y, foot = 0, first_height
    for row, unused in zip(rows, spare[1:], strict=True):
        height, space = max(sizes[index][1] for index in row), unused // (len(row) + 1)
        if y + height > foot:
            pages.append([])
            y, foot = 0, room[1]
        x = space
        for index in row:
            pages[-1].append((index, x, y))
            x += sizes[index][0] + space
        y += height
    return pages
