import itertools
import math
import random

import cv2
import numpy as np
import pymupdf
import pytest

import sherdlab
from benchmarks.exports import rectpack_pages
from exporters.plates.packing import in_rows, packed
from sherdlab import describe_book, preview
from tests.support import rows_of

PX_PER_MM = 10


def rendered(page, clip=None):
    pixmap = page.get_pixmap(dpi=254, colorspace=pymupdf.csGRAY, clip=clip)
    return np.frombuffer(pixmap.samples, np.uint8).reshape(pixmap.height, pixmap.width)


def ink_mm(page, clip):
    return [side / PX_PER_MM for side in cv2.boundingRect((rendered(page, clip) < 200).view(np.uint8))[2:]]


def images_on(page):
    return [pymupdf.Rect(image["bbox"]) for image in page.get_image_info()]


def text_of(page):
    return " ".join(page.get_text().split())


@pytest.fixture
def printed(shelf):
    return lambda **options: pymupdf.open(shelf.export(**options).out / "catalogue.pdf")


@pytest.mark.parametrize(("scale", "reduction", "bar_cm"), [("1:3", 3, 10), ("2/5", 2.5, 10), ("1:1,25", 1.25, 5)])
def test_a_vessel_from_either_book_and_the_bar_measure_true_on_the_page(shelf, bowl, printed, scale, reduction, bar_cm):
    shelf.add(bowl(20), "a", px_per_cm=20)
    shelf.add(bowl(47), "b", px_per_cm=47)

    page = printed(scale=scale)[0]

    true_mm = pytest.approx([200 / reduction, 100 / reduction], rel=0.01)
    assert [ink_mm(page, image) for image in images_on(page)] == [true_mm] * 2
    (label,) = page.search_for(f"{bar_cm} cm")
    assert ink_mm(page, (0, label.y0, label.x0, label.y1))[0] == pytest.approx(10 * bar_cm / reduction, rel=0.01)
    assert f"Scale 1:{reduction}" in text_of(page)


def test_an_oversized_vessel_has_a_second_scale_and_one_of_unknown_scale_stands_apart(shelf, bowl, printed):
    usual, large, unknown = shelf.add(bowl(20), px_per_cm=20), shelf.add(bowl(20), px_per_cm=5), shelf.add(bowl(20))

    first, second, concordance = printed(scale="1:3")

    widths = sorted(ink_mm(first, image)[0] for image in images_on(first))
    assert widths == pytest.approx([200 / 3, 800 / 6], rel=0.01)
    assert all(text in text_of(first) for text in (usual, large, "10 cm Scale 1:6", "10 cm Scale 1:3"))
    assert all(text in text_of(second) for text in (unknown, "Scale unknown", "Not to scale"))
    assert "1:" not in text_of(second)
    assert all(row in text_of(concordance) for row in (f"1:3 no {usual}", f"1:6 no {large}", f"none no {unknown}"))


def test_groups_order_captions_citations_bookmarks_and_concordance(shelf, printed):
    cells = [("pit 10", "X", 9.5), ("Pit 9", "IX", ""), ("", "2", 1), ("pit 9", "IV", 9.25), ("pit 9", "V", 12)]
    for number, (context, figure, rim) in enumerate(cells, 1):
        shelf.add(context=context, figure=figure, number=number, rim_diameter_cm=rim, px_per_cm=5)
    describe_book(shelf.workspace.folder, "A.PDF", citation="Rossi 2004", plate_word="Tav.", credit="Rome. CC BY")
    caption = "<{Number}>[, rim {rim diameter cm}] [sic]"

    book = printed(scale="1:3", group_by="context", sort_by=["-rim_diameter_cm"], caption=caption)

    assert [row["number"] for row in rows_of(shelf.out)] == ["5", "4", "2", "1", "3"]
    captions = ["1. <5>, rim 12 [sic]", "2. <4>, rim 9.25 [sic]", "3. <2> [sic]", "4. <1>, rim 9.5", "5. <3>"]
    places = [book[0].search_for(text)[0] for text in captions]
    assert places == sorted(places, key=lambda place: (place.y0, place.x0))
    assert book[0].search_for("Rossi 2004, p. [4], Tav. IV, no. 4")
    tops = [(title, page) for level, title, page in book.get_toc() if level == 1]
    groups = [(f"context: {name}", 1) for name in ("pit 9", "pit 10", "not given")]
    assert tops == [*groups, ("Concordance", 2), ("Sources", 2)]
    assert "Rossi 2004, p. [4], Tav. IV, no. 4 pl. 1.2 1:3" in text_of(book[1])
    assert "Rome. CC BY" in text_of(book[1])
    assert [link["page"] for link in book[1].get_links()] == [0] * 5


