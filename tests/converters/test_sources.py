from contextlib import closing

import numpy as np
import pymupdf
import pytest
from PIL import Image

from converters.page_ranges import PageRanges
from converters.rendering import LARGEST_PX
from converters.sources import find_files, open_source
from converters.spreads import gutter_px
from sherdlab_core.errors import SherdlabError, UnreadableError


def rendered(path, number=1):
    with closing(open_source(path)) as file:
        return file.render(number)


@pytest.fixture
def picture():
    """White, with a black block at the top left and a grey one below it."""
    pixels = np.full((96, 64), 255, np.uint8)
    pixels[:32, :32], pixels[48:64, :32] = 0, 128
    return pixels


def turned_with_exif(pixels):
    image = Image.fromarray(np.rot90(pixels))
    image.getexif()[0x0112] = 6
    return image


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("grey.jpg", Image.fromarray),
        ("palette.gif", lambda pixels: Image.fromarray(pixels).convert("P")),
        ("colour.webp", lambda pixels: Image.fromarray(pixels).convert("RGB")),
        ("cmyk.jpg", lambda pixels: Image.fromarray(pixels).convert("CMYK")),
        ("deep.png", lambda pixels: Image.fromarray(pixels.astype(np.uint16) * 257)),
        ("deep.TIFF", lambda pixels: Image.fromarray(pixels.astype(np.uint16) * 257)),
        ("transparent.png", lambda pixels: Image.fromarray(np.dstack([0 * pixels] * 3 + [255 - pixels]))),
        ("turned.jpg", turned_with_exif),
        ("turned.tif", turned_with_exif),
    ],
)
def test_images_look_as_in_a_viewer(tmp_path, picture, name, make):
    image = make(picture)
    image.save(tmp_path / name, exif=image.getexif())

    pixels = rendered(tmp_path / name).pixels

    assert np.abs(np.atleast_3d(pixels)[..., 0].astype(int) - picture).mean() < 2


def test_each_frame_of_a_tiff_is_a_page(tmp_path, picture):
    frames = [Image.fromarray(picture), Image.fromarray(picture[:50] > 100)]
    frames[0].save(tmp_path / "book.tif", save_all=True, append_images=frames[1:], dpi=(300, 300))

    assert open_source(tmp_path / "book.tif").page_count == 2
    assert rendered(tmp_path / "book.tif", 1).dpi == 300
    assert (rendered(tmp_path / "book.tif", 2).pixels == (picture[:50] > 100) * 255).all()


def test_a_turned_vector_page_with_an_owner_password_keeps_its_colour(tmp_path):
    with pymupdf.open() as book:
        page = book.new_page(width=72, height=144)
        page.draw_rect((0, 0, 36, 36), fill=(1, 0, 0), color=None)
        page.set_rotation(90)
        book.save(tmp_path / "book.pdf", encryption=pymupdf.PDF_ENCRYPT_AES_256, owner_pw="o")

    page = rendered(tmp_path / "book.pdf")

    assert (page.pixels.shape, page.dpi) == ((300, 600, 3), 300)
    assert page.pixels[50, 550].tolist() == [255, 0, 0]


def test_a_fine_scan_keeps_its_resolution_and_a_huge_sheet_is_reduced(tmp_path, picture):
    Image.fromarray(picture).save(tmp_path / "scan.pdf", resolution=500)
    with pymupdf.open() as book:
        book.new_page(width=7200, height=7200)
        book.save(tmp_path / "huge.pdf")

    huge = rendered(tmp_path / "huge.pdf")

    assert rendered(tmp_path / "scan.pdf").dpi == 500
    assert huge.pixels.size == pytest.approx(LARGEST_PX, rel=0.001)
    assert huge.dpi == pytest.approx(len(huge.pixels) / 100, rel=0.001)


def test_an_image_past_the_limit_is_refused_before_it_is_decoded(tmp_path):
    Image.new("1", (30_000, 30_000)).save(tmp_path / "vast.png")

    with pytest.raises(UnreadableError, match="30000 by 30000"):
        rendered(tmp_path / "vast.png")


def test_folders_are_searched_in_order_without_hidden_files_or_loops(tmp_path):
    for name in ("b/2.PDF", "a.jpg", "._a.jpg", "notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "b/loop").symlink_to(tmp_path)

    assert list(find_files([tmp_path])) == [tmp_path / "a.jpg", tmp_path / "b/2.PDF"]


@pytest.mark.parametrize(
    ("text", "numbers"),
    [("2", [2]), ("5-, 1", [1, 5, 6]), ("-2", [1, 2]), ("2 – 3; 3", [2, 3]), ("5-999999999", [5, 6]), ("1 4,", [1, 4])],
)
def test_page_ranges(text, numbers):
    assert PageRanges.parse(text).among(6) == numbers


@pytest.mark.parametrize("text", ["", "0", "a", "3-2", "1-2-3", "-", "1.5"])
def test_bad_page_ranges(text):
    with pytest.raises(SherdlabError, match="page range"):
        PageRanges.parse(text)


def test_a_spread_is_cut_beside_a_drawing_that_crosses_the_middle():
    spread = np.full((600, 1000), 255, np.uint8)
    spread[100:200, 100:540] = spread[100:200, 590:900] = 0

    assert 540 < gutter_px(spread) < 590
