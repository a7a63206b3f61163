"""Whole books, from PDF to catalogue."""

import io
from difflib import SequenceMatcher

import pymupdf
import pytest
from PIL import Image

import sherdlab
from benchmarks.reading import faults
from tests.support import rows_of
from training.generator.captioned import LAYOUTS, PT_PER_CM, as_scan, captioned_book, draw_scale_bar
from training.generator.chance import Chance
from training.generator.languages import LANGUAGES

BOOKS = list(zip(LANGUAGES, LAYOUTS, strict=True))
PX_PER_CM = 300 / 2.54


@pytest.mark.parametrize(("language", "layout"), BOOKS)
def test_a_born_digital_book_is_read_without_a_fault(tmp_path, language, layout):
    pdf, items = captioned_book(Chance(layout), LANGUAGES[language], layout, plates=2)

    assert [fault for fault in faults(pdf, items, tmp_path) if fault[0] != "height_cm"] == []


@pytest.mark.parametrize(("language", "layout"), [("Dutch", "key"), ("English", "facing page"), ("Spanish", "cited")])
def test_a_scan_is_read_nearly_as_well(tmp_path, language, layout):
    chance = Chance(layout)
    pdf, items = captioned_book(chance, LANGUAGES[language], layout, plates=2)

    wrong = faults(as_scan(chance, pdf), items, tmp_path)

    # Blotted print costs a letter here and there, but not the entry.
    wrong = [fault for fault in wrong if fault[0] != "description" or SequenceMatcher(None, *fault[1:]).ratio() < 0.9]
    assert len(wrong) <= 6  # of 144 fields


def test_an_entry_outside_the_page_range_is_joined_with_its_page_and_split_by_the_profile(tmp_path):
    pdf, items = captioned_book(Chance(1), LANGUAGES["English"], "catalogue", plates=2)
    (tmp_path / "book.pdf").write_bytes(pdf)
    (tmp_path / "profile.toml").write_text("[patterns]\nContext = '; (.*)'\nfabric = '\\w+ \\w+ fabric'")

    sherdlab.run(tmp_path / "book.pdf", tmp_path / "out", pages="2", profile=tmp_path / "profile.toml")

    rows = {row["number"]: row for row in rows_of(tmp_path / "out")}
    for item in items[12:]:
        assert (rows[item.number]["description"], rows[item.number]["description_page"]) == (item.description, "3")
        assert rows[item.number]["context"] == item.description.partition("; ")[2]
        assert rows[item.number]["fabric"] in ("coarse grey fabric", "fine red fabric")


def bowl(page, x, y, number, half=False):
    """Its rim is 6 cm across on the paper, and it is 2.5 cm high."""
    r, h = 3 * PT_PER_CM, 2.5 * PT_PER_CM
    section = [
        (-r, 0),
        (-0.9 * r, 0.6 * h),
        (-0.5 * r, h),
        (0, h),
        (0, h - 5),
        (-0.48 * r, h - 5),
        (5 - 0.9 * r, 0.57 * h),
        (5 - r, 0),
    ]
    page.draw_polyline([(x + dx, y + dy) for dx, dy in section], fill=(0,), width=0.1, closePath=True)
    far = [] if half else [(r, 0), (0.9 * r, 0.6 * h), (0.5 * r, h), (0, h)]
    page.draw_polyline([(x + dx, y + dy) for dx, dy in [(-r, 0), *far, (0, 0), (0, h)]], width=0.6)
    page.insert_text((x - 3, y + h + 14), number, fontsize=9)


def read(tmp_path, draw, caption, turn=0):
    with pymupdf.open() as book:
        page = book.new_page()
        draw(page)
        page.insert_text((60, 760), caption, fontsize=9)
        if turn:  # stored on its side, and shown upright
            turned = pymupdf.open()
            turned.new_page(width=842, height=595).show_pdf_page(pymupdf.Rect(0, 0, 842, 595), book, rotate=turn)
            turned[0].set_rotation(turn)
            book = turned
        book.save(tmp_path / "book.pdf")
    sherdlab.run(tmp_path / "book.pdf", tmp_path / "out")
    return {row["number"]: row for row in rows_of(tmp_path / "out")}, rows_of(tmp_path / "out", "issues.csv")


def four_bowls(page, numbers="1234"):
    for index, number in enumerate(numbers):
        bowl(page, 170 + index % 2 * 250, 100 + index // 2 * 250, number, half=index == 3)


@pytest.mark.parametrize("turn", [0, 90])
def test_rims_are_measured_also_from_a_half_drawing(tmp_path, turn):
    rows, issues = read(tmp_path, four_bowls, "Plate 3. Bowls. Scale 1:3; no. 2 at 1:6.", turn)

    sizes = [[float(rows[number][name]) for name in ("rim_diameter_cm", "height_cm", "width_cm")] for number in "1234"]
    assert sizes == [pytest.approx([6 * times, 2.5 * times, 6 * times], rel=0.03) for times in (3, 6, 3, 3)]
    assert ({row["plate"] for row in rows.values()}, issues) == ({"3"}, [])


def test_a_bar_that_contradicts_the_ratio_leaves_the_scale_empty(tmp_path):
    def draw(page):
        four_bowls(page)
        draw_scale_bar(page, (250, 650), 10 * PT_PER_CM / 4, "10 cm", "ticked")

    rows, issues = read(tmp_path, draw, "Plate 3. Bowls (1:3).")

    assert {row["px_per_cm"] + row["rim_diameter_cm"] for row in rows.values()} == {""}
    assert issues[0]["doubt"] == "number 1: the bar measures 1:4, but 1:3 is printed"


def test_each_drawing_gets_its_own_bar_and_none_a_plan_s(tmp_path):
    def draw(page):
        four_bowls(page)
        draw_scale_bar(page, (390, 205), 10 * PT_PER_CM / 6, "10 cm", "alternating")
        draw_scale_bar(page, (100, 520), 10 * PT_PER_CM / 3, "10 cm", "alternating")
        draw_scale_bar(page, (380, 470), 90, "1 m", "blocks")

    rows, _ = read(tmp_path, draw, "Plate 3. Grave 7.")

    assert [PX_PER_CM / float(rows[number]["px_per_cm"]) for number in "1234"] == pytest.approx([3, 6, 3, 3], rel=0.02)


def test_a_ratio_is_not_used_on_an_image_of_unknown_size(tmp_path):
    read(tmp_path, four_bowls, "Plate 3. Bowls. Scale 1:3.")
    pixmap = pymupdf.open(tmp_path / "book.pdf")[0].get_pixmap(dpi=200)
    Image.open(io.BytesIO(pixmap.tobytes())).save(tmp_path / "page.webp", lossless=True)

    sherdlab.run(tmp_path / "page.webp", tmp_path / "image")

    assert [(row["plate"], row["px_per_cm"]) for row in rows_of(tmp_path / "image")] == [("3", "")] * 4


def test_slips_in_the_numbering_are_listed(tmp_path):
    _, issues = read(tmp_path, lambda page: four_bowls(page, "1146"), "Plate 3. 1-2 pit 3; 4, 6 well.")

    assert [(row["kind"], row["doubt"]) for row in issues] == [
        *[("repeated number", "number 1 is used 2 times")] * 2,
        ("no drawing", "the caption lists 2, for which no drawing was found"),
        ("gap", "the numbers skip 3, 5"),
    ]