@pytest.mark.parametrize("order", [{}, {"sort_by": "number"}])
def test_nothing_overlaps_or_leaves_a_small_page_however_long_the_text(shelf, printed, order):
    for number in range(24):
        text = "W" * 900 if number == 3 else "word " * number
        shelf.add(px_per_cm=[0.2, 3, 6, ""][number % 4], context=number % 3 * "long ", description=text, number=number)

    book = printed(scale="1:2", paper="A5", group_by="context", caption="{description}\\n{id}", **order)

    for page in book:
        boxes = images_on(page) + [
            pymupdf.Rect(x0, y0 + 1, x1, y1 - 1) for x0, y0, x1, y1, *_ in page.get_text("words")
        ]
        assert all(pymupdf.Rect(30, 10, 390, 585).contains(rect) for rect in boxes)
        assert not any(a.intersects(b) for a, b in itertools.combinations(boxes, 2))
    assert sum(len(images_on(page)) for page in book) == 24


@pytest.mark.parametrize(
    ("choice", "sides", "mirrored"),
    [("left", "LLL", "no yes no"), ("Right", "RRR", "yes no yes"), ("as printed", "LRL", "no no no")],
)
def test_the_section_is_on_the_chosen_side_and_mirroring_is_recorded(shelf, bowl, printed, choice, sides, mirrored):
    image = bowl(10)
    shelf.add(image)
    shelf.add(image[:, ::-1].copy(), side="RIGHT")
    shelf.add(image[::-1, ::-1].copy(), side="RIGHT", position="BOTTOM")

    page = printed(section_side=choice, sort_by="page")[0]

    halves = [np.array_split(rendered(page, rect), 2, axis=1) for rect in images_on(page)]
    assert "".join("L" if left.mean() < right.mean() else "R" for left, right in halves) == sides
    assert [row["mirrored"] for row in rows_of(shelf.out)] == mirrored.split()
    assert text_of(page).count("mirrored") == mirrored.count("yes")
    assert all((cv2.imread(str(crop), 0) == image).all() for crop in (shelf.out / "crops").iterdir())


def test_a_preview_is_the_first_plate_of_the_export(shelf, bowl, printed):
    for _ in range(4):
        shelf.add(bowl(10), px_per_cm=4)

    (first,) = pymupdf.open(stream=preview(shelf.workspace.folder, scale="1:3", concordance=False))

    assert not shelf.out.exists()
    book = printed(scale="1:3", concordance=False)
    assert len(book) == 2
    assert (rendered(first) == rendered(book[0])).all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        *(({"scale": scale}, "must be a ratio") for scale in ("3", "1:0", "1:3:4", "1:nan", "1:5000")),
        ({"group_by": "type,fabric"}, "no column 'fabric'. Choose from id"),
        ({"caption": "{id.__class__}"}, "no column"),
        ({"caption": "{id"}, "brace"),
        ({"where": "type"}, "needs a column, one of"),
        ({"where": "height_cm>tall"}, "needs a number"),
        ({"where": "number=7"}, "None of the 1 drawings has number=7"),
        ({"section_side": "up"}, "Choose from left"),
        ({"licence": "as you like"}, "SPDX"),
    ],
)
def test_a_bad_option_writes_nothing(shelf, options, cause):
    shelf.add()

    with pytest.raises(sherdlab.SherdlabError, match=cause):
        shelf.export(**options)

    assert not shelf.out.exists()


@pytest.mark.parametrize("largest", [200, 350, 520])
def test_packing_is_sound_and_no_looser_than_rectpack_s(largest):
    chance, room = random.Random(largest), (527, 774)
    sizes = [(chance.randint(108, largest), chance.randint(50, largest)) for _ in range(80)]

    tight, ordered = packed(sizes, room), in_rows(sizes, room, room[1])

    for pages in (tight, ordered):
        assert sorted(index for page in pages for index, _, _ in page) == list(range(80))
        for page in pages:
            cover = np.zeros(room, bool)
            for index, x, y in page:
                cover[x : x + sizes[index][0], y : y + sizes[index][1]] = True
            assert cover.sum() == sum(math.prod(sizes[index]) for index, _, _ in page)
    heuristics = itertools.product(("MaxRectsBssf", "MaxRectsBaf"), ("SORT_AREA", "SORT_LSIDE"), ("BFF", "BBF"))
    assert len(tight) <= min(rectpack_pages(sizes, room, *heuristic) for heuristic in heuristics)
