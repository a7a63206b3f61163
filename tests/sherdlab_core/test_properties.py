"""What must hold for any shape and any text. Every case is seeded."""

import json

import numpy as np
import pytest

from converters.label_studio.foreign_configs import dialect_of
from converters.label_studio.results import results_of, statement_in
from sherdlab_core.geometry import area_px, box_of, mask_of, outline_from, overlap, reading_order
from sherdlab_core.page_store import part_of
from sherdlab_core.profiles import load_profile
from sherdlab_core.records import Drawing, Page, Sheet, Statement, turned
from tests.servers import THEIR_CONFIG

PROFILE = load_profile()
LETTERS = list("aZ09 é'\"<>&=;,$\\{}Δж陶")


@pytest.fixture(params=range(25))
def chance(request):
    return np.random.default_rng(request.param)


def star(chance, size):
    """A polygon that does not cross itself."""
    angles = np.linspace(0, 2 * np.pi, chance.integers(3, 41), endpoint=False)
    radii = chance.uniform(0.1, 0.25, (len(angles), 1))
    return outline_from((chance.uniform(0.25, 0.75, 2) + radii * np.c_[np.cos(angles), np.sin(angles)]) * size)


def test_an_overlap_is_a_symmetric_share_and_a_mask_has_the_outlines_area(chance):
    size = chance.integers(400, 5000, 2).tolist()
    first, second = star(chance, size), star(chance, size)

    assert overlap(first, first) == pytest.approx(1)
    assert 0 <= overlap(first, second) == pytest.approx(overlap(second, first))
    assert overlap(first, second) <= min(area_px(first), area_px(second)) / max(area_px(first), area_px(second)) + 0.03
    assert np.count_nonzero(mask_of(first, box_of(first, *size))) == pytest.approx(area_px(first), rel=0.06)


def test_the_reading_order_does_not_depend_on_the_order_given(chance):
    outlines = [star(chance, (2000, 3000)) for _ in range(8)]
    shuffled = [outlines[index] for index in chance.permutation(8)]

    assert [shuffled[i] for i in reading_order(shuffled)] == [outlines[i] for i in reading_order(outlines)]


def test_a_point_of_a_split_and_turned_page_is_the_same_pixel_of_its_sheet(chance):
    width, height, left = *chance.integers(20, 60, 2).tolist(), int(chance.integers(10))
    pixels = np.arange(width * height).reshape(height, width)
    page = Page(Sheet("a", "a", 1, width, height, None), "b", left, width - left, int(chance.integers(4)))
    x, y = (int(chance.integers(side)) for side in page.size_px)

    ((across, down),) = page.on_sheet(((x + 0.5, y + 0.5),))

    assert part_of(pixels, page)[y, x] == pixels[int(down), int(across)]
    assert turned(((across - left, down),), (width - left, height), page.turns) == ((x + 0.5, y + 0.5),)


def test_drawings_come_back_from_label_studio_as_they_went(chance):
    size = tuple(chance.integers(50, 9000, 2).tolist())

    def texts(names):
        return {name: f"x{''.join(chance.choice(LETTERS, 12))}x" for name in names if chance.random() < 0.5}

    def drawing(name):
        classes = {group.name: str(chance.choice(group.values)) for group in PROFILE.classes if chance.random() < 0.8}
        return Drawing(star(chance, size), classes, texts(PROFILE.fields), float(chance.random()), name)

    said = Statement("annotation", "", tuple(map(drawing, "abcd"[: chance.integers(5)])), texts(PROFILE.page_fields))
    results, dialect = json.loads(json.dumps(results_of(said, size, PROFILE))), dialect_of(THEIR_CONFIG, PROFILE)

    assert statement_in(results, size) == said
    theirs = statement_in(dialect.incoming(dialect.outgoing(results)), size).drawings
    assert [(d.outline, d.classes.get("type"), d.fields.get("number")) for d in theirs] == [
        (d.outline, d.classes.get("type"), d.fields.get("number")) for d in said.drawings
    ]
