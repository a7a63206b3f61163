import itertools
import json

import numpy as np
import pymupdf
import pytest
from PIL import Image

import exporters.folder
from converters.sources import EXPORT_MANIFEST
from exporters.catalogue import Catalogue
from exporters.columns import columns_of
from exporters.crops import crop_as_found
from exporters.folder import write_export
from exporters.layout import PAPERS, Layout
from sherdlab_core.profiles import load_profile
from sherdlab_core.records import Drawing
from tests.support import add_page, annotation, box, rows_of, verdict_of


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def export(workspace, out, paper="A4"):
    verdicts = [verdict_of(workspace, page) for page in workspace.pages()]
    layout = Layout.of({"paper": paper}, columns_of(load_profile(), ()))
    catalogue = Catalogue.of(workspace, verdicts, load_profile(), "", layout)
    return write_export(workspace, catalogue, out, verdicts, "sherdlab", lambda: None).kept


def files_in(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_a_crop_is_the_page_s_own_colours_turned_mouth_up_and_section_left(workspace, out):
    pixels = np.full((400, 300, 3), 255, np.uint8)
    pixels[100:140, 50:110] = np.random.default_rng(0).integers(0, 255, (40, 60, 3))
    workspace.record(
        add_page(workspace, pixels), annotation(box(50, 100, 110, 140, position="BOTTOM", rotation="RIGHT"))
    )

    export(workspace, out)

    assert (np.asarray(Image.open(out / "crops/abc123-p1-1.png")) == pixels[100:140, 50:110][::-1, ::-1]).all()
    assert (np.asarray(Image.open(out / "yolo/classifier/abc123-p1-1.png")) == pixels[100:140, 50:110]).all()


def test_a_crop_from_yellowed_paper_is_on_white_and_without_its_neighbour():
    pixels = np.full((100, 100, 3), (230, 215, 170), np.uint8)
    pixels[20:25, 20:25] = pixels[70:75, 70:75] = 0

    crop = crop_as_found(pixels, Drawing(((10, 10), (80, 10), (10, 80))))

    assert np.unique(crop).tolist() == [0, 255]
    assert (crop == 0).sum() == 5 * 5 * 3


def test_typed_text_stays_text_and_no_section_is_an_empty_cell(workspace, out):
    fields = {"inventory": "=1+1", "context": 'pit "3",\nlayer 2', "number": "007", "retired": "kept"}
    workspace.record(add_page(workspace), annotation(box(0, 0, 50, 50, fields=fields, rotation="NO_SECTION")))

    export(workspace, out)

    (row,) = rows_of(out)
    assert {name: row[name] for name in fields} == fields | {"inventory": "'=1+1"}
    assert row["rotation"] == ""


@pytest.mark.parametrize("paper", PAPERS)
def test_the_pdf_holds_every_drawing_at_its_printed_size_and_reduces_what_is_too_large(workspace, out, paper):
    name = "Őrség_Łódź_Κνωσός_Новгород.pdf"
    pixels = np.random.default_rng(0).integers(0, 255, (2400, 1600), np.uint8)
    sizes = [(100 + 7 * n, 190 - 5 * n) for n in range(30)] + [(1600, 2400)]
    drawings = [box(0, 0, width, height, id=f"r{width}") for width, height in sizes]
    workspace.record(add_page(workspace, pixels, name=name, dpi=100), annotation(*drawings))

    export(workspace, out, paper.lower())

    with pymupdf.open(out / "catalogue.pdf") as book:
        assert tuple(book[0].rect)[2:] == pytest.approx(PAPERS[paper], abs=0.1)
        text = "".join(page.get_text() for page in book)
        widths = []
        for page in book:
            images = [pymupdf.Rect(image["bbox"]) for image in page.get_image_info()]
            words = [pymupdf.Rect(word[:4]) for word in page.get_text("words")]
            assert all(page.rect.contains(rect) for rect in images + words)
            assert not any(a.intersects(b) for a, b in itertools.combinations(images, 2))
            assert not any(image.intersects(word) for image in images for word in words)
            widths += [image.width for image in images]
    assert sorted(widths)[:30] == pytest.approx([0.72 * width for width, _ in sizes[:30]], abs=0.01)
    assert text.replace("\n", "").count(name) == len(widths) == 31
    assert {row["id"] for row in rows_of(out)} <= set(text.split())
    assert text.count("reduced to") == 1


def test_a_second_export_removes_only_its_own_stale_files_and_keeps_the_user_s(workspace, out):
    page = add_page(workspace)
    workspace.record(page, annotation(box(0, 0, 50, 50), box(60, 0, 99, 50), box(0, 60, 50, 99)))
    export(workspace, out)
    mine = {"crops/mine.png": b"1", "catalogue.csv": b"typed by hand", "crops/abc123-p1-3.png": b"retouched"}
    for name, content in mine.items():
        (out / name).write_bytes(content)
    workspace.record(page, annotation(box(0, 0, 50, 50), at="2021"))

    kept = export(workspace, out)

    assert kept == [out / "catalogue.kept-1.csv"]
    assert kept[0].read_bytes() == b"typed by hand"
    assert sorted(files_in(out / "crops")) == ["abc123-p1-1.png", "abc123-p1-3.png", "mine.png"]
    assert len(rows_of(out)) == 1


def test_a_failed_export_leaves_the_last_one_as_it_was(workspace, out, monkeypatch):
    page = add_page(workspace)
    workspace.record(page, annotation(box(0, 0, 50, 50)))
    export(workspace, out)
    before = files_in(out)
    workspace.record(page, annotation(box(100, 100, 150, 150), at="2021"))

    def full_disk(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(exporters.folder, "write_yolo", full_disk)
    with pytest.raises(OSError, match="No space"):
        export(workspace, out)

    assert files_in(out) == before


def test_a_manifest_cannot_name_a_file_outside_the_folder(workspace, out, tmp_path):
    workspace.record(add_page(workspace), annotation())
    export(workspace, out)
    manifest = json.loads((out / EXPORT_MANIFEST).read_text())
    (tmp_path / "outside.csv").write_bytes((out / "catalogue.csv").read_bytes())
    (out / EXPORT_MANIFEST).write_text(json.dumps(manifest | {"../outside.csv": manifest["catalogue.csv"]}))

    export(workspace, out)

    assert (tmp_path / "outside.csv").exists()


def test_the_yolo_set_trains_in_ultralytics_as_it_is(workspace, out, tmp_path, monkeypatch):
    monkeypatch.setenv("YOLO_CONFIG_DIR", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    import ultralytics.data.utils
    from ultralytics import YOLO

    monkeypatch.setattr(ultralytics.data.utils, "check_font", lambda _: None)  # it would download one, for plots
    for number in range(1, 5):
        workspace.record(add_page(workspace, number=number), annotation(*[box(30, 40, 300, 200)] * (number < 3)))
    export(workspace, out)
    moved = (out / "yolo").rename(tmp_path / "moved")

    model = YOLO("yolo11n-seg.yaml")
    model.train(data=moved / "data.yaml", epochs=1, imgsz=64, amp=False, plots=False, workers=0, device="cpu")

    labels = [
        label for loader in (model.trainer.train_loader, model.trainer.test_loader) for label in loader.dataset.labels
    ]
    assert sorted(len(label["cls"]) for label in labels) == [0, 0, 1, 1]
    boxes = np.concatenate([label["bboxes"] for label in labels])
    assert boxes == pytest.approx(np.array([[0.55, 0.3, 0.9, 0.4]] * 2))
    assert model.trainer.last.exists()
