"""Files as scanners and publishers make them give the drawings of their clean twin, and mishaps corrupt nothing."""

import io
import json
import resource
import sqlite3
import struct
import subprocess
from contextlib import closing

import numpy as np
import pymupdf
import pytest
from PIL import Image

import sherdlab
from sherdlab_core.database import DATABASE
from sherdlab_core.workspace import Workspace
from tests.servers import image_file
from tests.support import COMMAND, rows_of, sherdlab_command

A4 = pymupdf.paper_rect("a4")
READ = ("number", "plate", "type", "position", "rotation")


def saved(image, form, **options):
    image.save(file := io.BytesIO(), form, **options)
    return file.getvalue()


def as_pdf(stream, size, **entries):
    """One page that is one image, coded as given."""
    with pymupdf.open() as book:
        image = book.new_page().insert_image(A4, stream=saved(Image.new("L", (2, 2)), "PNG"), keep_proportion=False)
        book.update_stream(image, stream, compress=False)
        for key, value in ({"Width": size[0], "Height": size[1], "DecodeParms": "null"} | entries).items():
            book.xref_set_key(image, key, str(value))
        return book.tobytes()


def fax_scans(bilevel):
    tiff = Image.open(io.BytesIO(content := saved(bilevel, "TIFF", compression="group4", strip_size=2**30)))
    coded, (width, height) = content[tiff.tag_v2[273][0] :][: tiff.tag_v2[279][0]], bilevel.size
    common = {"BitsPerComponent": 1, "ColorSpace": "/DeviceGray", "Decode": "[1 0]"}
    yield (
        "ccitt.pdf",
        as_pdf(coded, bilevel.size, Filter="/CCITTFaxDecode", DecodeParms=f"<</K -1/Columns {width}>>", **common),
    )
    # JBIG2 can hold the same fax code: a page segment, and then a region.
    parts = {
        48: struct.pack(">4IBH", width, height, 0, 0, 0, 0),
        38: struct.pack(">4IBB", width, height, 0, 0, 0, 1) + coded,
    }
    segments = (struct.pack(">IBBBI", n, kind, 0, 1, len(data)) + data for n, (kind, data) in enumerate(parts.items()))
    yield "jbig2.pdf", as_pdf(b"".join(segments), bilevel.size, Filter="/JBIG2Decode", **common)


def twins(book):
    def reset(rect=A4, within=A4, turn=0, rotate=0, crop=False, **options):
        with pymupdf.open() as new:
            page = new.new_page(width=rect.width, height=rect.height)
            page.show_pdf_page(within, book, 0, rotate=turn)
            if crop:
                page.draw_rect((0, 0, 90, 400), fill=0)
                page.set_cropbox(within)
            page.set_rotation(rotate)
            return new.tobytes(**options)

    wide = pymupdf.paper_rect("a4-l")
    yield "rotate.pdf", reset(wide, wide, turn=90, rotate=90)
    yield "crop box.PDF", reset(pymupdf.Rect(0, 0, 800, 1000), A4 + (100, 60, 100, 60), crop=True)  # noqa: RUF005
    yield "sideways.pdf", reset(wide, wide, turn=90)
    yield "owner.pdf", reset(encryption=pymupdf.PDF_ENCRYPT_AES_256, owner_pw="o")
    grey = book[0].get_pixmap(dpi=150, colorspace=pymupdf.csGRAY).pil_image()
    pixels = np.asarray(grey)
    bilevel = Image.fromarray(np.asarray(book[0].get_pixmap(dpi=300, colorspace=pymupdf.csGRAY).pil_image()) > 140)
    yield from fax_scans(bilevel)
    yield "jpx.pdf", as_pdf(saved(grey, "JPEG2000"), grey.size, Filter="/JPXDecode")
    yield "cmyk.pdf", saved(grey.convert("CMYK"), "PDF", resolution=150, quality=95)
    yield "sideways.png", image_file(np.rot90(pixels, -1))
    yield "a/Tav. 1.é.JPG", image_file(pixels, "JPEG", turned=True)
    yield "b/Tav. 1.é.JPG", saved(grey.convert("CMYK"), "JPEG", quality=95)
    yield "deep.TIF", saved(Image.fromarray(pixels.astype(np.uint16) * 257), "TIFF")
    yield "one bit.tiff", saved(bilevel, "TIFF", compression="group4")
    yield "palette.png", saved(grey.convert("RGB").quantize(16), "PNG")
    yield "clear.png", saved(Image.fromarray(np.dstack([0 * pixels] * 3 + [255 - pixels])), "PNG")
    yield "wavelets.jp2", saved(grey, "JPEG2000")


