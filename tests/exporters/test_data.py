import base64
import hashlib
import io
import json
import zipfile
from xml.etree import ElementTree

import cv2
import numpy as np
import openpyxl
import pymupdf
import pytest
from PIL import Image

import sherdlab
from sherdlab import books, describe_book
from sherdlab_core.vision.section import section_of
from tests.support import outlines_of, rows_of

SVG = "{http://www.w3.org/2000/svg}"
TEXTS = [
    "=1+1",
    "'=A1",
    "-3",
    "@home",
    "{=SUM(A1)}",
    "<b>bold</b> &amp; ]]>",
    "<r>x</r>",
    "{id} (\\",
    "http://x.y",
    "007",
]


def test_formulas_and_markup_stay_text_everywhere_and_come_back_unchanged(shelf):
    ids = [shelf.add(description=text) for text in TEXTS]
    shelf.add(description=" two\r\nlines\x07 ")
    describe_book(shelf.workspace.folder, "a.pdf", citation="=<i>A</i>")

    out = shelf.export(caption="{description}", svg=True).out

    assert [row["description"] for row in rows_of(out)][:10] == ["'" + text for text in TEXTS[:4]] + TEXTS[4:]
    sheet = openpyxl.load_workbook(out / "catalogue.xlsx").active
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in sheet["H"][1:11]] == [
        (t, "s", None) for t in TEXTS
    ]
    assert set(TEXTS) <= set(pymupdf.open(out / "catalogue.pdf")[0].get_text().splitlines())
    notes = {file.stem: ElementTree.parse(file).findtext(f"{SVG}desc") for file in (out / "svg").iterdir()}
    assert [notes[name].splitlines()[1] for name in ids] == TEXTS
    for table in ("catalogue.csv", "catalogue.xlsx"):
        merge = sherdlab.import_table(out / table, shelf.workspace.folder)
        assert (merge.rows, merge.changes, merge.stale, merge.skipped) == (11, (), (), ())


def test_the_workbook_has_a_thumbnail_a_row_and_numbers_only_where_they_lose_nothing(shelf, bowl):
    shelf.add(bowl(10), px_per_cm=10, number=3, weight=12.5, layer="1.10")
    shelf.add(number=4, weight=-2, layer="2")

    book = openpyxl.load_workbook(shelf.export().out / "catalogue.xlsx")

    columns = {name: cells for name, *cells in zip(*book.active.values, strict=True)}
    kinds = [columns[name] for name in ("px_per_cm", "number", "weight", "layer")]
    assert kinds == [[10, None], ["3", "4"], [12.5, -2], ["1.10", "2"]]
    pictures = [(image.anchor._from.row, image.anchor.to.row, image.width) for image in book.active._images]
    assert pictures == [(1, 1, 240), (2, 2, 202)]
    book.active["H2"] = "edited"
    book.save(shelf.out / "mine.xlsx")
    changes = sherdlab.import_table(shelf.out / "mine.xlsx", shelf.workspace.folder).changes
    assert [(change.column, change.after) for change in changes] == [("description", "edited")]


def test_a_citation_follows_its_book_unless_a_table_gives_another(shelf, tmp_path):
    first, _ = shelf.add(number=1), shelf.add(book="b", number=2, printed_page=40)
    old = (shelf.export().out / "catalogue.csv").rename(tmp_path / "old.csv")
    describe_book(shelf.workspace.folder, "*.pdf", citation="Rossi 2004")
    describe_book(shelf.workspace.folder, "b" * 12, prefix="R")
    (tmp_path / "mine.csv").write_text(f"id,Citation\n{first},unpublished")

    assert sherdlab.import_table(old, shelf.workspace.folder).changes == ()
    sherdlab.import_table(tmp_path / "mine.csv", shelf.workspace.folder)

    rows = rows_of(shelf.export(prefix="X").out)
    assert [(row["id"][:3], row["citation"]) for row in rows] == [
        ("X-a", "unpublished"),
        ("R-b", "Rossi 2004, p. 40, no. 2"),
    ]
    describe_book(shelf.workspace.folder, "b.pdf", citation="")
    assert [(book.citation, book.prefix) for book in books(shelf.workspace.folder)] == [
        ("Rossi 2004", ""),
        ("b.pdf", "R"),
    ]
    with pytest.raises(sherdlab.SherdlabError, match="has no file"):
        describe_book(shelf.workspace.folder, "c.pdf", citation="X")