@pytest.fixture(scope="module")
def ran(demo_book, tmp_path_factory):
    """The rows and the COCO boxes, as shares of the page, of each file."""
    folder, out = tmp_path_factory.mktemp("twins"), tmp_path_factory.mktemp("out")
    with pymupdf.open(demo_book) as book:
        for name, content in twins(book):
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(content)
    assert not sherdlab.run([demo_book, folder], out, pages="1").skipped
    coco, files = json.loads((out / "coco.json").read_text()), {}
    images = {image["id"]: image for image in coco["images"]}
    for row, entry in zip(rows_of(out), coco["annotations"], strict=True):
        image = images[entry["image_id"]]
        assert Image.open(out / image["file_name"]).size == (image["width"], image["height"])
        box = np.divide(entry["bbox"], [image["width"], image["height"]] * 2)
        files.setdefault((row["source"], row["id"][:12]), []).append((row, box))
    return files, out


@pytest.mark.xdist_group("twins")
def test_each_file_gives_the_drawings_of_its_clean_twin(ran):
    files = dict(ran[0])
    clean = files.pop(next(key for key in files if key[0] == "demo-book.pdf"))
    assert (len(files), len(clean)) == (16, 9)

    for (name, _), found in files.items():
        assert [[row[n] for n in READ] for row, _ in found] == [[row[n] for n in READ] for row, _ in clean], name
        for (row, (x, y, width, height)), (twin, box) in zip(found, clean, strict=True):
            shown = {
                "sideways.pdf": (1 - y - height, x, height, width),
                "sideways.png": (y, 1 - x - width, height, width),
            }
            assert shown.get(name, (x, y, width, height)) == pytest.approx(box, abs=0.004), name
            assert float(row["width_cm"]) == pytest.approx(float(twin["width_cm"]), rel=0.03), name
            assert row["description"] == twin["description"] or name not in ("sideways.pdf", "rotate.pdf")


@pytest.mark.xdist_group("twins")
def test_the_crops_of_a_sideways_plate_stand_upright(ran):
    files, out = ran
    clean, sideways = (
        np.asarray(
            Image.open(out / f"crops/{next(v for k, v in files.items() if k[0] == name)[4][0]['id']}.png").resize(
                (32, 32)
            ),
            float,
        )
        for name in ("demo-book.pdf", "sideways.pdf")
    )

    assert np.corrcoef(clean.ravel(), sideways.ravel())[0, 1] > 0.95


def capped(kind, most):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (most, most))}


def test_under_a_memory_cap_an_a0_scan_is_worked_and_larger_input_is_refused(plate, tmp_path):
    sheet = Image.new("1", (19_866, 28_087), 1)
    sheet.paste(
        Image.fromarray(plate).resize((8270, 11700), Image.Resampling.BILINEAR).point(lambda v: v > 160 and 255, "1"),
        (5000, 8000),
    )
    sheet.save(tmp_path / "a0.tif", compression="group4", dpi=(600, 600))
    del sheet
    small = bytearray(saved(Image.new("L", (8, 8)), "BMP"))
    small[18:26] = struct.pack("<ii", 40_000, 40_000)
    (tmp_path / "vast.bmp").write_bytes(small)
    with pymupdf.open() as book:
        page = book.new_page().xref
        tree = int(book.xref_get_key(page, "Parent")[1].split()[0])
        book.update_object(tree, f"<</Type/Pages/Count 10001/Kids[{f'{page} 0 R ' * 10_001}]>>")
        for _ in range(10_001):  # MuPDF believes in no more pages than there are objects
            book.get_new_xref()
        book.save(tmp_path / "endless.pdf")

    done = sherdlab_command("run", tmp_path, "--out", tmp_path / "out", **capped(resource.RLIMIT_DATA, 2 * 2**30))

    assert done.returncode == 1, done.stderr
    assert ("40000 by 40000" in done.stderr, "10001 pages" in done.stderr) == (True, True)
    assert len(rows_of(tmp_path / "out")) == 9
    assert json.loads((tmp_path / "out/coco.json").read_text())["images"][0]["dpi"] == 150


def test_a_full_disk_and_two_commands_at_once_corrupt_nothing(demo_book, tmp_path):
    line, out = ["run", demo_book, "--out", tmp_path], tmp_path
    sherdlab.run(demo_book, out, pages="4")
    before = (out / "catalogue.csv").read_bytes()

    full = sherdlab_command(*line, **capped(resource.RLIMIT_FSIZE, 100_000))

    assert (full.returncode, "Traceback" in full.stderr) == (2, False)
    assert (out / "catalogue.csv").read_bytes() == before

    both = [subprocess.Popen([*COMMAND, *line], stderr=subprocess.PIPE, text=True) for _ in range(2)]
    said = [(process.communicate()[1], process.returncode) for process in both]

    assert all(code == 0 or "Another export is writing" in error for error, code in said), said
    assert len(rows_of(out)) == len(list((out / "crops").iterdir())) == 28
    workspace = Workspace(out)
    assert [len(said.drawings) for page in workspace.pages()[:3] for said in workspace.history(page)] == [9, 10, 9]
    with closing(sqlite3.connect(workspace.folder / DATABASE)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