@pytest.mark.parametrize(
    ("where", "numbers"),
    [
        ("Context = PIT 3", "1"),
        ("context~pit", "1 2"),
        ("context!~pit", "3"),
        ("context=", "3"),
        ("plate=12", "1 2"),
        ("number=1|3", "1 3"),
        ("weight>9", "2"),
        (["weight<=9,5", "context!="], "1"),
    ],
)
def test_a_filter_holds_for_all_but_the_training_set(shelf, where, numbers):
    shelf.add(number=1, context="Pit 3", figure="XII", weight=9)
    shelf.add(number=2, context="pit 30", figure="12", weight="10.5")
    shelf.add(number=3, figure="1", weight="heavy")
    shelf.export()

    report = shelf.export(where=where)

    rows = rows_of(shelf.out)
    assert [row["number"] for row in rows] == numbers.split()
    assert {row["id"] for row in rows} == set(outlines_of(shelf.out)) == {f.stem for f in shelf.out.glob("crops/*")}
    assert (report.filtered, len(list(shelf.out.glob("yolo/classifier/*.png")))) == (3 - len(rows), 3)


def on_white(png):
    image = Image.open(png).convert("RGBA")
    return np.asarray(Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB"), int)


def test_a_line_drawing_is_a_life_size_vector_and_a_photograph_keeps_its_colours(shelf, bowl):
    photograph = cv2.resize(np.random.default_rng(0).integers(0, 230, (4, 5, 3), np.uint8), (100, 80))
    lines, tones = shelf.add(bowl(30), px_per_cm=30), shelf.add(photograph)

    out = shelf.export(svg=True, transparent=True, section_side="right").out

    root = ElementTree.parse(out / f"svg/{lines}.svg").getroot()
    assert (root.get("width"), [part.get("id") for part in root][2:]) == ("210.00mm", ["ink", "section"])
    assert min(float(point.split(",")[0]) for point in root[3].get("d")[1:-1].split()) == pytest.approx(105, abs=1)
    page = pymupdf.open(out / f"svg/{lines}.svg")[0]
    assert page.rect.width * 25.4 / 72 == pytest.approx(210, abs=0.1)
    drawn = np.asarray(page.get_pixmap(matrix=pymupdf.Matrix(3 * 25.4 / 72, 3 * 25.4 / 72)).pil_image().convert("L"))
    assert np.abs(drawn[:330, :630].astype(int) - bowl(30)[:, ::-1]).mean() < 1.5
    png = Image.open(out / f"transparent/{lines}.png")
    assert (png.getpixel((0, 0))[-1], png.info["dpi"][0]) == (0, pytest.approx(76.2, abs=0.1))
    root = ElementTree.parse(out / f"svg/{tones}.svg").getroot()
    assert root.get("width") == "100.00px"
    embedded = base64.b64decode(root.find(f"{SVG}image").get("{http://www.w3.org/1999/xlink}href").partition(",")[2])
    for png in (io.BytesIO(embedded), out / f"transparent/{tones}.png"):
        assert np.abs(on_white(png) - photograph[:, ::-1]).max() <= 1


@pytest.mark.parametrize("px_per_cm", [25, 60])
@pytest.mark.parametrize("convention", ["black", "grey", "hatched", "hollow"])
def test_the_section_of_a_known_bowl_is_right_to_a_millimetre(shelf, bowl, convention, px_per_cm):
    name = shelf.add(bowl(px_per_cm, convention)[:, ::-1].copy(), side="RIGHT", px_per_cm=px_per_cm)

    points = np.loadtxt(shelf.export(sections=True).out / f"sections/{name}.txt")

    x, y = (points - (105, 105)).T
    radius = np.hypot(x, y)
    assert np.min(np.abs([radius - 100, radius - 92, x, y]), axis=0).max() < 1
    assert (x.min(), x.max(), y.min(), y.max()) == pytest.approx((-100, 0, -100, 0), abs=1.5)
    anticlockwise_area = (x * np.roll(y, -1) - y * np.roll(x, -1)).sum() / 2
    assert anticlockwise_area == pytest.approx(np.pi * (100**2 - 92**2) / 4, rel=0.06)
    assert y[0] == y.max()


def test_a_section_that_is_not_there_is_a_doubt_and_pixels_stay_apart_from_millimetres(shelf, bowl):
    outline = cv2.ellipse(np.full((300, 400), 255, np.uint8), (200, 150), (190, 140), 0, 0, 360, 0, 2)
    unscaled, wrong, _ = shelf.add(bowl(25)), shelf.add(outline), shelf.add(outline, side="NO_SECTION")

    out = shelf.export(sections=True).out

    assert list(out.glob("sections/**/*.txt")) == [out / f"sections/unscaled/{unscaled}.txt"]
    assert [row["id"] for row in rows_of(out, "issues.csv") if row["kind"] == "section"] == [wrong]


@pytest.mark.parametrize("shape", [(1, 1), (1, 3000), (3000, 2), (40, 40)])
@pytest.mark.parametrize("tone", [0, 255])
def test_a_crop_with_nothing_to_trace_stops_no_export(shelf, shape, tone):
    shelf.add(np.full(shape, tone, np.uint8), px_per_cm=20)

    assert shelf.export(scale="1:3", svg=True, transparent=True, sections=True).drawings == 1
    assert tone == 0 or section_of(np.full(shape, tone, np.uint8)) is None


def deposited(shelf, **options):
    with zipfile.ZipFile(shelf.export(deposit=True, svg=True, sections=True, **options).out / "deposit.zip") as bundle:
        return {name: bundle.read(name) for name in bundle.namelist()}


def test_a_deposit_describes_and_checks_every_file_and_leaves_out_withheld_images(shelf, bowl):
    free, _ = shelf.add(bowl(25), "a", px_per_cm=25, depth=-2), shelf.add(bowl(25), "b", px_per_cm=25)
    describe_book(shelf.workspace.folder, "a.pdf", citation="Rossi 2004", credit="Rome. CC BY")
    assert "catalogue.pdf" in deposited(shelf)
    describe_book(shelf.workspace.folder, "b.pdf", withheld=True)

    files = deposited(shelf, licence="CC0-1.0", author="A. Potter")

    notes = {"README.txt", "datapackage.json", "provenance.json", "SHA256SUMS"}
    tables = {"catalogue.csv", "issues.csv", "coco.json"}
    assert files.keys() == {*notes, *tables, f"crops/{free}.png", f"svg/{free}.svg", f"sections/{free}.txt"}
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items() if name != "SHA256SUMS"}
    assert dict(line.split()[::-1] for line in files["SHA256SUMS"].decode().splitlines()) == digests
    package = json.loads(files["datapackage.json"])
    del digests["datapackage.json"]
    assert {found["path"]: found["hash"].removeprefix("sha256:") for found in package["resources"]} == digests
    types = {field["name"]: field["type"] for field in package["resources"][0]["schema"]["fields"]}
    assert list(types) == list(rows_of(shelf.out)[0])
    assert (types["px_per_cm"], types["number"], types["depth"]) == ("number", "string", "string")
    sources = json.loads(files["provenance.json"])["sources"]
    assert [(s["citation"], s["pages"], s["images_included"]) for s in sources] == [
        ("Rossi 2004", [1], True),
        ("b.pdf", [2], False),
    ]
    assert all(text in files["README.txt"].decode() for text in ("Rome. CC BY", "CC0-1.0", "A. Potter", "left out"))
    assert deposited(shelf, deposit_images=False).keys() == notes | tables
